#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "os/subprocess.hpp"
#include "probes/registers/routing_report.hpp"

/// What mlxreg and mstreg print.
namespace rdmatop::probes {

/// By field name in lower case; in a raw read, by address.
using RegisterRows = std::map<std::string, std::uint64_t>;

/// Fails on a table that is missing, cut short or garbled, as a part of one could read as "unsupported".
Result<RegisterRows> parse_register_table(std::string_view text);

/// The first words of a raw read.
Result<std::vector<std::uint32_t>> raw_words(const RegisterRows& rows, std::size_t count);

/// The fields that the tool's own register database names.
AcclValues named_accl_values(const RegisterRows& rows);
/// Every field, from the words of a raw read.
Result<AcclValues> raw_accl_values(const RegisterRows& rows);

/// Why a run failed, if it did. The errno is EOPNOTSUPP where the firmware has no such register, and ENOMSG where the
/// tool's database cannot describe it.
std::optional<Error> tool_failure(std::string_view tool, const ProgramOutput& output);

}  // namespace rdmatop::probes
