#include "cli/output.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "core/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/stderr.hpp"

namespace rdmatop::cli {
namespace {

bool is_capable_terminal(int fd) { return ::isatty(fd) == 1 && environment("TERM") != "dumb"; }

enum class JsonState { NotJson, NothingPrinted, PartlyPrinted, LastBraceMissing };
std::atomic<JsonState> json_state{JsonState::NotJson};

std::mutex notes_mutex;
std::optional<std::string> held_notes;

void print_to_stderr(std::string_view text) {
  const std::lock_guard lock(notes_mutex);
  if (held_notes) {
    *held_notes += text;
  } else {
    write_stderr(text);
  }
}

}  // namespace

Status print(std::string_view text) {
  if (json_state != JsonState::NotJson)
    json_state = text.ends_with("}\n") ? JsonState::LastBraceMissing : JsonState::PartlyPrinted;
  if (json_state == JsonState::LastBraceMissing) {
    text.remove_suffix(2);
    hold_notes();  // On a terminal, or with 2>&1, a note would land inside the document.
  }
  const Status written = write_all(STDOUT_FILENO, text);
  return written ? written : written.error().within("standard output");
}

void note(std::string_view text) { print_to_stderr(fmt::format("rdmatop: {}\n", printable(text))); }

void print_error(const Error& error) {
  note(error.message);
  if (!error.hint.empty()) print_to_stderr(fmt::format("  hint: {}\n", printable(error.hint)));
}

void hold_notes() {
  const std::lock_guard lock(notes_mutex);
  if (!held_notes) held_notes.emplace();
}

void release_notes() {
  const std::lock_guard lock(notes_mutex);
  write_stderr(std::exchange(held_notes, std::nullopt).value_or(""));
}

void expect_json() { json_state = JsonState::NothingPrinted; }

bool finish_json(std::string_view error_member) {
  const auto put = [](std::string_view text) {
    return ::write(STDOUT_FILENO, text.data(), text.size()) == std::ssize(text);
  };
  const JsonState state = json_state.exchange(JsonState::NotJson);
  if (state == JsonState::LastBraceMissing)
    return (error_member.empty() || (put(",") && put(error_member))) && put("}\n");
  if (state == JsonState::NotJson || error_member.empty()) return true;
  return (state == JsonState::NothingPrinted || put("\n")) && put(R"({"schema":1,)") && put(error_member) && put("}\n");
}

void show_progress(std::string_view text) {
  if (!is_logging() && is_capable_terminal(STDERR_FILENO)) print_to_stderr(fmt::format("\r{}\x1b[K", printable(text)));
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
