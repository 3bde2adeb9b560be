#include "triage/reasoning/next_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "catalog/verbs_codes.hpp"
#include "core/text.hpp"
#include "triage/reasoning/job_context.hpp"
#include "triage/reasoning/wording.hpp"

namespace rdmatop::triage {
namespace {

using Steps = std::vector<std::string>;

constexpr std::string_view kKernelLog = "dmesg -T | grep -iE 'mlx5|link (up|down)|xid|killed|segfault' | tail -n 30";

/// ssh hands its command to a second shell. Names from logs are plain, so one quoting serves both.
std::string run_on(std::string_view host, std::string_view command) {
  return is_plain_name(host) ? fmt::format("ssh {} {}", shell_quote(host), command) : std::string(command);
}

std::string device_option(std::string_view device) {
  return is_plain_name(device) ? " --device " + shell_quote(device) : "";
}

std::string doctor_on(const HostDevice& party) {
  return run_on(party.host, "rdmatop doctor" + device_option(party.device));
}

std::string rerun_with(std::string_view setting, std::string_view why) {
  return fmt::format("export {}  # then run again: {}", setting, why);
}

void add_reading_step(const Citation& line, Steps& steps) {
  if (line.file == "stdin") return;
  steps.push_back(
      fmt::format("less +{} {}", line.line, shell_quote(line.file.starts_with('/') ? line.file : "./" + line.file)));
}

void add_suspect_steps(const Suspect& suspect, Steps& steps) {
  if (suspect.host.empty()) {
    if (suspect.lid) steps.push_back(fmt::format("smpquery nodedesc {}  # whose LID it is", *suspect.lid));
    return;
  }
  if (suspect.reason == SuspectReason::DiedFirst && suspect.cause) {
    add_reading_step(*suspect.cause, steps);
  } else {
    steps.push_back(doctor_on({suspect.host, suspect.device}));
  }
  if (suspect.reason != SuspectReason::OnlyReporter) steps.push_back(run_on(suspect.host, kKernelLog));
}

void add_path_test(const HostDevice& near, const HostDevice& far, Steps& steps) {
  // The listener below takes IPv4 alone.
  if (!is_plain_name(near.host) || !is_plain_name(far.host) || near.host == far.host || contains(far.host, ":")) return;
  const std::string listen =
      fmt::format("rdmatop probe listen 0.0.0.0:18520{} --sessions 1 --idle-exit 60", device_option(far.device));
  const std::string probe =
      fmt::format("rdmatop probe --peer {}{} --wait 30", shell_quote(far.host), device_option(near.device));
  steps.emplace_back("openssl rand -hex 16 > probe.token  # for the next two, which test the path");
  steps.push_back(run_on(far.host, listen) + " --token-file - < probe.token &");
  steps.push_back(run_on(near.host, probe) + " --token-file - < probe.token");
}

std::string plan_command(const analysis::JobShape& shape, const analysis::NcclJob& settings) {
  std::string command =
      fmt::format("rdmatop plan --nodes {} --procs {} --nics {} --nccl alltoall", shape.nodes, shape.procs, shape.nics);
  if (settings.qps_per_connection > 1) command += fmt::format(" --qps-per-connection {}", settings.qps_per_connection);
  if (settings.channels_per_peer > 1) command += fmt::format(" --channels-per-peer {}", settings.channels_per_peer);
  return command;
}

void add_creation_steps(const Incident& incident, const Verdict& verdict, const HostDevice& near, Steps& steps) {
  const int error = verdict.errno_value.value_or(ENOMEM);
  if (error == ENOMEM || error == EPERM) steps.emplace_back("ulimit -l  # inside the job; it should say unlimited");
  if (verdict.failure == FailureClass::MrRegisterFailed) {
    if (error == EOPNOTSUPP) {
      steps.push_back(rerun_with("NCCL_DMABUF_ENABLE=0", "registers GPU memory through nvidia-peermem"));
    } else if (error != ENOMEM && error != EPERM) {
      steps.push_back(rerun_with("NCCL_NET_GDR_LEVEL=0", "if that works, GPUDirect is at fault"));
    }
    return;
  }
  if (const auto shape = job_shape(incident.logs())) {
    steps.push_back(plan_command(*shape, nccl_settings(incident.logs())));
  }
  if (is_plain_name(near.device)) {
    steps.push_back(run_on(near.host, "rdmatop probe capacity" + device_option(near.device)) + "  # on an idle host");
  }
}

void add_class_steps(const Incident& incident, const Verdict& verdict, const HostDevice& near, const HostDevice& far,
                     Steps& steps) {
  switch (verdict.failure) {
    case FailureClass::RetryExceeded:
      if (!near.host.empty() && near.host == far.host) {
        steps.push_back(rerun_with("NCCL_NET_DISABLE_INTRA=1", "keeps traffic within a host off the NICs"));
      }
      if (verdict.suspects.empty() || verdict.phase == JobPhase::StartUp ||
          verdict.suspects[0].reason == SuspectReason::Rail) {
        add_path_test(near, far, steps);
      }
      break;
    case FailureClass::QpModifyFailed:
      add_path_test(near, far, steps);
      if (verdict.errno_value == ETIMEDOUT) {
        steps.push_back(rerun_with("NCCL_CROSS_NIC=0", "keeps each connection on one rail"));
      } else {
        steps.push_back(run_on(near.host, "ibv_devinfo -v") +
                        "  # the GID table, to check the job's GID index against");
      }
      break;
    case FailureClass::LocalProtection:
    case FailureClass::RemoteOperation:
      steps.push_back(rerun_with("NCCL_NET_GDR_LEVEL=0", "if that works, ACS or the IOMMU blocks GPUDirect"));
      break;
    case FailureClass::LocalLength:
    case FailureClass::RemoteInvalidRequest: add_path_test(near, far, steps); break;
    case FailureClass::QpCreateFailed:
    case FailureClass::CqCreateFailed:
    case FailureClass::MrRegisterFailed: add_creation_steps(incident, verdict, near, steps); break;
    case FailureClass::NoRdmaDevice:
      steps.emplace_back("ls -l /dev/infiniband && ibv_devinfo  # inside the job's container");
      break;
    case FailureClass::LinkTypeMismatch:
      steps.push_back(run_on(near.host, "rdmatop snapshot") + "  # then name NICs of one link type in NCCL_IB_HCA");
      break;
    default: break;
  }
}

Steps steps_outside_rdma(const Incident& incident, const Verdict& verdict) {
  const LogEvent& first = incident.first();
  const Facts& facts = first.facts();
  if (!verdict.suspects.empty() && verdict.suspects[0].reason != SuspectReason::OnlyReporter) {
    Steps steps;
    add_suspect_steps(verdict.suspects[0], steps);
    return steps;
  }
  if (facts.subject.starts_with("shared memory")) return {"df -h /dev/shm  # inside the job's container"};
  if (facts.subject.starts_with("GPU") || facts.subject.starts_with("CUDA")) return {run_on(first.host, "nvidia-smi")};
  switch (facts.role) {
    case Role::Warning: {
      Steps steps;
      add_reading_step(incident.cite(first), steps);
      return steps;
    }
    case Role::Killed: return {run_on(first.host, kKernelLog)};
    case Role::Disagreement:
      return {rerun_with("TORCH_DISTRIBUTED_DEBUG=DETAIL", "PyTorch names the ranks that differ")};
    case Role::SocketError:
      if (!is_address(facts.peer)) return {};
      return {run_on(first.host, "ip route get " + canonical_address(facts.peer)) + "  # is that the interface meant?"};
    case Role::Watchdog:
      return {
          rerun_with("TORCH_NCCL_TRACE_BUFFER_SIZE=2000 TORCH_NCCL_DUMP_ON_TIMEOUT=1", "shows which rank is behind")};
    default: return {};
  }
}

Steps steps_for_rdma(const Incident& incident, const Verdict& verdict) {
  const LogEvent& first = incident.first();
  const HostDevice near{first.host, verdict.devices.size() == 1 ? verdict.devices[0] : first.facts().device};
  const HostDevice far = first.peer;
  Steps steps;
  std::vector<std::string> to_exclude;
  for (const Suspect& suspect : verdict.suspects) {
    add_suspect_steps(suspect, steps);
    const bool host_at_fault =
        suspect.reason != SuspectReason::OnlyReporter && suspect.reason != SuspectReason::DiedFirst;
    if (host_at_fault && is_plain_name(suspect.host) && !is_address(suspect.host)) to_exclude.push_back(suspect.host);
  }
  if (verdict.suspects.empty() || verdict.suspects[0].host.empty()) {
    if (!near.host.empty() || far.host.empty()) steps.push_back(doctor_on(near));
    const bool ask_peer = class_info(verdict.failure).involves_peer && !far.host.empty() && far.host != near.host;
    if (ask_peer) steps.push_back(doctor_on(far));
  }
  add_class_steps(incident, verdict, near, far, steps);
  if (!to_exclude.empty()) {
    steps.push_back(fmt::format("sbatch --exclude={} ...  # to run again without {}",
                                shell_quote(join(to_exclude, ",")), to_exclude.size() == 1 ? "it" : "them"));
  }
  return steps;
}

}  // namespace

std::vector<std::string> next_steps(const Incident& incident, const Verdict& verdict) {
  if (incident.primary().empty()) return {"rdmatop doctor  # on the job's hosts"};
  Steps steps = verdict.failure == FailureClass::NotRdma ? steps_outside_rdma(incident, verdict)
                                                         : steps_for_rdma(incident, verdict);
  const Role role = incident.first().facts().role;
  const bool needs_more = verdict.suspects.empty() && (names_no_cause(role) || incident.first().host.empty());
  if (needs_more || steps.empty()) {
    steps.push_back(
        rerun_with("NCCL_DEBUG=INFO NCCL_DEBUG_FILE=nccl.%h.%p.log", "give all the files to rdmatop triage"));
  }
  return steps;
}

}  // namespace rdmatop::triage
