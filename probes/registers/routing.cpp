#include "probes/registers/routing.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "catalog/accl_fields.hpp"
#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

Error unknown_accl_field(const std::string& name) {
  std::vector<std::string> known;
  for (const AcclField& field : accl_fields()) known.emplace_back(field.name);
  const auto guess = closest_name(name, known);
  return Error{fmt::format("'{}' is not a ROCE_ACCL field that can be set", name),
               guess ? fmt::format("did you mean {}?", *guess) : "choose from " + join(known, ", ")};
}

Result<std::uint64_t> parse_accl_value(const AcclField& field, const std::string& text) {
  std::optional<std::uint64_t> value = parse_unsigned(text);
  if (field.width == 1 && (text == "on" || text == "off")) value = text == "on" ? 1 : 0;
  if (value && field.admits(*value)) return *value;
  std::vector<std::string> valid;
  for (std::uint64_t candidate = 0; candidate >> field.width == 0; ++candidate) {
    if (field.admits(candidate)) valid.push_back(std::to_string(candidate));
  }
  const bool long_range = valid.size() > 4 && field.valid_values == UINT64_MAX;
  return Error{fmt::format("'{}' is not a valid value for {}", text, field.name),
               long_range ? "it takes 0 to " + valid.back() : "it takes one of " + join(valid, ", ")};
}

Error unsupported_accl_field(const NicRouting& nic, std::string_view field) {
  const std::string_view knob = field == kAdaptiveRoutingField          ? "ROCE_ADAPTIVE_ROUTING_EN"
                                : field == "selective_repeat_forced_en" ? "RDMA_SELECTIVE_REPEAT_EN"
                                                                        : "";
  Error error{fmt::format("{} is unsupported by the firmware as it is configured", field),
              "it may need newer firmware"};
  if (knob.empty()) return error;
  return error.with_hint(fmt::format("'mlxconfig -d {} set {}=1' (or mstconfig) and a reboot make it available",
                                     shell_quote(nic.pci.empty() ? nic.name : nic.pci), knob));
}

Result<NicChange> plan_nic_change(const RegisterTool& tool, const Nic& nic, const AcclSettings& settings) {
  NicChange planned{.nic = read_routing(tool, nic, settings)};
  if (planned.nic.fields.empty()) return planned.nic.why;
  for (const auto& [field, wanted] : settings) {
    const std::optional<std::uint64_t> present = planned.nic.fields.at(field);
    if (!present) return unsupported_accl_field(planned.nic, field);
    if (*present != wanted) planned.changes.push_back({field, *present, wanted});
  }
  if (planned.changes.empty()) return planned;
  planned.outcome = WriteOutcome::Planned;
  std::vector<std::string> command = tool.write_command(nic.address, planned.changes, planned.nic.rows);
  for (std::string& word : command) word = shell_quote(word);
  planned.tool_command = join(command, " ");
  return planned;
}

/// The tool exits with 0 in several cases where nothing was written, so only a new reading counts.
Status write_and_verify(const RegisterTool& tool, const Nic& nic, NicChange& change) {
  const AcclValues before = change.nic.fields;
  AcclSettings wanted;
  for (const FieldChange& field : change.changes) wanted[field.field] = field.to;
  const Status written = tool.write(nic.address, change.changes, change.nic.rows);
  change.nic = read_routing(tool, nic, wanted);

  if (change.nic.fields.empty()) {
    for (const FieldChange& field : change.changes) change.undo.push_back({field.field, field.to, field.from});
    const Error& cause = written ? change.nic.why : written.error();
    return cause.within("the write may or may not have been applied, as the register cannot be read back");
  }
  std::vector<std::string> wrong;
  for (const auto& [field, old] : before) {
    const auto now = change.nic.fields.find(field);
    if (!old || now == change.nic.fields.end()) continue;
    if (now->second && now->second != old) change.undo.push_back({field, *now->second, *old});
    const std::uint64_t expected = wanted.contains(field) ? wanted.at(field) : *old;
    if (now->second == expected) continue;
    wrong.push_back(fmt::format("{} reads back as {}, not {}", field,
                                now->second ? std::to_string(*now->second) : "unsupported", expected));
  }
  if (!written) return written.error().within("the write failed");
  if (wrong.empty()) return {};
  return Error{"the write did not take effect as asked: " + join(wrong, "; "),
               "the tool reported success, so the firmware ignored it or something else is setting this register"};
}

}  // namespace

Result<AcclSettings> parse_accl_settings(const std::vector<std::string>& assignments) {
  AcclSettings settings;
  const std::string all = to_lower(join(assignments, ","));
  for (const std::string_view assignment : split(all, ',')) {
    const std::vector<std::string_view> sides = split(assignment, '=');
    if (sides.size() != 2) {
      return Error{fmt::format("'{}' is not FIELD=VALUE", assignment), "for example roce_tx_window_en=1"};
    }
    const std::string name(trim(sides[0]));
    const AcclField* field = find_accl_field(name);
    if (field == nullptr) return unknown_accl_field(name);
    const std::uint64_t value = TRY(parse_accl_value(*field, std::string(trim(sides[1]))));
    if (settings.emplace(name, value).first->second != value) return Error{name + " is given two different values"};
  }
  return settings;
}

NicRouting read_routing(const RegisterTool& tool, const Nic& nic, const AcclSettings& also) {
  NicRouting routing = nic.identity;
  if (nic.address.empty()) return routing;
  std::vector<std::string> wanted{std::string(kAdaptiveRoutingField)};
  for (const auto& setting : also) wanted.push_back(setting.first);
  Result<RegisterTool::Reading> reading = tool.read(nic.address, wanted);
  if (!reading) {
    routing.why = reading.error();
    if (routing.why.errno_value == EOPNOTSUPP) routing.adaptive_routing = AdaptiveRouting::Unsupported;
    if (nic.virtual_function && routing.why.errno_value != EACCES) {
      routing.why.hint += routing.why.hint.empty() ? "" : "; ";
      routing.why.hint += "this is a virtual function, so try its physical function on the host";
    }
    return routing;
  }
  routing.fields = std::move(reading->fields);
  routing.rows = std::move(reading->rows);
  if (const std::optional<std::uint64_t> value = routing.fields.at(wanted.front())) {
    routing.adaptive_routing = *value != 0 ? AdaptiveRouting::On : AdaptiveRouting::Off;
  } else {
    routing.adaptive_routing = AdaptiveRouting::Unsupported;
    routing.why = unsupported_accl_field(routing, kAdaptiveRoutingField);
  }
  return routing;
}

Result<RoutingChange> plan_routing_change(const RegisterTool& tool, const std::vector<Nic>& nics,
                                          const AcclSettings& settings) {
  RoutingChange change;
  for (const Nic& nic : nics) {
    Result<NicChange> planned = plan_nic_change(tool, nic, settings);
    if (!planned) return planned.error().within(nic.identity.name);
    change.nics.push_back(*std::move(planned));
  }
  return change;
}

Status apply_routing_change(const RegisterTool& tool, const std::vector<Nic>& nics, RoutingChange& change,
                            const std::atomic<bool>& stop) {
  for (std::size_t i = 0; i < nics.size(); ++i) {
    NicChange& nic = change.nics.at(i);
    if (nic.outcome != WriteOutcome::Planned) continue;
    if (stop) return Error{fmt::format("interrupted before {} was written", nic.nic.name)};
    const Status written = write_and_verify(tool, nics[i], nic);
    nic.outcome = written ? WriteOutcome::Written : WriteOutcome::Failed;
    if (!written) return written.error().within(nic.nic.name);
  }
  return {};
}

}  // namespace rdmatop::probes
