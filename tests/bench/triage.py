"""rdmatop triage against `grep -cF 'NCCL WARN'`, on 1 GB logs in the page cache.

Five logs of a job of 1,250 hosts and 10,000 ranks, generated one at a time into a temporary folder:
  ordinary      NCCL_DEBUG=INFO start-up with 32 channels (a fifth of the bytes), training steps, then a dead port
  all errors    nothing but completion errors, from every rank to six peers
  repeats       a few hundred such lines, over and over
  endless line  the ordinary log with every newline made a space
  new peers     errors whose peers never repeat, which fills every table
Each program runs three times in turn; the best wall time counts, with that run's CPU time. Memory is the highest peak
resident size, from GNU time. grep writes to a pipe, since it stops at the first match when it writes to /dev/null, and
runs in the C locale. The verdict is checked on every run. An argument gives another size, in MB.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from support.job_logs import GPUS, Job, host_name
from support.programs import RDMATOP

SEED = 1


@dataclass
class Run:
    wall: float
    cpu: float
    peak_mb: float
    output: bytes


def measure(*command: object) -> Run:
    started = time.perf_counter()
    words = ["/usr/bin/time", "-f", "%U %S %M", *map(str, command)]
    done = subprocess.run(words, capture_output=True, env={**os.environ, "LC_ALL": "C"}, check=False)
    wall = time.perf_counter() - started
    user, system, peak_kb = map(float, done.stderr.splitlines()[-1].split())
    return Run(wall, user + system, peak_kb * 1024 / 1e6, done.stdout)


def fastest(runs: Iterable[Run]) -> Run:
    return min(runs, key=lambda run: run.wall)


def ordinary(path: Path, size: int) -> None:
    Job(SEED).write(path, "dead_port", channels=32 * size // 10**9, size=size)


def endless_line(path: Path, size: int) -> None:
    ordinary(path, size)
    with path.open("r+b") as log:
        while block := log.read(1 << 24):
            log.seek(-len(block), os.SEEK_CUR)
            log.write(block.replace(b"\n", b" "))


def repeat(path: Path, size: int, text: Callable[[int], str]) -> None:
    with path.open("w") as log:
        rounds = 0
        while log.tell() < size:
            log.write(text(rounds))
            rounds += 1


def errors(hosts: int) -> str:
    job = Job(SEED)
    pairs = [(host, peer) for host in range(hosts) for peer in job.peers_of(host)]
    return "".join(job.completion(0, host, peer, nic).text for host, peer in pairs for nic in range(GPUS))


def all_errors(path: Path, size: int) -> None:
    text = errors(1250)
    repeat(path, size, lambda _: text)


def repeats(path: Path, size: int) -> None:
    text = errors(8)[: 1 << 16]
    repeat(path, size, lambda _: text)


def new_peers(path: Path, size: int) -> None:
    text = errors(250)
    repeat(path, size, lambda rounds: text.replace("peer 10.0.", f"peer {11 + rounds // 250}.{rounds % 250}."))


def main() -> None:
    size = int(sys.argv[1]) * 10**6 if len(sys.argv) > 1 else 10**9
    print("| what | rdmatop | grep | ratio |\n|---|--:|--:|--:|")
    for write in (ordinary, all_errors, repeats, endless_line, new_peers):
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder) / "job.log"
            write(log, size)
            runs = [
                (measure(RDMATOP, "triage", "--json", log), measure("grep", "-cF", "NCCL WARN", log)) for _ in range(3)
            ]
        for run, _ in runs:
            verdict = json.loads(run.output)["verdict"]
            assert verdict["class"] == "retry_exceeded", verdict["summary"]
            if write in (ordinary, endless_line):
                assert verdict["suspects"][0]["host"] == host_name(Job(SEED).culprit), verdict["summary"]
        ours, grep = map(fastest, zip(*runs))
        our_peak, grep_peak = (max(run.peak_mb for run in side) for side in zip(*runs))
        name = write.__name__.replace("_", " ")
        print(f"| {name}: wall time | {ours.wall:.2f} s | {grep.wall:.2f} s | {ours.wall / grep.wall:.1f} |")
        print(f"| {name}: CPU time | {ours.cpu:.2f} s | {grep.cpu:.2f} s | {ours.cpu / max(grep.cpu, 0.01):.1f} |")
        print(f"| {name}: memory | {our_peak:.0f} MB | {grep_peak:.0f} MB | |", flush=True)


if __name__ == "__main__":
    main()
