#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

/// The tree of commands, flattened for the manual page and the completions.
namespace rdmatop::cli {

/// What a shell can offer as a value.
enum class ValueKind { Free, Choice, File, Folder, Device };

struct OutlinedOption : Option {
  ValueKind kind = ValueKind::Free;
  std::vector<std::string> choices;
};

struct OutlinedCommand {
  std::string path;  ///< "rdmatop ar on"
  const Command* command = nullptr;
  std::vector<const Command*> subcommands;
  std::vector<OutlinedOption> options;  ///< Its own, the common ones that it takes, and --help.
};

/// Each command before its subcommands. A hidden one is left out.
std::vector<OutlinedCommand> outline_of(const Command& root);

/// `text` with each `what` replaced by `with`.
std::string substitute(std::string_view text, char what, std::string_view with);

}  // namespace rdmatop::cli
