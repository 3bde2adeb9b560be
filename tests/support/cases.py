"""Commands on fixed inputs. test_golden.py compares what they print, and test_released.py looks for names in it."""

import os
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support import recorded_hosts
from support.exporter import Exporter
from support.job_logs import FAULT_AT, FAULTS, Job
from support.programs import BUILD, RDMATOP, ROOT, run
from support.sysfs import SysfsTree

TEXT, JSON = ("",), ("--json",)
BOTH = TEXT + JSON
ALL_THREE = (*BOTH, "--markdown")


@dataclass(frozen=True)
class Case:
    name: str  # Its file is tests/golden/NAME.txt.
    command: str  # Run in the folder of write_inputs().
    forms: tuple[str, ...] = BOTH  # The command is run once with each of these at its end.
    as_root: bool = False
    route: str = ""  # The command keeps running, and the output is this page of it.


@dataclass(frozen=True)
class Output:
    words: list[str]
    status: int
    stdout: str
    stderr: str


Outputs = dict[str, list[Output]]  # By the name of the case.

COMMANDS = """snapshot, doctor, verify, config, config init, config show, links, bundle, trace, probe, probe listen, probe mesh,
probe capacity, triage, fleet, explain, plan, ar, ar show, ar on, ar off,
ar set, ar check, serve, record, counters, counters bind, counters unbind, info, generate, generate man, generate bash,
generate zsh"""
FINDINGS = """qp_exhaustion qp_growth qp_error_state cgroup_limit memlock_limit map_count_limit packet_loss ack_timeout
retry_exceeded receiver_not_ready congestion pfc_storm link_down link_flap link_errors link_degraded counter_saturated
mtu_mismatch gid_unusable ar_mismatch config_drift qos_mismatch acs_enabled gpudirect_missing device_missing limited_visibility
firmware_fault high_temperature cable_error pcie_errors completion_errors verb_failed high_ber weak_light"""
COMPLETION = (
    "NET/IB: Got completion from peer 10.0.0.2<40112> with status={} opcode=0 len=8 vendor err {} (Send) hca mlx5_3"
)
# One NCCL warning for each class of triage.
WARNINGS = {
    "retry_exceeded": COMPLETION.format(12, 129),
    "rnr_retry_exceeded": COMPLETION.format(13, 135),
    "flush_only": COMPLETION.format(5, 249),
    "local_protection": COMPLETION.format(4, 81),
    "local_length": COMPLETION.format(1, 105),
    "remote_access": COMPLETION.format(10, 136),
    "remote_operation": COMPLETION.format(11, 137),
    "remote_invalid_request": COMPLETION.format(9, 138),
    "qp_create_failed": "Call to ibv_create_qp failed with error Cannot allocate memory",
    "cq_create_failed": "Call to ibv_create_cq failed with error Cannot allocate memory",
    "mr_register_failed": "Call to ibv_reg_mr failed with error Bad address",
    "qp_modify_failed": "Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_3:1, curr state INIT, "
    "next state RTR, local GID index 3, local GID ::ffff:10.1.0.1, remote GID ::ffff:10.1.0.2",
    "async_event": "NET/IB : mlx5_3:1 Got async error event: port error",
    "no_rdma_device": "NET/IB : Unable to open device mlx5_3",
    "link_type_mismatch": "NET/IB : Attempted to merge incompatible devices: [2]mlx5_2:1/IB and [3]mlx5_3:1/RoCE.",
    "not_rdma": "Cuda failure 2 'out of memory'",
}
PLAN = "plan --nodes 128 --procs 8"

CASES = [
    Case("help/rdmatop", "--help", TEXT),
    *(Case(f"help/{'-'.join(name.split())}", f"{name} --help", TEXT) for name in COMMANDS.split(",")),
    Case("help/version", "--version", TEXT),
    Case("help/misspelt", "", ("docter", "doctor --windw 5", "doctor --fail-on link_dwn", "explain packet_seq_er")),
    Case(
        "help/trace-of-a-recording",
        "--replay healthy.jsonl",
        ("doctor --trace", "snapshot --trace"),
    ),
    Case("view/demo", "--demo", TEXT),
    Case("view/replay", "--replay lost_link.jsonl"),
    Case("snapshot/sysfs", "snapshot --sysfs-root sys"),
    Case("snapshot/no-device", "snapshot --sysfs-root empty"),
    Case("snapshot/format-1", "snapshot --replay format-1.jsonl.zst --qps --device rxe0"),
    Case("snapshot/xrc", "snapshot --replay fakehost.jsonl.zst --qps --device mlx5_0"),
    Case("snapshot/every-field", "snapshot --replay every_field.jsonl --qps"),
    Case("snapshot/partly-hidden", "snapshot --replay partly_hidden.jsonl"),
    Case("snapshot/traced", "snapshot --replay traced.jsonl --qps"),
    Case("info/sysfs", "info --sysfs-root sys --disable kernel_log,processes,lldp", as_root=True),
    Case("counters/bound", "counters --replay every_field.jsonl"),
    Case("counters/none", "counters --replay healthy.jsonl"),
    Case("record/sysfs", "record --sysfs-root sys --samples 1 new.jsonl.zst", TEXT),
    Case("record/file-exists", "record --sysfs-root sys --samples 1 healthy.jsonl", TEXT),
    Case("doctor/sysfs", "doctor --sysfs-root sys --window 0.4"),
    Case("doctor/healthy", "doctor --replay healthy.jsonl"),
    Case("doctor/too-few-devices", "doctor --replay healthy.jsonl --expect-devices 8", TEXT),
    Case("doctor/transport-faults", "doctor --replay transport_faults.jsonl"),
    Case("doctor/link-faults", "doctor --replay link_faults.jsonl"),
    Case("doctor/cable-faults", "doctor --replay cable_faults.jsonl", ("", "--markdown")),
    Case("links/faults", "links --replay cable_faults.jsonl"),
    Case("links/sysfs", "links --sysfs-root sys --window 0.4 --disable lldp", TEXT),
    Case("serve/cables", "serve --once --replay cable_faults.jsonl --series-per-port 0 --device mlx5_5", TEXT),
    Case("doctor/adapter-faults", "doctor --replay adapter_faults.jsonl"),
    Case("doctor/limits-reached", "doctor --replay limits_reached.jsonl"),
    Case("doctor/wrong-settings", "doctor --replay wrong_settings.jsonl"),
    Case("doctor/partly-hidden", "doctor --replay partly_hidden.jsonl"),
    Case("doctor/traced", "doctor --replay traced.jsonl"),
    Case("doctor/demo", "doctor --replay demo.jsonl.zst", TEXT),
    Case("doctor/demo-since", "doctor --replay demo.jsonl.zst --since 20s", TEXT),
    Case("doctor/format-1", "doctor --replay format-1.jsonl.zst"),
    Case("doctor/loss-that-ended", "doctor --replay fakehost.jsonl.zst", TEXT),
    Case("doctor/no-history", "doctor --since 30m --history nowhere", TEXT),
    Case("doctor/drift", "doctor --replay healthy.jsonl --expect-rate mlx5_1=800G", ("", "--drain-reason")),
    Case("config/init", "config init --replay healthy.jsonl --dry-run", TEXT),
    Case("config/show", "config show --config rdmatop.toml --expect-devices 4"),
    Case("doctor/thresholds", "doctor --list-thresholds"),
    *(Case(f"triage/{name}", f"triage {name}.log") for name in WARNINGS),
    *(Case(f"triage/job-{fault}", f"triage job-{fault}.log") for fault in FAULTS),
    Case("triage/markdown", "triage job-dead_port.log --replay lost_link.jsonl --markdown", TEXT),
    Case("triage/recording-confirms", "triage job-dead_port.log --replay lost_link.jsonl"),
    Case("triage/recording-weakens", "triage short-timeout.log --replay healthy.jsonl"),
    Case("triage/recording-has-the-refusal", "triage refused.log --replay traced.jsonl"),
    Case("triage/recording-of-another-time", "triage retry_exceeded.log --replay demo.jsonl.zst", TEXT),
    Case("triage/healthy", "triage healthy.log", ALL_THREE),
    Case("triage/nothing-to-judge", "triage unrelated.log", TEXT),
    Case("explain/findings", "explain", tuple(FINDINGS.split())),
    Case("explain/classes", "explain", tuple(WARNINGS)),
    Case("explain/codes", "explain", ("5", "13", "0x81", "port error", "ENOMEM", "packet_seq_err", "ack_timeouts")),
    Case("explain/status", "explain 12"),
    Case("plan/mesh-fits", f"{PLAN} --max-qp 131072"),
    Case("plan/mesh-too-large", "plan --nodes 4096 --procs 8 --replay healthy.jsonl", TEXT),
    Case("plan/no-limit", f"{PLAN} --transport xrc --sysfs-root empty", TEXT),
    Case("plan/nccl-fits", f"{PLAN} --nics 8 --nccl ring,tree --max-qp 131072", TEXT),
    Case("plan/nccl-too-large", f"{PLAN} --nics 8 --nccl alltoall --qps-per-connection 4 --max-qp 8000"),
    Case("serve/list-metrics", "serve --list-metrics", TEXT),
    Case("serve/once", "serve --once --replay every_field.jsonl", TEXT),
    Case("serve/traced", "serve --once --replay traced.jsonl --series-per-port 0", TEXT),
    Case("serve/metrics", "serve --sysfs-root sys --node-exporter-names", TEXT, route="/metrics"),
]


def write_inputs(folder: Path) -> None:
    for recording in ("cli/demo.jsonl.zst", "tests/e2e/data/format-1.jsonl.zst"):
        shutil.copy(ROOT / recording, folder)
    run(BUILD / "fakehost", folder / "fakehost.jsonl.zst", 40, 2, 6)
    for host in recorded_hosts.HOSTS:
        recorded_hosts.write_recording(folder / f"{host.__name__}.jsonl", host)

    (folder / "rdmatop.toml").write_text('expect-rate = ["400G", "mlx5_8=100G"]\n[serve]\nlisten = ":9879"\n')
    SysfsTree(folder / "empty")
    old_counts = {"counters/port_xmit_data": 10**9, "counters/link_downed": 2, "hw_counters/packet_seq_err": 70}
    SysfsTree(folder / "sys").add_mlx5("mlx5_0", old_counts)

    for fault in FAULTS:
        job = Job(seed=1, hosts=12, peers=4)
        job.culprit, job.nic = 2, 0  # The host and the NIC of the recordings.
        log = job.write(folder / f"job-{fault}.log", fault)
        os.utime(log, (0, FAULT_AT.timestamp() + 3600))  # Lines without a year take it from the file.
    # The recordings last a few seconds, and must cover the whole time in which the fault can have begun.
    setting = "node0000:1:1 [0] NCCL INFO NCCL_IB_TIMEOUT set by environment to 14.\n"
    lines = (folder / "job-dead_host.log").read_text().splitlines(keepends=True)
    (folder / "short-timeout.log").write_text(setting + "".join(line for line in lines if "IB_TIMEOUT" not in line))
    os.utime(folder / "short-timeout.log", (0, FAULT_AT.timestamp() + 3600))
    start = "gpu1:41:41 [2] NCCL INFO comm 0x1 rank 2 nRanks 1024 nNodes 128 localRanks 8 localRank 2\n"
    for name, warning in WARNINGS.items():
        line = f"[2026-03-01 02:14:07] gpu1:41:48 [2] transport/net_ib.cc:9 NCCL WARN {warning}\n"
        (folder / f"{name}.log").write_text(start + line)
    refusal = "NCCL WARN Call to ibv_create_qp failed with error Resource temporarily unavailable"
    (folder / "refused.log").write_text(
        f"{FAULT_AT:%Y-%m-%dT%H:%M:%SZ} node0002:4300:4308 [2] ibvwrap.cc:9 {refusal}\n"
    )
    (folder / "healthy.log").write_text(start + "gpu1:41:41 [2] NCCL INFO Using network IB\n")
    (folder / "unrelated.log").write_text("step 1 loss 2.5\n")


def run_form(case: Case, form: str, folder: Path) -> Output:
    words = shlex.split(f"{case.command} {form}")
    if case.route:
        with Exporter(*words[1:], under=("env", "-C", folder)) as exporter:
            return Output(words, 0, exporter.page().text, "")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("NCCL_", "RDMATOP_"))}
    env |= {"TZ": "UTC", "LC_ALL": "C.UTF-8", "HOME": str(folder)}
    command = [str(RDMATOP), *words]
    if case.as_root and os.geteuid() != 0:
        command = ["unshare", "--map-root-user", *command]
    done = subprocess.run(command, cwd=folder, env=env, input="", capture_output=True, text=True, timeout=120)
    return Output(words, done.returncode, done.stdout, done.stderr)


def run_cases(folder: Path) -> Outputs:
    write_inputs(folder)
    with ThreadPoolExecutor(4) as pool:
        running = {case.name: [pool.submit(run_form, case, form, folder) for form in case.forms] for case in CASES}
    return {name: [form.result() for form in forms] for name, forms in running.items()}
