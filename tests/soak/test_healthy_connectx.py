"""Ten minutes of what healthy jobs do, on the emulated ConnectX NICs. Runs in the lab: './dev test soak'."""

import os
import random
import signal
import time
from contextlib import ExitStack

from support.exporter import Exporter
from support.lab import AS_NOBODY, cgroup, hold, qpload
from support.nics import NICS
from support.programs import rdmatop, rdmatop_json

SECONDS = 600


def run_a_job(choose, in_cgroup):
    """It connects, sends, and is killed with its QPs in use."""
    nic = choose.choice(NICS)
    with ExitStack() as job:
        connecting = {"rate": choose.choice((0, 300)), "cq": choose.choice(("shared", "each")), "thread": "qps"}
        job.enter_context(hold(nic.device, choose.choice((50, 1000, 3000)), in_cgroup, **connecting))
        job.enter_context(hold(nic.peer.device, 8, in_cgroup, devx=choose.choice((0, 100)), mrs=4, srqs=1))
        sender = qpload("send", nic.device, in_cgroup, to=nic.peer.device, gid=nic.gid_index, seconds=600)
        job.enter_context(sender).wait_for_line("sending")
        rdmatop("doctor")
    flushed = choose.randrange(1000)
    nic.add(req_cqe_error=flushed, req_cqe_flush_error=flushed)


def test_ten_minutes_of_healthy_churn_raise_nothing(tmp_path):
    for nic in NICS:
        nic.wait_until_active()
    choose, jobs, end = random.Random(1), 0, time.monotonic() + SECONDS
    with (
        Exporter("--interval", 1, "--qp-budget", 100, "--probe", "--history", tmp_path) as as_root,
        Exporter(under=AS_NOBODY) as unprivileged,
        cgroup("slurm/job_7") as in_cgroup,
    ):
        while time.monotonic() < end:
            run_a_job(choose, in_cgroup)
            jobs += 1
            for page in (as_root.page(), unprivileged.page()):
                raised = [each for each in page.find("rdma_finding") if each.labels["severity"] != "info"]
                assert raised + page.find("rdma_probe_failure_info") == [], page.find("rdma_source_duration_seconds")
        assert {sample.value for sample in as_root.page().find("rdma_probe_failures_total")} == {0}
        assert as_root.finish(signal.SIGTERM) == 0
    # Every sample, and not only those that were scraped.
    history = rdmatop_json("doctor", "--replay", tmp_path, timeout=600)
    print(
        f"{os.uname().release}: {jobs} jobs, {history['samples']} samples, notes:",
        {f["id"] for f in history["findings"]},
    )
    assert jobs >= 20 and history["samples"] >= SECONDS / 2
