#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/failed_paths.hpp"
#include "triage/reasoning/incident.hpp"

/// The phrases that the parts of a verdict share.
namespace rdmatop::triage {

using diagnosis::NameSet;

/// In natural order, without the empty name.
std::vector<std::string> sorted_names(const NameSet& names);
NameSet hosts_of(const LogEvents& log_events);
NameSet peers_of(const LogEvents& log_events);

/// "node01", "node01 and node02", "31 hosts"; empty for none.
std::string name_or_count(const NameSet& names, std::string_view noun = "host");
/// "retry exceeded", "port error", "GPU out of memory"
std::string title_of(const Facts& facts);
/// The same with its numbers: "retry exceeded (12, vendor 0x81)".
std::string title_with_codes(const Facts& facts);

}  // namespace rdmatop::triage
