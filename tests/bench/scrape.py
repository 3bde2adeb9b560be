"""What a scrape costs, beside node_exporter with only its infiniband collector.

Both read one sysfs tree: sysfs/gpud-h100 under RDMATOP_TEST_DATA, or without it nine generated mlx5 devices. One client
scrapes each in turn over a kept-alive loopback connection, and the median wall time includes that client. Memory is the
peak resident size after those scrapes. Then, in the lab VM, rdmatop answers 100,000 scrapes while processes with QPs
come and go, and its resident size at the end is set against that after the first 10,000. --no-vm leaves that out.
"""

import http.client
import os
import socket
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from support.exporter import Exporter, Page
from support.lab import IN_VM, hold
from support.node_exporter import NodeExporter
from support.programs import ROOT, run
from support.sysfs import SysfsTree

ROUNDS = 1000
SOAK_SCRAPES = 100_000
SOAK_BATCH = 250


def megabytes(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def scrape(connection: http.client.HTTPConnection, encoding: str) -> bytes:
    connection.request("GET", "/metrics", headers={"Accept-Encoding": encoding})
    response = connection.getresponse()
    assert response.status == 200 and response.getheader("Content-Encoding", "identity") == encoding
    return response.read()


def median_milliseconds(connections: list[http.client.HTTPConnection], encoding: str) -> list[float]:
    times: list[list[float]] = [[] for _ in connections]
    for _ in range(ROUNDS):
        for connection, taken in zip(connections, times):
            began = time.perf_counter()
            scrape(connection, encoding)
            taken.append(time.perf_counter() - began)
    return [1000 * statistics.median(taken) for taken in times]


def compare(tree: Path) -> None:
    with Exporter("--sysfs-root", tree) as ours, NodeExporter("infiniband", root=tree) as peer:
        ours.page()
        connections = [http.client.HTTPConnection("127.0.0.1", number) for number in (ours.port, peer.port)]
        series = [len(Page(scrape(connection, "identity").decode()).samples) for connection in connections]
        print(f"| series | {series[0]} | {series[1]} | {series[0] / series[1]:.1f} times as many |")
        for encoding, name in (("identity", "plain"), ("gzip", "gzip")):
            mine, theirs = median_milliseconds(connections, encoding)
            print(f"| scrape, {name} | {mine:.2f} ms | {theirs:.2f} ms | {theirs / mine:.1f} times as fast |")
        mine, theirs = megabytes(ours.pid, "VmHWM"), megabytes(peer.pid, "VmHWM")
        print(f"| peak memory | {mine:.1f} MB | {theirs:.1f} MB | {mine / theirs:.2f} |")


def scrape_a_batch(exporter: Exporter) -> None:
    request = b"GET /metrics HTTP/1.1\r\nAccept-Encoding: gzip\r\n"
    with socket.create_connection(("127.0.0.1", exporter.port), timeout=60) as client:
        client.sendall((request + b"\r\n") * (SOAK_BATCH - 1) + request + b"Connection: close\r\n\r\n")
        assert client.makefile("rb").read().count(b"HTTP/1.1 200 OK\r\n") == SOAK_BATCH


def soak() -> None:
    sizes, owners = [], set()
    with Exporter("--interval", 0.25) as exporter:
        for _ in range(SOAK_SCRAPES // SOAK_BATCH // 4):
            with ExitStack() as holders:
                for device in ("rxe0", "rxe1"):
                    holders.enter_context(hold(device, 20))
                for _ in range(4):
                    scrape_a_batch(exporter)
                owners |= {owner.labels["pid"] for owner in exporter.page().find("rdma_owner_qps", kind="process")}
            sizes.append(megabytes(exporter.pid, "VmRSS"))
    early, late = sizes[len(sizes) // 10], sizes[-1]
    what = f"memory after {SOAK_SCRAPES:,} scrapes and {len(owners)} owners"
    print(f"| {what} | {late:.1f} MB | {early:.1f} MB (itself, a tenth of the way in) | {late / early:.2f} |")


def main() -> None:
    if IN_VM:
        return soak()
    print("| What | rdmatop | node_exporter | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        if data := os.environ.get("RDMATOP_TEST_DATA"):
            compare(Path(data) / "sysfs/gpud-h100/sys")
        else:
            generated = SysfsTree(Path(folder))
            for number in range(9):
                generated.add_mlx5(f"mlx5_{number}")
            compare(generated.root)
    if "--no-vm" not in sys.argv:
        in_vm = (ROOT / "lab/vm", "env", f"PYTHONPATH={ROOT}/tests", sys.executable, Path(__file__).resolve())
        print(run(*in_vm, timeout=700).stdout, end="")


if __name__ == "__main__":
    main()
