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
/// Keeps notes back until release_notes(), for a command that has taken over the terminal.
void hold_notes();

/// For --json: print() then keeps back the closing brace of the document, so that an error can still be added to it.
void expect_json();
/// Closes the JSON document, with `error_member` ("error":{...}) unless that is empty. If there is an error and no
/// document, prints one. Does nothing without --json. Safe in a signal handler. False if the write failed.
bool finish_json(std::string_view error_member);
/// Prints the notes that were kept back.
void release_notes();

/// Rewrites one status line on stderr, where that is a terminal. Empty text clears it.
void show_progress(std::string_view text);
/// Colour and width for stdout: colour on a terminal, unless NO_COLOR is set.
report::TextStyle stdout_style();

}  // namespace rdmatop::cli
