"""The configuration file, and the expected state."""

import tomllib

import pytest

from support.exporter import Exporter, Page
from support.programs import rdmatop, rdmatop_json
from support.recorded_hosts import healthy, write_recording
from support.sysfs import write_files

BRIEFLY = ("--window", 0.3)


@pytest.fixture
def config(sysfs, tmp_path):
    """Writes the file, on a host with two NICs, and gives the flag for it."""
    sysfs.devices = [sysfs.add_mlx5("mlx5_0"), sysfs.add_mlx5("mlx5_1")]

    def write(text):
        (tmp_path / "rdmatop.toml").write_text(f'sysfs-root = "{sysfs.root}"\n{text}\n')
        return "--config", tmp_path / "rdmatop.toml"

    return write


def devices_in(*arguments):
    return [device["name"] for device in rdmatop_json(*arguments)["devices"]]


def drift(*arguments):
    findings = rdmatop_json("doctor", *arguments, status=None)["findings"]
    return {f["device"]: (f["summary"].split(": ")[1], f["drain"]) for f in findings if f["id"] == "config_drift"}


def test_a_flag_wins_over_its_command_s_section_and_that_over_the_top(config):
    file = config('device = "mlx5_0"\n[snapshot]\ndevice = ["mlx5_1"]')
    assert devices_in("doctor", *BRIEFLY, *file) == ["mlx5_0"]
    assert devices_in(*file, "snapshot") == ["mlx5_1"]
    assert devices_in("snapshot", *file, "--device", "mlx5_*") == ["mlx5_0", "mlx5_1"]


def test_thresholds_add_up(config):
    file = config('threshold = ["loss_events=7", "rnr_events=8"]\n[doctor]\nthreshold = "error_qps=2"')
    listed = rdmatop_json("doctor", "--list-thresholds", *file, "--threshold", "rnr_events=9")["thresholds"]
    values = {row["name"]: row["value"] for row in listed}
    assert (values["loss_events"], values["rnr_events"], values["error_qps"]) == (7, 9, 2)


def test_doctor_and_the_exporter_judge_alike(config):
    file = config('expect-rate = "800G"\nlisten = "127.0.0.1:1"\ninterval = 0.1')
    with Exporter(*file) as exporter:
        assert len(exporter.page().find("rdma_finding", id="config_drift")) == 2
    assert len(Page(rdmatop("serve", "--once", *file).stdout).find("rdma_finding", id="config_drift")) == 2
    assert set(drift(*BRIEFLY, *file)) == {"mlx5_0", "mlx5_1"}


def test_the_service_s_settings_break_no_other_command(config, tmp_path):
    write_recording(recording := tmp_path / "recording", healthy)
    file = config(
        f"""history = "{recording}"\nhistory-size = "1G"\ninterval = 15\ntrace = true\nhosts = "/etc/hosts"
        registers = true\ndisable = ["ethtool"]\nprobe = true\nqp-budget = 10\nexpect-devices = 2\ntoken-file = "/none"
        listen = ":9879"\ntopology = "/none"\n[serve]\ntop = 3"""
    )
    for command in "doctor", "snapshot", "links", "serve --once", "":
        assert rdmatop(*command.split(), "--replay", recording, *file).stderr == ""
    for arguments in ("--demo",), ("snapshot",), ("explain", "link_down"), ("doctor", "--since", "2026-01-01 00:00"):
        assert rdmatop(*arguments, *file).stderr == ""


def test_one_device_is_not_taken_for_a_host_that_lacks_the_others(config):
    file = config("expect-devices = 2")
    assert rdmatop_json("doctor", *BRIEFLY, *file, "--device", "mlx5_1")["findings"] == []
    assert (
        rdmatop("doctor", *BRIEFLY, *config("expect-devices = 3"), "--drain-reason", status=1).stdout
        == "device_missing\n"
    )


@pytest.mark.parametrize(
    "text, line, complaint",
    [
        ("expect-rat = 4", 2, "did you mean 'expect-rate'"),
        ("\n# top = x\ntop = -1", 4, "top: '-1' is not a whole number"),
        ('expect-rate = "fast"', 2, "not a link rate"),
        ('expect-rate = ["400G", "800G"]', 2, "two values for the same devices"),
        ('exclude = [\n"a",\n]\nwindow = [1, 2]', 5, "one value, not a list"),
        ("registers = 1", 2, "true or false"),
        ("yes = true", 2, "only on the command line"),
        ("top = 1\ntop = 2", 3, "already set on line 2"),
        ("[docter]\nwindow = 1", 3, "did you mean 'doctor'"),
        ("[doctor]\nlisten = ':1'", 3, "not a key of doctor"),
        ("registers", 2, "not KEY = VALUE"),
        ("# a\rtop = 1", 2, "CR alone"),
        ("x", 2, "not KEY = VALUE"),
        ("history =", 2, "not KEY = VALUE"),
        ('history = "/a', 2, "quote is not closed"),
        ('exclude = ["a",\n"b"', 2, "is not closed"),
        ("history = /my folder", 2, "more than one value"),
    ],
)
def test_a_mistake_is_named_with_its_line_by_any_command(config, text, line, complaint):
    file = config(text)
    said = rdmatop("explain", "link_down", *file, status=2).stderr
    assert f"{file[1]}, line {line}: " in said and complaint in said


def test_a_file_that_is_named_must_exist_and_be_small(tmp_path):
    assert "No such file" in rdmatop("info", "--config", tmp_path / "none", status=2).stderr
    assert "too large" in rdmatop("info", "--config", "/dev/zero", status=2).stderr


def test_values_are_read_as_a_toml_library_reads_them_however_the_file_is_saved(tmp_path):
    text = """# A comment's quote
history = "/a # b, c" # d
exclude = [  # e
  "x y",
  'f]=g',  # h

]
"top" = 3
serve.listen = "[::1]:9"
[probe.listen]
sessions = 2
"""
    read = tomllib.loads(text)
    expected = [[read["history"]], read["exclude"], ["3"], ["2"], [read["serve"]["listen"]]]
    for saved in text.encode(), b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode().rstrip():
        (tmp_path / "file").write_bytes(saved)
        settings = rdmatop_json("config", "show", "--config", tmp_path / "file")["settings"]
        assert [each["values"] for each in settings if each["line"]] == expected
    assert tomllib.loads(rdmatop("config", "show", "--config", tmp_path / "file").stdout) == {
        **read,
        "sysfs-root": "/sys",
    }


def test_show_says_where_each_setting_is_from(config):
    file = config('expect-rate = "400G"\nexpect-mtu = 4096')
    settings = rdmatop_json("config", "show", *file, "--expect-rate", "800G")["settings"]
    origins = {each["key"]: (each["values"], each["source"], each["line"]) for each in settings}
    assert origins["expect-rate"] == (["800G"], "command line", None)
    assert origins["expect-mtu"] == (["4096"], str(file[1]), 3)
    assert origins["history"] == (["/var/lib/rdmatop"], "default", None)


def test_init_writes_what_the_host_meets_and_a_later_change_is_drift(sysfs, tmp_path):
    devices = [sysfs.add_mlx5(f"mlx5_{n}", {"rate": "100 Gb/sec (2X HDR)"} if n == 2 else {}) for n in range(3)]
    source = ("--sysfs-root", sysfs.root, "--config", file := tmp_path / "new/rdmatop.toml")
    printed = rdmatop("config", "init", *source).stdout
    assert printed == file.read_text()
    assert tomllib.loads(printed) == {
        "expect-devices": 3,
        "expect-rate": ["400G", "mlx5_2=100G"],
        "expect-link-layer": "Ethernet",
        "expect-mtu": 4096,
        "expect-firmware": "28.39.1002",
    }
    assert drift(*BRIEFLY, *source) == {}
    write_files(devices[1].path, {"fw_ver": "28.40.1000"})
    assert drift(*BRIEFLY, *source) == {"mlx5_1": ("firmware 28.40.1000 instead of 28.39.1002", True)}
    assert "never overwritten" in rdmatop("config", "init", *source, status=2).stderr and file.read_text() == printed


def test_init_refuses_a_host_with_a_fault(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0", {"state": "1: DOWN", "counters/port_rcv_data": 9})
    done = rdmatop("config", "init", "--sysfs-root", sysfs.root, "--config", tmp_path / "file", status=2)
    assert "has lost its link" in done.stderr and not (tmp_path / "file").exists()


def test_real_hosts_meet_their_own_expected_state(outside_data, tmp_path):
    written = 0
    for tree in sorted(outside_data.glob("sysfs/*/sys")):
        source = ("--sysfs-root", tree, "--config", tmp_path / tree.parent.name)
        if rdmatop("config", "init", *source, status=None).returncode == 0:
            written += 1
            report = rdmatop_json("doctor", *BRIEFLY, *source, status=None)
            assert not {"config_drift", "device_missing"} & {
                each["id"] for each in report["findings"] + report["not_checked"]
            }
    assert written > 0


@pytest.mark.parametrize(
    "flag, met, unmet, found, drains",
    [
        ("rate", ["400G", "400", "0.4T", "400 Gb/s", "200G|400G"], "800G", "rate 400G instead of 800G", True),
        ("rate", ["mlx5_9=100G"], "200G", "rate 400G instead of 200G", False),
        ("link-layer", ["ethernet"], "infiniband", "link layer Ethernet instead of InfiniBand", True),
        ("mtu", ["4096", "9000"], "4200", "MTU 9000 instead of 4200", True),
        ("firmware", ["28.39.1002"], "1|2", "firmware 28.39.1002 instead of 1 or 2", True),
        ("pcie", ["gen5x16", "Gen5 x16", "32GT/s x16"], "gen6x16", "PCIe link gen5x16 instead of gen6x16", True),
        ("pcie", [], "gen4x8", "PCIe link gen5x16 instead of gen4x8", False),
        ("adaptive-routing", ["on"], "off", "adaptive routing on instead of off", True),
        ("pfc", ["3"], "4,3", "PFC 3 instead of 3,4", True),
        ("trust", ["dscp"], "pcp", "trust dscp instead of pcp", True),
    ],
)
def test_each_part_of_the_expected_state(tmp_path, flag, met, unmet, found, drains):
    write_recording(tmp_path / "recording", healthy)
    source = ("--replay", tmp_path / "recording", f"--expect-{flag}")
    assert [drift(*source, value) for value in met] == [{}] * len(met)
    assert drift(*source, f"*_1={unmet}") == {"mlx5_1": (found, drains)}


def test_what_cannot_be_read_is_not_checked_and_is_no_drift(config):
    report = rdmatop_json("doctor", *BRIEFLY, *config("expect-pfc = [3, 4]"))
    assert {each["reason"] for each in report["not_checked"] if each["id"] == "config_drift"} == {
        "its PFC cannot be read"
    }
