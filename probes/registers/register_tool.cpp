#include "probes/registers/register_tool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "catalog/accl_fields.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::probes {
namespace {

std::string find_register_tool(const std::optional<std::string>& given) {
  if (given) return contains(*given, "/") ? *given : find_on_path(*given).value_or(*given);
  return find_on_path("mlxreg").value_or(find_on_path("mstreg").value_or(""));
}

}  // namespace

RegisterTool::RegisterTool(const std::optional<std::string>& path, Duration timeout)
    : path_(find_register_tool(path)), timeout_(timeout) {}

Result<RegisterTool::Reading> RegisterTool::read(const std::string& address,
                                                 const std::vector<std::string>& wanted) const {
  if (address.starts_with(kMstFolder) && base_name(path_) == "mstreg") {
    return Error{"only NVIDIA's mlxreg opens /dev/mst names, and the tool here is mstreg",
                 "give the RDMA device's name or its PCI address instead"};
  }
  Result<RegisterRows> named = get({path_, "-d", address, "--reg_name", "ROCE_ACCL", "--get"});
  if (!named && named.error().errno_value != ENOMSG) return named.error();
  Reading reading{.rows = std::move(named).value_or({})};
  reading.fields = named_accl_values(reading.rows);
  const auto was_read = [&](const std::string& field) { return reading.fields.contains(field); };
  if (std::all_of(wanted.begin(), wanted.end(), was_read)) return reading;

  std::vector<std::string> command = raw_command(address, reading.rows);
  command.emplace_back("--get");
  Result<AcclValues> raw = raw_accl_values(TRY(get(command)));
  if (!raw) return not_understood(raw.error());
  reading.fields.merge(*raw);
  return reading;
}

Result<std::vector<std::uint32_t>> RegisterTool::read_raw(const std::string& address, const RawRegister& wanted) const {
  const RegisterRows rows = TRY(get({path_, "-d", address, "--reg_id", fmt::format("{:#x}", wanted.id), "--reg_len",
                                     fmt::format("{:#x}", wanted.bytes), "--get", "--indexes", wanted.indexes}));
  auto words = raw_words(rows, wanted.bytes / 4);
  return words ? words : not_understood(words.error());
}

// A write by name would send back every select bit that the read returned, those that the tool has no name for too,
// and so rewrite every setting. Only a raw write can clear them all.
std::vector<std::string> RegisterTool::write_command(const std::string& address,
                                                     const std::vector<FieldChange>& changes,
                                                     const RegisterRows& rows) const {
  std::uint32_t select = 0;
  std::string values;
  for (const FieldChange& change : changes) {
    const AcclField& field = *find_accl_field(change.field);
    select |= std::uint32_t{1} << field.select_bit;
    values += fmt::format(",{:#x}.{}:{}={:#x}", 4 * field.word, field.bit, field.width, change.to);
  }
  std::vector<std::string> command = raw_command(address, rows);
  command.insert(command.end(), {"--set", fmt::format("0x0.0:32={:#x}{}", select, values), "--yes"});
  return command;
}

Status RegisterTool::write(const std::string& address, const std::vector<FieldChange>& changes,
                           const RegisterRows& rows) const {
  TRY(run(write_command(address, changes, rows)));
  return {};
}

std::vector<std::string> RegisterTool::raw_command(const std::string& address, const RegisterRows& rows) const {
  // The register grew with the retransmit profiles. The length that the tool has just read with is known to work.
  const char* length = rows.contains("adp_retx_profile_select") ? "0x80" : "0x40";
  return {path_, "-d", address, "--reg_id", "0x402c", "--reg_len", length};
}

Result<std::string> RegisterTool::run(const std::vector<std::string>& command) const {
  if (path_.empty()) {
    return Error{"neither mlxreg nor mstreg is on PATH", "install mstflint or NVIDIA's MFT, or give the tool's path"};
  }
  Result<ProgramOutput> output = run_program(command, timeout_);
  if (!output && output.error().errno_value == ETIMEDOUT) {
    return output.error().with_hint("another tool may have locked the NIC, or its firmware is stuck: see dmesg");
  }
  if (!output) return output.error();
  if (const auto failure = tool_failure(base_name(path_), *output)) return *failure;
  return std::move(output->out);
}

Result<RegisterRows> RegisterTool::get(const std::vector<std::string>& command) const {
  Result<RegisterRows> rows = parse_register_table(TRY(run(command)));
  if (!rows) return not_understood(rows.error());
  return rows;
}

Error RegisterTool::not_understood(const Error& cause) const {
  return cause.within(fmt::format("cannot understand the output of {}", path_))
      .with_hint("rdmatop supports the output of mstflint 4.21 to 4.33");
}

}  // namespace rdmatop::probes
