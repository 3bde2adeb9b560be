#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/limits.hpp"
#include "catalog/traced_verbs.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/doctor.hpp"
#include "report/text_table.hpp"

namespace rdmatop::report {
namespace {

using analysis::DoctorReport;
using analysis::Review;

constexpr std::size_t kDoctorRows = 12;

std::string doctor_section(const TextStyle& style, std::string_view title, const TextTable& table,
                           std::size_t left_out = 0) {
  if (table.empty()) return {};
  const std::string more = left_out == 0 ? "" : fmt::format("  and {} more; --json lists them\n", left_out);
  return fmt::format("\n{}\n{}{}", style.paint(title, Tone::Strong), table.render(style, "  "), more);
}

std::size_t beyond_rows(std::size_t rows) { return rows - std::min(rows, kDoctorRows); }

std::string doctor_place(const std::string& device, std::optional<int> port) {
  return port ? port_name(device, *port) : device;
}

std::string doctor_headline(const DoctorReport& doctor, const TextStyle& style) {
  const Review& review = doctor.review;
  const Snapshot& snapshot = *review.latest->snapshot;
  const Severity worst = review.episodes.empty() ? Severity::Info : review.episodes.front().finding.severity;
  const Tone tone = worst == Severity::Info ? Tone::Good : tone_of(worst);
  const std::string history =
      doctor.past.review
          ? fmt::format(", with {} of history", format_duration(doctor.past.review->to - doctor.past.review->from))
          : "";
  const std::string when = doctor.recorded
                               ? fmt::format("recorded from {} to {}, {}", format_date_time(review.from),
                                             format_date_time(review.to), count_of(review.samples, "sample"))
                               : "watched for " + format_duration(doctor.watched) + history;
  return fmt::format("{}: {} ({}, {})\n", printable(snapshot.host.name), style.paint(finding_counts(review), tone),
                     count_of(snapshot.devices.size(), "device"), when);
}

std::string episode_text(const analysis::Episode& episode, const DoctorReport& doctor, const TextStyle& style) {
  const Finding& finding = episode.finding;
  std::string text = '\n' + style.finding_heading(finding);
  if (!doctor.recorded && episode.cleared) {
    text += fmt::format("  {} ago", format_duration(analysis::age_of(episode, doctor.review)));
  } else if (!doctor.recorded && finding.since < doctor.review.to - doctor.watched) {
    text += fmt::format("  first seen {} ago", format_duration(doctor.review.to - finding.since));
  } else if (doctor.recorded) {
    text += fmt::format("  {} to {}, {}{}", format_clock(finding.since), format_clock(finding.last_seen),
                        episode.times_raised > 1 ? count_of(episode.times_raised, "time") + ", " : "",
                        episode.cleared ? "cleared" : "not cleared");
  }
  return text + '\n' + style.finding_body(finding);
}

/// The same note about eight NICs, or the same refusal of eight ranks, would hide the rest.
bool repeats(const Finding& before, const Finding& finding) {
  if (before.id != finding.id) return false;
  const bool same_refusal = finding.id == FindingId::VerbFailed && before.severity == finding.severity &&
                            std::ranges::equal(before.causes, finding.causes, {}, &LikelyCause::id, &LikelyCause::id);
  return before.severity == Severity::Info || same_refusal;
}

std::string nearest_limits_text(const analysis::Assessment& assessment, const TextStyle& style) {
  TextTable table({{}, {}, {}, {}});
  for (const analysis::DeviceActivity& activity : assessment.devices) {
    if (activity.limits.empty()) continue;
    const analysis::Limit& nearest = activity.limits.front();
    table.add({activity.device->name,
               analysis::limit_name(nearest) + (nearest.pid ? fmt::format(", for pid {}", *nearest.pid) : ""),
               analysis::limit_use(nearest),
               nearest.time_left ? "full in " + format_duration(*nearest.time_left) : ""});
  }
  return doctor_section(style, "Nearest limit", table);
}

std::string owner_peaks_text(const Review& review, const TextStyle& style) {
  std::string text;
  std::size_t processes = 0;
  for (const analysis::OwnerPeak& peak : review.owners) {
    const Owner& owner = peak.owner;
    if (owner.kind == OwnerKind::Kernel || ++processes > kDoctorRows) continue;
    std::string line = owner.label_with_job();
    line += fmt::format(": {}{} on {} at {}", owner.exact ? "" : "about ", count_of(owner.qps, "QP"), peak.device,
                        format_clock(peak.at));
    if (owner.mrs > 0U && owner.mr_bytes) {
      line += fmt::format(", with {} of {}", count_of(*owner.mrs, "MR"), format_bytes(*owner.mr_bytes));
    }
    text += style.wrap("  ", line + (peak.departed ? "; gone after " + format_clock(peak.last_seen) : "; still there"));
    for (const analysis::Limit& limit : peak.limits) {
      text += style.wrap("    - ", fmt::format("{}: {}", analysis::limit_name(limit), analysis::limit_use(limit)));
    }
  }
  if (text.empty()) return {};
  if (beyond_rows(processes) > 0) text += fmt::format("  and {} more; --json lists them\n", beyond_rows(processes));
  return fmt::format("\n{}\n{}", style.paint("Owners at their peak", Tone::Strong), text);
}

std::string increases_text(const Review& review, const TextStyle& style) {
  TextTable table({{}, {}, {.align = Align::Right}, {}});
  std::size_t rows = 0;
  for (const analysis::SignalIncrease& rise : review.increases) {
    if (!info_of(rise.signal).is_fault() || ++rows > kDoctorRows) continue;
    const bool timed = info_of(rise.signal).unit == SignalUnit::Microseconds;
    table.add({doctor_place(rise.device, rise.port), name_of(rise.signal),
               "+" + format_count(rise.increase) + (timed ? " us" : ""),
               fmt::format("{} to {}", format_clock(rise.first), format_clock(rise.last))});
  }
  return doctor_section(style, "Counters that rose", table, beyond_rows(rows));
}

std::string old_counts_text(const DoctorReport& doctor, const TextStyle& style) {
  TextTable table({{}, {}, {.align = Align::Right}});
  std::size_t rows = 0;
  for (const analysis::OldCount& old : doctor.old_counts) {
    if (++rows <= kDoctorRows) table.add({doctor_place(old.device, old.port), old.counter, format_count(old.count)});
  }
  return doctor_section(style, "Earlier, at some time since the driver was loaded", table, beyond_rows(rows));
}

std::string gaps_text(const Review& review, const TextStyle& style) {
  TextTable table({{}, {}});
  for (std::size_t i = 0; i < std::min(review.gaps.size(), kDoctorRows); ++i) {
    const analysis::ReviewGap& gap = review.gaps[i];
    table.add({fmt::format("{} to {}", format_date_time(gap.from), format_date_time(gap.to)), gap.why});
  }
  return doctor_section(style, "No data", table, beyond_rows(review.gaps.size()));
}

std::string kernel_log_text(const Review& review, const TextStyle& style) {
  TextTable table({{}, {}, {}, {}});
  const std::size_t older = beyond_rows(review.kernel_events.size());
  for (std::size_t i = older; i < review.kernel_events.size(); ++i) {
    const KernelEvent& event = review.kernel_events[i];
    const std::string age = format_duration(std::max(Duration{}, review.to - event.at));
    table.add({format_date_time(event.at), {age + " before", Tone::Dim}, event.device, event.text});
  }
  return doctor_section(style, "Kernel log", table, older);
}

std::string traced_events_text(const Review& review, const TextStyle& style) {
  TextTable table({{}, {}, {}});
  const std::size_t older = beyond_rows(review.traced_events.size());
  for (std::size_t i = older; i < review.traced_events.size(); ++i) {
    const TraceEvent& event = review.traced_events[i];
    const bool repeated = event.count > 1 && event.kind != TraceEventKind::EventsLost;
    table.add({format_date_time(event.at), doctor_place(event.device, event.port),
               fmt::format("{}{}{}", event.process ? event.process->label() + ": " : "", describe_traced(event),
                           repeated ? ", " + count_of(event.count, "time") : "")});
  }
  return doctor_section(style, "Traced events", table, older);
}

std::string not_checked_text(const DoctorReport& doctor, const TextStyle& style) {
  std::vector<std::string> lines = not_checked_lines(*doctor.review.latest);
  const analysis::PastDay& past = doctor.past;
  if (!past.history.empty() && !past.review && !past.expected) lines.push_back("the past day: " + past.why_unread);
  if (past.verified_at == past.from)
    lines.push_back(fmt::format("what happened before {}, when 'rdmatop verify' passed", format_date_time(past.from)));
  if (lines.empty()) return {};
  std::string text = fmt::format("\n{}\n", style.paint("Not checked", Tone::Strong));
  for (const std::string& line : lines) text += style.wrap("  - ", line);
  return text;
}

}  // namespace

std::string finding_counts(const Review& review) {
  const auto count = [&](Severity severity) {
    return static_cast<std::uint64_t>(
        std::ranges::count(review.episodes, severity, [](const auto& episode) { return episode.finding.severity; }));
  };
  std::vector<std::string> parts;
  if (count(Severity::Critical) > 0) parts.push_back(count_of(count(Severity::Critical), "critical finding"));
  if (count(Severity::Warning) > 0) parts.push_back(count_of(count(Severity::Warning), "warning"));
  if (parts.empty()) parts.emplace_back("no fault found");
  if (count(Severity::Info) > 0) parts.push_back(count_of(count(Severity::Info), "note"));
  if (!review.gaps.empty()) parts.push_back(count_of(review.gaps.size(), "period") + " without data");
  return join(parts, ", ");
}

std::vector<std::string> not_checked_lines(const analysis::Assessment& assessment) {
  std::map<std::pair<FindingId, std::string>, std::vector<std::string>> devices_by_rule;
  for (const analysis::NotChecked& each : assessment.not_checked) {
    devices_by_rule[{each.id, each.reason}].push_back(each.device);
  }
  std::map<std::string, std::vector<std::string>> rules_by_reason;
  for (const auto& [rule, devices] : devices_by_rule) {
    const bool everywhere = devices.size() == assessment.devices.size() || devices.front().empty();
    const std::string where = everywhere ? "" : " on " + join(devices, ", ");
    rules_by_reason[fmt::format("{}: {}", where, rule.second)].emplace_back(name_of(rule.first));
  }
  std::vector<std::string> lines;
  lines.reserve(rules_by_reason.size() + 1);
  for (const auto& [reason, rules] : rules_by_reason) lines.push_back(join(rules, ", ") + reason);
  std::ranges::sort(lines);
  if (!assessment.snapshot->host.kernel_events) lines.emplace_back("the kernel log: not read, which may need root");
  return lines;
}

std::string doctor_text(const DoctorReport& doctor, const TextStyle& style) {
  const Review& review = doctor.review;
  std::string text = doctor_headline(doctor, style);
  const Finding* before = nullptr;
  for (const analysis::Episode& episode : review.episodes) {
    const Finding& finding = episode.finding;
    text += before != nullptr && repeats(*before, finding) ? style.wrap("  Also  ", finding.summary)
                                                           : episode_text(episode, doctor, style);
    before = &finding;
  }
  text += gaps_text(review, style) + kernel_log_text(review, style) + traced_events_text(review, style);
  if (doctor.recorded) {
    text += owner_peaks_text(review, style) + increases_text(review, style);
  } else {
    text += old_counts_text(doctor, style) + nearest_limits_text(*review.latest, style);
  }
  return text + not_checked_text(doctor, style);
}

std::string thresholds_text(const Thresholds& thresholds, const TextStyle& style) {
  TextTable table({{"NAME"}, {"VALUE", Align::Right}, {"MEANING"}});
  for (const ThresholdInfo& row : threshold_table()) {
    table.add({row.name, fmt::format("{}", thresholds.*row.value), row.meaning});
  }
  return table.render(style);
}

}  // namespace rdmatop::report
