#pragma once

#include <string>
#include <string_view>

namespace rdmatop::triage {

/// False where clean_line would change nothing.
bool needs_cleaning(std::string_view line);

/// The line as its program wrote it: without colour codes, BOM, backslash escapes (JSON, Python), HTML entities and
/// Markdown links and bold type, and with each run of blanks as one space. Carriage returns and escaped newlines become
/// newlines.
std::string clean_line(std::string_view line);

}  // namespace rdmatop::triage
