#pragma once

#include <memory>
#include <string_view>

#include "core/evidence.hpp"

namespace rdmatop::fleet {

/// The metrics of `rdmatop serve`, from the Prometheus at `url`. Does not contact the server yet.
Result<std::unique_ptr<EvidenceSource>> prometheus_evidence(std::string_view url);

}  // namespace rdmatop::fleet
