#pragma once

#include <string_view>

namespace rdmatop::tui {

/// While this lives, a fatal signal restores the terminal on stdout, and then goes to the handler that it had before.
class TerminalRestorer {
 public:
  TerminalRestorer();
  TerminalRestorer(const TerminalRestorer&) = delete;
  TerminalRestorer& operator=(const TerminalRestorer&) = delete;
  ~TerminalRestorer();

  /// The escape codes that show the cursor and leave the alternate screen.
  void send_on_crash(std::string_view codes);
  /// Whether such a signal has arrived.
  bool restored() const;
};

}  // namespace rdmatop::tui
