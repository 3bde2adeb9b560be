#include "cli/commands.hpp"
#include "cli/manual/manual.hpp"
#include "cli/output.hpp"
#include "cli/version.hpp"

namespace rdmatop::cli {
namespace {

Command generator_command(std::string name, std::string summary, std::string (*make)(const Command& root)) {
  Command command{.name = std::move(name), .summary = std::move(summary)};
  command.action = [make](const CommonOptions&) -> Result<Outcome> {
    TRY(print(make(root_command())));
    return Outcome::Fine;
  };
  return command;
}

}  // namespace

Command generate_command() {
  Command command{.name = "generate",
                  .summary = "Print the manual page, or completion for a shell",
                  .notes =
                      "Examples:\n"
                      "  rdmatop generate man | man -l -\n"
                      "  source <(rdmatop generate bash)"};
  command.subcommands = {
      generator_command("man", "The manual page", [](const Command& root) { return man_page(root, version()); }),
      generator_command("bash", "Completion for bash", bash_completion),
      generator_command("zsh", "Completion for zsh", zsh_completion)};
  return command;
}

}  // namespace rdmatop::cli
