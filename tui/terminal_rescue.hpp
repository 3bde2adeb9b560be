#pragma once

#include <string_view>

namespace rdmatop::tui {

/// While this lives, a signal that kills the process first puts the terminal's modes back as they were.
class TerminalRescue {
 public:
  explicit TerminalRescue(int terminal_fd);
  TerminalRescue(const TerminalRescue&) = delete;
  TerminalRescue& operator=(const TerminalRescue&) = delete;
  ~TerminalRescue();

  /// The escape codes that show the cursor and leave the alternate screen.
  void send_on_crash(std::string_view codes);
};

}  // namespace rdmatop::tui
