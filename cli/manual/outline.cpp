#include "cli/manual/outline.hpp"

#include "catalog/accl_fields.hpp"

namespace rdmatop::cli {
namespace {

/// The name of a value says what it is: a|b, PATH, DIR, DEVICE.
OutlinedOption outline_option(const Option& option) {
  OutlinedOption outlined{option};
  const std::string& value = option.value_name;
  if (contains(value, "|")) {
    for (const std::string_view choice : split(value, '|')) outlined.choices.emplace_back(choice);
  } else if (value == "SETTING") {
    for (const AcclField& field : accl_fields()) outlined.choices.push_back(std::string(field.name) + "=");
  }
  outlined.kind = !outlined.choices.empty()              ? ValueKind::Choice
                  : value == "PATH" || value == "FILE"   ? ValueKind::File
                  : value == "DIR"                       ? ValueKind::Folder
                  : value == "GLOB" || value == "DEVICE" ? ValueKind::Device
                                                         : ValueKind::Free;
  return outlined;
}

void outline_command(const Command& command, const std::string& path, std::vector<OutlinedCommand>& outline) {
  OutlinedCommand outlined{path, &command};
  for (const Option& option : command.options) outlined.options.push_back(outline_option(option));
  CommonOptions unused;
  for (const Common which : command.accepted_common())
    outlined.options.push_back(outline_option(common_options(unused).at(which)));
  outlined.options.push_back({{"--help", "", "Print the options and examples"}});
  if (outline.empty()) outlined.options.push_back({{"--version", "", "Print the version and the commit"}});
  for (const Command& sub : command.subcommands) {
    if (!sub.hidden) outlined.subcommands.push_back(&sub);
  }
  outline.push_back(outlined);
  for (const Command* sub : outlined.subcommands) outline_command(*sub, path + " " + sub->name, outline);
}

}  // namespace

std::vector<OutlinedCommand> outline_of(const Command& root) {
  std::vector<OutlinedCommand> outline;
  outline_command(root, root.name, outline);
  return outline;
}

std::string substitute(std::string_view text, char what, std::string_view with) {
  const std::vector<std::string_view> pieces = split(text, what);
  return join({pieces.begin(), pieces.end()}, with);
}

}  // namespace rdmatop::cli
