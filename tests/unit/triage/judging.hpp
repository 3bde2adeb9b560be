#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/log_in_memory.hpp"
#include "triage/scan.hpp"
#include "triage/triage.hpp"

namespace rdmatop::triage {

inline Verdict judge_files(const std::vector<LogFile>& files, const TriageOptions& options = {}) {
  Result<Verdict> verdict = judge(scan_logs(files, {.threads = 1}), options);
  if (!verdict) throw std::runtime_error(verdict.error().message);
  return *std::move(verdict);
}

inline Verdict judge_text(std::string log, const TriageOptions& options = {}) {
  return judge_files({log_in_memory("job.log", std::move(log))}, options);
}

/// `clock` is a time on 2026-03-01, or empty.
inline std::string warn_line(int host, std::string_view text, std::string_view clock = "") {
  return fmt::format("{}gpu{}:4101:4188 [2] transport/net_ib.cc:1942 NCCL WARN {}\n",
                     clock.empty() ? "" : fmt::format("[2026-03-01 {}] ", clock), host, text);
}

inline std::string info_line(int host, std::string_view text) {
  return fmt::format("gpu{}:4101:4101 [2] NCCL INFO {}\n", host, text);
}

/// Hosts gpu1 to gpuN say that they are 10.0.0.1 to 10.0.0.N.
inline std::string bootstrap_lines(int hosts) {
  std::string lines;
  for (int host = 1; host <= hosts; ++host)
    lines += info_line(host, fmt::format("Bootstrap : Using eth0:10.0.0.{}<0>", host));
  return lines;
}

inline std::string completion_line(int host, int peer, std::string_view clock = "", int status = 12) {
  return warn_line(
      host,
      fmt::format("NET/IB: Got completion from peer 10.0.0.{}<40112> with status={} opcode=0 len=8 vendor err {} "
                  "(Recv) hca mlx5_3",
                  peer, status, status == 5 ? 249 : 129),
      clock);
}

}  // namespace rdmatop::triage
