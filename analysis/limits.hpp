#pragma once

#include "analysis/assessment.hpp"

namespace rdmatop::analysis {

/// Every known limit on creating QPs on a device. `max_qp` replaces what the device advertises.
std::vector<Limit> limits_of(const Host& host, const Device& device, std::optional<std::uint64_t> max_qp);

/// Whether a limit is one that `owner` can run into.
bool binds(const Limit& limit, const Owner& owner);

/// "the device's QP limit", "hca_object of cgroup /job"
std::string limit_name(const Limit& limit);
/// "950 of 1,000 QPs (95%)"
std::string limit_use(const Limit& limit);

}  // namespace rdmatop::analysis
