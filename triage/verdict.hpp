#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/failure_class.hpp"
#include "core/finding.hpp"
#include "core/named_enum.hpp"
#include "core/time.hpp"
#include "diagnosis/suspect.hpp"

namespace rdmatop {

enum class JobPhase { Unknown, StartUp, MidRun };
constexpr auto enum_names(JobPhase) { return names("unknown", "start_up", "mid_run"); }

enum class InputState { Read, Partial, Empty, Binary, Unrelated, Unreadable };
constexpr auto enum_names(InputState) {
  return names("read", "partial", "empty", "binary", "no_nccl_lines", "unreadable");
}

/// How one log file fared.
struct LogInput {
  std::string path;
  InputState state = InputState::Read;
  std::string problem;      ///< Why it is Partial, Binary or Unreadable.
  std::uint64_t bytes = 0;  ///< Of text, after decompression.
  std::uint64_t lines = 0;
  bool relevant = false;  ///< It holds a line of NCCL or RDMA.
};

/// Lines that tell of one thing, cited by the first of them.
struct TimelineEntry {
  std::optional<WallTime> at;
  std::string who;  ///< A host, "31 hosts", or empty where the lines name none.
  std::string what;
  std::uint64_t lines = 0;
  Citation first;
};

/// Lines that only follow from the first error.
struct FoldedLines {
  std::string id;    ///< "flushes"
  std::string text;  ///< "2,904 flushes"
  std::uint64_t count = 0;
};

/// What a job's logs say: what failed, where, why, and what to run next. Its text comes from the logs in part, and is
/// made printable by whatever shows it.
struct Verdict {
  FailureClass failure = FailureClass::NotRdma;
  Severity severity = Severity::Info;
  bool job_failed = false;  ///< The logs show a failure of some kind, RDMA or not.
  std::string summary;

  // Of the primary lines alone.
  std::optional<int> status;
  std::optional<std::uint32_t> vendor_error;
  std::optional<int> errno_value;
  std::vector<std::string> hosts, peers, devices;
  std::optional<Citation> first_error;
  std::string first_error_text;
  std::optional<WallTime> failed_at;

  JobPhase phase = JobPhase::Unknown;
  std::optional<Onset> onset;
  std::vector<Suspect> suspects;    ///< The likeliest first; none where the evidence singles out nobody.
  std::vector<LikelyCause> causes;  ///< The likeliest first.
  std::vector<TimelineEntry> timeline;
  std::vector<FoldedLines> folded;
  std::vector<std::string> explanation;  ///< What the codes mean, and where they point.
  std::vector<std::string> notes;        ///< Suspect settings, assumptions, and what could not be read.
  std::vector<HostCheck> evidence;
  std::vector<std::string> next;  ///< As Finding::next.
  std::vector<LogInput> inputs;
};

}  // namespace rdmatop
