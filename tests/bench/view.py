"""How quickly the live view starts and answers, and what it costs to leave open.

    PYTHONPATH=tests /usr/bin/python3 tests/bench/view.py

Each program runs on a 160x50 pseudo-terminal of its own, whose output is read here. The peer is htop, in the same run.

- First frame: from exec until the key bar has been written; the median of 15 starts.
- CPU: the run time of all threads (schedstat) over 20 s at one sample a second, after 3 s to settle.
  Both use $RDMATOP_TEST_DATA/sysfs/gpud-h100 where that exists, else an invented tree of nine mlx5 devices.
  A tree of plain files has none of the firmware's cost.
- Keys: from writing a key until the first byte of the answer, which ncurses sends once the whole screen is drawn.
  The recording has 100,000 QPs. Each key's figure is the median of 5 rounds, and the slowest key is given.
"""

import fcntl
import os
import pty
import select
import shutil
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from support.programs import BUILD, RDMATOP, run
from support.sysfs import SysfsTree

# Opens the QPs, scrolls, sorts by every column, filters, clears the filter and goes back.
VIEW_KEYS = ["4", "G", "k", "g", "j", *"s" * 12, "S", "S", "/", "r", "c", " ", "5", "\x15", "\n", "1"]
HTOP_KEYS = ["M", "I", "P"]


class Session:
    def __init__(self, command: Sequence[object], ready: bytes, home: Path) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        started = time.perf_counter()
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=slave, stdout=slave, stderr=slave, env=env, start_new_session=True
        )
        os.close(slave)
        output = b""
        while ready not in output:
            output += self.read(30)
        self.first_frame = time.perf_counter() - started

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def read(self, timeout: float) -> bytes:
        if not select.select([self.master], [], [], timeout)[0]:
            raise TimeoutError(f"{self.process.args!r} drew nothing")
        return os.read(self.master, 1 << 16)

    def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0]:
            self.read(0)

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def cpu_share(self) -> float:
        self.drain(3)
        before = self.cpu_seconds()
        self.drain(20)
        return (self.cpu_seconds() - before) / 20

    def slowest_key(self, keys: Sequence[str]) -> float:
        waits = defaultdict(list)
        self.drain(2)
        for position, key in list(enumerate(keys)) * 5:
            started = time.perf_counter()
            os.write(self.master, key.encode())
            self.read(10)
            waits[position].append(time.perf_counter() - started)
            self.drain(0.05)
        return max(statistics.median(rounds) for rounds in waits.values())


def nine_devices(folder: Path) -> Path:
    captured = Path(os.environ.get("RDMATOP_TEST_DATA", folder)) / "sysfs/gpud-h100/sys"
    if captured.is_dir():
        return captured
    tree = SysfsTree(folder / "sys")
    for number in range(9):
        tree.add_mlx5(f"mlx5_{number}")
    return tree.root


def measure(live: Sequence[object], keyed: Sequence[object], ready: bytes, keys: list[str], home: Path) -> list[float]:
    """Milliseconds to the first frame, percent of a core, and milliseconds for the slowest key."""
    starts = []
    for _ in range(15):
        with Session(live, ready, home) as session:
            starts.append(session.first_frame)
    with Session(live, ready, home) as session:
        share = session.cpu_share()
    with Session(keyed, ready, home) as session:
        slowest = session.slowest_key(keys)
    return [statistics.median(starts) * 1e3, share * 100, slowest * 1e3]


def main() -> None:
    if not shutil.which("htop"):
        raise SystemExit("the peer is missing: install htop")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(BUILD / "fakehost", folder / "qps", 2, 9, 100_000)
        live = (RDMATOP, "--sysfs-root", nine_devices(folder))
        ours = measure(live, (RDMATOP, "--replay", folder / "qps"), b"quit", VIEW_KEYS, folder)
        theirs = measure(("htop", "-d", 10), ("htop", "-d", 100), b"Quit", HTOP_KEYS, folder)
    print("| What | rdmatop | htop | Ratio |\n|---|---|---|---|")
    rows = [
        ("First frame, nine devices", " ms"),
        ("CPU at 1 Hz, nine devices", "% of a core"),
        ("Slowest key, 100,000 QPs (htop: this host's processes)", " ms"),
    ]
    for (what, unit), mine, peer in zip(rows, ours, theirs):
        print(f"| {what} | {mine:.2f}{unit} | {peer:.2f}{unit} | {mine / peer:.2f} |")


if __name__ == "__main__":
    main()
