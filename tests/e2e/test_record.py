"""Recordings: nothing is lost, nothing is overwritten, and what cannot be read is refused by name."""

import gzip
import json
import signal
import subprocess

import pytest

from support.programs import RDMATOP, ROOT, Background, rdmatop, rdmatop_json, run, wait_for
from support.recordings import samples_in, text_of


@pytest.fixture
def record(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0", {"counters/port_xmit_data": 2**61 + 1})
    sysfs.add_mlx5("mlx5_1")
    return ["record", tmp_path / "r.zst", "--sysfs-root", sysfs.root, "--interval", 0.02]


@pytest.fixture
def recording(record):
    rdmatop(*record, "--samples", 3)
    return record[1]


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def test_a_replay_shows_what_the_live_run_showed(recording, sysfs):
    replayed = rdmatop_json("snapshot", "--replay", recording)
    assert replayed["replay"] and len(samples_in(recording)) == 3
    assert replayed["devices"] == rdmatop_json("snapshot", "--sysfs-root", sysfs.root)["devices"]
    assert rdmatop_json("snapshot", "--replay", recording, "--exclude", "*_0")["devices"] == replayed["devices"][1:]
    assert rdmatop("snapshot", "--replay", recording).stdout.startswith("REPLAY")


def test_an_existing_file_is_never_overwritten(record):
    record[1].write_text("precious")
    assert "already exists" in rdmatop(*record, status=2).stderr
    assert record[1].read_text() == "precious"


def test_every_sample_opens_after_kill_9(record):
    with Background(RDMATOP, *record) as recorder:
        wait_for(lambda: record[1].exists() and len(samples_in(record[1])) >= 3)
        recorder.finish(signal.SIGKILL)
    assert rdmatop_json("snapshot", "--replay", record[1])["time"] == samples_in(record[1])[-1]["time"]


def test_a_write_that_fails_leaves_a_whole_file(record):
    done = run("prlimit", "--fsize=9000", RDMATOP, *record, status=2)
    assert "File too large" in done.stderr and "is kept" in done.stderr
    run("zstd", "-tq", record[1])
    assert not rdmatop("snapshot", "--replay", record[1]).stderr


SAVED_AS = {
    "plain": lambda text: text,
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "no last newline": lambda text: text.rstrip(),
    "one frame": zstd,
    "gzip": gzip.compress,
    "gzip around zstd": lambda text: gzip.compress(zstd(text)),
    "twice over": lambda text: zstd(text) + zstd(text),
    "sorted keys": lambda text: "\n".join(
        json.dumps(json.loads(line), sort_keys=True) for line in text.splitlines()
    ).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_recording_saved_another_way_gives_the_same_result(recording, tmp_path, form):
    (tmp_path / "saved").write_bytes(SAVED_AS[form](text_of(recording)))
    saved = rdmatop("snapshot", "--json", "--replay", tmp_path / "saved")
    assert (saved.stdout, saved.stderr) == (rdmatop("snapshot", "--json", "--replay", recording).stdout, "")


@pytest.mark.parametrize(
    "content, reason",
    [
        (b"", "is empty"),
        (b"NCCL WARN something\n", "not an rdmatop recording"),
        (zstd(b'{"format":"other","version":1}\n'), "not an rdmatop recording"),
        (bytes(3 << 20), "not an rdmatop recording"),
        (zstd(b'{"format":"rdmatop-recording","version":2}\n'), "format version 2, newer"),
        (zstd(b'{"format":"rdmatop-recording","version":1}\n'), "no complete sample"),
    ],
    ids=["empty", "log", "foreign", "zeros", "newer", "no sample"],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, content, reason):
    (tmp_path / "odd").write_bytes(content)
    refusal = rdmatop("snapshot", "--replay", tmp_path / "odd", status=2).stderr
    assert reason in refusal and str(tmp_path / "odd") in refusal


def test_a_file_or_a_line_past_its_limit_is_refused(tmp_path):
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate((2 << 30) + 1)
    assert "limit of 2 GiB" in rdmatop("snapshot", "--replay", tmp_path / "huge", status=2).stderr
    (tmp_path / "long").write_bytes(zstd(b'{"format":"rdmatop-recording","version":1}\n') + zstd(bytes(1 << 20)) * 130)
    assert "limit of 128 MiB" in rdmatop("snapshot", "--replay", tmp_path / "long", status=2).stderr


def test_a_recording_of_format_1_opens_whole():
    """Never record this file again: it stands for what users have stored."""
    kept = ROOT / "tests/e2e/data/format-1.jsonl.zst"
    device = rdmatop_json("snapshot", "--qps", "--replay", kept)["devices"][0]
    assert (device["name"], device["driver"], device["resources"]["qp"]) == (
        "rxe0",
        "rxe",
        {"used": 13, "limit": 1048560},
    )
    holder = device["processes"][0]
    assert (holder["command"], holder["qps"], holder["mr_bytes"], holder["job"]["id"]) == ("qpload", 12, 8192, "7")
    assert holder["cgroup_limits"][0]["max_objects"] == 100
    assert [qp["state"] for qp in device["qps"]] == ["RTS", "RESET", *["INIT"] * 10, "ERR"]
    assert device["ports"][0]["gids"][1]["gid"] == "::ffff:192.0.2.1"
    assert (
        device["ports"][0]["hw_counters"]["sent_pkts"]["value"]
        == samples_in(kept)[-1]["devices"][0]["ports"][0]["counters"][0]["value"]
        > 0
    )
