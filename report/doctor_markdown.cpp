#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/links/link_facts.hpp"
#include "catalog/next_steps.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/doctor.hpp"
#include "report/markdown.hpp"

namespace rdmatop::report {
namespace {

/// To stay on one page.
constexpr std::size_t kFindingsInFull = 3, kFindingsListed = 12, kKernelLinesListed = 5;

std::string when_seen(const analysis::Episode& episode) {
  const Finding& finding = episode.finding;
  return episode.cleared
             ? fmt::format("from {} to {}", format_date_time(finding.since), format_clock(finding.last_seen))
             : fmt::format("since {} or earlier", format_date_time(finding.since));
}

std::string finding_markdown(const analysis::Episode& episode) {
  const Finding& finding = episode.finding;
  std::vector<std::string> items = finding.evidence;
  for (const std::string& cause : describe_causes(finding.causes)) items.push_back("Cause: " + cause);
  return fmt::format("\n### {}: {}\n\n`{}`, {}.\n\n{}{}", severity_word(finding.severity),
                     markdown_text(finding.summary), name_of(finding.id), when_seen(episode), markdown_items(items),
                     finding.next.empty() ? "" : "\n" + markdown_fenced("sh", finding.next));
}

std::string findings_markdown(const analysis::Review& review) {
  std::string text;
  std::vector<std::string> others;
  std::size_t in_full = 0;
  for (const analysis::Episode& episode : review.episodes) {
    const Finding& finding = episode.finding;
    if (finding.severity > Severity::Info && ++in_full <= kFindingsInFull) {
      text += finding_markdown(episode);
    } else {
      others.push_back(fmt::format("{} {}: {}, {}", severity_word(finding.severity), name_of(finding.id),
                                   finding.summary, when_seen(episode)));
    }
  }
  if (const std::size_t count = others.size(); count > kFindingsListed) {
    others.resize(kFindingsListed);
    others.push_back(fmt::format("and {} more", count - kFindingsListed));
  }
  return text + markdown_list(in_full > 0 ? "Other findings" : "Notes", others);
}

std::string links_markdown(const analysis::Assessment& assessment, const Thresholds& thresholds) {
  std::vector<std::vector<std::string>> rows{
      {"Port", "State", "Rate", "Far end", "Module", "Light in", "Raw BER", "PCIe"}};
  for (const analysis::LinkView& link : analysis::link_views(assessment)) {
    if (link.device->assignable) continue;
    const analysis::LinkSummary summary = analysis::summarize_link(link, thresholds);
    const Cable* cable = link.cable();
    rows.push_back({link.name(), summary.state.text, summary.rate.text, summary.far_end.text,
                    cable != nullptr && cable->module ? analysis::describe_module(*cable->module) : "",
                    summary.light.text, summary.raw_ber.text, summary.pcie.text});
  }
  return markdown_table("Links", rows);
}

std::string versions_markdown(const Snapshot& snapshot, std::string_view version) {
  std::vector<std::string> items{fmt::format("Linux {}; {}", snapshot.host.kernel_release, version)};
  std::map<std::string, std::vector<std::string>> devices_of_model;
  for (const Device& device : snapshot.devices) {
    if (!device.assignable) devices_of_model[describe_model(device)].push_back(device.name);
  }
  for (const auto& [model, devices] : devices_of_model) items.push_back(join(devices, ", ") + ": " + model);
  return markdown_list("Versions", items);
}

}  // namespace

std::string describe_model(const Device& device) {
  std::vector<std::string> parts;
  for (const auto& [label, value] :
       {std::pair{"", &device.hca_type}, std::pair{"board ", &device.board_id},
        std::pair{"firmware ", &device.firmware_version}, std::pair{"driver ", &device.driver}}) {
    if (!value->empty()) parts.push_back(label + *value);
  }
  return parts.empty() ? "unknown" : join(parts, ", ");
}

std::string doctor_markdown(const analysis::DoctorReport& doctor, const Thresholds& thresholds,
                            std::string_view version) {
  const analysis::Review& review = doctor.review;
  const Snapshot& snapshot = *review.latest->snapshot;
  std::string text =
      fmt::format("## {}: {}\n\n{}, from {} to {}, in {}.\n", markdown_text(snapshot.host.name), finding_counts(review),
                  count_of(snapshot.devices.size(), "device"), format_date_time(review.from),
                  format_date_time(review.to), count_of(review.samples, "sample"));
  text += findings_markdown(review) + links_markdown(*review.latest, thresholds);
  std::vector<std::string> kernel;
  const auto& events = review.kernel_events;
  for (std::size_t i = events.size() - std::min(events.size(), kKernelLinesListed); i < events.size(); ++i)
    kernel.push_back(format_date_time(events[i].at) + " " + events[i].text);
  if (!kernel.empty()) text += markdown_code("Kernel log", "text", kernel);
  std::vector<std::string> unseen = not_checked_lines(*review.latest);
  for (std::size_t i = 0; i < std::min(review.gaps.size(), kKernelLinesListed); ++i)
    unseen.push_back(fmt::format("no data from {} to {}: {}", format_date_time(review.gaps[i].from),
                                 format_date_time(review.gaps[i].to), review.gaps[i].why));
  return text + versions_markdown(snapshot, version) + markdown_list("Not checked", unseen);
}

}  // namespace rdmatop::report
