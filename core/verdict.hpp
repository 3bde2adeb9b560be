#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/finding.hpp"
#include "core/named_enum.hpp"
#include "core/time.hpp"

namespace rdmatop {

enum class FailureClass : std::uint8_t {
  RetryExceeded,
  RnrRetryExceeded,
  FlushOnly,
  LocalProtection,
  LocalLength,
  RemoteAccess,
  RemoteOperation,
  RemoteInvalidRequest,
  QpCreateFailed,
  CqCreateFailed,
  MrRegisterFailed,
  QpModifyFailed,
  AsyncEvent,
  NoRdmaDevice,
  LinkTypeMismatch,
  NotRdma,
};
constexpr auto enum_names(FailureClass) {
  return names("retry_exceeded", "rnr_retry_exceeded", "flush_only", "local_protection", "local_length",
               "remote_access", "remote_operation", "remote_invalid_request", "qp_create_failed", "cq_create_failed",
               "mr_register_failed", "qp_modify_failed", "async_event", "no_rdma_device", "link_type_mismatch",
               "not_rdma");
}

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

struct Citation {
  std::string file;
  std::uint64_t line = 0;
};

/// "job.log:88213"
inline std::string cited(const Citation& citation) { return citation.file + ':' + std::to_string(citation.line); }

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

/// The strongest reason against a suspect.
enum class Grounds { DiedFirst, PortEvent, CommonPeer, Silent, OnlyReporter, Rail, Counters };
constexpr auto enum_names(Grounds) {
  return names("died_first", "port_event", "common_peer", "silent", "only_reporter", "rail", "counters");
}

/// A host, a NIC, or with no host a rail or a bare fabric address, that the evidence singles out.
struct Suspect {
  std::string host;  ///< An address where nothing gives its name.
  std::string device;
  Grounds grounds = Grounds::CommonPeer;
  std::string why;
  std::optional<std::uint64_t> lid;
  std::optional<Citation> cause;  ///< The line of its own that came first, if there is one.
};

/// When the peer stopped answering, counted back from the first "retry exceeded".
struct Onset {
  Duration at_least{};
  Duration at_most{};
  std::string basis;
};

enum class Bearing { Confirms, Weakens, Inconclusive, Unavailable };
constexpr auto enum_names(Bearing) { return names("confirms", "weakens", "inconclusive", "unavailable"); }

enum class Witness { Prometheus, Recording };
constexpr auto enum_names(Witness) { return names("prometheus", "recording"); }

/// What Prometheus or a recording shows of one host around the time of the failure.
struct Corroboration {
  Witness source = Witness::Prometheus;
  std::string host;
  Bearing bearing = Bearing::Inconclusive;
  std::string summary;
  std::vector<std::string> observations;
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
  std::vector<Suspect> suspects;  ///< The likeliest first; none where the evidence singles out nobody.
  std::vector<TimelineEntry> timeline;
  std::vector<FoldedLines> folded;
  std::vector<std::string> explanation;  ///< What the codes mean, and where they point.
  std::vector<std::string> notes;        ///< Suspect settings, assumptions, and what could not be read.
  std::vector<Corroboration> evidence;
  std::vector<std::string> next;  ///< As Finding::next.
  std::vector<LogInput> inputs;
};

/// One meaning of a word given to `rdmatop explain`.
struct Explanation {
  std::string kind;  ///< "status", "vendor_error", "counter", ...
  std::string name;
  std::string title;
  std::string meaning;
  std::string advice;
};

}  // namespace rdmatop
