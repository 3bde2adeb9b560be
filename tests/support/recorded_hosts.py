"""Recordings of invented hosts, which between them raise every finding. Samples are a second apart."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.job_logs import FAULT_AT

SECOND = 10**9
SAMPLES = 13
UNLIMITED = 2**64 - 1
# The last sample is taken as the jobs of job_logs.py report their first errors.
FIRST_SAMPLE_AT = (int(FAULT_AT.timestamp()) - 2) * SECOND
BLIND_SPOTS = """no_sysfs no_netlink pid_namespace net_namespace process_details no_cgroups no_verbs
too_many_devices hidden_vfs"""
KERNEL_EVENTS = "link_down link_up firmware command_failed pcie module"
COUNTERS = {
    "counters": "port_xmit_data port_rcv_data port_xmit_packets port_rcv_packets link_downed symbol_error",
    "hw_counters": "packet_seq_err local_ack_timeout_err req_transport_retries_exceeded out_of_buffer rp_cnp_handled",
    "ethtool": "rx_prio3_pause_duration",
}

Json = dict[str, Any]
SETTINGS = {"port": 1, "gid_index": 3, "traffic_class": 106, "service_level": 0, "timeout": 20, "retries": 7}
PATHS: list[Json] = [
    {"gid": "::ffff:10.100.0.8", "host": "node0007", **SETTINGS},
    {"gid": "::ffff:10.100.0.9", **SETTINGS},
]


def holder(pid: int, qps: int, **process: object) -> Json:
    limits = {"memlock_limit_bytes": UNLIMITED, "pinned_bytes": 1 << 30, "mappings": 900}
    job = {"cgroup": "/slurm/job_4711", "job": {"kind": "slurm", "id": "4711"}, "nccl_settings": {"NCCL_IB_TC": "106"}}
    return {
        "kind": "process",
        "process": {"pid": pid, "start_ticks": 1, "command": "python3", "uid": 1000, **limits, **job, **process},
        "qps": qps,
        "exact": True,
        "cqs": 2,
        "mrs": 4,
        "mr_bytes": 1 << 30,
    }


class Nic:
    """One sample of a busy, healthy ConnectX-7 on RoCE, for a host's function to spoil."""

    def __init__(self, index: int, second: int) -> None:
        self.now = (3600 + second) * SECOND
        netdev = f"eth{index}"
        qos = {"pfc_mask": 8, "ecn_sender_mask": 255, "ecn_receiver_mask": 255}
        self.netdev: Json = {"name": netdev, "mtu": 9000, "admin_up": True, "carrier": True}
        self.netdev["qos"] = {**qos, "dscp_priority": [dscp // 8 for dscp in range(64)]}
        self.port: Json = {
            "port": 1,
            "state": "ACTIVE",
            "physical_state": "LINK_UP",
            "link_layer": "Ethernet",
            "rate_bits_per_second": 400 * 10**9,
            "width_and_speed": "4X NDR",
            "active_mtu": 4096,
            "gids": [{"index": 3, "gid": f"::ffff:10.{100 + index}.0.3", "type": "RoCE v2", "netdev": netdev}],
            "netdev": self.netdev,
            "counters": [],
        }
        self.pci: Json = {"address": f"0000:{0x1A + index:02x}:00.0", "numa_node": 0, "acs_bridges": []}
        self.pci |= {"gigatransfers": 32, "max_gigatransfers": 32, "width": 16, "max_width": 16}
        self.device: Json = {
            "name": f"mlx5_{index}",
            "driver": "mlx5",
            "index": index,
            "firmware_version": "28.39.1002",
            "board_id": "MT_0000000838",
            "hca_type": "MT4129",
            "pci": self.pci,
            "read_at_ns": self.now,
            "ports": [self.port],
            "routing": {"adaptive_routing": "on", "fields": {"adaptive_routing_forced_en": 1}},
            "qp_table": {"list": 1, "complete": True, "coverage": 1, "oldest_read_at_ns": self.now},
        }
        self.held_by()
        for group, names in COUNTERS.items():
            self.count(group, **dict.fromkeys(names.split(), 0))
        words, packets = (1 + second) * 10**9, (1 + second) * 10**6
        self.count("counters", port_xmit_data=words, port_rcv_data=words)
        self.count("counters", port_xmit_packets=packets, port_rcv_packets=packets)

    def count(self, group: str, **values: int) -> None:
        kept = [counter for counter in self.port["counters"] if counter["name"] not in values]
        new = [{"group": group, "name": name, "value": value, "read_at_ns": self.now} for name, value in values.items()]
        self.port["counters"] = kept + new

    def held_by(self, *holders: Json) -> None:
        used = sum(each["qps"] for each in holders)
        self.device["holders"] = list(holders)
        self.device["resources"] = {"qp": {"used": used, "limit": 131_072}, "read_at_ns": self.now}

    def go_down(self) -> None:
        self.port |= {"state": "DOWN", "physical_state": "POLLING"}
        self.netdev["carrier"] = False

    def use_infiniband(self) -> None:
        self.port |= {"link_layer": "InfiniBand", "lid": 17, "netdev": None, "gids": []}
        self.device["routing"] = {"adaptive_routing": "subnet_manager"}


class Sample:
    def __init__(self, second: int) -> None:
        self.second = second
        self.wall_time = FIRST_SAMPLE_AT + second * SECOND
        self.host: Json = {"name": "node0002", "kernel_release": "6.8.0", "boot_id": "boot", "max_map_count": 65_530}
        self.more: Json = {}
        self.nics: list[Nic] = []

    def nic(self) -> Nic:
        self.nics.append(Nic(len(self.nics), self.second))
        return self.nics[-1]

    def log(self, second: int, kind: str, device: str, text: str) -> None:
        if self.second >= second:
            event = {"at_ns": FIRST_SAMPLE_AT + second * SECOND, "kind": kind, "device": device, "text": text}
            self.host.setdefault("kernel_events", []).append(event)

    def line(self) -> Json:
        times = {"wall_time_ns": self.wall_time, "taken_at_ns": (3600 + self.second) * SECOND}
        return {**times, "host": self.host, "devices": [nic.device for nic in self.nics], **self.more}


def healthy(sample: Sample) -> None:
    for _ in range(2):
        sample.nic().held_by(holder(4242, 64))


def transport_faults(sample: Sample) -> None:
    second = sample.second
    sample.nic().count("hw_counters", packet_seq_err=2000 * second, out_of_sequence=1500 * second)
    sample.nic().count("hw_counters", local_ack_timeout_err=40 * second)
    sample.nic().count("hw_counters", req_transport_retries_exceeded=int(second > 8))
    sample.nic().count("hw_counters", out_of_buffer=30_000 * second)
    sample.nic().count("hw_counters", req_rnr_retries_exceeded=int(second > 8))
    sample.nic().count("hw_counters", rp_cnp_handled=90_000 * second)
    sample.nic().count("ethtool", rx_prio3_pause_duration=900_000 * second)
    sample.nic().count("hw_counters", req_remote_access_errors=int(second > 8))
    waiting = sample.nic()
    waiting.use_infiniband()
    waiting.count("counters", port_xmit_wait=300_000_000 * second)


def lost_link(sample: Sample) -> None:
    nic = sample.nic()
    if sample.second >= 2:
        nic.go_down()
        nic.count("counters", link_downed=1)
    sample.log(2, "link_down", "mlx5_0", "mlx5_core 0000:1a:00.0 eth0: Link down")


def link_faults(sample: Sample) -> None:
    second = sample.second
    lost_link(sample)
    sample.nic().count("counters", link_downed=second // 5)
    sample.nic().count("counters", symbol_error=50 * second, link_error_recovery=255)
    sample.nic().port |= {"rate_bits_per_second": 200 * 10**9, "width_and_speed": "2X NDR"}
    sample.nic().pci["width"] = 8
    sample.nic().netdev["bond_members"] = [
        {"name": name, "up": up, "rate_bits_per_second": 400 * 10**9} for name, up in (("p0", True), ("p1", False))
    ]
    unmanaged = sample.nic()
    unmanaged.use_infiniband()
    unmanaged.port["state"] = "INIT"
    if second < 6:
        sample.nic()


def cable(nic: Nic, second: int, errors_a_second: int = 200, **module: object) -> Json:
    """A healthy one, which is read every five seconds."""
    index, since = nic.device["index"], second // 5 * 5
    limits = {"low_alarm": 0.1, "low_warning": 0.158, "high_warning": 2.5, "high_alarm": 3.2}
    light = {"milliwatts": [0.8, 0.7, 0.9, 1.1], "limits": limits}
    names = {
        "kind": "transceiver",
        "form": "OSFP",
        "vendor": "Lab Optics",
        "part": "LO-400-DR4",
        "serial": f"SN{index}",
    }
    heat = {"celsius": 62, "celsius_limits": {"high_warning": 75, "high_alarm": 80}}
    # Three codewords in a high bin are what a healthy link has shown.
    bins = [{"low": low, "high": low, "codewords": count * since} for low, count in ((1, errors_a_second), (8, 3))]
    counts = {"received_bits": 4 * 10**11 * since, "raw_errors": errors_a_second * since, "effective_errors": 0}
    made: Json = {
        "read_at_ns": (3600 + since) * SECOND,
        "link_up": True,
        "far_end": {"source": "lldp", "name": f"leaf1{index}", "port": "1/7", "max_frame_bytes": 9216},
        "module": {**names, **heat, "rx": light, "tx": light, **module},
        "counts": {**counts, "histogram": bins, "lane_errors": [errors_a_second * since // 4] * 4},
    }
    nic.port["cables"] = [made]
    return made


def cable_faults(sample: Sample) -> None:
    second = sample.second
    cable(sample.nic(), second)
    cable(
        sample.nic(), second, rx={"milliwatts": [0.8, 0.11, 0.9, 1.1], "limits": {"low_alarm": 0.1, "high_alarm": 3.2}}
    )
    cable(sample.nic(), second, celsius=81)
    cable(sample.nic(), second, errors_a_second=200 if second < 10 else 10**5)
    cable(sample.nic(), second)["far_end"]["max_frame_bytes"] = 1518
    damaged = sample.nic()
    damaged.use_infiniband()
    at_switch = cable(damaged, second)
    at_switch["far_end"] = {"source": "query", "name": "leaf15", "port": "7", "id": "0x0200000000000015", "lid": 2}
    at_switch["counts"] |= {
        "far_symbol_error": 40 * (second // 5),
        "far_link_downed": 1,
        "far_port_xmit_wait": second // 5,
    }
    lost = sample.nic()
    unplugged = cable(lost, second, rx={"milliwatts": [0, 0, 0, 0]})
    lost.go_down()
    unplugged |= {"link_up": False, "down_reason": "no signal arrives (status opcode 57)"}
    unplugged["last_down"] = {"reason": "loss of lock on the signal (reason 3)", "receiver": "local"}
    unplugged["far_end"]["remembered"] = True
    behind_switch = sample.nic()
    full: Json = {"gigatransfers": 32, "max_gigatransfers": 32, "width": 16, "max_width": 16}
    slow: Json = {**full, "gigatransfers": 8, "aer": {"corrected": 30 * second}}
    ends: dict[str, Json] = {"0000:10:01.0": slow, "0000:11:00.0": {**slow, "aer": {}}, "0000:12:00.0": full}
    behind_switch.pci["bridges"] = [{"address": address, **end} for address, end in ends.items()]
    cable(behind_switch, second)


def adapter_faults(sample: Sample) -> None:
    for _ in range(5):
        sample.nic()
    reporter = {"pci_address": "0000:1a:00.0", "device": "mlx5_0", "name": "fw_fatal"}
    failed = int(sample.second >= 3)
    sample.host["health"] = [
        {**reporter, "errors": failed, "recoveries": failed},
        {**reporter, "name": "fw"},
        {**reporter, "pci_address": "0000:1b:00.0", "device": "mlx5_1", "name": "fw", "errors": 1, "in_error": True},
    ]
    sample.log(3, "firmware", "mlx5_0", "mlx5_core 0000:1a:00.0: poll_health:785:(pid 0): Fatal error 5 detected")
    sample.log(4, "firmware", "mlx5_2", "mlx5_core 0000:1c:00.0: High temperature on sensors with bit set 0 1")
    sample.log(5, "module", "mlx5_3", "mlx5_core 0000:1d:00.0: module 0, Cable error, Bad or shorted cable/module")
    sample.log(6, "pcie", "mlx5_4", "mlx5_core 0000:1e:00.0: PCIe Bus Error: severity=Uncorrectable (Non-Fatal)")
    sample.nic().count("hw_counters", req_cqe_error=8 * failed, req_cqe_flush_error=7 * failed)


def limits_reached(sample: Sample) -> None:
    refusing = sample.nic()
    refusing.held_by(holder(4242, 130_000))
    refusing.device["firmware"] = {"create_qp_failures": sample.second // 4, "last_create_qp_status": 8}
    sample.nic().held_by(holder(4243, 70_000 + 500 * sample.second))
    cgroup = {"path": "/slurm/job_4711", "objects": 1000, "max_objects": 1000, "handles": 1, "max_handles": 8}
    sample.nic().held_by(holder(4244, 990) | {"cgroup_limits": [cgroup]})
    sample.nic().held_by(holder(4245, 64, memlock_limit_bytes=1 << 30), holder(4246, 64, mappings=65_000))


def wrong_settings(sample: Sample) -> None:
    sample.host["gpus"] = {"nvidia": 8, "peer_memory": False, "dma_buf": False}
    sample.nic().netdev["mtu"] = 1500
    sample.nic().port["gids"] = [{"index": 1, "gid": "fe80::1", "type": "RoCE v2", "netdev": "eth1"}]
    sample.nic().held_by(holder(4242, 64, nccl_settings={"NCCL_IB_GID_INDEX": "0", "NCCL_IB_TC": "32"}))
    sample.nic().device["routing"] = {"adaptive_routing": "off"}
    sample.nic().pci["acs_bridges"] = ["0000:17:01.0"]


def partly_hidden(sample: Sample) -> None:
    sample.host["blindspots"] = [
        {"kind": kind, "what": f"recorded text of {kind}", "hint": f"recorded hint of {kind}"}
        for kind in BLIND_SPOTS.split()
    ]
    sample.nic().device |= {"stale": True, "read_at_ns": 3590 * SECOND}
    sample.nic().device |= {"resources": {}, "qp_table": None, "routing": None}
    sample.more["readers"] = [{"reader": "resources", "device": "mlx5_1", "ok": False, "error": "Permission denied"}]
    for kind in KERNEL_EVENTS.split():
        sample.log(1, kind, "mlx5_0", f"recorded text of {kind}")


def traced(sample: Sample) -> None:
    """A pod times out toward one of its two peers, and two ranks of a Slurm array task are refused a QP."""
    pod = {"kind": "pod", "id": "0b1c2d3e-1111-2222-3333-444455556666", "name": "worker-0", "namespace": "training"}
    nic = sample.nic()
    nic.held_by(holder(4242, 3, job=pod, user="train") | {"devx_qps": 1})
    nic.count("hw_counters", local_ack_timeout_err=40 * sample.second)
    nic.device["qp_table"] |= {"list": 2, "counts": [{"type": "RC", "state": "ERR", "count": 1}]}
    nic.device |= {"traced_qps": {"list": 3, "complete": True}, "firmware": {"devx_qps": 1}}
    task = {
        "command": "python3",
        "uid": 1001,
        "user": "sweep",
        "job": {"kind": "slurm", "id": "4714", "name": "4711_3"},
    }
    failure = {"verb": "create_qp", "errno": 11, "request": "RC, 512 send and 512 receive entries"}
    failure |= {
        "cause": "cgroup_limit",
        "proof": "the rdma cgroup /slurm is at its limit, hca_object=64",
        "cgroup": "/slurm",
    }
    at = {"at_ns": FIRST_SAMPLE_AT + SECOND, "device": "mlx5_0"}
    recent: list[Json] = [
        {**at, "kind": "verb_failed", "process": {"pid": pid, **task}, "failure": failure} for pid in (4300, 4301)
    ]
    recent.append({**at, "kind": "qp_event", "qp": {"qpn": 201, "type": "RC"}, "path": PATHS[0], "async_event": 1})
    counts = [{"device": "mlx5_0", "verb": "create_qp", "cause": "cgroup_limit", "count": 2}]
    sample.more["trace"] = {"recent": recent if 1 <= sample.second <= 11 else [], "failures": counts, "lost": 0}


def every_field(sample: Sample) -> None:
    """One NIC with all that is optional in a sample, so that every JSON key and nearly every metric is printed."""
    nic, second = sample.nic(), sample.second
    cgroup = {"path": "/slurm/job_4711", "objects": 900, "max_objects": 9000, "handles": 1, "max_handles": 8}
    nic.held_by(
        holder(4242, 20_000 + 500 * second, memlock_limit_bytes=8 << 30) | {"cgroup_limits": [cgroup]},
        {"kind": "unknown", "candidates": [17, 18], "qps": 2},
        {"kind": "kernel", "kernel_module": "ib_core", "qps": 1, "exact": True},
    )
    nic.count("counters", link_error_recovery=255)
    nic.count("counters_ext", port_unicast_xmit_packets=second)
    nic.count("netdev", rx_bytes=second, tx_bytes=second)
    nic.port["counters"].append({"group": "counters", "name": "VL15_dropped", "problem": "not_available"})
    nic.port["bound_counters"] = [
        {"id": 1, "pid": 4242, "qps": 64, "counters": [{"name": "packet_seq_err", "value": 3}]}
    ]
    nic.netdev["bond_members"] = [{"name": "p0", "up": True, "rate_bits_per_second": 400 * 10**9}]
    nic.device["counters"] = [{"name": "total_q_under_processor_handle", "value": 1, "read_at_ns": nic.now}]
    nic.device["firmware"] = {"create_qp_failures": 0, "pages": 70_000, "page_allocation_failures": 0}
    nic.device["firmware"] |= {"devx_qps": 100, "refused_at_qps": 130_763}
    nic.device["planes"] = [{"port": 1, "state": "ACTIVE", "rate_bits_per_second": 400 * 10**9}]
    sample.host["health"] = [{"pci_address": nic.pci["address"], "device": "mlx5_0", "name": "fw"}]
    nic.device["qp_table"]["counts"] = [{"type": "RC", "state": "RTS", "count": 64}]
    path: Json = {"device": "mlx5_0", "port": 1, "peer_host": "node0003", "peer_device": "mlx5_0", "peer_port": 1}
    results = [
        {**path, "transport": "RC", "check": "latency", "status": "pass"},
        {**path, "transport": "UD", "check": "send", "status": "fail", "cause": "total_loss"},
        {**path, "transport": "XRC", "check": "create", "status": "unsupported", "cause": "not_supported"},
    ]
    sample.more["probes"] = {"serial": 1, "finished_at_ns": FIRST_SAMPLE_AT, "results": results}
    reader = {
        "reader": "ports",
        "device": "mlx5_0",
        "ok": True,
        "took_ns": 10**6,
        "last_success_ns": sample.wall_time,
    }
    sample.more["readers"] = [reader]


HOSTS = (
    cable_faults,
    healthy,
    transport_faults,
    lost_link,
    link_faults,
    adapter_faults,
    limits_reached,
    wrong_settings,
    partly_hidden,
    traced,
    every_field,
)


def write_recording(path: Path, host: Callable[[Sample], None], samples: int = SAMPLES) -> None:
    qps = {"qp_list": 1, "qpn": [100], "type": ["DRIVER"], "subtype": ["DCI"], "state": ["RTS"], "pid": [4242]}
    connected: Json = {
        "qpn": [200, 201, 202],
        "port": [1] * 3,
        "type": ["RC"] * 3,
        "remote_qpn": [7, 8, 9],
        "pid": [4242] * 3,
    }
    with_devx = {key: [*values, values[-1] + 1 if key == "qpn" else values[-1]] for key, values in connected.items()}
    lines: list[Json] = [
        {"format": "rdmatop-recording", "version": 1},
        qps,
        {"qp_list": 2, **connected, "state": ["RTS", "ERR", "RTS"]},
        {"qp_list": 3, **with_devx, "subtype": [None, None, None, "DEVX"], "paths": PATHS, "path": [0, 0, 1, 1]},
    ]
    for second in range(samples):
        sample = Sample(second)
        host(sample)
        lines.append(sample.line())
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
