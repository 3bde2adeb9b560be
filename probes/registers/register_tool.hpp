#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/registers/routing_report.hpp"
#include "probes/registers/tool_output.hpp"

namespace rdmatop::probes {

/// A register by its number, which works whatever the tool's version calls its fields.
struct RawRegister {
  unsigned id = 0, bytes = 0;
  std::string indexes;  ///< "BYTE.BIT:WIDTH=VALUE,...". All other bits of the request are 0.
};

/// Registers through NVIDIA's mlxreg or mstflint's mstreg. An address is a PCI address or a /dev/mst path.
class RegisterTool {
 public:
  static constexpr Duration kDefaultTimeout = 15s;

  /// With no path: mlxreg from PATH, or else mstreg. That there is none is an error only once it is needed.
  explicit RegisterTool(const std::optional<std::string>& path, Duration timeout = kDefaultTimeout);

  struct Reading {
    AcclValues fields;
    RegisterRows rows;
  };
  /// Of ROCE_ACCL. Has at least the fields in `wanted`: those that the tool is too old to name come from a second, raw
  /// read.
  Result<Reading> read(const std::string& address, const std::vector<std::string>& wanted) const;

  /// All its words. The errno is EOPNOTSUPP or EINVAL where the firmware refuses this register or page.
  Result<std::vector<std::uint32_t>> read_raw(const std::string& address, const RawRegister& wanted) const;

  /// The command line that applies `changes` and selects no other field. `rows` are those of the last read.
  std::vector<std::string> write_command(const std::string& address, const std::vector<FieldChange>& changes,
                                         const RegisterRows& rows) const;
  /// Success does not show that anything was written.
  Status write(const std::string& address, const std::vector<FieldChange>& changes, const RegisterRows& rows) const;

 private:
  Result<std::string> run(const std::vector<std::string>& command) const;
  Result<RegisterRows> get(const std::vector<std::string>& command) const;
  std::vector<std::string> raw_command(const std::string& address, const RegisterRows& rows) const;
  Error not_understood(const Error& cause) const;

  std::string path_;  ///< Empty where none was found.
  Duration timeout_;
};

inline constexpr std::string_view kMstFolder = "/dev/mst/";

}  // namespace rdmatop::probes
