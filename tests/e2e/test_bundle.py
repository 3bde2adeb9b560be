"""rdmatop bundle, and doctor --markdown."""

import json
import signal
import tarfile

import pytest

from support import recorded_hosts
from support.exporter import Exporter
from support.programs import RDMATOP, Background, rdmatop, rdmatop_json, run, wait_for

FILES = "summary.md findings.txt findings.json links.txt links.json versions.txt kernel.log history.jsonl.zst".split()


def contents(bundle):
    with tarfile.open(bundle, "r:gz") as archive:
        return {member.name.split("/")[1]: archive.extractfile(member).read() for member in archive}


@pytest.fixture
def recording(tmp_path):
    recorded_hosts.write_recording(tmp_path / "host.jsonl", recorded_hosts.cable_faults)
    return tmp_path / "host.jsonl"


def test_it_holds_what_doctor_says_and_replays_to_the_same(recording, tmp_path):
    bundle = tmp_path / "a ticket.tar.gz"
    said = rdmatop("bundle", bundle, "--replay", recording).stdout
    files = contents(bundle)
    assert list(files) == FILES
    assert files["summary.md"].decode() == rdmatop("doctor", "--replay", recording, "--markdown", status=1).stdout
    assert run("sh", "-c", said.split("Next")[1].splitlines()[0]).stdout == files["summary.md"].decode()
    (tmp_path / "unpacked").write_bytes(files["history.jsonl.zst"])
    for replayed in recording, bundle, tmp_path / "unpacked":
        assert rdmatop_json("doctor", "--replay", replayed, status=1) == json.loads(files["findings.json"])
    assert rdmatop_json("links", "--replay", bundle, status=1) == json.loads(files["links.json"])


def test_since_takes_a_slice(recording, tmp_path):
    rdmatop("bundle", tmp_path / "t.tar.gz", "--replay", recording, "--since", "4s")
    assert json.loads(contents(tmp_path / "t.tar.gz")["findings.json"])["samples"] == 5


def test_a_fault_that_has_passed_comes_from_the_history_and_no_secret_with_it(sysfs, tmp_path):
    nic = sysfs.add_mlx5("mlx5_0", {"counters/port_rcv_data": 1})
    (tmp_path / "token").write_text("hunter2-token")
    secret = {"HF_TOKEN": "hunter2-environment", "NCCL_IB_SECRET": "hunter2-nccl"}
    source = ("--sysfs-root", sysfs.root, "--history", tmp_path / "history")
    with Exporter(*source, "--interval", 0.1, "--bearer-token-file", tmp_path / "token", env=secret) as exporter:
        wait_for(lambda: exporter.get("/metrics", {"Authorization": "Bearer hunter2-token"})[0].status == 200)
        nic.set({"state": "1: DOWN"})
        exporter.wait_for_line("critical link_down")
        nic.set({"state": "4: ACTIVE"})
        exporter.wait_for_line("cleared link_down")
        rdmatop("bundle", tmp_path / "t.tar.gz", *source, "--window", 0.4, env=secret)
    files = contents(tmp_path / "t.tar.gz")
    assert b"mlx5_0:1 has lost its link" in files["summary.md"] and b"firmware 28.39.1002" in files["versions.txt"]
    (tmp_path / "unpacked").write_bytes(files.pop("history.jsonl.zst"))
    assert "hunter2" not in run("zstdcat", tmp_path / "unpacked").stdout + b"".join(files.values()).decode()


def test_a_host_that_lost_its_last_nic_still_gets_one(sysfs, tmp_path):
    nic = sysfs.add_mlx5("mlx5_0")
    source = ("--sysfs-root", sysfs.root, "--history", tmp_path / "history")
    with Exporter(*source, "--interval", 0.1) as exporter:
        exporter.page(lambda page: page.find("rdma_device_info"))
        nic.path.rename(tmp_path / "gone")
        exporter.wait_for_line("device_missing")
    rdmatop("bundle", tmp_path / "t.tar.gz", *source, "--window", 0.4)
    assert b"device_missing" in contents(tmp_path / "t.tar.gz")["summary.md"]


def test_it_overwrites_nothing_and_leaves_nothing_half_written(recording, sysfs, tmp_path):
    before = recording.read_bytes()
    assert "already exists" in rdmatop("bundle", recording, "--replay", recording, status=2).stderr
    assert recording.read_bytes() == before
    bundle = tmp_path / "t.tar.gz"
    sysfs.add_mlx5("mlx5_0")
    missing = rdmatop("bundle", bundle, "--sysfs-root", sysfs.root, "--history", tmp_path / "nowhere", status=2)
    assert "nowhere" in missing.stderr and not bundle.exists()
    with Background(RDMATOP, "bundle", bundle, "--sysfs-root", sysfs.root, "--window", 60) as running:
        wait_for(bundle.exists)
        assert running.finish(signal.SIGTERM) == 2
    assert not bundle.exists()


def test_another_archive_is_refused_with_the_cause(recording, tmp_path):
    with tarfile.open(tmp_path / "other.tar.gz", "w:gz") as archive:
        archive.add(recording, "host.jsonl")
    assert "has no history.jsonl.zst" in rdmatop("doctor", "--replay", tmp_path / "other.tar.gz", status=2).stderr


def test_a_switchs_name_stays_text_everywhere(recording):
    hostile = "|<b>[x](http://a)`\x1b[2J\n# h"
    recording.write_text(recording.read_text().replace('"leaf11"', json.dumps(hostile)))
    page = rdmatop("doctor", "--replay", recording, "--markdown", status=1).stdout
    assert r"\|\<b\>\[x\](http://a)\`\\x1b\[2J\\x0a\# h port 1/7" in page
    for command in ("links",), ("doctor",), ("serve", "--once"):
        shown = rdmatop(*command, "--replay", recording, status=None).stdout
        assert "x1b[2J" in shown and "\x1b" not in shown and "\n# h" not in shown
