#pragma once

#include <string>
#include <string_view>

#include "catalog/causes.hpp"
#include "catalog/thresholds.hpp"
#include "core/failure_class.hpp"
#include "core/finding.hpp"
#include "core/probe_failure.hpp"

/// What doctor, probe and triage can see, and the causes that each symptom points to.
namespace rdmatop {

/// What a finding says about its own host, among those of a whole fleet.
enum class FindingKind {
  Failure,      ///< Its NIC or link loses traffic, so its peers may have findings too.
  Degradation,  ///< Its NIC or link is slow, or may fail soon.
  Setting,
  Job,
  Traffic,  ///< The fault may be anywhere on the path.
  Visibility,
};
constexpr auto enum_names(FindingKind) {
  return names("failure", "degradation", "setting", "job", "traffic", "visibility");
}

struct FindingInfo {
  FindingId id;
  FindingKind kind;
  std::string_view title;
  CauseList causes;  ///< Its rule may narrow them. The first decides whether a host is drained.
  std::string_view meaning;
  std::string_view raised;  ///< When, with {NAME} for the value of a threshold.
  /// The exporter has already judged a finding, so only those that come and go make their alert wait.
  Duration alert_after{};
  bool alerts_as_note = false;  ///< It means that other alerts cannot fire.

  /// `raised` with the values filled in: "at least 5 (loss_events)".
  std::string when_raised(const Thresholds& thresholds = {}) const;
};

struct ProbeFailureInfo {
  ProbeFailure id;
  CauseList causes;
  std::string_view meaning;
};

struct ClassInfo {
  FailureClass id;
  std::string_view title;  ///< Reads well before "on 3 hosts".
  bool involves_peer;      ///< The host that reports it need not be the one at fault.
  CauseList causes;
  std::string_view meaning;
};

/// Whether it is about a cable, a module or a PCIe link.
bool is_about_link(FindingId id);

const FindingInfo& info_of(FindingId id);
const ProbeFailureInfo& info_of(ProbeFailure id);
const ClassInfo& info_of(FailureClass id);

}  // namespace rdmatop
