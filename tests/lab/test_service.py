"""The unit under the real systemd, which runs in the guest in namespaces of its own."""

import http.client
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from support.exporter import Page
from support.lab import cgroup, hold
from support.programs import RDMATOP, ROOT, Background, rdmatop, run, wait_for

BOOT = """mkdir -p /run/systemd; mount -t tmpfs none /run/systemd; umount /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup
exec /lib/systemd/systemd --system --unit=rdmatop.service --log-target=console"""


def page_after_a_probe():
    with suppress(OSError):
        connection = http.client.HTTPConnection("127.0.0.1:9879", timeout=30)
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
        return Page(text) if "\nrdma_probe_success" in text else None


def remove_systemd_s_cgroups(top):
    wait_for(lambda: "populated 0" in (top / "cgroup.events").read_text())
    for folder, _, _ in list(os.walk(top, topdown=False))[:-1]:
        os.rmdir(folder)


@pytest.mark.faults
def test_the_confined_service_sees_qps_and_limits_can_probe_and_keeps_a_history(devices, tmp_path):
    shutil.copy(ROOT / "packaging/systemd/rdmatop.service", tmp_path)
    for target in ("sysinit", "basic"):
        (tmp_path / f"{target}.target").write_text("[Unit]\nDefaultDependencies=no\n")
    shutil.copy(RDMATOP, "/usr/local/bin")
    run("systemd-sysusers", ROOT / "packaging/systemd/sysusers.conf")
    Path("/etc/default/rdmatop").write_text('ARGS="--probe"\n')
    env = {"container": "lab", "SYSTEMD_UNIT_PATH": str(tmp_path), "SYSTEMD_GENERATOR_PATH": "/nonexistent"}
    unshare = ("unshare", "--pid", "--uts", "--cgroup", "--fork", "--mount-proc", "--kill-child")

    with hold(devices[0], 7), cgroup("service") as within:
        try:
            with Background(*within, *unshare, "sh", "-ec", BOOT, env=env):
                page = wait_for(page_after_a_probe, timeout=120, pause=0.5)
                (pid,) = Path("/sys/fs/cgroup/service/system.slice/rdmatop.service/cgroup.procs").read_text().split()
                status = dict(line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
                wait_for(lambda: devices[0] in rdmatop("snapshot", "--replay", "/var/lib/rdmatop", status=None).stdout)
        finally:
            remove_systemd_s_cgroups(Path("/sys/fs/cgroup/service"))

    assert not status["Uid"].startswith("0") and int(status["CapBnd"], 16) == 0 and status["Seccomp"] == "2"
    assert page.value("rdma_resource_used", device=devices[0], resource="qp") >= 7
    assert page.value("rdma_resource_limit", device=devices[0], resource="qp") > 1000
    assert {sample.value for sample in page.find("rdma_probe_success")} == {1}
