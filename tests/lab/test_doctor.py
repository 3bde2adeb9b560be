"""Injected faults, each of which `rdmatop doctor` must name with no wrong finding beside it."""

import signal
from contextlib import nullcontext

import pytest

from support.lab import AS_NOBODY, cgroup, drop, hold, link_change, netem, qpload, restore_wire
from support.programs import RDMATOP, Background, free_port, rdmatop, rdmatop_json, run, wait_for

pytestmark = pytest.mark.faults

SENDER, RECEIVER = "rxe1", "rxe0"
BLACK_HOLE = "iifname veth0"


def doctor(*arguments, window=3):
    """The findings, notes among them, by id and device."""
    report = rdmatop_json("doctor", *(["--window", window] if window else []), *arguments, status=None)
    return {(finding["id"], finding["device"]): finding for finding in report["findings"]}


def traffic(**settings):
    sender = qpload("send", SENDER, to=RECEIVER, seconds=600, **settings)
    sender.wait_for_line("sending")
    return sender


def on_both(finding):
    return {(finding, SENDER), (finding, RECEIVER)}


def test_ten_runs_on_a_healthy_busy_link_raise_nothing():
    with traffic():
        for _ in range(10):
            assert doctor(window=2) == {}


@pytest.mark.parametrize(
    ("fault", "settings", "expected"),
    [
        pytest.param(lambda: netem("veth1", "loss", "0.5%"), {}, on_both("packet_loss"), id="0.5% loss"),
        pytest.param(lambda: netem("veth1", "loss", "10%"), {}, on_both("packet_loss"), id="10% loss"),
        pytest.param(lambda: netem("veth0", "loss", "10%"), {}, {("ack_timeout", SENDER)}, id="10% ACK loss"),
        pytest.param(lambda: drop(BLACK_HOLE), {}, {("ack_timeout", SENDER)}, id="black hole, endless retries"),
        pytest.param(nullcontext, {"receive": "no"}, on_both("receiver_not_ready"), id="no receive posted"),
    ],
)
def test_a_fault_on_the_wire_is_named_with_the_default_window(fault, settings, expected):
    with fault(), traffic(**settings):
        assert set(doctor(window=None)) == expected


def test_a_black_hole_with_finite_retries_is_retry_exceeded_and_leaves_a_failed_qp(tmp_path):
    recording = tmp_path / "run"
    with Background(RDMATOP, "record", recording) as recorder:
        wait_for(lambda: recording.exists() and recording.stat().st_size)
        with drop(BLACK_HOLE), traffic(retries=3, linger="yes") as sender:
            sender.wait_for_line("status 12")
            late = doctor()
        recorder.finish(signal.SIGINT)
    # A sample may fall between the timeouts and the failure.
    assert set(doctor("--replay", recording, window=None)) - {("ack_timeout", SENDER)} == {("retry_exceeded", SENDER)}
    assert set(late) == {("qp_error_state", SENDER)}
    assert late["qp_error_state", SENDER]["pid"] == sender.pid


def test_a_link_that_is_down_is_critical_at_both_ends():
    with link_change("veth0", "down"):
        findings = doctor(window=1)
    assert set(findings) == on_both("link_down")
    assert {finding["severity"] for finding in findings.values()} == {"critical"}
    assert findings["link_down", RECEIVER]["next"] == ["ip link set veth0 up"]


def test_a_link_that_comes_and_goes_is_a_flap():
    try:
        with Background("sh", "-c", "while :; do for s in down up; do ip link set veth0 $s; sleep 0.4; done; done"):
            assert set(doctor(window=4)) == on_both("link_flap")
    finally:
        restore_wire()


def test_an_unequal_mtu_is_named_on_the_smaller_side():
    with link_change("veth1", "mtu", 1500):
        assert set(doctor(window=1)) == {("mtu_mismatch", "rxe1")}


def test_a_leaking_process_is_named_beside_a_large_steady_one():
    with hold("rxe0", 5000):
        assert doctor() == {}
        with qpload("hold", "rxe0", count=30000, rate=50) as leaker:
            wait_for(lambda: rdmatop_json("snapshot")["devices"][0]["resources"]["qp"]["used"] > 5010)
            findings = doctor()
    assert set(findings) == {("qp_growth", "rxe0")}
    assert findings["qp_growth", "rxe0"]["pid"] == leaker.pid
    assert "it reaches vm.max_map_count in" in findings["qp_growth", "rxe0"]["summary"]


def test_each_ceiling_is_named_with_the_process_under_it():
    limited = ("prlimit", f"--memlock={4 << 20}", *AS_NOBODY)
    usual_mappings = run("sysctl", "-n", "vm.max_map_count").stdout.strip()
    run("sysctl", "-w", "vm.max_map_count=2000")
    try:
        with (
            cgroup("slurm/job_7", "rxe0 hca_object=100") as in_cgroup,
            hold("rxe0", 500, in_cgroup) as confined,
            hold("rxe0", 1, limited, mrs=100, mr_bytes=1 << 18) as pinning,
            hold("rxe1", 5000) as mapping,
        ):
            findings = doctor("--max-qp", 1000, window=1)
    finally:
        run("sysctl", "-w", f"vm.max_map_count={usual_mappings}")
    assert {subject: finding["pid"] for subject, finding in findings.items()} == {
        ("cgroup_limit", "rxe0"): confined.pid,
        ("memlock_limit", "rxe0"): pinning.pid,
        ("map_count_limit", "rxe1"): mapping.pid,
        ("qp_exhaustion", "rxe1"): mapping.pid,
    }
    assert "/sys/fs/cgroup/slurm/rdma.max" in findings["cgroup_limit", "rxe0"]["next"][0]


def test_the_history_shows_what_a_departed_process_held_under_which_limit_and_in_which_job(tmp_path):
    def look_back():
        """Before the first sample is written, it is an error."""
        return {"holders": []} | rdmatop_json("doctor", "--since", "30m", "--history", tmp_path, status=None)

    def recorded(**facts):
        report = look_back()
        return any(facts.items() <= holder.items() for holder in report["holders"]) and report

    with Background(RDMATOP, "serve", "--listen", f"127.0.0.1:{free_port()}", "--history", tmp_path):
        with cgroup("slurm/job_7", "rxe0 hca_object=100") as in_cgroup, hold("rxe0", 500, in_cgroup) as holder:
            wait_for(lambda: recorded(pid=holder.pid, peak_qps=98), timeout=90)
        report = wait_for(lambda: recorded(pid=holder.pid, departed=True), timeout=90)
    peak = report["holders"][0]
    assert (peak["job"], peak["ceilings"][0]["kind"], peak["ceilings"][0]["limit"]) == (
        "slurm:7",
        "cgroup_objects",
        100,
    )
    assert ("cgroup_limit", holder.pid, True) in {
        (each["id"], each["pid"], each["cleared"]) for each in report["findings"]
    }


def test_an_ordinary_users_blind_spots_are_no_fault_and_a_pid_namespace_is():
    with hold("rxe0", 10):
        run(*AS_NOBODY, RDMATOP, "doctor", "--window", 0.5)
        hidden = run("unshare", "--pid", "--fork", "--mount-proc", RDMATOP, "doctor", "--window", 0.5, status=1)
    assert "WARNING  limited_visibility" in hidden.stdout
