#include "cli/output.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_capable_terminal(int fd) { return ::isatty(fd) == 1 && environment("TERM") != "dumb"; }

void print_to_stderr(std::string_view text) { std::ignore = write_all(STDERR_FILENO, text); }

}  // namespace

Status print(std::string_view text) {
  const Status written = write_all(STDOUT_FILENO, text);
  return written ? written : written.error().within("standard output");
}

void note(std::string_view text) { print_to_stderr(fmt::format("rdmatop: {}\n", printable(text))); }

void print_error(const Error& error) {
  note(error.message);
  if (!error.hint.empty()) print_to_stderr(fmt::format("  hint: {}\n", printable(error.hint)));
}

void show_progress(std::string_view text) {
  if (is_capable_terminal(STDERR_FILENO)) print_to_stderr(fmt::format("\r{}\x1b[K", printable(text)));
}

report::TextStyle stdout_style() {
  report::TextStyle style;
  if (!is_capable_terminal(STDOUT_FILENO)) return style;
  style.colour = environment("NO_COLOR").empty();
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style.width = std::clamp<std::size_t>(size.ws_col, 60, 120);
  }
  return style;
}

}  // namespace rdmatop::cli
