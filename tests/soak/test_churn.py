"""QPs, processes and devices come and go under `serve`, `record` and the view. Runs in the lab: './dev test soak'."""

import itertools
import os
import signal
import statistics
import time
from pathlib import Path

from support.exporter import Exporter
from support.lab import hold, qpload
from support.programs import RDMATOP, Background, rdmatop_json, run
from support.recordings import samples_in
from support.tmux import Terminal

SECONDS = 600
USED = "rdma_resource_used"
# The view's history grows to its cap by design, so the cap is one that it reaches early.
VIEW = ("--history-size", "1M")


def usage(pid):
    """Anonymous memory in KiB, descriptors, and threads."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]), len(os.listdir(f"/proc/{pid}/fd")), int(status["Threads"])


def churn_once(turn, view, exporter):
    name, renamed = f"rxe{100 + turn}", f"roce{turn}"
    run("rdma", "link", "add", name, "type", "rxe", "netdev", "churned")
    with hold(name, 40, thread="all", mrs=2, srqs=1), hold("rxe1", 20 + turn % 50, error=1):
        exporter.page(lambda page: (page.value(USED, device=name, resource="qp") or 0) > 40)
        view.press(str(1 + turn % 5))
        run("rdma", "dev", "set", name, "name", renamed)
        exporter.page(lambda page: page.find(USED, device=renamed) and not page.find(USED, device=name))
    run("rdma", "link", "delete", renamed)
    exporter.page(lambda page: not page.find(USED, device=renamed))


def test_ten_minutes_of_churn_leave_memory_and_descriptors_flat(tmp_path):
    run("ip", "link", "add", "churned", "up", "type", "dummy")
    with (
        qpload("churn", "rxe0", count=300, pause_ms=50),
        Exporter(
            "--interval", 1, "--qp-budget", 200, "--history", tmp_path / "history", "--history-size", "1M"
        ) as exporter,
        Background(RDMATOP, "record", tmp_path / "r", "--qps") as recorder,
        Terminal(*VIEW) as view,
    ):
        view.wait_for("LIVE", timeout=120)
        watched = {"serve": exporter.pid, "record": recorder.pid, "view": view.pid}
        readings, end = {name: [] for name in watched}, time.monotonic() + SECONDS
        for turn in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            churn_once(turn, view, exporter)
            for name, pid in watched.items():
                readings[name].append(usage(pid))

        view.press("1")
        view.wait_for("rxe0:1", without=r"roce\d+:1 .*ACTIVE")
        view.press("q")
        assert (view.exit_status(), exporter.finish(signal.SIGTERM), recorder.finish(signal.SIGTERM)) == (0, 0, 0)

    recorded = {device["name"] for sample in samples_in(tmp_path / "r") for device in sample["devices"]}
    assert turn >= 20 and len(recorded) > turn
    assert rdmatop_json("snapshot", "--replay", tmp_path / "history")["devices"]
    for name, series in readings.items():
        # The second quarter against the last, so that warming up is not taken for growth.
        quarter = len(series) // 4
        early, late = (
            [statistics.median(column) for column in zip(*part)]
            for part in (series[quarter : 2 * quarter], series[-quarter:])
        )
        print(f"{os.uname().release} {name}: {turn + 1} turns; KiB, descriptors, threads: {early} then {late}")
        assert late[0] <= early[0] * 1.1 + 512 and late[1] <= early[1] + 2 and late[2] <= early[2] + 3, name
