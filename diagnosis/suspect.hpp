#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/causes.hpp"
#include "core/evidence.hpp"
#include "core/likely_cause.hpp"

namespace rdmatop {

struct Citation {
  std::string file;
  std::uint64_t line = 0;
};

/// "job.log:88213", or the file alone if it has no lines.
inline std::string cited(const Citation& citation) {
  return citation.line == 0 ? citation.file : citation.file + ':' + std::to_string(citation.line);
}

/// The strongest reason against a suspect.
enum class SuspectReason {
  DiedFirst,
  PortEvent,
  CommonPeer,
  Silent,
  OnlyReporter,
  Rail,
  Counters,
  NodeFailure,
  BadGid,
  RankBehind,
  Finding,
  Switch,
  OddOneOut,
  MovesLess,
  Retransmits,
  FailedPaths,
};
constexpr auto enum_names(SuspectReason) {
  return names("died_first", "port_event", "common_peer", "silent", "only_reporter", "rail", "counters", "node_failure",
               "bad_gid", "rank_behind", "finding", "switch", "odd_one_out", "moves_less", "retransmits",
               "failed_paths");
}

/// A host, a NIC, a rank, a switch or a bare fabric address that the evidence singles out.
struct Suspect {
  std::string host;  ///< An address where nothing gives its name.
  std::string device;
  SuspectReason reason = SuspectReason::CommonPeer;
  std::string why;
  std::optional<std::uint64_t> lid;
  std::optional<Citation> cause;  ///< The line of its own that came first, if there is one.
  std::string what;               ///< Follows its name: "lost its link". Empty if the error itself says that.
  std::optional<std::uint32_t> rank;
  std::string switch_name;             ///< A description, unless the exporters or recordings name it.
  std::vector<std::string> on_switch;  ///< Hosts that are known to be on it.
  Confidence confidence = Confidence::Low;
  std::vector<const Cause*> causes;  ///< The likeliest first.
  std::string far_end;               ///< The switch port of its NIC: "leaf12 port 7".
};

/// "node417 mlx5_3", "rank 5 on node001", "a switch of the mlx5_1 rail"
std::string suspect_name(const Suspect& suspect);

/// When the peer stopped answering, counted back from the first "retry exceeded".
struct Onset {
  Duration at_least{};
  Duration at_most{};
  std::string basis;
  bool is_certain = false;  ///< The job's timeout is known, and not assumed.
};

enum class CheckResult { Confirms, Weakens, Inconclusive, Unavailable };
constexpr auto enum_names(CheckResult) { return names("confirms", "weakens", "inconclusive", "unavailable"); }

/// What Prometheus or a recording shows of one host around the time of the failure.
struct HostCheck {
  EvidenceKind source = EvidenceKind::Prometheus;
  std::string host;
  CheckResult result = CheckResult::Inconclusive;
  std::string summary;
  std::vector<std::string> observations;
  std::string device;             ///< Where it confirms: the NIC, if the cause is on one.
  std::string_view cause;         ///< Where it confirms: an id of catalog/causes.hpp.
  bool is_traced = false;         ///< The failed call itself was seen, with its cause.
  bool cause_is_a_guess = false;  ///< One of several that a finding can have.
};

}  // namespace rdmatop
