#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.hpp"
#include "core/text_layout.hpp"

namespace rdmatop::report {

Tone tone_of(Severity severity);
/// "NOTE", "WARNING" or "CRITICAL"
std::string_view severity_word(Severity severity);

/// How a text report is laid out. The default suits a pipe.
struct TextStyle {
  bool colour = false;
  std::size_t width = 100;  ///< Prose is wrapped to this; commands and tables never are.

  /// `text` made printable, and coloured.
  std::string paint(std::string_view text, Tone tone) const;
  /// Printable lines of prose, the first after `lead` and the others indented to match. Ends with a newline.
  std::string wrap(std::string_view lead, std::string_view text) const;
  /// "  Cause first paragraph", the others below it; nothing for none.
  std::string labelled(std::string_view label, const std::vector<std::string>& paragraphs) const;
  /// "  Next  first command", the others below it; nothing for none.
  std::string next_steps(const std::vector<std::string>& commands) const;
  /// "WARNING  link_flap", without a newline.
  std::string finding_heading(const Finding& finding) const;
  /// Its summary, evidence, causes and next steps.
  std::string finding_body(const Finding& finding) const;
};

}  // namespace rdmatop::report
