"""Tracing on the real mlx5 driver."""

import json
import os
from contextlib import suppress

import pytest

from support.exporter import Exporter
from support.lab import AS_NOBODY, cgroup, hold, qpload
from support.nics import NO_REGISTERS, reload_modules
from support.programs import RDMATOP, ROOT, Background, rdmatop, rdmatop_json, run, wait_for
from support.service import page_with, service
from support.tracing import Trace, attempt, failures, peers

SETTINGS = "pid subtype peer_address peer_device gid_index traffic_class service_level timeout retries"
OWN_PID_NAMESPACE = ("unshare", "--pid", "--fork", "--mount-proc")
PORT_CHANGE = (0x09, 9, 0, 0, 1 << 28)  # The subnet manager asks port 1's clients to register again.


def address_of(nic):
    return nic.address if nic.roce else f"LID {int(nic.read('lid'), 16)}"


def test_older_new_and_devx_qps_have_their_peers_and_are_forgotten_with_their_process(nic, tmp_path):
    def connect(**settings):
        return hold(nic.device, to=nic.peer.device, gid=nic.gid_index, tc=104, timeout=20, retries=6, **settings)

    def path(job, subtype, service_level):
        route = (3, 104) if nic.roce else (None, None)
        return job.pid, subtype, address_of(nic.peer), nic.peer.device, *route, service_level, 20, 6

    devices = ("--device", f"{nic.device},{nic.peer.device}")
    with connect(count=2, sl=3) as older, Exporter(
        "--trace", *NO_REGISTERS, "--history", tmp_path, *devices
    ) as exporter:
        exporter.page(lambda page: page.find("rdma_resource_limit"))
        with connect(count=3, devx=4, sl=3) as new:
            expected = {path(older, None, None if nic.roce else 3): 2, path(new, None, 3): 3, path(new, "DEVX", 3): 4}
            wait_for(lambda: peers("--replay", tmp_path, keys=SETTINGS) == expected)
            page = exporter.page(lambda page: page.value("rdma_devx_qps", device=nic.device) == 4)
        wait_for(lambda: peers("--replay", tmp_path) == {(older.pid, address_of(nic.peer)): 2})
        older.kill()
        wait_for(lambda: not peers("--replay", tmp_path))
    assert not page.find("rdma_verb_failures_total") and not page.find("rdma_finding", severity="warning")
    assert address_of(nic.peer) not in "".join(line for line in page.text.split("\n") if nic.peer.device not in line)


def test_the_firmware_s_refusals_are_told_from_the_cgroup_s_and_from_memlock(ib):
    def with_fault(*fault, **settings):
        ib.control(*fault)
        pid = attempt(ib.device, **settings)
        ib.control("mend")
        return pid

    small_memlock = ("prlimit", "--memlock=65536", *AS_NOBODY)
    with cgroup("job", f"{ib.device} hca_object=8") as within, Trace("--failures", "--device", ib.device) as trace:
        expected = [
            (attempt(ib.device, within, count=9), "create_qp", "EAGAIN", "cgroup_limit"),
            (attempt(ib.device, small_memlock, count=100), "create_qp", "ENOMEM", "memlock_limit"),
            (with_fault("fail", "CREATE_QP", "0xf", "0x1234"), "create_qp", "EAGAIN", "qp_limit"),
            (with_fault("fail", "CREATE_QP", "0x8", "0x55", devx=1), "create_qp", "EREMOTEIO", "qp_limit"),
            (with_fault("fail", "CREATE_QP", "0x3", "0x77"), "create_qp", "EINVAL", None),
            (with_fault("fail", "CREATE_MKEY", "0xf", "0x1", mrs=1), "reg_mr", "EAGAIN", "mkey_limit"),
            (with_fault("limit", "CREATE_QP", 20, count=30), "create_qp", "ENOMEM", "qp_limit"),
        ]
        events = trace.stop(status=1)
    assert failures(events) == expected
    assert [each["syndrome"] for each in events] == [None, None, 0x1234, 0x55, 0x77, 1, 0]


def test_the_event_of_an_older_qp_names_its_process_and_peer(roce):
    work_queue_error = 0x05
    with hold(roce.device, 1, to=roce.peer.device, gid=3) as job, Trace("--device", roce.device) as trace:
        ((qpn,),) = peers("--trace", "--device", roce.device, keys="qpn")
        roce.control("event", work_queue_error, 0, *[0] * 6, qpn)
        trace.wait_for_line("qp_event")
        (event,) = trace.stop(status=1)
    assert (event["qpn"], event["pid"], event["peer_address"], event["event"]) == (qpn, job.pid, roce.peer.address, 1)


@pytest.mark.only_on("6.12")
def test_counters_of_a_process_name_the_peer_that_it_retransmits_to(roce):
    rdmatop("counters", "bind", "--device", roce.device)
    try:
        with hold(roce.device, 2, to=roce.device, gid=3):
            roce.peer.control("blackhole", "on")
            with qpload("send", roce.device, to=roce.peer.device, gid=3, timeout=18, seconds=60) as job:
                job.wait_for_line("sending")
                options = ("--trace", "--qp-budget", 0, "--window", 3, "--threshold", "timeout_events=1")
                (finding,) = rdmatop_json("doctor", *NO_REGISTERS, "--device", roce.device, *options, status=1)[
                    "findings"
                ]
    finally:
        rdmatop("counters", "unbind", "--device", roce.device)
    assert finding["summary"].endswith(f"the QPs whose own counters rose lead to {roce.peer.address}")


def test_the_drivers_can_be_unloaded_and_tracing_goes_on_after_they_are_back(ib):
    with Trace("--device", ib.device) as trace:
        reload_modules()

        def sees_a_port_event():
            ib.control("event", *PORT_CHANGE)
            with suppress(AssertionError):
                return trace.wait_for_line("client reregistration", timeout=2)

        wait_for(sees_a_port_event, timeout=60)
        ib.control("fail", "CREATE_QP", "0xf", "0x1234")
        pid = attempt(ib.device)
        ib.control("mend")
        closed = attempt(ib.device, count=2)
        events = trace.stop(status=1)
    assert failures(events) == [(pid, "create_qp", "EAGAIN", "qp_limit")]
    assert [each["count"] for each in events if (each["kind"], each["pid"]) == ("qp_destroyed", closed)] == [2]


@pytest.mark.only_on("6.12")
def test_the_drop_in_lets_the_service_trace(ib, tmp_path):
    (tmp_path / "rdmatop.service.d").mkdir()
    (tmp_path / "rdmatop.service.d/trace.conf").symlink_to(ROOT / "packaging/systemd/trace.conf")
    with service(tmp_path, "") as read_status:
        wait_for(lambda: page_with("\nrdma_trace_lost_events_total"), timeout=120, pause=0.5)
        ib.control("fail", "CREATE_QP", "0xf", "0x1234")
        attempt(ib.device)
        page = wait_for(lambda: page_with("\nrdma_verb_failures_total"), pause=0.5)
        status = read_status()
    assert not status["Uid"].startswith("0") and status["Seccomp"] == "2"
    assert page.value("rdma_source_success", source="trace") == 1
    assert page.value("rdma_verb_failures_total", verb="create_qp", cause="qp_limit") == 1


@pytest.mark.only_on("6.12")
def test_in_a_pid_namespace_only_its_own_processes_have_a_pid(ib, tmp_path):
    inside = f"{RDMATOP} trace --json --device {ib.device} & read -r _ <$0; qpload hold {ib.device} linger=no; wait"
    os.mkfifo(tmp_path / "go")
    with Background(*OWN_PID_NAMESPACE, "sh", "-c", inside, tmp_path / "go") as trace:
        trace.wait_for_line('"events":[')
        attempt(ib.device, type="ud")
        assert '"pid":null' in trace.wait_for_line('"type":"UD"')
        (tmp_path / "go").write_text("\n")
        assert 1 < json.loads(trace.wait_for_line('"type":"RC"').lstrip(","))["pid"] < 50


@pytest.mark.only_on("6.1")
def test_an_older_kernel_is_not_traced_from_a_pid_namespace():
    assert "can deadlock the kernel" in run(*OWN_PID_NAMESPACE, RDMATOP, "trace", "--duration", 1, status=2).stderr
