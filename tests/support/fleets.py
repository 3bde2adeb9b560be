"""Made-up fleets in a real Prometheus. Each has a time of its own, so that one server holds them all."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from support.programs import run

STEP, LENGTH = 30, 900
Value = float | Callable[[int], float | None]  # Of the seconds before the fleet's time; None is no sample.


def rising(per_second: float, since: int = LENGTH) -> Value:
    return lambda ago: 1000 + per_second * max(0, since - ago)


def changing(before: float | None, after: float | None, at: int) -> Value:
    return lambda ago: before if ago > at else after


@dataclass
class Host:
    name: str
    address: str
    last_seen: int = 0  # Seconds ago, as is the next.
    first_seen: int = LENGTH
    up_afterwards: float | None = 0
    series: dict[tuple[str, str], tuple[dict[str, str], Value]] = field(default_factory=dict)

    def put(self, metric: str, value: Value, rail: int | None = None, key: str = "", **labels: str) -> None:
        """Replaces the series of that metric, rail and key."""
        place = {} if rail is None else {"device": f"mlx5_{rail}"}
        if rail is not None and (metric.startswith("port_") or metric == "finding"):
            place["port"] = "1"
        self.series[f"rdma_{metric}", f"{rail}{key}"] = place | labels, value

    def finding(self, rail: int, name: str, severity: str = "warning", value: Value = 1) -> None:
        self.put("finding", value, rail, name, id=name, severity=severity)

    def retransmit(self, rail: int, per_second: float = 5000) -> None:
        self.put("port_sequence_naks_total", rising(per_second, 200), rail)

    def lose_link(self, rail: int, at: int = 100) -> None:
        self.put("port_state", changing(4, 1, at), rail)
        self.finding(rail, "link_down", "critical", changing(None, 1, at))


class Fleet:
    """Healthy: two jobs of 16 hosts, with 8 hosts on each leaf. Its counters are as untidy as real ones."""

    def __init__(self, hosts: int = 32, rails: int = 4, leaves: bool = True) -> None:
        self.hosts = [Host(f"node{number:02}", f"192.0.2.{number}:9879") for number in range(hosts)]
        for number, host in enumerate(self.hosts):
            host.put("host_info", 1, hostname=host.name)
            for rail in range(rails):
                weight = 1 + (number * 31 + rail * 17) % 11 / 100
                host.put("port_info", 1, rail, link_layer="InfiniBand", role="data")
                host.put("device_info", 1, rail, driver="mlx5", board_id="MT_838", firmware="28.39.1002")
                host.put("adaptive_routing_info", 1, rail, state="on")
                host.put("job_qps", 3000, rail, job_id=f"slurm:{4711 + number // 16}")
                for metric, value in ("state", 4), ("rate_bytes_per_second", 50e9), ("mtu_bytes", 4096):
                    host.put(f"port_{metric}", value, rail)
                for metric, rate in ("tx_bytes", 3e10), ("tx_packets", 7e6), ("sequence_naks", 2), ("link_downs", 0):
                    host.put(f"port_{metric}_total", rising(rate * weight), rail)
                host.put("port_symbol_errors_total", changing(65, 66, 100) if number % 5 == 0 else 7, rail)
                if leaves:
                    leaf = f"leaf{rail}-{number // 8}"
                    host.put("port_far_end_info", 1, rail, switch=leaf, switch_port=str(number % 8))

    def samples(self, now: int) -> Iterator[tuple[str, str]]:
        for host in self.hosts:
            up: Value = changing(1, host.up_afterwards, host.last_seen - 1)
            clock: Value = lambda ago: now - ago
            own: dict[tuple[str, str], tuple[dict[str, str], Value]] = {
                ("up", ""): ({}, up),
                ("rdma_sample_timestamp_seconds", "None"): ({}, clock),
            }
            for (metric, _), (labels, value) in (own | host.series).items():
                escaped = {name: text.replace("\\", "\\\\").replace('"', '\\"') for name, text in labels.items()}
                pairs = {"job": "rdmatop", "instance": host.address, **escaped}.items()
                series = metric + "{" + ",".join(f'{name}="{text}"' for name, text in pairs) + "}"
                for ago in range(host.first_seen, (0 if metric == "up" else host.last_seen) - 1, -STEP):
                    if (sample := value(ago) if callable(value) else value) is not None:
                        yield series, f"{series} {sample} {now - ago}\n"


def store(folder: Path, fleets: Mapping[int, Fleet]) -> None:
    """Writes them, by their times, as Prometheus's data."""
    lines = defaultdict(list)
    for now, fleet in sorted(fleets.items()):
        for series, line in fleet.samples(now):
            lines[series].append(line)
    (folder / "past").write_text("".join(line for own in lines.values() for line in own) + "# EOF\n")
    blocks = ("promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=20000h")
    run(*blocks, folder / "past", folder / "data", timeout=600)
