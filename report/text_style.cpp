#include "report/text_style.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/next_steps.hpp"
#include "core/text.hpp"

namespace rdmatop::report {
namespace {

std::string_view escape_code(Tone tone) {
  switch (tone) {
    case Tone::Strong: return "1";
    case Tone::Dim: return "2";
    case Tone::Good: return "32";
    case Tone::Warning: return "1;33";
    case Tone::Critical: return "1;31";
    default: return "";
  }
}

}  // namespace

Tone tone_of(Severity severity) {
  return severity == Severity::Critical ? Tone::Critical : severity == Severity::Warning ? Tone::Warning : Tone::Strong;
}

std::string TextStyle::paint(std::string_view text, Tone tone) const {
  if (!colour || escape_code(tone).empty() || text.empty()) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", escape_code(tone), printable(text));
}

std::string TextStyle::wrap(std::string_view lead, std::string_view text) const {
  std::string start = printable(lead);
  const std::size_t indent = text_width(start);
  const std::string safe = printable(text);
  std::string lines;
  for (const std::string_view line : wrap_words(trim(safe), width - std::min(width, indent), LongWords::Keep)) {
    lines += fmt::format("{}{}\n", start, trim(line));
    start.assign(indent, ' ');
  }
  return lines;
}

std::string TextStyle::labelled(std::string_view label, const std::vector<std::string>& paragraphs) const {
  std::string lines;
  for (const std::string& paragraph : paragraphs) lines += wrap(std::string(label.size() + 3, ' '), paragraph);
  return lines.empty() ? "" : lines.replace(2, label.size(), paint(label, Tone::Strong));
}

std::string TextStyle::next_steps(const std::vector<std::string>& commands) const {
  std::string lines;
  for (const std::string& command : commands) {
    lines += fmt::format("  {}  {}\n", lines.empty() ? paint("Next", Tone::Strong) : "    ", printable(command));
  }
  return lines;
}

std::string_view severity_word(Severity severity) {
  return names("NOTE", "WARNING", "CRITICAL").at(static_cast<std::size_t>(severity));
}

std::string TextStyle::finding_heading(const Finding& finding) const {
  return paint(severity_word(finding.severity), tone_of(finding.severity)) + "  " +
         paint(name_of(finding.id), Tone::Strong);
}

std::string TextStyle::finding_body(const Finding& finding) const {
  std::string text = wrap("  ", finding.summary);
  for (const std::string& line : finding.evidence) text += wrap("    - ", line);
  return text + labelled("Cause", describe_causes(finding.causes)) + next_steps(finding.next);
}

}  // namespace rdmatop::report
