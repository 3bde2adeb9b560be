#pragma once

#include <string_view>

#include "core/result.hpp"
#include "report/text_style.hpp"

namespace rdmatop::cli {

/// To stdout, unbuffered. A full disk or a closed pipe is an error.
Status print(std::string_view text);
/// "rdmatop: TEXT" on stderr, made printable.
void note(std::string_view text);
/// The message and its hint, on stderr.
void print_error(const Error& error);
/// Rewrites one status line on stderr, where that is a terminal. Empty text clears it.
void show_progress(std::string_view text);
/// Colour and width for stdout: colour on a terminal, unless NO_COLOR is set.
report::TextStyle stdout_style();

}  // namespace rdmatop::cli
