"""`rdmatop ar` with scripts in the tool's place. tests/connectx/test_ar.py runs the real mstreg."""

import json
import re

import pytest

from support.programs import rdmatop, rdmatop_json
from support.scripts import write_script

AR = "adaptive_routing_forced_en"
TABLE = f"printf '%s\\n' ==== '{AR}_field_select | 0x00000001' '{AR} | 0x00000001' ===="


def states(text):
    return {device["name"]: device["adaptive_routing"] for device in json.loads(text)["devices"]}


@pytest.fixture
def ar(sysfs, tmp_path):
    """Runs `rdmatop ar` on NICs with adaptive routing on, and checks that it writes to none."""

    def run_ar(arguments, status):
        tool = write_script(tmp_path / "mstreg", f'case "$*" in *--set*) touch {tmp_path}/written ;; esac; {TABLE}')
        done = rdmatop("ar", *arguments.split(), "--sysfs-root", sysfs.root, "--tool", tool, status=status, stdin="y\n")
        assert not (tmp_path / "written").exists()
        return done.stdout + done.stderr

    sysfs.add_mlx5("mlx5_0")
    return run_ar


@pytest.mark.parametrize(
    "arguments, status, said",
    [
        ("on --device mlx5_0", 0, "already set"),
        ("off --yes", 2, "--device must say"),
        ("off --device mlx5_0,typo --yes", 2, "no RDMA device matches 'typo'"),
        ("off --device 0000:77:00.0 --yes", 2, "no PCI function"),
        (f"set {AR}=2 --device mlx5_0 --yes", 2, "takes one of 0, 1"),
        ("set roce_tx_windw_en=1 --device mlx5_0 --yes", 2, "did you mean roce_tx_window_en"),
        ("off --device /dev/mst/mt4129_pciconf0 --yes", 2, "only NVIDIA's mlxreg"),
    ],
)
def test_a_wrong_or_needless_command_writes_nothing(ar, arguments, status, said):
    assert said in ar(arguments, status)


def test_check_fails_only_on_the_other_setting(ar):
    assert "FAIL" not in ar("check --expect on", 0)
    assert "FAIL" in ar("check --expect off", 1)


def test_the_debug_log_has_each_run_of_the_tool(ar):
    assert re.search(r"\] run \S*mstreg .*: exit 0 in ", ar("check --expect on -v", 0))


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
