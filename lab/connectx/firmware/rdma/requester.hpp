// The end of a QP that posts requests.
#pragma once

#include "firmware/rdma/message.hpp"

/// Reads the WQE into `message`, and makes one attempt to deliver it.
Outcome request(const SendWqe& wqe, Message& message);
