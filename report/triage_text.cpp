#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "catalog/causes.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/markdown.hpp"
#include "report/text_table.hpp"
#include "report/triage.hpp"

namespace rdmatop::report {
namespace {

std::string verdict_label(const Verdict& verdict) {
  if (!verdict.is_rdma_fault()) return verdict.job_failed ? "NO RDMA ERROR" : "NO FAILURE";
  return verdict.severity == Severity::Critical ? "CRITICAL" : "WARNING";
}

std::string folded_text(const Verdict& verdict) {
  std::vector<std::string> texts;
  texts.reserve(verdict.folded.size());
  for (const FoldedLines& each : verdict.folded) texts.push_back(each.text);
  return join(texts, ", ");
}

std::vector<std::string> suspect_lines(const Verdict& verdict) {
  std::vector<std::string> lines;
  lines.reserve(verdict.suspects.size());
  for (const Suspect& each : verdict.suspects) {
    lines.push_back(fmt::format("{}, with {} confidence: {}", suspect_name(each), name_of(each.confidence), each.why));
  }
  return lines;
}

std::vector<std::string> cause_lines(const Verdict& verdict) {
  std::vector<std::string> lines;
  for (const LikelyCause& each : verdict.causes) {
    const Cause& cause = cause_named(each.id);
    lines.push_back(fmt::format("{} ({}, {} confidence). To confirm: {}.", cause.title, cause.id,
                                name_of(each.confidence), verdict.in_own_terms(cause.test)));
  }
  return lines;
}

std::vector<std::string> run_lines(const Verdict& verdict) {
  std::vector<std::string> lines;
  if (verdict.runs.size() < 2) return lines;
  for (const RunOutline& run : verdict.runs) {
    lines.push_back(fmt::format("{}. {}from {}{}: {}", run.number, run.job.empty() ? "" : "job " + run.job + ", ",
                                cited(run.start), run.ended_at ? " to " + format_date_time(*run.ended_at) : "",
                                run.judged ? "judged here" : run.summary));
  }
  lines.emplace_back("--run NUMBER judges another.");
  return lines;
}

std::vector<std::string> check_lines(const Verdict& verdict) {
  std::vector<std::string> lines;
  for (const HostCheck& each : verdict.evidence) {
    std::vector<std::string> told{each.summary};
    std::copy_if(each.observations.begin(), each.observations.end(), std::back_inserter(told),
                 [&](const std::string& observation) { return observation != each.summary; });
    const std::string_view verb = each.result == CheckResult::Confirms  ? " confirms a fault on "
                                  : each.result == CheckResult::Weakens ? " shows no such fault on "
                                  : each.host.empty()                   ? " is unavailable"
                                                                        : " on ";
    lines.push_back(fmt::format("{}{}{}: {}", each.source == EvidenceKind::Prometheus ? "Prometheus" : "The recording",
                                verb, each.host, join(told, "; ")));
  }
  return lines;
}

std::string inputs_text(const Verdict& verdict) {
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;
  for (const LogInput& input : verdict.inputs) {
    bytes += input.bytes;
    lines += input.lines;
  }
  return fmt::format("{}, {}, {}", count_of(verdict.inputs.size(), "file"), count_of(lines, "line"),
                     format_bytes(bytes));
}

std::string timeline_table(const Verdict& verdict, const TextStyle& style) {
  const bool timed =
      std::any_of(verdict.timeline.begin(), verdict.timeline.end(), [](const auto& entry) { return entry.at; });
  TextTable table(std::vector<TextTable::Column>(timed ? 4 : 3));
  for (const TimelineEntry& entry : verdict.timeline) {
    std::vector<TextTable::Cell> row{entry.who.empty() ? TextTable::Cell("unnamed host", Tone::Dim) : entry.who,
                                     entry.what,
                                     {cited(entry.first), Tone::Dim}};
    if (timed) row.insert(row.begin(), entry.at ? format_clock(*entry.at) : TextTable::unknown());
    table.add(std::move(row));
  }
  return table.empty() ? "" : table.render(style, "  ");
}

}  // namespace

std::string triage_text(const Verdict& verdict, const TextStyle& style) {
  const std::string label = verdict_label(verdict);
  std::string text =
      style.paint(label, tone_of(verdict.severity)) + style.wrap(label + "  ", verdict.summary).substr(label.size());
  text += timeline_table(verdict, style);
  if (!verdict.folded.empty()) text += style.wrap("  not shown: ", folded_text(verdict));
  text += '\n';
  const auto section = [&](std::string_view title, const std::vector<std::string>& paragraphs) {
    for (const std::string& paragraph : paragraphs) {
      const std::string_view shown = std::exchange(title, "");
      const std::string lines = style.wrap(fmt::format("  {:<10}", shown), paragraph);
      text += "  " + style.paint(shown, Tone::Strong) + lines.substr(2 + shown.size());
    }
  };
  section(verdict.suspects.size() > 1 ? "Suspects" : "Suspect", suspect_lines(verdict));
  section(verdict.causes.size() > 1 ? "Causes" : "Cause", cause_lines(verdict));
  section("Evidence", check_lines(verdict));
  if (!verdict.first_error_text.empty()) section("First", {verdict.first_error_text});
  section("Meaning", verdict.explanation);
  section("Runs", run_lines(verdict));
  section("Notes", verdict.notes);
  section("Read", {inputs_text(verdict)});
  return verdict.next.empty() ? text : text + '\n' + style.next_steps(verdict.next);
}

std::string triage_markdown(const Verdict& verdict) {
  std::string text = fmt::format("## {}: {}\n\nClass `{}`, from {}.\n", verdict_label(verdict),
                                 markdown_text(verdict.summary), name_of(verdict.failure), inputs_text(verdict));
  text += markdown_list("Suspects", suspect_lines(verdict));
  text += markdown_list("Causes", cause_lines(verdict));
  if (!verdict.timeline.empty())
    text += "\n### Timeline\n\n| Time | Host | What | Lines | First at |\n|---|---|---|--:|---|\n";
  for (const TimelineEntry& entry : verdict.timeline) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", entry.at ? format_date_time(*entry.at) : "",
                        markdown_text(entry.who), markdown_text(entry.what), format_count(entry.lines),
                        markdown_text(cited(entry.first)));
  }
  if (!verdict.folded.empty()) text += fmt::format("\nFolded: {}.\n", folded_text(verdict));
  if (!verdict.first_error_text.empty()) text += markdown_code("First error", "text", {verdict.first_error_text});
  text += markdown_list("Evidence", check_lines(verdict));
  text += markdown_list("Meaning", verdict.explanation);
  text += markdown_list("Runs", run_lines(verdict));
  text += markdown_list("Notes", verdict.notes);
  return verdict.next.empty() ? text : text + markdown_code("Next", "sh", verdict.next);
}

std::string explain_text(const std::vector<Explanation>& explanations, const TextStyle& style) {
  std::string text;
  for (const Explanation& each : explanations) {
    std::string kind = each.kind;
    std::replace(kind.begin(), kind.end(), '_', ' ');
    text += fmt::format("{}{}: {}\n", text.empty() ? "" : "\n", style.paint(kind + " " + each.name, Tone::Strong),
                        each.title);
    if (!each.advice.empty()) text += style.wrap("  Do  ", each.advice);
    text += style.wrap("  ", each.meaning);
    for (const std::string& line : each.details) text += style.wrap("  - ", line);
  }
  return text;
}

}  // namespace rdmatop::report
