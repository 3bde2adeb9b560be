// Works through the QPs' queues: doorbells, retries, send completions and flushes.
#pragma once

#include "firmware/nic.hpp"

void enter_error(Nic& nic, QueuePair& qp);
/// Whether it completed a request.
bool poll_qps(Nic& nic);
