"""The probe's RC latency beside perftest's ib_send_lat, and the time of the default probe, in the lab.

Both tools bounce 1,000 sends of 8 bytes between rxe0 and rxe1, and report the median of half a round trip.
ib_send_lat is two processes, as is `probe --peer`; `probe --to` drives both ends from one thread. The three take turns
for seven rounds, and the table has the median of each one's rounds. The default probe is timed from outside, start-up
included, three times.
"""

import os
import statistics
import subprocess
import sys
import time

from support.lab import IN_VM
from support.probes import TOKEN, check, listener
from support.programs import ROOT, Background, free_port, rdmatop, rdmatop_json, run, wait_for

ROUNDS = 7
TRIPS = 1000


def perftest_microseconds() -> float:
    common = ("ib_send_lat", "-F", "-x", 1, "-s", 8, "-n", TRIPS, "-p", port := free_port())
    with Background(*common, "-d", "rxe1"):
        wait_for(lambda: run("ss", "-Hltn", f"sport = {port}").stdout)
        table = run(*common, "-d", "rxe0", "127.0.0.1", timeout=120).stdout.splitlines()
    titles = next(line for line in table if "t_typical" in line)
    return float(table[table.index(titles) + 1].split()[titles.split().index("t_typical[usec]")])


def probe_microseconds(*far_end: object) -> float:
    options = ("--transport", "rc", "--flows", 1, "--round-trips", TRIPS, "--timeout", 20)
    report = rdmatop_json("probe", "--device", "rxe0", *far_end, *options, env=TOKEN)
    return float(check(report, "RC", "latency")["latency_ns"]["p50"]) / 1000


def default_probe_seconds() -> float:
    start = time.monotonic()
    rdmatop("probe")
    return time.monotonic() - start


def measure() -> None:
    with listener("--device", "rxe1") as (_, address):
        rounds = [
            (perftest_microseconds(), probe_microseconds("--peer", address), probe_microseconds("--to", "rxe1"))
            for _ in range(ROUNDS)
        ]
    perftest, by_peer, by_to = (statistics.median(column) for column in zip(*rounds))
    seconds = statistics.median(default_probe_seconds() for _ in range(3))
    print("| What | rdmatop | Peer | Ratio |\n|---|---|---|---|")
    for how, ours in (("--peer", by_peer), ("--to", by_to)):
        print(
            f"| RC send latency, `{how}` | {ours:.0f} us | `ib_send_lat` {perftest:.0f} us "
            f"| {ours / perftest:.2f} |"
        )
    print(f"| Default probe of two devices | {seconds:.1f} s | | |")


if __name__ == "__main__":
    if IN_VM:
        measure()
    else:
        inside = ["env", f"PYTHONPATH={ROOT / 'tests'}", sys.executable, os.path.abspath(__file__)]
        # Both ends poll. On the lab's usual single thread, each would wait for the other's time slice to end.
        os.environ.setdefault("RDMATOP_LAB_ACCEL", "tcg,thread=multi")
        sys.exit(subprocess.run([str(ROOT / "lab/vm"), *inside]).returncode)
