"""What it costs to count and to list QPs, beside the kernel's bare dump (qpfloor) and `rdma -j res show qp`.

In the lab, processes of at most 25,000 QPs hold 1,000, 10,000 and 100,000 RC QPs on rxe0, and then 100,000 with a CQ
for each. Times are wall-clock for the whole command, start-up included, and the best of two runs (one for `rdma`,
which is not run on the last row). Memory is the peak resident size.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack

from support.lab import IN_VM, hold, rdma
from support.programs import BUILD, RDMATOP, ROOT


def measure(*command: object, runs: int = 2) -> tuple[float, float]:
    """Seconds, and megabytes."""
    best, peak = float("inf"), 0.0
    for _ in range(runs):
        started = time.monotonic()
        child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, command
        best, peak = min(best, time.monotonic() - started), max(peak, usage.ru_maxrss * 1024 / 1e6)
    return best, peak


def row(label: str, with_iproute2: bool) -> None:
    floor, _ = measure(BUILD / "qpfloor", rdma("dev", "show", "rxe0")[0]["ifindex"])
    shares, _ = measure(RDMATOP, "snapshot", "--json")
    listing, memory = measure(RDMATOP, "snapshot", "--qps", "--json")
    peer = measure("rdma", "-j", "res", "show", "qp", runs=1)[0] if with_iproute2 else None
    against_peer = f"{peer:.1f} s | {peer / listing:.1f}x" if peer else "- | -"
    cells = f"{floor:.2f} s | {shares:.2f} s | {shares / floor:.2f} | {listing:.2f} s | {listing / floor:.2f}"
    print(f"| {label} | {cells} | {against_peer} | {memory:.0f} MB |", flush=True)


def main() -> None:
    print("| QPs | bare dump | `snapshot` | ÷ dump | `--qps` | ÷ dump | `rdma -j` | faster by | memory |")
    print("|---|---|---|---|---|---|---|---|---|")
    with ExitStack() as holders:
        held = 0
        for total in (1_000, 10_000, 100_000):
            while held < total:
                count = min(total - held, 25_000)
                holders.enter_context(hold("rxe0", count))
                held += count
            row(f"{total:,}", with_iproute2=True)
    with ExitStack() as holders:
        for _ in range(5):
            holders.enter_context(hold("rxe0", 20_000, cq="each"))
        row("100,000, a CQ each", with_iproute2=False)


if IN_VM:
    main()
else:
    in_guest = ["env", f"PYTHONPATH={ROOT / 'tests'}", "/usr/bin/python3", __file__]
    sys.exit(subprocess.call([ROOT / "lab/vm", "-m", "6144", "-t", "1500", *in_guest]))
