#include <fmt/format.h>
#include <linux/capability.h>
#include <unistd.h>

#include <algorithm>

#include "catalog/port_roles.hpp"
#include "cli/commands.hpp"
#include "cli/link_jobs.hpp"
#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "cli/version.hpp"
#include "collector/bpf/requirements.hpp"
#include "collector/proc/process.hpp"
#include "os/subprocess.hpp"
#include "report/info_report.hpp"

namespace rdmatop::cli {
namespace {

using report::Access;

std::vector<std::string> useful_capabilities() {
  std::vector<std::string> held;
  for (const auto& [bit, name] :
       std::initializer_list<std::pair<int, const char*>>{{CAP_BPF, "CAP_BPF"},
                                                          {CAP_DAC_OVERRIDE, "CAP_DAC_OVERRIDE"},
                                                          {CAP_DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH"},
                                                          {CAP_IPC_LOCK, "CAP_IPC_LOCK"},
                                                          {CAP_NET_ADMIN, "CAP_NET_ADMIN"},
                                                          {CAP_PERFMON, "CAP_PERFMON"},
                                                          {CAP_SYS_ADMIN, "CAP_SYS_ADMIN"},
                                                          {CAP_SYS_PTRACE, "CAP_SYS_PTRACE"},
                                                          {CAP_SYSLOG, "CAP_SYSLOG"}}) {
    if (collector::has_capability(bit)) held.emplace_back(name);
  }
  return held;
}

/// While no job runs there is no read that could fail, so the capabilities decide.
Access other_users_access(const report::InfoReport& info) {
  if (info.snapshot->host.disabled_readers.contains(Reader::Processes)) return Access::Disabled;
  const auto holds = [&](const char* name) { return std::ranges::count(info.capabilities, name) > 0; };
  const bool capable = holds("CAP_SYS_PTRACE") && (holds("CAP_DAC_READ_SEARCH") || holds("CAP_DAC_OVERRIDE"));
  return capable && !info.snapshot->has_blindspot(BlindspotKind::ProcessDetails) ? Access::Works : Access::Unavailable;
}

report::ReaderAccess tracing_access(std::string_view name, std::string_view gives, std::string needs,
                                    const Status& possible) {
  if (possible) return {name, gives, std::move(needs), Access::Works};
  return {name, gives, fmt::format("{}. Here {}; {}", needs, possible.error().message, possible.error().hint),
          Access::Unavailable};
}

Result<Outcome> run_info(const CommonOptions& common) {
  const Demand everything{.interval = 100ms, .process_limits = true, .host_checks = true, .cable_period = 1h};
  collector::SamplerJobs jobs = basic_jobs();
  TRY(add_link_jobs(common, {}, {}, jobs));
  const std::unique_ptr<Source> source = TRY(open_source(common, everything, std::move(jobs)));
  SnapshotPtr snapshot = TRY(last_snapshot(*source));
  for (const MonoTime deadline = mono_now() + 30s; !all_cables_read(*snapshot) && mono_now() < deadline;)
    snapshot = TRY(last_snapshot(*source));
  report::InfoReport info{snapshot, version(), commit(), ::geteuid(), useful_capabilities()};
  for (const char* kind : {"cgroup", "pid", "user"}) info.in_host_namespace[kind] = collector::in_host_namespace(kind);
  if (snapshot->has_blindspot(BlindspotKind::NetNamespace)) info.in_host_namespace["net"] = false;
  info.readers = report::reader_access(*snapshot);
  info.readers.push_back({"other_users", "mappings, NCCL settings and open files of other users' processes",
                          "root, or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH", other_users_access(info)});
  const bool registers = ::geteuid() == 0 && (find_on_path("mlxreg") || find_on_path("mstreg"));
  info.readers.push_back({"registers", "adaptive routing, for 'rdmatop ar' and --registers",
                          "root, and mlxreg (MFT) or mstreg (mstflint) in PATH",
                          registers ? Access::Works : Access::Unavailable});
  const Status traces = collector::can_trace();
  info.readers.push_back(tracing_access("trace",
                                        "each QP's peer and each refused verb, for 'rdmatop trace' and --trace",
                                        "libbpf, BTF, and root or CAP_BPF and CAP_PERFMON", traces));
  info.readers.push_back(tracing_access(
      "kprobes", "while tracing: QP and port events, syndromes, and the peers of older QPs",
      "what trace needs, and on Debian and Ubuntu CAP_SYS_ADMIN", traces ? collector::can_use_kprobes() : Status()));
  if (!traces) info.readers.back().state = Access::Unavailable;
  TRY(print(common.json ? report::info_json(info) : report::info_text(info, stdout_style())));
  return Outcome::Fine;
}

}  // namespace

Command info_command() {
  return {.name = "info",
          .summary = "Show what rdmatop can read on this host as this user, and what the rest needs",
          .notes = "Exits with 0 even without an RDMA device. Add -v to see why a read failed.",
          .common = {Common::Json, Common::Device, Common::Exclude, Common::SysfsRoot},
          .action = run_info};
}

}  // namespace rdmatop::cli
