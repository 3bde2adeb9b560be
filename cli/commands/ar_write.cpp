#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "catalog/accl_fields.hpp"
#include "cli/ar_nics.hpp"
#include "cli/output.hpp"
#include "cli/stop_signal.hpp"
#include "os/files.hpp"
#include "probes/registers/routing.hpp"
#include "report/routing.hpp"

namespace rdmatop::cli {
namespace {

struct ArWriteOptions {
  ArToolOptions tool;
  std::vector<std::string> assignments;
  bool yes = false;
  bool force = false;
  bool dry_run = false;
};

struct PreparedArWrite {
  SelectedNics selected;
  RoutingChange change;
  Status allowed;  ///< Whether the NICs that would change are idle, or --force was given.
};

Result<PreparedArWrite> prepare_ar_write(const CommonOptions& common, const ArWriteOptions& options) {
  const probes::AcclSettings settings = TRY(probes::parse_accl_settings(options.assignments));
  if (common.filter.include.empty()) {
    return Error{"--device must say which NICs to change", "for example --device mlx5_0, or --device 'mlx5_*'"};
  }
  PreparedArWrite write{TRY(select_ar_nics(common, ArPurpose::Write))};
  write.change = TRY(probes::plan_routing_change(options.tool.tool(), write.selected.nics, settings));
  write.change.dry_run = options.dry_run;
  for (std::size_t i = 0; i < write.change.nics.size() && write.allowed && !options.force; ++i) {
    if (write.change.nics[i].outcome != WriteOutcome::Planned) continue;
    write.allowed =
        probes::require_idle(write.selected.nics[i], *write.selected.snapshot, common.sysfs_root.value_or("/sys"));
  }
  return write;
}

Status confirm_ar_write(const RoutingChange& change) {
  TRY(write_all(STDERR_FILENO, report::routing_change_text(change, {}) + "\n"));
  if (::isatty(STDIN_FILENO) != 1) {
    return Error{"there is no terminal on which to ask for confirmation", "add --yes to write without being asked"};
  }
  TRY(write_all(STDERR_FILENO, "Write this? [y/N] "));
  std::array<char, 256> line{};
  const auto length = static_cast<std::size_t>(std::max<ssize_t>(::read(STDIN_FILENO, line.data(), line.size()), 0));
  const std::string answer = to_lower(trim({line.data(), length}));
  if (answer != "y" && answer != "yes") return Error{"not confirmed"};
  return {};
}

bool same_ar_changes(const RoutingChange& left, const RoutingChange& right) {
  return std::equal(
      left.nics.begin(), left.nics.end(), right.nics.begin(), right.nics.end(),
      [](const NicChange& a, const NicChange& b) { return a.nic.name == b.nic.name && a.changes == b.changes; });
}

/// Everything that comes before the first write.
Result<PreparedArWrite> approve_ar_write(const CommonOptions& common, const ArWriteOptions& options) {
  PreparedArWrite shown = TRY(prepare_ar_write(common, options));
  if (options.dry_run || !shown.change.has(WriteOutcome::Planned)) return shown;
  if (!shown.allowed) return shown.allowed.error();
  if (options.yes) return shown;
  TRY(confirm_ar_write(shown.change));
  // The user may have taken an hour to answer.
  PreparedArWrite now = TRY(prepare_ar_write(common, options));
  if (!now.allowed) return now.allowed.error();
  if (!same_ar_changes(shown.change, now.change))
    return Error{"the NICs changed while waiting for confirmation", "run it again"};
  return now;
}

/// One command for each set of NICs that had the same change.
std::vector<std::string> ar_undo_commands(const RoutingChange& change, const ArWriteOptions& options) {
  std::map<std::string, std::vector<std::string>> nics_by_action;
  for (const NicChange& nic : change.nics) {
    if (nic.undo.empty()) continue;
    std::string action = "set";
    for (const FieldChange& field : nic.undo) action += fmt::format(" {}={}", field.field, field.to);
    if (nic.undo.size() == 1 && nic.undo[0].field == kAdaptiveRoutingField) action = nic.undo[0].to != 0 ? "on" : "off";
    // Its name would also pick the other functions, which may have had other values.
    const bool spans_others =
        std::ranges::any_of(change.nics, [&](const NicChange& other) { return other.nic.part_of == nic.nic.name; });
    nics_by_action[action].push_back(spans_others ? nic.nic.pci : nic.nic.name);
  }
  std::vector<std::string> commands;
  commands.reserve(nics_by_action.size());
  for (const auto& [action, nics] : nics_by_action) {
    commands.push_back(fmt::format("rdmatop ar {} --device {}{}{}", action, shell_quote(join(nics, ",")),
                                   options.tool.path ? " --tool " + shell_quote(*options.tool.path) : "",
                                   options.force ? " --force" : ""));
  }
  return commands;
}

Result<Outcome> run_ar_write(const CommonOptions& common, const ArWriteOptions& options) {
  Result<PreparedArWrite> write = approve_ar_write(common, options);
  if (!write) return Error{write.error().message + "; nothing was written", write.error().hint};
  RoutingChange& change = write->change;
  const Status done = options.dry_run ? write->allowed
                                      : probes::apply_routing_change(options.tool.tool(), write->selected.nics, change,
                                                                     catch_stop_signals());
  change.undo_commands = ar_undo_commands(change, options);
  const Status printed =
      print(common.json ? report::routing_change_json(change) : report::routing_change_text(change, stdout_style()));
  if (!printed) {
    for (const std::string& command : change.undo_commands) note("the register was changed; to undo: " + command);
  }
  if (!done) return options.dry_run ? done.error().within("the write would be refused") : done.error();
  if (!printed) return printed.error();
  return Outcome::Fine;
}

ArWriteOptions& add_ar_write_options(Command& command) {
  auto& options = command.runs(run_ar_write);
  command.flag("--yes", options.yes, "Do not ask for confirmation");
  command.flag("--force", options.force, "Write even if a job is using the NIC");
  command.flag("--dry-run", options.dry_run, "Make every check and show the change, but write nothing");
  add_ar_tool_options(command, options.tool);
  return options;
}

}  // namespace

Command ar_switch_command(bool on) {
  const char* state = on ? "on" : "off";
  Command command = ar_subcommand(state, fmt::format("Turn adaptive routing {} for new QPs, until reboot", state));
  add_ar_write_options(command).assignments = {fmt::format("{}={}", kAdaptiveRoutingField, state)};
  return command;
}

Command ar_set_command() {
  Command command = ar_subcommand("set", "Set fields of ROCE_ACCL, until reboot");
  command.arguments("SETTING", add_ar_write_options(command).assignments,
                    "FIELD=VALUE, with a field as 'rdmatop ar' names it");
  return command;
}

}  // namespace rdmatop::cli
