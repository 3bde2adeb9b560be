#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/named_enum.hpp"
#include "core/probe_failure.hpp"
#include "core/result.hpp"

namespace rdmatop::probes {

/// What failed, as reported by the process that saw it.
struct Fault {
  ProbeFailure failure = ProbeFailure::CallFailed;
  std::string step;    ///< "ibv_reg_mr", "write of 4 KiB"
  std::string detail;  ///< What was seen, and what that means.
  int errno_value = 0;
  int completion_status = 0;
  std::uint32_t vendor_error = 0;
  bool at_far_end = false;  ///< Set by whoever asked; not sent.

  static auto fields(auto& f) {
    return std::tie("failure", f.failure, "step", f.step, "detail", f.detail, "errno_value", f.errno_value,
                    "completion_status", f.completion_status, "vendor_error", f.vendor_error);
  }
  /// The same observation, with the failure that further evidence shows.
  [[nodiscard]] Fault because(ProbeFailure found, std::string_view evidence) const;
};

/// A verbs call that returned an errno. One that the device does not implement is NotSupported.
Fault call_failed(std::string step, int errno_value);

struct Done {
  static auto fields(auto& /*done*/) { return std::tie(); }
};

/// A Fault is a result to report. An Error means that the probe could not run.
template <class T = Done>
using Checked = Result<T, Fault>;

/// For the verbs calls that return 0 or an errno.
Checked<> called(std::string_view step, int returned);

}  // namespace rdmatop::probes
