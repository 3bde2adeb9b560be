#include "probes/fault.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "core/result.hpp"
#include "probes/heartbeat.hpp"

namespace rdmatop::probes {

Fault Fault::because(ProbeFailure found, std::string_view evidence) const {
  Fault explained = *this;
  explained.failure = found;
  explained.detail = fmt::format("{}; {}", detail, evidence);
  return explained;
}

Fault call_failed(std::string step, int errno_value) {
  const bool unimplemented = errno_value == EOPNOTSUPP || errno_value == ENOSYS || errno_value == EPROTONOSUPPORT;
  std::string detail = fmt::format("{} failed with {} ({})", step, errno_name(errno_value), errno_text(errno_value));
  return {unimplemented ? ProbeFailure::NotSupported : ProbeFailure::CallFailed, std::move(step), std::move(detail),
          errno_value};
}

Checked<> called(std::string_view step, int returned) {
  heartbeat();
  if (returned == 0) return Done{};
  // Some providers return -1 and set errno, and some a negated errno.
  return call_failed(std::string(step), returned == -1 ? errno : std::abs(returned));
}

}  // namespace rdmatop::probes
