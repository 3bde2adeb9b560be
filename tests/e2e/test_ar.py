"""`rdmatop ar` with the real mstreg on stand-in NICs, and with scripts in the tool's place."""

import json
import os
import pty
import re
import select
import subprocess

import pytest

from support.connectx import FAKE_CONNECTX, beside, register_writes, write_script
from support.programs import RDMATOP, rdmatop, rdmatop_json

AR = "adaptive_routing_forced_en"
TABLE = f"printf '%s\\n' ==== '{AR}_field_select | 0x00000001' '{AR} | 0x00000001' ===="
MIXED = "mlx5_0 rocep225s0,value=0x25 mlx5_2,select=0xf mlx5_3,register=absent mlx5_4,link=InfiniBand"


def states(text):
    return {device["name"]: device["adaptive_routing"] for device in json.loads(text)["devices"]}


def test_off_unsupported_and_infiniband_are_kept_apart():
    output = beside(MIXED, "rdmatop ar --json").stdout
    assert states(output) == {
        "mlx5_0": "off",
        "rocep225s0": "on",
        "mlx5_2": "unsupported",
        "mlx5_3": "unsupported",
        "mlx5_4": "subnet_manager",
    }
    report = json.loads(output)
    devices = {device["name"]: device for device in report["devices"]}
    assert devices["rocep225s0"]["pci"] == "0000:e1:00.0"
    assert [devices[name]["fields"][AR] for name in ("mlx5_0", "rocep225s0", "mlx5_2")] == [0, 1, None]
    assert AR in report["differences"] and "roce_adp_retrans_en" not in report["differences"]


def test_the_table_explains_fields_and_flags_differences():
    text = beside(MIXED, "rdmatop ar show").stdout
    assert re.search(rf"{AR} +DIFFERS +new QPs use adaptive routing", text)
    assert "1 on rocep225s0" in text and "unsupported on mlx5_2" in text
    assert "mlxconfig -d 0000:e2:00.0 set ROCE_ADAPTIVE_ROUTING_EN=1" in text
    assert re.search(r"mlx5_4 .*subnet manager", text)


def test_a_write_selects_only_its_field_and_its_undo_command_works():
    # Debian's mstreg has no name for the select bits above 0x7f.
    script = """rdmatop ar on --device a --yes --json >$TMP/out; cat $TMP/out
                eval "$(sed 's/.*"undo":."\\([^"]*\\)".*/\\1/' $TMP/out) --yes" >&2"""
    done = beside("a,select=0x2ff b", f"TMP=$(mktemp -d); trap 'rm -r $TMP' EXIT; {script}")
    assert register_writes(done.stderr) == ["a 0x20 0x25", "a 0x20 0x5"]
    (device,) = json.loads(done.stdout)["devices"]
    assert (device["adaptive_routing"], device["outcome"]) == ("on", "written")
    assert device["changes"] == [{"field": AR, "from": 0, "to": 1}]
    for caveat in ("QPs created after it", "reboot", "switches and peers"):
        assert caveat in " ".join(done.stderr.split())


def test_fields_that_the_tool_is_too_old_to_name_can_be_set_by_pci_address():
    done = beside("a b,select=0x2ff", "rdmatop ar set ack_dscp=48 ack_dscp_force=on --device E1:00.0 --yes")
    assert register_writes(done.stderr) == ["b 0x200 0xc205"]
    assert "rdmatop ar set ack_dscp=0 ack_dscp_force=0 --device b" in done.stdout


@pytest.mark.parametrize(
    "nics, arguments, status, said",
    [
        ("a", "on --device a --dry-run --yes", 0, f"{AR} 0 -> 1"),
        ("a", "off --device a", 0, "already set"),
        ("a", "on --device a", 2, "add --yes"),
        ("a", "on --yes", 2, "--device must say"),
        ("a", "on --device a,typo --yes", 2, "no RDMA device matches 'typo'"),
        ("a", "on --device 0000:01:00.0 --yes", 2, "no PCI function"),
        ("a", f"set {AR}=2 --device a --yes", 2, "takes one of 0, 1"),
        ("a", "set roce_tx_windw_en=1 --device a --yes", 2, "did you mean roce_tx_window_en"),
        ("a b,select=0xf", "on --device '*' --yes --force", 2, "ROCE_ADAPTIVE_ROUTING_EN"),
        ("a b,link=InfiniBand", "on --device '*' --yes", 2, "subnet manager"),
        ("a b,register=absent", "on --device '*' --yes", 2, "no ROCE_ACCL register"),
        ("a b,verbs=yes", "on --device '*' --yes", 2, "cannot see who uses b"),
        ("a,verbs=yes", "on --device a --dry-run", 2, "would be refused"),
        ("a", "on --device /dev/mst/mt4129_pciconf0 --yes", 2, "only NVIDIA's mlxreg"),
    ],
)
def test_nothing_is_written_unless_every_check_passes(nics, arguments, status, said):
    done = beside(nics, f"rdmatop ar {arguments}", status=status, stdin="y\n")
    assert said in done.stdout + done.stderr
    assert register_writes(done.stderr) == []


@pytest.mark.parametrize(
    "writes, said, undo",
    [
        ("refuse", "the firmware refused", ["rdmatop ar off --device a"]),
        ("ignore", f"{AR} reads back as 0, not 1", ["rdmatop ar off --device a"]),
        (
            "spill",
            "roce_tx_window_en reads back as 1, not 0",
            ["rdmatop ar off --device a", f"rdmatop ar set {AR}=0 roce_tx_window_en=0 --device b"],
        ),
    ],
)
def test_a_failed_write_stops_the_rest_and_says_how_to_undo_what_was_done(writes, said, undo):
    done = beside(f"a b,writes={writes} c", "rdmatop ar on --device '*' --yes --json", status=2)
    report = json.loads(done.stdout)
    assert [device["outcome"] for device in report["devices"]] == ["written", "failed", "planned"]
    assert register_writes(done.stderr) == ["a 0x20 0x25", "b 0x20 0x25"]
    assert report["undo"] == undo
    assert said in done.stderr


@pytest.mark.parametrize("answer, status, writes", [(b"y\n", 0, ["a 0x20 0x25"]), (b"\n", 2, []), (b"\x04", 2, [])])
def test_on_a_terminal_the_change_is_shown_and_only_yes_writes_it(answer, status, writes):
    keyboard, terminal = pty.openpty()
    command = [FAKE_CONNECTX, "a", "--", RDMATOP, "ar", "on", "--device", "a", "--tool", "mstreg"]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        asked = b""
        while b"[y/N]" not in asked:
            assert select.select([process.stderr], [], [], 60)[0]
            more = os.read(process.stderr.fileno(), 4096)
            assert more, asked
            asked += more
        os.write(keyboard, answer)
        rest = process.communicate(timeout=60)[1].decode()
    os.close(keyboard)
    os.close(terminal)
    assert f"{AR} 0 -> 1" in asked.decode() and register_writes(asked.decode()) == []
    assert (process.returncode, register_writes(rest)) == (status, writes)


@pytest.mark.parametrize(
    "nics, expect, status",
    [
        ("a,value=0x20 b,link=InfiniBand", "on", 0),
        ("a,value=0x20 b", "on", 1),
        ("a,value=0x20 b", "off", 1),
        ("a,select=0xf,value=0x20", "on", 1),
        ("a,select=0xf,value=0x20", "off", 0),
        ("a,link=InfiniBand", "off", 2),
    ],
)
def test_check_catches_drift_and_never_passes_on_nothing(nics, expect, status):
    text = beside(nics, f"rdmatop ar check --expect {expect}", status=status).stdout
    assert ("FAIL" in text) == (status == 1)


def test_doctor_reads_the_register_only_when_asked_and_names_the_odd_nic():
    def mismatched(options):
        done = beside("a,value=0x25 b c,value=0x25", f"rdmatop doctor --json --window 0.2 {options}", status=None)
        return [finding["device"] for finding in json.loads(done.stdout)["findings"] if finding["id"] == "ar_mismatch"]

    assert (mismatched(""), mismatched("--registers")) == ([], ["b"])


def test_without_root_it_says_so():
    done = beside("a", "unshare --user rdmatop ar --json", status=2)
    assert states(done.stdout) == {"a": "unknown"}
    assert "needs root" in done.stderr


def test_without_a_tool_it_says_so_once(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    sysfs.add_mlx5("mlx5_1")
    done = rdmatop("ar", "check", "--expect", "off", "--sysfs-root", sysfs.root, env={"PATH": str(tmp_path)}, status=2)
    assert "mlx5_0, mlx5_1: neither mlxreg nor mstreg is on PATH" in done.stderr


def test_another_vendor_s_nic_is_never_handed_to_the_tool(sysfs, tmp_path):
    sysfs.add_device("bnxt_re0", "bnxt_en", {})
    tool = write_script(tmp_path / "mlxreg", f"touch {tmp_path}/ran")
    common = ("--sysfs-root", sysfs.root, "--tool", tool)
    assert states(rdmatop("ar", "--json", *common).stdout) == {"bnxt_re0": "unsupported"}
    for name in ("bnxt_re0", "0000:01:00.0"):
        assert "not a ConnectX" in rdmatop("ar", "on", "--device", name, "--yes", *common, status=2).stderr
    assert not (tmp_path / "ran").exists()


def test_mlxreg_is_preferred_and_gets_an_mst_path_as_it_is(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    write_script(tmp_path / "first/mstreg", "exit 1")
    write_script(tmp_path / "second/mlxreg", f'[ "$2" = /dev/mst/none_pciconf0 ] && {TABLE}')
    path = {"PATH": f"{tmp_path}/first:{tmp_path}/second"}
    done = rdmatop("ar", "--json", "--device", "/dev/mst/none_pciconf0", "--sysfs-root", sysfs.root, env=path)
    assert states(done.stdout) == {"/dev/mst/none_pciconf0": "on"}


@pytest.mark.parametrize(
    "misbehaviour, timeout, said",
    [
        ("sleep 600", 2, "timed out after 2"),
        ("echo hello", 60, "has no table"),
        ("printf -- '-E- \\033]0;x\\007' >&2", 60, "failed: \\x1b]0;x\\x07"),
    ],
)
def test_a_tool_that_misbehaves_on_one_nic_costs_only_that_nic(sysfs, tmp_path, misbehaviour, timeout, said):
    sysfs.add_mlx5("mlx5_0")
    sysfs.add_mlx5("mlx5_1")
    tool = write_script(tmp_path / "mlxreg", f'if [ "$2" = 0000:01:00.0 ]; then {misbehaviour}; else {TABLE}; fi')
    done = rdmatop("ar", "--json", "--sysfs-root", sysfs.root, "--tool", tool, "--timeout", timeout, status=2)
    assert states(done.stdout) == {"mlx5_0": "unknown", "mlx5_1": "on"}
    assert said in done.stderr


def test_a_tool_from_before_adaptive_routing_is_read_raw(tmp_path):
    tool = write_script(tmp_path / "mstreg", 'mstreg "$@" | grep -v forced_en')
    assert states(beside("a,value=0x25", f"rdmatop ar --json --tool {tool}").stdout) == {"a": "on"}


def test_the_output_of_every_sampled_version_is_understood(sysfs, tmp_path, outside_data):
    sysfs.add_mlx5("mlx5_0")
    samples = sorted(outside_data.glob("mlxreg/*-get.txt"))
    assert samples
    for sample in samples:
        tool = write_script(tmp_path / "mstreg", f"cat {sample}")
        (device,) = rdmatop_json("ar", "--sysfs-root", sysfs.root, "--tool", tool)["devices"]
        rows = {name: int(value, 16) for name, value in re.findall(r"(\w+) +\| (0x\w+)", sample.read_text())}
        assert device["tool_rows"] == rows
        assert (device["adaptive_routing"], device["fields"]["roce_slow_restart_en"]) == ("off", 1)


def test_every_sampled_error_is_explained(sysfs, tmp_path, outside_data):
    sysfs.add_mlx5("mlx5_0")
    transcripts = "".join(path.read_text() for path in outside_data.glob("mlxreg/*-transcript.txt"))
    # The others answer command lines that rdmatop never makes.
    errors = {line for line in re.findall(r"-E- .*", transcripts) if not re.search("field name|must provide", line)}
    assert errors
    for error in errors:
        (tmp_path / "said").write_text(error)
        tool = write_script(tmp_path / "mstreg", f"cat {tmp_path}/said >&2; exit 1")
        (device,) = rdmatop_json("ar", "--sysfs-root", sysfs.root, "--tool", tool, status=None)["devices"]
        assert device["hint"] and " failed: " not in device["reason"]
