"""Triage on real NCCL jobs under Slurm: with the log alone, with Prometheus, and with every host's history."""

import json
import shutil

import pytest

from support.cluster import check_verdict
from support.programs import rdmatop, rdmatop_json
from support.prometheus import Prometheus

SCENARIOS = """
    clean spine-loss port-down port-flap port-black-hole spine-black-hole
    rank-killed rank-killed-in-flight rank-stopped gid-empty gid-link-local memlock cgroup mtu-switch mtu-host
    cancelled time-limit requeued port-down-allreduce-WARN rank-killed-in-flight-alltoall-WARN node-failure
""".split()


def judge(job, evidence, *options):
    """Leaves the verdict, as text and as JSON, beside the log."""
    (job.folder / f"triage-{evidence}.txt").write_text(job.triage(*options)[1])
    status, output = job.triage(*options, "--json")
    (job.folder / f"triage-{evidence}.json").write_text(output)
    check_verdict(job, status, output, evidence)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_log_alone(job):
    judge(job, "log")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_with_prometheus(job, tmp_path):
    """What the head's Prometheus scraped, served here so that a new rdmatop needs no boot."""
    shutil.copytree(job.folder / "prometheus", tmp_path / "data")
    with Prometheus(tmp_path, {}) as server:
        server.wait_until_ready()
        assert len(server.query("last_over_time(rdma_host_info[10y])")) == job.truth["hosts"]
        judge(job, "prometheus", "--prometheus", server.url)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_fleet_command_names_no_innocent_host(job, tmp_path):
    shutil.copytree(job.folder / "prometheus", tmp_path / "data")
    with Prometheus(tmp_path, {}) as server:
        server.wait_until_ready()
        end = max(series["values"][-1][0] for series in server.query("up[10y]"))
        words = ("fleet", "--prometheus", server.url, "--at", int(end))
        (job.folder / "fleet.txt").write_text(rdmatop(*words, status=None).stdout)
        suspects = rdmatop_json(*words, status=None)["suspects"]
    assert {each["host"] for each in suspects} <= {job.truth["host"], None}
    if job.truth["fault"] in ("port-down", "port-flap", "mtu-host", "node-failure"):
        assert suspects[0]["host"] == job.truth["host"]
    if job.truth["fault"] in ("clean", "cancelled", "time-limit"):
        assert suspects == []


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_with_histories(job):
    histories = sorted(job.folder.glob("history/*"))
    assert len(histories) == job.truth["hosts"]
    judge(job, "replay", *(word for history in histories for word in ("--replay", history)))


@pytest.mark.parametrize(
    "scenario, cause",
    [
        ("clean", None),
        ("cancelled", None),
        ("port-down", None),
        ("memlock", "memlock_limit"),
        ("cgroup", "cgroup_limit"),
    ],
)
def test_tracing_finds_a_refusal_only_where_nccl_was_refused(job, cause):
    refused = set()
    for history in job.folder.glob("history/*"):
        report = rdmatop_json("doctor", "--replay", history, status=None)
        assert report["traced_events"] is not None
        findings = [each for each in report["findings"] if each["id"] == "verb_failed"]
        refused |= {(report["host"], each["severity"], each["causes"][0]["id"]) for each in findings}
    assert refused == ({(job.truth["host"], "warning", cause)} if cause else set())


@pytest.mark.parametrize("scenario", ["port-down"])
def test_the_switch_port_is_known_from_lldp_after_the_link_has_gone(job):
    host, device = job.truth["host"], job.truth["device"]
    links = rdmatop_json("links", "--replay", job.folder / "history" / host, "--device", device, status=1)["links"]
    port = f"{host}r{device[-1]}"
    assert [(link["far_end"]["switch"], link["far_end"]["port"]) for link in links] == [("leaf2", port)]
    verdict = json.loads(job.triage("--replay", job.folder / "history", "--json")[1])["verdict"]
    assert verdict["suspects"][0]["far_end"] == f"leaf2 port {port}"


@pytest.mark.parametrize("saved", ["ncclras.txt", "ncclras.json"])
@pytest.mark.parametrize("scenario", ["rank-stopped"])
def test_with_saved_ras_output(job, saved):
    judge(job, saved, job.folder / saved)


@pytest.mark.parametrize(
    "scenario, command, finds",
    [
        ("port-down", "node3 rdmatop doctor --since", "link_down"),
        ("port-down", "node3 rdmatop links", "link_down"),
        ("port-down", "node3 rdmatop bundle", "critical finding"),
        ("mtu-switch", "rdmatop probe --peer", "mtu_mismatch"),
        ("cgroup", "node3 rdmatop doctor", "rxe0"),
    ],
)
def test_the_suggested_commands_run(job, command, finds):
    steps = json.loads((job.folder / "next-steps.json").read_text())
    assert any(command in step["command"] and finds in step["output"] for step in steps), steps
    assert [step for step in steps if step["status"] not in (0, 1)] == []
