#include "catalog/next_steps.hpp"

#include <fmt/format.h>

#include "core/address_book.hpp"
#include "core/text.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kMaxCausesShown = 3;

/// AnyHost is wherever the user is; InJob is the job's own shell or container, which ssh would not reach.
/// NamesNode is like AnyHost, with the pod's node as the last argument.
enum class RunAt { Here, Peer, BothEnds, AnyHost, InJob, NamesNode };

struct Step {
  std::string_view name;
  /// {x} is a value of the end where it runs, {peer_x} one of the other end. <<...>> is left out if one is unknown.
  std::string_view command;
  std::string_view comment;
  /// Values that must be known, or with "!" unknown. The adviser, "roce" and "ib" count as values.
  std::string_view needs;
  RunAt at = RunAt::Here;
  std::string_view redirection;  ///< For the local shell, so it stands outside what ssh is given.
};

constexpr std::string_view kDoctor = "rdmatop doctor<< --device {device}>>";
constexpr std::string_view kLookBack = "rdmatop doctor --since {since} --until {until}<< --device {device}>>";
constexpr std::string_view kFindInterface = "rdma link show {device}/{port}";
constexpr std::string_view kNeedsHistory = "if 'rdmatop serve' keeps a history";

#define PATH_SETTINGS "<< --gid-index {gid_index}>><< --tc {traffic_class}>><< --sl {service_level}>>"
#define NEW_TOKEN "RDMATOP_PROBE_TOKEN=$(openssl rand -hex 16) "
#define MESH_TASKS " --ntasks-per-node=1 rdmatop probe mesh<< --device {device}>>"

// clang-format off
constexpr Step kSteps[] = {
    {"doctor", kDoctor, "", "!doctor"},
    {"both_doctors", kDoctor, "", "!doctor", RunAt::BothEnds},
    // A port's counters do not say who its peers are.
    {"both_doctors", "rdmatop doctor", "on the job's other hosts", "doctor !peer_host !local_peer"},
    {"both_doctors", kDoctor, "", "doctor host", RunAt::Peer},
    {"job_hosts", "rdmatop doctor", "on each of the job's hosts"},
    {"look_back", kLookBack, kNeedsHistory},
    {"look_back", "rdmatop doctor --since 1d<< --device {device}>>", kNeedsHistory, "triage !since"},
    {"both_look_back", kLookBack, kNeedsHistory, "", RunAt::BothEnds},
    {"watch_longer", "rdmatop doctor --window 300 --device {device}"},
    {"exclude_device", "rdmatop doctor --exclude {device}", "if the device is meant to be unused"},
    {"other_hosts", "rdmatop snapshot --device {device}", "on another host of this kind, to compare"},
    {"owners", "rdmatop snapshot<< --device {device}>>", "lists the processes that use it", "!triage"},
    {"qps", "rdmatop snapshot --qps --device {device}", "", "doctor"},
    {"ports", "rdmatop snapshot", "shows each port's link layer", "", RunAt::BothEnds},
    {"info", "rdmatop info", "shows what this host and user allow"},
    {"triage", "rdmatop triage slurm-*.out", "or the job's other logs; names the first error and the peer", "doctor"},
    {"plan", "rdmatop plan --nodes {nodes} --procs {procs} --nics {nics} --nccl alltoall"
             "<< --qps-per-connection {qps_per_connection}>><< --channels-per-peer {channels_per_peer}>>",
     "", "", RunAt::AnyHost},
    {"plan", "rdmatop plan --nodes 128 --procs 8 --nics 8 --nccl alltoall<< --max-qp {refused_at}>>",
     "with your nodes, GPUs and NICs; ranks the settings that save QPs", "doctor"},
    {"capacity", "rdmatop probe capacity --device {device}", "only on an idle host; --force goes past 45% of max_qp", "triage"},
    {"path_test", "rdmatop probe --device {device}",
     "add --peer and a host that runs 'rdmatop probe listen', to test the path", "doctor !local_peer !has_peer"},
    {"path_test", "rdmatop probe --device {device} --to {local_peer}" PATH_SETTINGS},
    {"path_test", "rdmatop probe --device {device}" PATH_SETTINGS,
     "add --peer and that host, which must run 'rdmatop probe listen'", "doctor !two_hosts !local_peer has_peer"},
    {"path_test", "(umask 077 && openssl rand -hex 16 > probe.token)", "for the next two, which test the path", "two_hosts",
     RunAt::AnyHost},
    {"path_test", "rdmatop probe listen 0.0.0.0:{probe_port}<< --device {device}>> --sessions 1 --idle-exit 60", "",
     "two_hosts", RunAt::Peer, " --token-file - < probe.token &"},
    {"path_test", "rdmatop probe --peer {peer_host}<< --device {device}>>" PATH_SETTINGS " --wait 30", "", "two_hosts", RunAt::Here,
     " --token-file - < probe.token"},
    {"mesh", NEW_TOKEN "srun --jobid {slurm_job} --overlap -N $(squeue -h -j {slurm_job} -o %D)" MESH_TASKS, "tests the job's paths while it runs", "", RunAt::AnyHost},
    {"mesh", NEW_TOKEN "srun -w {host_list}" MESH_TASKS, "tests the paths between them", "!slurm_job", RunAt::AnyHost},
    {"listener", "pgrep -a rdmatop", "is the listener running?"},
    {"adaptive_routing", "rdmatop ar show", "", "connectx roce"},
    {"adaptive_routing", "rdmatop ar {on_or_off} --device {device} --dry-run"},

    {"kernel_log",
     "dmesg -T | grep -iE 'mlx|bnxt|irdma|ionic| efa |infiniband|pcie|link (is )?(up|down)|xid|killed|segfault'"
     " | tail -n 30"},
    {"link", "rdmatop links --device {device}", "shows the switch port, the module and the bit errors"},
    {"configuration", "rdmatop links --device {device}", "shows the switch port and the PCIe path", "link_differs"},
    {"configuration", "rdmatop config show", "shows what is expected, and where that is set"},
    {"verify", "rdmatop verify", "after the repair, with --peer HOST to cross the cables; a pass clears earlier faults"},
    {"bundle", "rdmatop bundle rdmatop-ticket.tar.gz --since {since}", "for the ticket", "!past"},
    {"bundle", "rdmatop bundle rdmatop-ticket.tar.gz --since 2h", "for the ticket", "!past !since"},
    {"bundle", "rdmatop bundle rdmatop-ticket.tar.gz --since 1d", "for the ticket", "past"},
    {"link_up", "ip link set {netdev} up"},
    {"link_up", kFindInterface, "shows its network interface", "roce !netdev"},
    {"bond", "cat /proc/net/bonding/{netdev}"},
    {"pcie_link", "lspci -vv -s {upper_end} | grep Lnk"},
    {"pcie_link", "lspci -vv -s {pci} | grep Lnk"},
    {"firmware_health", "devlink health show pci/{pci} reporter fw_fatal", "", "devlink"},
    {"firmware_health", "devlink health diagnose pci/{pci} reporter fw", "shows the syndrome", "devlink"},
    {"temperature", "rdmatop links --device {device}", "shows the module's temperature"},
    {"on_bus", "lspci -s {pci}", "is the card still on the bus?"},
    {"on_bus", "lspci | grep -iE 'infiniband|ethernet'", "is the card on the bus?", "doctor !pci"},
    {"subnet_manager", "sminfo -C {device} -P {port}", "", "ib"},
    {"lid_owner", "smpquery nodedesc {lid}", "shows whose LID it is", "", RunAt::AnyHost},
    {"lid_of_peer", "smpquery -C {device} -P {port} nodedesc {peer_lid}", "shows whose LID it is", "!peer_host"},
    {"fabric_errors", "ibqueryerrors", "lists the ports of the fabric that have errors", "ib"},
    {"congestion", "ibqueryerrors --data", "PortXmitWait shows where the fabric is congested", "ib"},
    {"congestion", "ethtool -S {netdev} | grep -E 'pause|pfc|discard|stall'", "", "roce"},
    {"congestion", kFindInterface, "shows its network interface", "roce !netdev"},
    {"reset_counters", "perfquery -R -C {device} -P {port}", "resets the port's counters, for other monitors too"},
    {"route", "ip route get {peer_address} from {address}", "", "roce"},
    {"route", "ping -c 3 -I {address} {peer_address}", "", "roce"},
    {"route", "ibtracert<< -C {device} -P {port}>> {lid} {peer_lid}", "", "ib"},
    {"accept_local", "sysctl -w {accept_local} {peer_accept_local}", "", "", RunAt::AnyHost},
    {"accept_local", "sysctl -a -r accept_local", "", "!accept_local"},
    {"accept_local", "sysctl -w {loose_rp_filter}", "", "", RunAt::BothEnds},
    {"accept_local", "sysctl -w {arp_ignore}", "answer ARP only for its own addresses", "", RunAt::BothEnds},
    {"mtu", "ping -c 3 -M do -s {ping_bytes} -I {address} {peer_address}", "", "roce"},
    {"mtu", "ibtracert<< -C {device} -P {port}>> {lid} {peer_lid}", "", "ib"},
    {"mtu", "ip link set {netdev} mtu {usual_mtu}", "if both ports are on one fabric"},
    {"mtu", "ip link show {netdev}", "shows the interface's MTU", "fleet !has_peer"},
    {"mtu", "lldpcli show neighbors ports {cabled_netdev} details", "MFS is the switch port's largest frame"},
    {"mtu", "ibv_devinfo -d {device}", "shows the port's MTU", "doctor ib"},
    {"multicast", "ip maddress", "", "", RunAt::BothEnds},
    {"addresses", "ip address show<< {netdev}>>"},
    {"gid_table", "export NCCL_IB_GID_INDEX={good_gid_index}", "or unset it, on NCCL 2.21.5 and later", "", RunAt::InJob},
    {"gid_table", "ibv_devinfo -v<< -d {device}>>", "lists the GIDs", "!doctor"},
    {"gid_table", "ibv_devinfo -v -d {device}", "lists the GIDs", "past"},
    {"qos", "dcb app show dev {netdev} dscp-prio", "NCCL_IB_TC is 4 times a DSCP value"},
    {"qos", "dcb pfc show dev {netdev}"},
    {"qos", kFindInterface, "shows its network interface", "roce !netdev"},
    {"acs", "lspci -vvv -s {bridge} | grep ACSCtl"},
    {"gpudirect", "modprobe nvidia_peermem", "", "nvidia"},
    {"gpudirect", "grep -E 'PCI_P2PDMA|DMABUF_MOVE_NOTIFY' /boot/config-$(uname -r)", "both must be y", "doctor !nvidia"},
    {"gpudirect", "export FI_EFA_SET_CUDA_SYNC_MEMOPS=0", "NCCL 2.19 and later need this with an EFA installer before 1.29.1", "efa", RunAt::InJob},
    {"gpus", "nvidia-smi"},
    {"bar_size", "mlxconfig -d {device} query PF_LOG_BAR_SIZE", "each step up doubles the UAR pages"},
    {"memory_regions", "rdma resource show", "counts the MRs of each NIC"},
    {"providers", "ls /etc/libibverbs.d /usr/lib*/libibverbs /usr/lib/*/libibverbs", "compare with the host's", "", RunAt::InJob},
    {"same_fabric", "ibv_devinfo<< -d {device}>>", "on one InfiniBand fabric, sm_lid is the same", "", RunAt::BothEnds},
    {"security_group", "aws ec2 describe-security-group-rules", "look for both rules that name the group itself", "", RunAt::AnyHost},
    {"gpu_initiated", "export NCCL_GIN_TYPE=2", "uses the CPU proxy in place of GDAKI", "", RunAt::InJob},
    {"gpu_initiated", "grep -E 'PeerMappingOverride|EnableStreamMemOPs' /proc/driver/nvidia/params"},
    {"firmware", "ibv_devinfo<< -d {device}>> | grep -E 'hca_id|board_id|fw_ver'"},
    {"device_info", "ibv_devinfo -v<< -d {device}>>", "lists the NIC's maximums"},
    {"cgroup", "echo {no_maximum} > {rdma_max_file}", "in cgroup v1, below /sys/fs/cgroup/rdma"},
    {"cgroup", "grep -r --include=rdma.max {device} /sys/fs/cgroup", "", "!doctor"},
    {"cgroup", "grep -r --include=rdma.max {device} /sys/fs/cgroup", "", "past"},
    {"memlock", "prlimit --pid {pid} --memlock=unlimited"},
    {"map_count", "sysctl -w vm.max_map_count={more_mappings}"},
    {"map_count", "sysctl vm.max_map_count", "", "!more_mappings"},
    {"socket_route", "ip route get {peer_ip}", "is that the interface that you meant?"},
    {"read_line", "less +{line} {file}", "", "", RunAt::AnyHost},
    {"uptime", "sinfo -R", "lists the nodes that are down", "triage !host !in_pods", RunAt::AnyHost},
    {"exporter", "systemctl status rdmatop", "is only the exporter down?"},
    {"uptime", "uptime"},
    {"last_boot", "journalctl -k -b -1 -n 50 --no-pager", "the kernel's last lines before a reboot"},
    {"address_owner", "getent hosts {unnamed}", "shows whose address it is", "!in_pods", RunAt::AnyHost},
    {"address_owner", "kubectl get pods -A -o wide --field-selector status.podIP={unnamed}",
     "shows whose address it is", "in_pods", RunAt::AnyHost},
    {"peer_owner", "getent hosts {peer_unnamed}", "shows whose address it is", "!in_pods", RunAt::AnyHost},
    {"pod", "kubectl describe pod {pod}", "shows its node, and how it ended", "", RunAt::AnyHost},
    {"drain", "scontrol update NodeName={host} State=DRAIN Reason={reason}",
     "or submit the job again with sbatch --exclude={host}", "!in_pods !unnamed", RunAt::AnyHost},
    {"drain", "kubectl cordon", "keeps new pods off that node", "pod", RunAt::NamesNode},

    {"memlock", "ulimit -l", "it should say unlimited", "!doctor", RunAt::InJob},
    {"memlock", "ulimit -l", "it should say unlimited", "past", RunAt::InJob},
    {"device_files", "ls -l /dev/infiniband && ibv_devinfo", "", "", RunAt::InJob},
    {"shared_memory", "df -h /dev/shm", "", "", RunAt::InJob},
    {"rails", "export NCCL_NET_DISABLE_INTRA=1", "keeps traffic within a host off the NICs", "one_host", RunAt::InJob},
    {"rails", "export NCCL_CROSS_NIC=0", "keeps each connection on one rail", "triage !one_host", RunAt::InJob},
    {"without_gpudirect", "export NCCL_DMABUF_ENABLE=0", "uses nvidia-peermem instead", "no_dma_buf", RunAt::InJob},
    {"without_gpudirect", "export NCCL_NET_GDR_LEVEL=0", "if it then works, GPUDirect is at fault",
     "triage !no_dma_buf", RunAt::InJob},
    {"torch_debug", "export TORCH_DISTRIBUTED_DEBUG=DETAIL", "PyTorch then names the ranks that differ", "", RunAt::InJob},
    {"flight_recorder", "export TORCH_NCCL_TRACE_BUFFER_SIZE=2000 TORCH_NCCL_DUMP_ON_TIMEOUT=1",
     "shows which rank is behind", "!has_dumps", RunAt::InJob},
    {"full_logs", "export {debug_setting}", "run it again, and triage its output", "", RunAt::InJob},
    {"without_gpudirect", "export {no_gpudirect_setting}", "if it then works, GPUDirect is at fault", "", RunAt::InJob},
    {"rails", "export {one_rail_setting}", "keeps each connection on one rail", "", RunAt::InJob},
    {"plan", "export {one_rail_setting}", "connects each NIC to one of the peer's, which needs fewer QPs", "", RunAt::InJob},
    {"mtu", "export {small_mtu_setting}", "on both ends; if it then works, an MTU is at fault", "", RunAt::InJob},
    {"gpu_initiated", "export {cpu_posts_setting}", "lets the CPU post the requests", "", RunAt::InJob},
    {"full_logs", "export NCCL_DEBUG=INFO NCCL_DEBUG_FILE=nccl.%h.%p.log", "run it again, and triage all the files",
     "triage", RunAt::InJob},
};
// clang-format on
#undef PATH_SETTINGS
#undef NEW_TOKEN
#undef MESH_TASKS

/// All that a step may refer to, when it runs at `own`.
StepValues values_at(const StepContext& context, const StepValues& own, const std::optional<StepValues>& other) {
  StepValues values = own;
  for (const auto& [name, value] : other.value_or(StepValues())) values["peer_" + name] = value;
  const std::string host = values["host"], peer = values["peer_host"];
  const auto flag = [&](std::string_view name, bool set) { values[std::string(name)] = set ? "yes" : ""; };
  flag(name_of(context.adviser), true);
  flag("roce", context.link_layer == LinkLayer::Ethernet);
  flag("ib", context.link_layer == LinkLayer::InfiniBand);
  // doctor's own host has no name here, since commands for it need no ssh.
  const bool both_named = context.adviser == Adviser::Triage || context.adviser == Adviser::Fleet
                              ? is_plain_name(host) && is_plain_name(peer)
                              : context.adviser == Adviser::Doctor && is_plain_name(host + peer);
  flag("one_host", both_named && host == peer);
  // The listener that the path test starts takes IPv4 only.
  flag("two_hosts", both_named && host != peer && !contains(host + peer, ":") && values["no_ssh"].empty() &&
                        values["peer_no_ssh"].empty());
  flag("has_peer", other.has_value());
  values["probe_port"] = std::to_string(kDefaultProbePort);
  std::erase_if(values, [](const auto& entry) { return entry.second.empty(); });
  return values;
}

/// A command substitution that gives the node of `pod`.
std::string node_of(std::string_view pod) {
  return fmt::format("$(kubectl get pod {} -o jsonpath='{{.spec.nodeName}}')", shell_quote(pod));
}

/// A job's pod is gone or has no rdmatop, so the command runs in the DaemonSet's pod on the same node.
std::string beside_pod(std::string_view pod, const std::string& command) {
  return fmt::format(
      "kubectl exec $(kubectl get pods -A -l app.kubernetes.io/name=rdmatop --field-selector spec.nodeName={} -o "
      "jsonpath='-n {{.items[0].metadata.namespace}} {{.items[0].metadata.name}}') -- {}",
      node_of(pod), command);
}

std::optional<std::string> fill_in(std::string_view pattern, const StepValues& values) {
  const std::size_t optional = pattern.find("<<"), open = std::min(optional, pattern.find('{'));
  if (open == std::string_view::npos) return std::string(pattern);
  const std::size_t mark = open == optional ? 2 : 1, close = pattern.find(open == optional ? ">>" : "}", open);
  const std::string_view inside = pattern.substr(open + mark, close - open - mark);
  const auto rest = fill_in(pattern.substr(close + mark), values);
  const auto value = values.find(inside);
  if (!rest || (open != optional && value == values.end())) return std::nullopt;
  const std::string middle = open == optional ? fill_in(inside, values).value_or("") : shell_quote(value->second);
  return std::string(pattern.substr(0, open)) + middle + *rest;
}

/// ssh hands its command to a second shell, so all but plain words are quoted once more.
std::string over_ssh(std::string_view host, const std::string& command) {
  const auto has_any = [&](const char* marks) { return command.find_first_of(marks) != std::string::npos; };
  if (has_any("\"$`\\!")) return fmt::format("ssh {} {}", host, shell_quote(command));
  return has_any("'|&<>") ? fmt::format("ssh {} \"{}\"", host, command) : fmt::format("ssh {} {}", host, command);
}

std::optional<std::string> step_text(const Step& step, const StepValues& values) {
  for (const std::string_view need : words(step.needs)) {
    if (need.starts_with('!') ? values.contains(need.substr(1)) : !values.contains(need)) return std::nullopt;
  }
  if (values.contains("other_stack") && contains(to_lower(step.command), "nccl")) return std::nullopt;
  std::optional<std::string> command = fill_in(step.command, values);
  const std::string host = values.contains("host") && step.at != RunAt::AnyHost ? values.find("host")->second : "";
  // ssh would take a name such as "-oProxyCommand=..." for an option.
  if (!command || (!host.empty() && !is_plain_name(host))) return std::nullopt;
  std::string comment = fill_in(step.comment, values).value_or("");
  const auto pod = values.find("pod");
  if (step.at == RunAt::InJob) {
    const std::string place = !values.contains("probe") ? "inside the job"
                              : host.empty()            ? "in this shell"
                                                        : "in the listener's shell on " + host;
    comment = comment.empty() ? place : place + "; " + comment;
  } else if (step.at == RunAt::NamesNode) {
    *command += ' ' + node_of(pod->second);
  } else if (step.at != RunAt::AnyHost && values.contains("no_ssh")) {
    // The image has no other tool, and the command is long, so only the one check that says most is given.
    const bool is_needed =
        command->starts_with("rdmatop doctor") && contains(*command, "--since") == values.contains("since");
    if (pod == values.end() || !is_needed) return std::nullopt;
    command = beside_pod(pod->second, *command);
  } else if (!host.empty()) {
    command = over_ssh(host, *command);
  } else if (step.at != RunAt::AnyHost && values.contains("triage")) {
    comment = comment.empty() ? "on the job's hosts" : "on the job's hosts; " + comment;
  }
  return fmt::format("{}{}{}{}", *command, step.redirection, comment.empty() ? "" : "  # ", comment);
}

void add_once(std::vector<std::string>& commands, const std::optional<std::string>& command) {
  if (command && std::ranges::count(commands, *command) == 0) commands.push_back(*command);
}

}  // namespace

std::vector<std::string> next_steps(std::string_view step_names, const StepContext& context) {
  const StepValues here = values_at(context, context.here, context.peer);
  const auto there = context.peer ? std::optional(values_at(context, *context.peer, context.here)) : std::nullopt;
  std::vector<std::string> commands;
  for (const std::string_view name : words(step_names)) {
    if (std::ranges::count(kSteps, name, &Step::name) == 0) throw std::out_of_range("no such step");
    for (const Step& step : kSteps) {
      if (step.name != name) continue;
      // With only the peer named, a command for "this host" would run on the wrong one.
      const bool here_unknown =
          step.at == RunAt::BothEnds && here.contains("triage") && !here.contains("host") && here.contains("peer_host");
      if (step.at != RunAt::Peer && !here_unknown) add_once(commands, step_text(step, here));
      if (there && (step.at == RunAt::Peer || step.at == RunAt::BothEnds)) add_once(commands, step_text(step, *there));
    }
  }
  return commands;
}

std::vector<LikelyCause> likely_causes(CauseList causes, const StepContext& context, const std::string& why,
                                       Confidence if_sole) {
  const std::vector<const Cause*> all = causes.all();
  std::vector<LikelyCause> likely;
  for (const Cause* cause : all) {
    if (likely.size() == kMaxCausesShown) break;
    likely.push_back({cause->id, all.size() == 1 ? if_sole : Confidence::Low, why, next_steps(cause->steps, context)});
  }
  return likely;
}

void add_steps(std::vector<std::string>& commands, const std::vector<std::string>& more) {
  for (const std::string& command : more) add_once(commands, command);
}

std::vector<std::string> next_steps(const std::vector<LikelyCause>& causes) {
  std::vector<std::string> commands;
  for (const LikelyCause& cause : causes) add_steps(commands, cause.next);
  return commands;
}

std::vector<std::string> describe_causes(const std::vector<LikelyCause>& causes) {
  std::vector<std::string> lines;
  lines.reserve(causes.size());
  for (const LikelyCause& likely : causes) {
    const Cause& cause = cause_named(likely.id);
    const std::string_view lead = likely.confidence == Confidence::High     ? ""
                                  : likely.confidence == Confidence::Medium ? "probably "
                                  : lines.empty()                           ? "either "
                                                                            : "or ";
    const std::string advice =
        causes.size() > 1 ? fmt::format("To confirm: {}.", cause.test) : std::string(cause.action);
    lines.push_back(fmt::format("{}{} ({}). {}{}", lead, cause.title, cause.id,
                                calls_for_drain(likely) ? "Drain the host. " : "", advice));
  }
  return lines;
}

std::string drain_reason(const Cause& cause, std::string_view device) {
  return std::string(trim(fmt::format("rdmatop verdict: {} {}", cause.id, device)));
}

}  // namespace rdmatop
