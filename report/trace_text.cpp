#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/refusals.hpp"
#include "catalog/next_steps.hpp"
#include "catalog/traced_verbs.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/trace.hpp"

namespace rdmatop::report {
namespace {

class TraceText final : public TraceReport {
 public:
  TraceText(const TextStyle& style, bool only_failures) : style_(style), only_failures_(only_failures) {}

  std::string begin(const Snapshot& first) override {
    first_ = first;
    std::vector<std::string> names;
    names.reserve(first.devices.size());
    for (const Device& device : first.devices) names.push_back(device.name);
    return style_.wrap("", fmt::format("Tracing {} on {}. Ctrl-C stops.", join(names, ", "), first.host.name));
  }

  std::string add(const TraceEvent& event) override {
    const bool is_many = event.kind == TraceEventKind::QpDestroyed || event.kind == TraceEventKind::EventsLost;
    counts_[event.kind] += is_many ? std::max<std::uint64_t>(event.count, 1) : 1;
    const bool is_notable = event.failure || event.kind == TraceEventKind::EventsLost;
    const Tone tone = is_fault(event) ? Tone::Critical : is_notable ? Tone::Warning : Tone::Plain;
    const bool of_port = event.kind == TraceEventKind::PortEvent && event.port;
    // A job makes thousands of events in a second, and formatting is most of their cost.
    const auto second = std::chrono::floor<std::chrono::seconds>(event.at);
    if (std::exchange(second_, second) != second) clock_ = format_clock(second);
    if (std::exchange(process_, event.process) != event.process)
      label_ = process_ ? process_->label_with_job() + "  " : "";
    std::string text = fmt::format("{}.{:03}  ", clock_, (event.at - second) / 1ms);
    if (!event.device.empty()) text += printable(of_port ? port_name(event.device, *event.port) : event.device) + "  ";
    text += label_;
    text += style_.paint(describe_traced(event), tone);
    if (event.failure && !event.failure->proof.empty()) text += ": " + printable(event.failure->proof);
    return text + '\n' + (event.failure ? advice(event) : "");
  }

  std::string end(WallTime now) override {
    using enum TraceEventKind;
    const std::string qps = fmt::format("{} created, {} connected, {} destroyed; ", count_of(counts_[QpCreated], "QP"),
                                        format_count(counts_[QpConnected]), format_count(counts_[QpDestroyed]));
    return fmt::format("Traced for {}: {}{}; {}; {} lost.\n", format_duration(now - first_.wall_time),
                       only_failures_ ? "" : qps, count_of(counts_[VerbFailed], "failed verb"),
                       count_of(counts_[QpEvent] + counts_[PortEvent], "QP or port event"),
                       count_of(counts_[EventsLost], "event"));
  }

 private:
  /// Once for each kind of failure on a device: every rank of a job fails in the same way.
  std::string advice(const TraceEvent& event) {
    const VerbFailure& failure = *event.failure;
    // A failure often follows from an earlier one, and its errno alone would then mislead.
    if (!failure.cause.empty()) explained_pids_.insert(event.pid());
    if (failure.cause.empty() && explained_pids_.contains(event.pid())) return {};
    if (!advised_.emplace(event.device, failure.verb, failure.errno_value, failure.cause).second) return {};
    const std::vector<LikelyCause> causes = analysis::causes_of_refusal(event, first_);
    return style_.labelled("Cause", describe_causes(causes)) + style_.next_steps(next_steps(causes));
  }

  TextStyle style_;
  bool only_failures_;
  Snapshot first_;
  WallTime second_;
  std::shared_ptr<const Process> process_;
  std::string clock_, label_;  ///< Of those two.
  std::map<TraceEventKind, std::uint64_t> counts_;
  std::set<std::tuple<std::string, std::string, int, std::string>> advised_;
  std::set<std::optional<int>> explained_pids_;
};

}  // namespace

std::unique_ptr<TraceReport> trace_text_report(const TextStyle& style, bool only_failures) {
  return std::make_unique<TraceText>(style, only_failures);
}

}  // namespace rdmatop::report
