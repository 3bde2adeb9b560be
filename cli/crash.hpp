#pragma once

namespace rdmatop::cli {

/// From now on, in any thread: a crash prints the version and a backtrace, and the process dies by its signal; running
/// out of memory prints an error and exits with 2.
void install_crash_handlers();

}  // namespace rdmatop::cli
