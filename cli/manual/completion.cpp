#include <fmt/format.h>

#include "cli/manual/manual.hpp"
#include "cli/manual/outline.hpp"

namespace rdmatop::cli {
namespace {

constexpr std::string_view kBashHead = R"sh(# Completion for bash, from 'rdmatop generate bash'.
# shellcheck shell=bash

_rdmatop_offer() {
  local word
  for word; do
    [[ $word != "$typed"* ]] || COMPREPLY+=("$word")
  done
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}

_rdmatop_devices() {
  local path
  for path in /sys/class/infiniband/*; do
    [[ ! -e $path ]] || _rdmatop_offer "$(printf %q "${path##*/}")"
  done
}

_rdmatop_files() {
  compopt -o filenames 2>/dev/null
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$1" -- "$typed")
}

_rdmatop() {
  local typed=${COMP_WORDS[COMP_CWORD]} command=rdmatop option='' word
  COMPREPLY=()
  [[ $typed != = ]] || typed=''
  # Finds the command, and the option whose value is being typed. Bash makes a word of the = in --option=value.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $option ]]; then
      [[ $word == = ]] || option=''
      continue
    fi
    case "$command $word" in
)sh";

constexpr std::string_view kZshHead = R"sh(#compdef rdmatop
# Completion for zsh, from 'rdmatop generate zsh'.

_rdmatop_devices() {
  local -a devices=(/sys/class/infiniband/*(N:t))
  _describe device devices
}
)sh";

std::string bash_offer(const std::vector<std::string>& offered) {
  std::string line = "_rdmatop_offer";
  for (const std::string& word : offered) line += " " + shell_quote(word);
  return line;
}

std::string bash_value_action(const OutlinedOption& option) {
  switch (option.kind) {
    case ValueKind::Choice: return bash_offer(option.choices);
    case ValueKind::File: return "_rdmatop_files -f";
    case ValueKind::Folder: return "_rdmatop_files -d";
    case ValueKind::Device: return "_rdmatop_devices";
    case ValueKind::Free: break;
  }
  return ":";
}

std::string bash_cases(const OutlinedCommand& outlined) {
  std::vector<std::string> options, subcommands, arguments;
  std::string cases;
  subcommands.reserve(outlined.subcommands.size());
  for (const Command* sub : outlined.subcommands) subcommands.push_back(sub->name);
  if (!subcommands.empty()) arguments.push_back(bash_offer(subcommands));
  for (const OutlinedOption& option : outlined.options) {
    if (!option.positional()) options.push_back(option.name);
    if (option.kind == ValueKind::Free) continue;
    if (option.positional()) {
      arguments.push_back(bash_value_action(option));
    } else {
      cases += fmt::format("    '{}:{}') {} ;;\n", outlined.path, option.name, bash_value_action(option));
    }
  }
  cases += fmt::format("    '{}:-') {} ;;\n", outlined.path, bash_offer(options));
  return cases + fmt::format("    '{}:') {} ;;\n", outlined.path,
                             arguments.empty() ? bash_offer(options) : join(arguments, "; "));
}

/// For the inside of single quotes, and of _arguments' brackets and colons.
std::string zsh_text(std::string_view text) {
  std::string escaped(text);
  for (const char special : {'\\', '[', ']', ':'}) escaped = substitute(escaped, special, std::string{'\\', special});
  return substitute(escaped, '\'', "'\\''");
}

std::string zsh_value_action(const OutlinedOption& option) {
  switch (option.kind) {
    case ValueKind::Choice:
      if (option.choices.front().ends_with('=')) return fmt::format("compadd -S \"\" {}", join(option.choices, " "));
      return fmt::format("({})", join(option.choices, " "));
    case ValueKind::File: return "_files";
    case ValueKind::Folder: return "_files -/";
    case ValueKind::Device: return "_rdmatop_devices";
    case ValueKind::Free: break;
  }
  return " ";
}

std::string zsh_option_spec(const OutlinedOption& option) {
  const std::string value = fmt::format(":{}:{}", zsh_text(option.value_name), zsh_value_action(option));
  if (option.positional()) return (option.many ? "*" : "") + value;
  if (option.value_name.empty()) return fmt::format("{}[{}]", option.name, zsh_text(option.help));
  return fmt::format("*{}=[{}]{}", option.name, zsh_text(option.help), value);
}

std::string zsh_function(const OutlinedCommand& outlined) {
  const std::string name = "_" + substitute(outlined.path, ' ', "_");
  std::string specs;
  for (const OutlinedOption& option : outlined.options) specs += fmt::format(" \\\n    '{}'", zsh_option_spec(option));
  if (outlined.subcommands.empty()) return fmt::format("\n{}() {{\n  _arguments{}\n}}\n", name, specs);

  std::string commands;
  for (const Command* sub : outlined.subcommands) {
    commands += fmt::format("\n    '{}:{}'", sub->name, substitute(sub->summary, '\'', "'\\''"));
  }
  return fmt::format(R"sh(
{0}() {{
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a subcommands=({1}
  )
  _arguments -C{2} \
    '(-): :->command' '(-)*:: :->rest' && return
  case $state in
    command) _describe command subcommands ;;
    rest) (( $+functions[{0}_$words[1]] )) && {0}_$words[1] ;;
  esac
}}
)sh",
                     name, commands, specs);
}

}  // namespace

std::string bash_completion(const Command& root) {
  std::string walk, offers;
  for (const OutlinedCommand& outlined : outline_of(root)) {
    std::vector<std::string> subcommands, valued;
    subcommands.reserve(outlined.subcommands.size());
    for (const Command* sub : outlined.subcommands) {
      subcommands.push_back(fmt::format("'{} {}'", outlined.path, sub->name));
    }
    for (const OutlinedOption& option : outlined.options) {
      if (option.positional() || option.value_name.empty()) continue;
      valued.push_back(fmt::format("'{} {}'", outlined.path, option.name));
    }
    if (!subcommands.empty()) walk += fmt::format("      {}) command+=\" $word\" ;;\n", join(subcommands, " | "));
    if (!valued.empty()) walk += fmt::format("      {}) option=$word ;;\n", join(valued, " | "));
    offers += bash_cases(outlined);
  }
  return fmt::format(R"sh({}{}    esac
  done
  [[ $option || $typed != -* ]] || option=-
  case "$command:$option" in
{}  esac
  return 0
}}

complete -F _rdmatop rdmatop
)sh",
                     kBashHead, walk, offers);
}

std::string zsh_completion(const Command& root) {
  std::string script(kZshHead);
  for (const OutlinedCommand& command : outline_of(root)) script += zsh_function(command);
  // Loaded from $fpath it must complete at once; sourced, it must only register.
  return script + R"sh(
if [[ $funcstack[1] == _rdmatop ]]; then
  _rdmatop "$@"
else
  compdef _rdmatop rdmatop
fi
)sh";
}

}  // namespace rdmatop::cli
