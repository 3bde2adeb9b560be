#pragma once

#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "analysis/analyzer.hpp"
#include "analysis/limits.hpp"
#include "catalog/drivers.hpp"
#include "catalog/next_steps.hpp"
#include "catalog/port_roles.hpp"

/// What a rule is given, what it gives back, and the phrases that rules share.
namespace rdmatop::analysis {

struct HostScope {
  const Assessment& assessment;
  const Host& host;
  const AnalyzerOptions& options;
  const Thresholds& thresholds;

  /// What the suggested commands may refer to.
  StepContext steps() const { return {}; }
};

struct DeviceScope : HostScope {
  const DeviceActivity& usage;
  const Device& device;

  const DriverTraits& driver() const { return traits_of(device.driver); }
  StepContext steps() const;
};

struct PortRef {
  const Device* device = nullptr;
  const PortActivity* activity = nullptr;
};

struct PortScope : DeviceScope {
  const PortActivity& activity;
  const Port& port;

  /// "mlx5_0:1"
  std::string name() const;
  /// The increase over the window; 0 where it is unknown.
  std::uint64_t count(Signal signal) const { return activity[signal].recent.value_or(0); }
  /// The other active data ports of this driver and link layer.
  std::vector<PortRef> siblings() const;
  /// Those of siblings() on the same model of card, used in the same way, which should be set up alike.
  std::vector<PortRef> same_model_ports() const;
  /// "packet_seq_err +207 in 5 s" for each counter of these signals that rose.
  std::vector<std::string> changes(std::initializer_list<Signal> signals) const;
  StepContext steps() const;
};

/// For a rule that narrows its finding's causes, or knows more values for their commands.
template <class Scope>
std::vector<LikelyCause> causes_at(const Scope& at, CauseList causes, StepValues values = {},
                                   Confidence if_sole = Confidence::High) {
  StepContext context = at.steps();
  values.merge(context.here);
  context.here = std::move(values);
  return likely_causes(causes, context, "", if_sole);
}

struct Unchecked {
  std::string reason;
};

/// A rule's answer: nothing wrong, findings, or that it cannot tell. Its id, its place and, unless it
/// gives them, its causes are filled in for it.
struct RuleResult {
  RuleResult() = default;
  RuleResult(Finding finding) { findings.push_back(std::move(finding)); }
  RuleResult(Unchecked why) : unchecked(std::move(why.reason)) {}

  std::vector<Finding> findings;
  std::string unchecked;
};

/// Some rules skip a port that is down, where they would only repeat that it is.
enum class Ports { All, Active };

struct Rule {
  FindingId id;
  std::variant<RuleResult (*)(const HostScope&), RuleResult (*)(const DeviceScope&), RuleResult (*)(const PortScope&)>
      apply;
  Ports ports = Ports::All;
};

/// Why none of `signals` can be judged, if so. `what` names them for people.
std::optional<Unchecked> lacking(const PortScope& at, std::initializer_list<Signal> signals, std::string_view what);

using rdmatop::port_name;
std::string port_name(const Device& device, const Port& port);
/// "once", "3 times"
std::string times(std::uint64_t count);
std::string describe_event(const KernelEvent& event);
/// The last few lines of the kernel log about a device, with their times.
std::vector<std::string> kernel_evidence(const Host& host, std::string_view device);
/// The most common value; in a tie, the highest. `values` must not be empty.
std::uint64_t usual_value(const std::vector<std::uint64_t>& values);
void append(std::vector<std::string>& lines, std::vector<std::string> more);

}  // namespace rdmatop::analysis
