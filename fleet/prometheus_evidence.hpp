#pragma once

#include <memory>
#include <string_view>

#include "core/evidence.hpp"

namespace rdmatop::fleet {

/// The metrics of `rdmatop serve`, from the Prometheus at `url`. Fails only for a malformed URL.
Result<std::unique_ptr<EvidenceSource>> prometheus_evidence(std::string_view url);

}  // namespace rdmatop::fleet
