// The end of a QP that answers requests.
#pragma once

#include "firmware/rdma/message.hpp"

/// Gives what the requester learns. A read or an atomic leaves its answer in the message's data.
Outcome respond(Nic& nic, Message& message);
