#include "probes/registers/tool_output.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>

#include "catalog/accl_fields.hpp"
#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::size_t kMaxQuotedBytes = 200;

struct KnownToolError {
  std::string_view said;  ///< In lower case.
  std::string_view meaning;
  std::string_view hint;
  int errno_value = 0;
};

constexpr std::string_view kUpdateFirmware = "ROCE_ACCL needs a ConnectX-5 or later with recent firmware";
constexpr std::string_view kUpdateTool = "install a newer mstflint or MFT";

// The first that matches counts.
constexpr auto kKnownToolErrors = std::to_array<KnownToolError>({
    {"permission denied", "permission denied: access to a NIC's registers needs root", "run it with sudo", EACCES},
    {"operation not permitted", "the kernel forbids access to the NIC's PCI configuration",
     "under Secure Boot see /sys/kernel/security/lockdown; a container needs CAP_SYS_ADMIN and a writable /sys", EPERM},
    {"register not supported", "the firmware has no ROCE_ACCL register", kUpdateFirmware, EOPNOTSUPP},
    {"device is not supported", "the tool does not support this adapter", kUpdateTool},
    {"does not support generic access register", "the firmware's command channel is not usable",
     "a virtual function has none; otherwise look for firmware errors in dmesg"},
    {"bad parameter", "the firmware refused the request", "see 'mstconfig -d PCI_ADDRESS query' for what is enabled",
     EINVAL},
    {"send access register", "the firmware refused the request", "look for firmware errors in dmesg", EINVAL},
    {"can't find access register name", "the tool does not know ROCE_ACCL", kUpdateTool, ENOMSG},
    {"was not provided", "the tool does not match its register database", kUpdateTool, ENOMSG},
    {"failed to open device", "the tool cannot open the device",
     "check that lspci lists it; a /dev/mst name needs 'mst start'"},
    {"failed to read device id", "the NIC does not answer", "look for PCIe and firmware errors in dmesg"},
});

/// The text after the first "-E-" that starts a line.
std::optional<std::string> tool_error_line(std::string_view text) {
  const std::string plain = without_colour_codes(text);
  for (const std::string_view line : split(plain, '\n')) {
    if (trim(line).starts_with("-E-")) return std::string(trim(trim(line).substr(3)).substr(0, kMaxQuotedBytes));
  }
  return std::nullopt;
}

}  // namespace

Result<RegisterRows> parse_register_table(std::string_view text) {
  const std::string plain = without_colour_codes(text);
  RegisterRows rows;
  bool inside = false;
  for (const std::string_view whole_line : split(plain, '\n')) {
    const std::string_view line = trim(whole_line);
    if (line.starts_with("====")) {
      if (!rows.empty()) return rows;
      inside = true;
    } else if (inside && contains(line, "|")) {
      const std::vector<std::string_view> cells = split(line, '|');
      const auto value = parse_unsigned(to_lower(trim(cells[1])));
      if (!value || *value > UINT32_MAX) {
        return Error{fmt::format("its row '{}' has no register value", line.substr(0, kMaxQuotedBytes))};
      }
      rows.emplace(to_lower(trim(cells[0])), *value);
    }
  }
  return Error{inside ? "its table is cut short" : "it has no table"};
}

AcclValues named_accl_values(const RegisterRows& rows) {
  AcclValues values;
  for (const AcclField& field : accl_fields()) {
    const auto select = rows.find(std::string(field.select_name));
    const auto value = rows.find(std::string(field.name));
    if (select == rows.end() || value == rows.end()) continue;
    values[value->first] = select->second != 0 ? std::optional(value->second) : std::nullopt;
  }
  return values;
}

Result<std::vector<std::uint32_t>> raw_words(const RegisterRows& rows, std::size_t count) {
  std::vector<std::uint32_t> register_words;
  for (std::size_t i = 0; i < count; ++i) {
    const auto row = rows.find(fmt::format("{:#010x}", 4 * i));
    if (row == rows.end()) return Error{fmt::format("it lacks the word at {:#x}", 4 * i)};
    register_words.push_back(static_cast<std::uint32_t>(row->second));
  }
  return register_words;
}

Result<AcclValues> raw_accl_values(const RegisterRows& rows) {
  const std::vector<std::uint32_t> register_words = TRY(raw_words(rows, 3));
  AcclValues values;
  for (const AcclField& field : accl_fields()) {
    const std::uint64_t value = register_words.at(field.word) >> field.bit & ((std::uint64_t{1} << field.width) - 1);
    const bool supported = (register_words[0] >> field.select_bit & 1) != 0;
    values[std::string(field.name)] = supported ? std::optional(value) : std::nullopt;
  }
  return values;
}

std::optional<Error> tool_failure(std::string_view tool, const ProgramOutput& output) {
  const std::optional<std::string> said = tool_error_line(output.err + "\n" + output.out);
  if (!said) {
    if (output.status == 0) return std::nullopt;
    const std::string_view first_line = split(trim(output.err), '\n').front().substr(0, kMaxQuotedBytes);
    return Error{fmt::format("{} exited with {}{}{}", tool, output.status, first_line.empty() ? "" : ": ", first_line)};
  }
  const std::string lower = to_lower(*said);
  for (const KnownToolError& known : kKnownToolErrors) {
    if (!contains(lower, known.said)) continue;
    // The tool's message names the device, so quoting it would print the same cause once for each NIC.
    if (known.errno_value == EACCES) return Error{std::string(known.meaning), std::string(known.hint), EACCES};
    return Error{fmt::format("{} ({}: {})", known.meaning, tool, *said), std::string(known.hint), known.errno_value};
  }
  return Error{fmt::format("{} failed: {}", tool, *said)};
}

}  // namespace rdmatop::probes
