// `fleet` and `probe mesh`, which both print a list of suspects.
#include <fmt/format.h>

#include <algorithm>

#include "core/host_list.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/fleet.hpp"
#include "report/markdown.hpp"
#include "report/mesh.hpp"

namespace rdmatop::report {
namespace {

using diagnosis::RankedSuspect;

/// To stay within a screen or two. JSON has them all.
constexpr std::size_t kSuspectsInFull = 3, kSuspectsListed = 30;

struct SuspectList {
  std::string summary;
  const std::vector<RankedSuspect>& suspects;
  const std::vector<std::string>& notes;
  std::vector<std::string> exclusion;
};

std::vector<std::string> further_suspects(const std::vector<RankedSuspect>& suspects) {
  std::vector<std::string> lines;
  for (std::size_t i = kSuspectsInFull; i < std::min(suspects.size(), kSuspectsListed); ++i)
    lines.push_back(fmt::format("{}, with {} confidence: {}.", suspects[i].headline(), name_of(suspects[i].confidence),
                                suspects[i].why));
  if (suspects.size() > kSuspectsListed)
    lines.push_back(fmt::format("And {} more, which --json lists.", format_count(suspects.size() - kSuspectsListed)));
  return lines;
}

std::string suspects_text(const SuspectList& list, const TextStyle& style) {
  std::string text = style.wrap("", list.summary + ".");
  for (std::size_t i = 0; i < std::min(list.suspects.size(), kSuspectsInFull); ++i) {
    const RankedSuspect& suspect = list.suspects[i];
    const std::string label(severity_word(suspect.severity));
    const std::string heading = fmt::format("{}. Confidence: {}", suspect.headline(), name_of(suspect.confidence));
    text +=
        '\n' + style.paint(label, tone_of(suspect.severity)) + style.wrap(label + "  ", heading).substr(label.size());
    text += style.labelled("Why  ", {suspect.why + "."}) + style.labelled("Cause", describe_causes(suspect.likely)) +
            style.next_steps(suspect.next);
  }
  const auto section = [&](std::string_view title, const std::vector<std::string>& lines) {
    if (!lines.empty()) text += '\n' + style.paint(title, Tone::Strong) + '\n';
    for (const std::string& line : lines) text += style.wrap("  - ", line);
  };
  section("Further suspects", further_suspects(list.suspects));
  section("Notes", list.notes);
  for (const std::string& command : list.exclusion)
    text += fmt::format("\nSubmit the job with\n  {}\n", printable(command));
  return text;
}

std::string suspects_markdown(const SuspectList& list) {
  std::string text = fmt::format("## {}\n", markdown_text(list.summary));
  for (std::size_t i = 0; i < std::min(list.suspects.size(), kSuspectsInFull); ++i) {
    const RankedSuspect& suspect = list.suspects[i];
    std::vector<std::string> items{fmt::format("With {} confidence: {}.", name_of(suspect.confidence), suspect.why)};
    for (const std::string& cause : describe_causes(suspect.likely)) items.push_back("Cause: " + cause);
    text += fmt::format("\n### {}: {}\n\n{}{}", severity_word(suspect.severity), markdown_text(suspect.headline()),
                        markdown_items(items), suspect.next.empty() ? "" : "\n" + markdown_fenced("sh", suspect.next));
  }
  text += markdown_list("Further suspects", further_suspects(list.suspects)) + markdown_list("Notes", list.notes);
  return list.exclusion.empty() ? text : text + markdown_code("Submit the job with", "sh", list.exclusion);
}

SuspectList list_of(const diagnosis::FleetVerdict& verdict) {
  return {fmt::format("{}, in the {} before {}", verdict.summary(), format_duration(verdict.fleet.window),
                      format_date_time(verdict.fleet.at)),
          verdict.suspects, verdict.notes};
}

SuspectList list_of(const diagnosis::MeshVerdict& verdict) {
  SuspectList list{verdict.summary(), verdict.suspects, verdict.notes};
  if (!verdict.exclude.empty()) list.exclusion = {"--exclude=" + shell_quote(compress_host_list(verdict.exclude))};
  return list;
}

}  // namespace

std::string fleet_text(const diagnosis::FleetVerdict& verdict, const TextStyle& style) {
  return suspects_text(list_of(verdict), style);
}
std::string fleet_markdown(const diagnosis::FleetVerdict& verdict) { return suspects_markdown(list_of(verdict)); }
std::string mesh_text(const diagnosis::MeshVerdict& verdict, const TextStyle& style) {
  return suspects_text(list_of(verdict), style);
}
std::string mesh_markdown(const diagnosis::MeshVerdict& verdict) { return suspects_markdown(list_of(verdict)); }

}  // namespace rdmatop::report
