#pragma once

#include <atomic>

namespace rdmatop::cli {

/// From now on SIGINT, SIGTERM and SIGHUP set the flag returned, and interrupt blocking calls, so that the command can
/// clean up. A second signal of the same kind ends the process at once.
const std::atomic<bool>& catch_stop_signals();

}  // namespace rdmatop::cli
