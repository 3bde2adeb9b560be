"""`rdmatop probe capacity`, and the formulas of `rdmatop plan`, against the kernel's own count of QPs."""

import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.lab import cgroup, hold, rdma
from support.probes import MESH
from support.programs import RDMATOP, Background, rdmatop, rdmatop_json, run, wait_for

pytestmark = pytest.mark.faults
CAPACITY = ("probe", "capacity", "--device", "rxe0")


def qps(device="rxe0"):
    return rdma("res", "show", device)[0]["qp"]


@contextmanager
def max_map_count(count):
    setting = Path("/proc/sys/vm/max_map_count")
    usual = setting.read_text()
    setting.write_text(str(count))
    try:
        yield
    finally:
        setting.write_text(usual)


def test_it_stops_at_the_requested_count_and_frees_everything():
    before = qps()
    report = rdmatop_json(*CAPACITY, "--max", 300)
    assert (report["created"], report["stopped_by"], report["in_use_before"]) == (300, "requested_max", before)
    assert report["qps_per_second"] > 0 and report["memory_bytes_per_qp"] > 0
    assert qps() == before


def test_it_names_the_cgroup_limit():
    with cgroup("capacity", "rxe0 hca_object=52") as inside:
        text = run(*inside, RDMATOP, *CAPACITY).stdout
    assert "rxe0 created 50 RC QPs; stopped by cgroup_limit" in text


def test_it_names_the_mapping_limit():
    with max_map_count(2000):
        report = rdmatop_json(*CAPACITY)
    assert report["stopped_by"] == "map_count_limit" and 700 < report["created"] < 1000


def test_it_keeps_a_margin_of_memory_even_when_forced(tmp_path):
    (tmp_path / "meminfo").write_text("MemAvailable:     100000 kB\n")
    short_of_memory = (
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount --bind "$0" /proc/meminfo && exec "$@"',
        tmp_path / "meminfo",
    )
    text = run(*short_of_memory, RDMATOP, *CAPACITY, "--force").stdout
    assert "stopped by safety_margin" in text and "of memory left" in text


def test_it_refuses_a_device_that_is_in_use_unless_forced():
    with hold("rxe0", 1) as holder:
        assert f"qpload (pid {holder.pid})" in rdmatop(*CAPACITY, status=2).stderr
        assert rdmatop_json(*CAPACITY, "--force", "--max", 5)["created"] == 5
        assert rdmatop_json("probe", "capacity", "--device", "rxe1", "--max", 5)["created"] == 5


def test_it_refuses_where_it_cannot_see_the_users():
    assert (
        "cannot see who uses" in run("unshare", "--pid", "--fork", "--mount-proc", RDMATOP, *CAPACITY, status=2).stderr
    )


def test_it_gives_up_when_a_user_appears():
    before = qps()
    with Background(RDMATOP, *CAPACITY) as test:
        wait_for(lambda: qps() > before)
        test.process.send_signal(signal.SIGSTOP)
        with hold("rxe0", 1):
            assert test.finish(signal.SIGCONT, timeout=120) == 2
    assert "stopped and freed" in test.output and "in use by qpload" in test.output
    wait_for(lambda: qps() == before)


@pytest.mark.parametrize("transport", ["RC", "UC", "UD"])
def test_plan_counts_the_qps_of_a_real_mesh(transport):
    planned = rdmatop_json("plan", "--nodes", 3, "--procs", 3, "--max-qp", 1000)["transports"][transport][
        "qps_per_node"
    ]
    before = qps("rxe0"), qps("rxe1")
    with Background(MESH, transport, 3, "rxe0", "rxe1", "rxe1") as mesh:
        assert mesh.wait_for_line("delivered") == f"delivered {9 * 6}"
        assert (qps("rxe0") - before[0], qps("rxe1") - before[1]) == (planned, 2 * planned)
