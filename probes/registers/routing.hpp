#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "probes/registers/nics.hpp"
#include "probes/registers/register_tool.hpp"
#include "probes/registers/routing_report.hpp"

/// Reading and changing the ROCE_ACCL settings of NICs.
namespace rdmatop::probes {

/// The values wanted, by field name.
using AcclSettings = std::map<std::string, std::uint64_t>;

/// From words like "roce_tx_window_en=1". The tool itself would silently cut a value down to the field's width.
Result<AcclSettings> parse_accl_settings(const std::vector<std::string>& assignments);

/// A failure gives the state Unknown, with the reason. `also` names fields that must be read even with an old tool.
NicRouting read_routing(const RegisterTool& tool, const Nic& nic, const AcclSettings& also = {});

/// Reads every NIC, and fails unless all can take `settings`. Writes nothing. The result is in the order of `nics`.
Result<RoutingChange> plan_routing_change(const RegisterTool& tool, const std::vector<Nic>& nics,
                                          const AcclSettings& settings);

/// Writes and reads back one NIC after another, until one fails or `stop` is set. `change` then says how far it got.
Status apply_routing_change(const RegisterTool& tool, const std::vector<Nic>& nics, RoutingChange& change,
                            const std::atomic<bool>& stop);

}  // namespace rdmatop::probes
