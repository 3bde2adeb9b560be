"""What it costs to leave `rdmatop serve --history` on.

CPU and history: eight generated mlx5 devices, on each of which 11 counters keep growing by random amounts. Time runs
ten times as fast as with default settings: 8 samples to a reading of the counters, and 15 to a scrape. The dearest case
is measured too, in which every device has a new finding and is read for each sample. CPU is that of the whole process
for a sample, against that of node_exporter for a scrape of the same tree with only its infiniband collector. `rdmatop
record` writes the same host in format 1 meanwhile. Looking back is the CPU time of `doctor --replay` over ten copies.

Firmware commands: the emulated ConnectX counts those of one InfiniBand and one RoCE port, idle and sending, under the
exporter with default settings. It is measured from 10 s after the start for 80 s, which includes a reading of the
cable. node_exporter has its infiniband and ethtool collectors, and is taken to be scraped every 15 s. Then each fault is
planted just after a reading of the error counters, which is the worst moment. --no-vm leaves this part out.
"""

import random
import resource
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from support.exporter import Exporter
from support.lab import IN_VM, qpload
from support.nics import NICS, Nic
from support.node_exporter import NodeExporter
from support.programs import RDMATOP, ROOT, Background, cpu_seconds, rdmatop_json, run, wait_for
from support.sysfs import FakeDevice, SysfsTree

INTERVAL, SAMPLES, COPIES = 0.1, 590, 10
WATCH_SECONDS, SCRAPE_SECONDS = 80, 15
STEPS = {
    **{f"counters/port_{way}_data": 10**10 for way in ("xmit", "rcv")},
    **{f"counters/{kind}_{way}_packets": 10**7 for kind in ("port", "unicast") for way in ("xmit", "rcv")},
    "counters/port_xmit_wait": 10**4,
    "hw_counters/rx_write_requests": 10**6,
    "hw_counters/rx_read_requests": 10**3,
    "hw_counters/np_cnp_sent": 10**2,
    "hw_counters/rp_cnp_handled": 10**2,
}


@contextmanager
def traffic(devices: list[FakeDevice]) -> Iterator[None]:
    done, chance = threading.Event(), random.Random(1)

    def send() -> None:
        while not done.wait(INTERVAL / 2):
            for device in devices:
                device.add({name: chance.randrange(step // 4, 3 * step // 4) for name, step in STEPS.items()})

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        done.set()
        sender.join()


def look_back(file: Path) -> tuple[float, float]:
    """Bytes and microseconds, for each sample."""
    folder = file.with_name(file.name + ".copies")
    folder.mkdir()
    for number in range(COPIES):
        shutil.copy(file, folder / str(number))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    samples = rdmatop_json("doctor", "--replay", folder, status=None)["samples"]
    took = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return COPIES * file.stat().st_size / samples, 1e6 * took / samples


def on_a_tree(folder: Path, case: str, *options: object) -> None:
    tree = SysfsTree(folder / "sys")
    source = ("--sysfs-root", tree.root, "--interval", INTERVAL)
    with (
        traffic([tree.add_mlx5(f"mlx5_{number}") for number in range(8)]),
        NodeExporter("infiniband", root=tree.root) as peer,
        Exporter(*source, *options, "--history", folder / "history") as ours,
        Background(RDMATOP, "record", folder / "lines", *source) as recorder,
    ):
        ours.page(), peer.scrape()
        before, began = (cpu_seconds(ours.pid), cpu_seconds(peer.pid)), time.monotonic()
        for sample in range(SAMPLES):
            peer.scrape()
            if sample % SCRAPE_SECONDS == 0:
                ours.get("/metrics", {"Accept-Encoding": "gzip"})
            time.sleep(max(0, began + (sample + 1) * INTERVAL - time.monotonic()))
        mine, theirs = (1e3 * (cpu_seconds(each.pid) - old) / SAMPLES for each, old in zip((ours, peer), before))
        ours.finish(signal.SIGTERM), recorder.finish(signal.SIGTERM)
    print(f"| CPU for a sample, {case} | {mine:.2f} ms | node_exporter, {theirs:.2f} ms | {mine / theirs:.2f} |")
    mine, theirs = 60 * mine, 60 / SCRAPE_SECONDS * theirs
    print(f"| CPU a minute, {case} | {mine:.0f} ms | node_exporter, {theirs:.0f} ms | {mine / theirs:.1f} |")
    (history,) = (folder / "history").iterdir()
    new, old = look_back(history), look_back(folder / "lines")
    for what, unit, mine, theirs in zip(("History", "Looking back"), ("bytes", "µs"), new, old):
        print(
            f"| {what} for a sample, {case} | {mine:.0f} {unit} | format 1, {theirs:,.0f} {unit} | {mine / theirs:.2f} |"
        )


def commands_of(nics: list[Nic]) -> list[int]:
    return [sum(nic.commands().values()) for nic in nics]


def seconds_until_named(exporter: Exporter, nic: Nic, finding: str, plant: Callable[[], object]) -> float:
    nic.commands()
    wait_for(lambda: sum(nic.commands().values()) > 15, pause=0.5)
    plant()
    began = time.monotonic()
    wait_for(lambda: exporter.page().find("rdma_finding", id=finding, device=nic.device), pause=0.5)
    return time.monotonic() - began


def in_the_lab() -> None:
    for nic in NICS:
        nic.wait_until_active()
    with NodeExporter("infiniband", "ethtool") as peer:
        commands_of(NICS)
        peer.scrape()
        theirs = [60 / SCRAPE_SECONDS * count for count in commands_of(NICS)]
    ib, idle_ib, roce, idle_roce = NICS
    with (
        qpload("send", ib.device, to=ib.device, gid=0, seconds=600),
        qpload("send", roce.device, to=roce.device, gid=roce.gid_index, seconds=600),
        Exporter() as exporter,
    ):
        time.sleep(10)
        commands_of(NICS)
        time.sleep(WATCH_SECONDS)
        for nic, count, peers in zip(NICS, commands_of(NICS), theirs):
            port = ("RoCE" if nic.roce else "InfiniBand") + (", sending" if nic in (ib, roce) else ", idle")
            mine = 60 * count / WATCH_SECONDS
            print(
                f"| Firmware commands a minute: {port} | {mine:.0f} | node_exporter, {peers:.0f} | {mine / peers:.2f} |"
            )
        for what, nic, finding, plant in (
            ("a pulled InfiniBand cable", idle_ib, "link_down", lambda: idle_ib.control("link", "down")),
            ("a pulled Ethernet cable", roce, "link_down", lambda: roce.control("link", "down")),
            ("packet loss", ib, "packet_loss", lambda: ib.add(packet_seq_err=1000)),
            ("a NIC that hangs", idle_roce, "limited_visibility", lambda: idle_roce.control("hang", "all")),
        ):
            print(f"| Until {what} is named | {seconds_until_named(exporter, nic, finding, plant):.0f} s | | |")
        idle_roce.control("mend")


def main() -> None:
    if IN_VM:
        return in_the_lab()
    print("| What | rdmatop | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        on_a_tree(Path(folder) / "default", "by default", "--quiet-interval", 8 * INTERVAL)
        on_a_tree(Path(folder) / "dearest", "at its dearest")
    if "--no-vm" not in sys.argv:
        lab = (ROOT / "lab/vm", "-k", "6.12", "-n", "infiniband infiniband ethernet ethernet")
        print(
            run(*lab, "env", f"PYTHONPATH={ROOT}/tests", sys.executable, Path(__file__).resolve(), timeout=600).stdout,
            end="",
        )


if __name__ == "__main__":
    main()
