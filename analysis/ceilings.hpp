#pragma once

#include "analysis/assessment.hpp"

namespace rdmatop::analysis {

/// Every known limit on creating QPs on a device. `max_qp` replaces what the device advertises.
std::vector<Ceiling> ceilings_of(const Host& host, const Device& device, std::optional<std::uint64_t> max_qp);

/// Whether a ceiling is one that `holder` can run into.
bool binds(const Ceiling& ceiling, const Holder& holder);

/// "the device's QP limit", "hca_object of cgroup /job"
std::string ceiling_name(const Ceiling& ceiling);
/// "950 of 1,000 QPs (95%)"
std::string ceiling_use(const Ceiling& ceiling);

}  // namespace rdmatop::analysis
