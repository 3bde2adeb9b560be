#pragma once

#include <string_view>

namespace rdmatop::tui {

/// While this lives, a signal that kills the process first puts the terminal's modes back as they were.
class TerminalRestorer {
 public:
  explicit TerminalRestorer(int terminal_fd);
  TerminalRestorer(const TerminalRestorer&) = delete;
  TerminalRestorer& operator=(const TerminalRestorer&) = delete;
  ~TerminalRestorer();

  /// The escape codes that show the cursor and leave the alternate screen.
  void send_on_crash(std::string_view codes);
};

}  // namespace rdmatop::tui
