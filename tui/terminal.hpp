#pragma once

#include <cstdio>
#include <optional>

#include "core/result.hpp"
#include "core/time.hpp"
#include "tui/draw/canvas.hpp"
#include "tui/key.hpp"
#include "tui/terminal_restorer.hpp"

namespace rdmatop::tui {

struct TerminalStyle {
  bool unicode = true;
  bool colour = true;
};

/// Whether stdout is a terminal that can show the view.
bool stdout_is_screen();
/// What the locale, TERM and NO_COLOR allow. Sets the locale, so call it before any thread starts.
TerminalStyle detect_terminal_style();

/// The terminal on stdout, in full-screen mode. It is restored on destruction and on a fatal signal.
class Terminal {
 public:
  explicit Terminal(TerminalStyle style) : style_(style) {}
  ~Terminal();
  /// Must succeed before any other call.
  Status open();

  /// An empty Canvas of the terminal's size.
  Canvas blank() const;
  void show(Canvas canvas);
  /// Waits for a key, for `other_fd` to be readable or for the timeout. False once the terminal has closed.
  bool wait(int other_fd, Duration timeout) const;
  /// Does not wait.
  std::optional<Key> read_key();

 private:
  TerminalStyle style_;
  std::FILE* keyboard_ = stdin;
  TerminalRestorer restorer_;
  Canvas shown_{0, 0};
};

}  // namespace rdmatop::tui
