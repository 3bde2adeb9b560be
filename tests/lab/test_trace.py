"""Tracing on Soft-RoCE. tests/connectx/test_trace.py has what needs the mlx5 driver."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from support.exporter import Exporter
from support.lab import AS_NOBODY, cgroup, drop, hold, link_change, qpload
from support.programs import RDMATOP, Background, rdmatop, rdmatop_json, run, wait_for
from support.tmux import Terminal
from support.tracing import Trace, attempt, failures, peers

pytestmark = pytest.mark.faults

POD = "0b1c2d3e-1111-2222-3333-444455556666"


def test_a_qp_is_followed_from_creation_to_its_end_and_a_healthy_job_has_no_failure(tmp_path):
    (tmp_path / "hosts").write_text("\ufeff192.0.2.9 node9\r\n")
    run("ip", "neigh", "replace", "192.0.2.9", "lladdr", "02:00:00:00:00:09", "dev", "veth0")
    with Trace("--device", "rxe0", "--hosts", tmp_path / "hosts") as trace:
        with qpload("cycle", "rxe0", peer="192.0.2.9", tc=106, timeout=18, retries=6) as job:
            job.finish()
        receiver = attempt("rxe0", to="rxe1", state="rtr", count=2)
        drained = attempt("rxe0", to="rxe1", state="sqd")
        attempt("rxe1", to="rxe0")
        run("ibv_devinfo", "-v")
        events = trace.stop(status=0)

    def kinds(pid):
        return [(each["kind"], each["count"]) for each in events if each["pid"] == pid]

    assert kinds(job.pid) == [("qp_created", 1), ("qp_connected", 1), ("qp_destroyed", 1)]
    assert sorted(kinds(receiver)) == [("qp_connected", 1)] * 2 + [("qp_created", 1)] * 2 + [("qp_destroyed", 2)]
    assert ("qp_event", 1) in kinds(drained) and {each["pid"] for each in events} == {job.pid, receiver, drained}
    path = {"peer_address": "192.0.2.9", "peer_host": "node9", "gid_index": 1, "traffic_class": 106, "timeout": 18}
    assert events[1].items() >= {**path, "retries": 6, "remote_qpn": 4711, "command": "qpload", "user": "root"}.items()


def test_no_event_of_a_short_job_is_missed_while_reading_is_behind():
    with Trace("--device", "rxe0") as trace:
        os.kill(trace.pid, signal.SIGSTOP)
        with qpload("cycle", "rxe0", to="rxe1", count=2000) as job:
            job.finish(timeout=120)
        os.kill(trace.pid, signal.SIGCONT)
        events = trace.stop(status=0)
    assert [each["kind"] for each in events if "qpn" in each] == ["qp_created", "qp_connected", "qp_destroyed"] * 2000


def test_each_refusal_has_its_cause():
    small_memlock = ("prlimit", "--memlock=65536", *AS_NOBODY)
    with cgroup("job_7", "rxe0 hca_object=4") as objects, cgroup("job_8", "rxe0 hca_handle=0") as handles:
        with Trace("--failures") as trace:
            expected = [
                (attempt("rxe0", objects, count=5), "create_qp", "EAGAIN", "cgroup_limit"),
                (attempt("rxe0", handles), "open_device", "EAGAIN", "cgroup_limit"),
                (attempt("rxe0", small_memlock, mrs=3, mr_bytes=32768), "reg_mr", "ENOMEM", "memlock_limit"),
                (attempt("rxe0", depth=10**8), "create_qp", "EINVAL", "unsupported_request"),
                (attempt("rxe0", cq_entries=10**8), "create_cq", "EINVAL", "unsupported_request"),
                (attempt("rxe0", peer="192.0.2.77"), "modify_qp", "ETIMEDOUT", "no_route"),
                (attempt("rxe0", peer="192.0.2.2", gid=9), "modify_qp", "ENODATA", "wrong_gid"),
            ]
            events = trace.stop(status=1)
    assert failures(events) == expected and len(events) == len(expected)
    assert events[0]["job"]["id"] == "7" and events[2]["user"] == "nobody"


def test_a_process_that_ended_unread_keeps_its_name_and_job_and_the_name_stays_text(tmp_path):
    program = shutil.copy(shutil.which("qpload"), tmp_path / "a\x1b[2J\nb")
    with cgroup("job_9") as within, Background(RDMATOP, "trace") as trace:
        trace.wait_for_line("Tracing")
        os.kill(trace.pid, signal.SIGSTOP)
        run(*within, program, "hold", "rxe0", "depth=100000000", "linger=no")
        os.kill(trace.pid, signal.SIGCONT)
        line = trace.wait_for_line("create_qp failed with EINVAL")
    assert r"a\x1b[2J\x0ab (pid" in line and "of slurm:9 " in line


def test_a_port_event_names_its_port_and_passes_a_filter_by_pid():
    with Trace("--pid", 1, "--device", "rxe1") as trace:
        attempt("rxe1", depth=10**8)
        with link_change("veth1", "down"):
            trace.wait_for_line("port error")
        events = trace.stop(status=1)
    assert {(each["kind"], each["device"], each["port"]) for each in events} == {("port_event", "rxe1", 1)}
    assert [each["event"] for each in events if each["event"] in (9, 10)] == [10, 9]


def test_older_qps_have_their_peers_in_the_snapshot_and_the_view():
    with hold("rxe0", 3, to="rxe1", tc=106, timeout=20, retries=6, error=1) as job, hold("rxe1", 1):
        keys = "pid peer_address peer_device gid_index traffic_class timeout retries"
        assert peers("--trace", keys=keys) == {(job.pid, "192.0.2.2", "rxe1", 1, 106, 20, 6): 3}
        assert peers() == {}
        with Terminal("--trace") as view:
            view.wait_for("8 Peers", timeout=60)
            view.press("8")
            view.wait_for(rf"{job.pid} +qpload +rxe0 +192\.0\.2\.2 +lab rxe1 +3 +✗ 1 +1 +106 .* 20 +6", timeout=60)


def test_the_history_keeps_a_refusal_and_its_pod_for_doctor_and_triage(tmp_path):
    Path("/var/log/containers").mkdir(exist_ok=True)
    Path("/var/log/containers/w.log").symlink_to(f"/var/log/pods/training_worker-0_{POD}/main/0.log")
    with Exporter("--trace", "--history", tmp_path) as exporter:
        exporter.page(lambda page: page.find("rdma_resource_limit"))
        with cgroup(f"kubepods/pod{POD}", "rxe0 hca_object=4") as within:
            pid = attempt("rxe0", within, count=5)
            failed_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            page = exporter.page(lambda page: page.find("rdma_finding", id="verb_failed", severity="warning"))
        exporter.finish(signal.SIGTERM)
    assert page.value("rdma_verb_failures_total", device="rxe0", verb="create_qp", cause="cgroup_limit") == 1

    findings = rdmatop_json("doctor", "--since", "10m", "--history", tmp_path, status=1)["findings"]
    (finding,) = [each for each in findings if each["id"] == "verb_failed"]
    assert finding["pid"] == pid and "of pod:training/worker-0" in finding["summary"]

    def first_cause(error):
        log = f"{failed_at} lab:7:7 [0] a.cc:1 NCCL WARN Call to ibv_create_qp failed with error {error}\n"
        cause = rdmatop_json("triage", "--replay", tmp_path, "-", stdin=log, status=1)["verdict"]["causes"][0]
        return cause["id"], cause["confidence"]

    assert first_cause("Resource temporarily unavailable") == ("cgroup_limit", "high")
    assert first_cause("Cannot allocate memory") != ("cgroup_limit", "high")


def test_an_array_task_has_the_name_that_squeue_shows():
    task = ("env", "SLURM_JOB_ID=4714", "SLURM_ARRAY_JOB_ID=4711", "SLURM_ARRAY_TASK_ID=3")
    with cgroup("job_4714") as within, hold("rxe0", 1, (*within, *task, *AS_NOBODY)):
        (owner,) = rdmatop_json("snapshot", "--device", "rxe0")["devices"][0]["processes"]
    assert (owner["user"], owner["job"]["id"], owner["job"]["name"]) == ("nobody", "4714", "4711_3")


def test_exhausted_retries_name_the_peer_and_the_suggested_probe_finds_the_fault(tmp_path):
    recording = tmp_path / "run"
    with hold("rxe1", 2, to="rxe1"), Background(RDMATOP, "record", "--trace", "--qps", recording) as recorder:
        wait_for(lambda: recording.exists() and recording.stat().st_size, timeout=60)
        with drop("iifname veth0"), qpload("send", "rxe1", to="rxe0", tc=104, retries=3, linger="yes") as job:
            job.wait_for_line("status 12")

            def with_the_peer():
                report = rdmatop_json("doctor", "--replay", recording, status=None)
                return [
                    each
                    for each in report["findings"]
                    if each["id"] == "retry_exceeded" and "lead to" in each["summary"]
                ]

            (finding,) = wait_for(with_the_peer)
            assert finding["summary"].endswith("lead to lab rxe0 (192.0.2.1)")
            assert finding["next"][0] == "rdmatop probe --device rxe1 --to rxe0 --gid-index 1 --tc 104 --sl 0"
            probe = rdmatop_json(*finding["next"][0].split()[1:], "--transport", "rc", "--timeout", 2, status=1)
        recorder.finish(signal.SIGINT)
    assert probe["paths"][0]["cause"] == "total_loss"


def test_lost_events_are_counted_and_the_qps_are_listed_again(tmp_path):
    with Exporter("--trace", "--history", tmp_path, "--device", "rxe0") as exporter:
        with hold("rxe0", 2, to="rxe1") as earlier:
            wait_for(lambda: peers("--replay", tmp_path) == {(earlier.pid, "192.0.2.2"): 2})
            os.kill(exporter.pid, signal.SIGSTOP)
            attempt("rxe0", empty_queries=120_000)
        with hold("rxe0", 3, to="rxe0") as unseen:
            os.kill(exporter.pid, signal.SIGCONT)
            exporter.page(lambda page: page.value("rdma_trace_lost_events_total"))
            wait_for(lambda: peers("--replay", tmp_path) == {(unseen.pid, "192.0.2.1"): 3}, timeout=60)


def test_without_capabilities_the_rest_works_and_info_says_what_is_missing():
    def state(*under):
        report = json.loads(run(*under, RDMATOP, "info", "--json").stdout)
        return {each["name"]: each for each in report["readers"] if each["name"] in ("trace", "kprobes")}

    refused = run(*AS_NOBODY, RDMATOP, "trace", status=2).stderr
    assert "CAP_BPF" in refused and "trace.conf" in refused and "lacks CAP_BPF" in state(*AS_NOBODY)["trace"]["needs"]
    assert "rxe1:1" in run(*AS_NOBODY, RDMATOP, "snapshot", "--trace", status=2).stdout
    assert 'rdma_source_success{source="trace"} 0' in run(*AS_NOBODY, RDMATOP, "serve", "--once", "--trace").stdout

    bpf_only = (*AS_NOBODY, "--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon")
    assert [each["state"] for each in state(*bpf_only).values()] == ["works", "unavailable"]
    with Trace(under=bpf_only) as trace:
        pid = attempt("rxe0", depth=10**8)
        assert failures(trace.stop(status=1)) == [(pid, "create_qp", "EINVAL", "unsupported_request")]
    assert "kprobes need CAP_SYS_ADMIN" in trace.output

    hidden_btf = ("unshare", "-m", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"', "-")
    assert "no BTF" in run(*hidden_btf, RDMATOP, "trace", status=2).stderr
