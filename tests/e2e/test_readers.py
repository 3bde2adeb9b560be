"""-v, --disable and `rdmatop info`."""

import re

import pytest

from support.programs import RDMATOP, rdmatop, rdmatop_json, run
from support.sysfs import write_files
from support.tmux import Terminal

# A path that only this reader touches, and a finding that cannot be checked without it.
READERS = {
    "counters": ("counters/", "packet_loss"),
    "netdev": ("/class/net/", "link_degraded"),
    "kernel_log": ("/dev/kmsg", None),
    "debugfs": ("/kernel/debug/", None),
    "pci_config": ("0000:11:00.0/config", "acs_enabled"),
    "gpus": ("/module/nvidia_peermem", "gpudirect_missing"),
}


@pytest.fixture
def host(sysfs):
    """A healthy ConnectX, on a PCIe switch with a GPU."""
    sysfs.add_mlx5("mlx5_0").move_below(sysfs.add_bridges("00:01.0 10:00.0 11:00.0"))
    sysfs.add_gpu(sysfs.add_bridges("00:01.0 10:00.0 11:01.0"))
    write_files(sysfs.root, {"module/nvidia_peermem/refcnt": 0})
    return ("--sysfs-root", sysfs.root)


def test_the_log_has_each_read_with_its_outcome_and_time_and_leaves_stdout_alone(host, sysfs):
    write_files(sysfs.root / "class/infiniband/mlx5_0/ports/1/hw_counters", {"odd\x1b[2J": 1})
    done = rdmatop("-v", "snapshot", "--json", *host)
    assert done.stdout.startswith('{"schema":1,') and done.stdout.count("\n") == 1
    assert re.search(r"(?m)^\S+Z \[\d+\] read \S+/ports/1/state: ok in [\d.]+ \w?s$", done.stderr)
    assert re.search(r"read \S+/node_guid: ENOENT in ", done.stderr)
    assert "odd\\x1b[2J" in done.stderr and "\x1b" not in done.stderr
    assert rdmatop("snapshot", *host).stderr == ""


def test_the_log_shows_a_read_that_hangs(sysfs):
    sysfs.add_mlx5("mlx5_0").hang("counters/symbol_error")
    log = rdmatop("snapshot", "-v", "--sysfs-root", sysfs.root).stderr
    assert re.findall(r"symbol_error: (.*)", log) == ["started"]


def test_the_log_has_job_logs(tmp_path):
    (tmp_path / "job.log").write_text("gpu1:41:41 [2] NCCL INFO Using network IB\n")
    assert "job.log: ok in " in rdmatop("triage", "-v", tmp_path / "job.log").stderr


def test_the_view_logs_only_to_a_file(host, tmp_path):
    with Terminal("-v", *host) as terminal:
        assert ": started" not in terminal.wait_for("mlx5_0:1")
        terminal.press("q")
        assert ": started" not in terminal.wait_for("-v was ignored")
    with Terminal("-v", *host, under=("sh", "-c", f'exec "$@" 2>{tmp_path}/log', "-")) as terminal:
        terminal.wait_for("mlx5_0:1")
    assert "ports/1/state: ok" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("reader", READERS)
def test_a_disabled_reader_makes_no_system_call_and_its_findings_are_not_checked(reader, host, tmp_path):
    path, finding = READERS[reader]

    def touches_it(*options):
        record = ("record", tmp_path / f"r{len(options)}", "--samples", 1, *host, *options)
        return path in run("strace", "-f", "-e", "trace=%file", RDMATOP, *record).stderr

    assert touches_it() and not touches_it("--disable", reader)
    doctor = rdmatop_json("doctor", "--replay", tmp_path / "r2")
    assert doctor["findings"] == []
    unchecked = [each["id"] for each in doctor["not_checked"] if each["reason"] == f"the {reader} reader is disabled"]
    assert finding is None or finding in unchecked


def test_every_reader_can_be_off_at_once_without_a_finding(host):
    names = [each["name"] for each in rdmatop_json("info", *host)["readers"] if each["can_disable"]]
    assert set(READERS) < set(names)
    assert rdmatop_json("doctor", "--window", 0.2, "--disable", ",".join(names), *host)["findings"] == []
    assert sorted(rdmatop_json("snapshot", "--disable", ",".join(names), *host)["disabled_readers"]) == sorted(names)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("snapshot --disable ethtol", "did you mean ethtool"),
        ("doctor --disable dcb --replay x", "not on a recording"),
        ("explain 12 --disable dcb", "does not apply"),
        ("counters --disable counters", "--disable"),
    ],
)
def test_a_wrong_use_of_disable_is_refused(arguments, message):
    assert message in rdmatop(*arguments.split(), status=2).stderr


def test_info_says_what_the_collector_could_read(host, sysfs):
    def states(*options):
        return {each["name"]: each["state"] for each in rdmatop_json("info", *host, *options)["readers"]}

    expected = {"sysfs": "works", "counters": "works", "pci_config": "works", "mappings": "not_tried"}
    assert states().items() >= {**expected, "netlink": "unavailable", "debugfs": "unavailable"}.items()
    write_files(sysfs.root / "kernel/debug/mlx5/0000:01:00.0", {"pages/fw_pages_total": 9})
    assert states()["debugfs"] == "works"
    sysfs.add_mlx5("mlx5_1")
    assert states()["debugfs"] == "partly"
    assert states("--disable", "netdev").items() >= dict.fromkeys(("netdev", "ethtool", "dcb"), "disabled").items()


def test_info_succeeds_without_a_device_and_says_why_there_is_none(sysfs):
    info = rdmatop_json("info", "--sysfs-root", sysfs.root)
    assert info["devices"] == [] and "no RDMA device" in info["no_device"]["reason"]
    assert "no RDMA device" in rdmatop("info", "--sysfs-root", sysfs.root).stdout
