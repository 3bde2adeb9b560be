#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "report/text_style.hpp"

namespace rdmatop::report {

enum class CheckOutcome { Pass, Fail, Note, Skipped };
constexpr auto enum_names(CheckOutcome) { return names("pass", "fail", "note", "skipped"); }

struct VerifyCheck {
  std::string name;   ///< "devices", "expected_state", "faults", "probe", "load" or "errors".
  std::string place;  ///< A device or a port; empty for the host.
  CheckOutcome outcome = CheckOutcome::Pass;
  std::string detail;
  std::vector<std::string> next;
};

/// The result of `rdmatop verify`.
struct VerifyReport {
  std::string host;
  std::vector<VerifyCheck> checks;
  bool recorded = false;  ///< The pass was written to the history's folder.

  std::size_t failures() const {
    return static_cast<std::size_t>(std::ranges::count(checks, CheckOutcome::Fail, &VerifyCheck::outcome));
  }
};

std::string verify_text(const VerifyReport& verify, const TextStyle& style);
std::string verify_json(const VerifyReport& verify);

}  // namespace rdmatop::report
