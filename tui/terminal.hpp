#pragma once

#include <memory>
#include <optional>

#include "core/result.hpp"
#include "core/time.hpp"
#include "tui/draw/canvas.hpp"
#include "tui/key.hpp"

namespace rdmatop::tui {

struct TerminalStyle {
  bool unicode = true;
  bool colour = true;
};

/// Whether stdout is a terminal that can show the view.
bool stdout_is_screen();
/// What the locale, TERM and NO_COLOR allow. Sets the locale, so call it before any thread starts.
TerminalStyle detect_terminal_style();

/// The terminal on stdout, taken over for as long as this lives. A fatal signal gives it back too.
class Terminal {
 public:
  static Result<Terminal> open(TerminalStyle style);
  Terminal(Terminal&&) noexcept;
  ~Terminal();

  /// An empty Canvas of the terminal's size.
  Canvas blank() const;
  void show(Canvas canvas);
  /// Waits for a key, for `other_fd` to be readable or for the timeout. False once the terminal has closed.
  bool wait(int other_fd, Duration timeout) const;
  /// Does not wait.
  std::optional<Key> read_key();

 private:
  struct Curses;
  explicit Terminal(std::unique_ptr<Curses> curses);
  std::unique_ptr<Curses> curses_;
};

}  // namespace rdmatop::tui
