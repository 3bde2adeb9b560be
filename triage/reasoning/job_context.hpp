#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/plan/nccl.hpp"
#include "triage/reasoning/incident.hpp"

/// What the logs tell of the job itself: its settings, its size and how far it had got.
namespace rdmatop::triage {

std::optional<std::string_view> find_setting(const LogSummary& logs, std::string_view name);
/// The most RDMA devices that any host says it uses; 0 if none says.
std::uint64_t nics_per_host(const LogSummary& logs);
std::optional<analysis::JobShape> job_shape(const LogSummary& logs);
/// The defaults, where the logs do not say otherwise.
analysis::NcclJob nccl_settings(const LogSummary& logs);

/// For "retry exceeded" alone, and not where the job switched the timeout off.
std::optional<Onset> find_onset(const Incident& incident);
JobPhase find_phase(const Incident& incident);

/// Settings that are invalid or suspect, and a fall-back to sockets.
std::vector<std::string> setting_notes(const Incident& incident);
/// The QPs that the job would need, against likely limits.
std::optional<std::string> qp_budget(const LogSummary& logs);

}  // namespace rdmatop::triage
