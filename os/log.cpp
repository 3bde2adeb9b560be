#include "os/log.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "core/text.hpp"
#include "core/units.hpp"
#include "os/stderr.hpp"

namespace rdmatop {
namespace {

std::atomic<bool> logging{false};

}  // namespace

void set_logging(bool on) { logging = on; }
bool is_logging() { return logging; }

void log_call(std::string_view verb, std::string_view subject, std::string_view outcome, Duration took) {
  const int saved_errno = errno;
  const std::string line =
      fmt::format("{} [{}] {} {}: {}{}\n", format_iso_time(wall_now()), ::syscall(SYS_gettid), verb, printable(subject),
                  printable(outcome), took > 0s ? " in " + format_duration(took) : "");
  write_stderr(line);
  errno = saved_errno;
}

}  // namespace rdmatop
