#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/causes.hpp"
#include "core/likely_cause.hpp"
#include "core/port.hpp"

/// The one builder of suggested commands.
namespace rdmatop {

inline constexpr std::uint16_t kDefaultProbePort = 18520;
/// RoCE v2's BTH, RETH and ICRC. With these, a ping is as long as an RDMA write of a full MTU.
inline constexpr std::uint32_t kRoceHeaderBytes = 12 + 16 + 4;

/// What is known, by the names that the table of steps uses: "device", "netdev", "pid". Empty means unknown.
using StepValues = std::map<std::string, std::string, std::less<>>;

/// The command that is giving advice. Fleet stands for `probe mesh` too.
enum class Adviser { Doctor, Probe, Triage, Fleet };
constexpr auto enum_names(Adviser) { return names("doctor", "probe", "triage", "fleet"); }

struct StepContext {
  Adviser adviser = Adviser::Doctor;
  StepValues here;                 ///< Where the cause is looked for. Without a "host", that is this host.
  std::optional<StepValues> peer;  ///< The other end of the connection, if there is one.
  LinkLayer link_layer = LinkLayer::Unknown;
};

/// The commands of the steps named, less those that need something unknown. Each value stays one shell word.
std::vector<std::string> next_steps(std::string_view step_names, const StepContext& context);

/// The first few of `causes`, each with its commands. A sole cause has the confidence given; one of several has low.
std::vector<LikelyCause> likely_causes(CauseList causes, const StepContext& context, const std::string& why,
                                       Confidence if_sole = Confidence::High);

/// Appends those of `more` that `commands` lacks.
void add_steps(std::vector<std::string>& commands, const std::vector<std::string>& more);
/// The commands of all the causes in order, each once.
std::vector<std::string> next_steps(const std::vector<LikelyCause>& causes);

/// For Slurm. It does not begin with "rdmatop: ", since the health check resumes the nodes whose reason does.
std::string drain_reason(const Cause& cause, std::string_view device);

/// Only a certain cause is reason enough to take a host out of service.
inline bool calls_for_drain(const LikelyCause& likely) {
  return cause_named(likely.id).drain && likely.confidence == Confidence::High;
}

/// For people: a sole cause with what to do about it, or each of several with the test that tells it from the others.
std::vector<std::string> describe_causes(const std::vector<LikelyCause>& causes);

}  // namespace rdmatop
