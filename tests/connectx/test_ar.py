"""`rdmatop ar` with the real mstreg. The golden cases in support/lab_cases.py have its tables and more."""

import json
import os
import pty
import shlex
import subprocess
from pathlib import Path

import pytest

from support.lab import AS_NOBODY, hold
from support.nics import NICS, NO_REGISTERS
from support.programs import RDMATOP, rdmatop, rdmatop_json, run
from support.scripts import write_script

pytestmark = pytest.mark.only_on("6.12")
AR = "adaptive_routing_forced_en"
A, B = NICS[2:]
BOTH = f"{A.device},{B.device}"


def set_register(nic, select=0x7F, value=0x5):
    nic.control("bytes", "roce_accl", 0, f"{select:08x}{value:08x}")


def writes():
    """What reached each NIC's firmware since the last call, as "SELECT VALUE"."""
    return {nic: lines for nic in NICS if (lines := nic.control("accl-writes").splitlines())}


def test_a_write_selects_only_its_field_and_its_undo_command_works():
    set_register(A, select=0x2FF)  # Debian's mstreg has no name for the select bits above 0x7f.
    report = rdmatop_json("ar", "on", "--device", A.device, "--yes")
    (device,) = report["devices"]
    assert (device["adaptive_routing"], device["outcome"]) == ("on", "written")
    assert device["changes"] == [{"field": AR, "from": 0, "to": 1}]
    run(*shlex.split(report["undo"][0]), "--yes")
    assert writes() == {A: ["0x20 0x25", "0x20 0x5"]}


def test_fields_that_the_tool_is_too_old_to_name_can_be_set_by_pci_address():
    set_register(B, select=0x2FF)
    text = rdmatop("ar", "set", "ack_dscp=48", "ack_dscp_force=on", "--device", B.pci, "--yes").stdout
    assert writes() == {B: ["0x200 0xc205"]}
    assert f"rdmatop ar set ack_dscp=0 ack_dscp_force=0 --device {B.device}" in text


@pytest.mark.parametrize(
    "fault, options, said",
    [
        ("mend", f"{B.device}", "add --yes"),
        ("mend", f"{A.device},mlx5_0 --yes", "subnet manager"),
        ("bytes roce_accl 0 0000000f", f"{BOTH} --yes --force", "ROCE_ADAPTIVE_ROUTING_EN"),
        ("register 0x402c absent", f"{BOTH} --yes", "no ROCE_ACCL register"),
    ],
)
def test_nothing_is_written_unless_every_check_passes(fault, options, said):
    B.control(*fault.split())
    assert said in rdmatop("ar", "on", "--device", *options.split(), status=2, stdin="y\n").stderr
    assert writes() == {}


def test_a_nic_with_a_job_is_written_only_by_force():
    with hold(B.device, 4) as job:
        refusal = rdmatop("ar", "on", "--device", BOTH, "--yes", status=2).stderr
        assert f"{B.device} is in use by qpload (pid {job.pid})" in refusal
        assert "would be refused" in rdmatop("ar", "on", "--device", B.device, "--dry-run", status=2).stderr
        assert writes() == {}
        rdmatop("ar", "on", "--device", B.device, "--yes", "--force")
    assert writes() == {B: ["0x20 0x25"]}


def test_an_mst_node_stands_for_its_own_nic_alone(tmp_path):
    node = Path("/dev/mst/mt4129_pciconf0")
    node.parent.mkdir(exist_ok=True)
    node.write_text(f"domain:bus:dev.fn={A.pci} addr.reg=88 data.reg=92")
    tool = write_script(tmp_path / "mlxreg", f'[ "$2" = {node} ] && shift 2 && exec mstreg -d {A.pci} "$@"')
    with hold(B.device, 1):
        rdmatop("ar", "on", "--device", node, "--yes", "--tool", tool)
    assert writes() == {A: ["0x20 0x25"]}


def test_nothing_is_written_where_the_users_cannot_be_seen():
    own_pids = ("unshare", "--pid", "--fork", "--mount-proc")
    assert "cannot see who uses" in run(*own_pids, RDMATOP, "ar", "on", "--device", A.device, "--yes", status=2).stderr
    assert writes() == {}


def test_a_write_that_does_not_hold_stops_the_rest():
    A.control("defect", "ignores-accl")
    done = rdmatop("ar", "on", "--device", BOTH, "--yes", "--json", status=2)
    report = json.loads(done.stdout)
    assert [device["outcome"] for device in report["devices"]] == ["failed", "planned"]
    assert f"{AR} reads back as 0, not 1" in done.stderr and report["error"] and report["undo"] == []
    assert writes() == {A: ["0x20 0x25"]}


def test_a_write_that_changes_more_says_how_to_undo_all_that_was_done():
    B.control("defect", "changes-more-accl")
    done = rdmatop("ar", "on", "--device", BOTH, "--yes", "--json", status=2)
    assert "roce_tx_window_en reads back as 1, not 0" in done.stderr
    assert json.loads(done.stdout)["undo"] == [
        f"rdmatop ar off --device {A.device}",
        f"rdmatop ar set {AR}=0 roce_tx_window_en=0 --device {B.device}",
    ]


@pytest.mark.parametrize("answer, status, written", [(b"y\n", 0, {A: ["0x20 0x25"]}), (b"\n", 2, {}), (b"\x04", 2, {})])
def test_on_a_terminal_the_change_is_shown_and_only_yes_writes_it(answer, status, written):
    keyboard, terminal = pty.openpty()
    command = [RDMATOP, "ar", "on", "--device", A.device]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        asked = b""
        while b"[y/N]" not in asked:
            more = os.read(process.stderr.fileno(), 4096)
            assert more, asked
            asked += more
        early = writes()
        os.write(keyboard, answer)
        process.communicate(timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert f"{AR} 0 -> 1" in asked.decode() and early == {}
    assert (process.returncode, writes()) == (status, written)


def test_check_takes_an_unsupported_nic_for_off_and_never_passes_on_nothing():
    set_register(A, select=0xF, value=0x20)
    assert "FAIL" in rdmatop("ar", "check", "--expect", "on", "--device", A.device, status=1).stdout
    rdmatop("ar", "check", "--expect", "off", "--device", f"{A.device},mlx5_0")
    rdmatop("ar", "check", "--expect", "off", "--device", "mlx5_0", status=2)


def test_doctor_reads_the_register_only_when_asked():
    def findings(*options):
        report = rdmatop_json("doctor", *NO_REGISTERS, "--device", BOTH, "--window", 0.2, *options, status=None)
        return {finding["id"] for finding in report["findings"]}

    set_register(A, value=0x25)
    assert (findings(), findings("--registers")) == (set(), {"ar_mismatch"})


def test_without_root_it_says_so():
    done = run(*AS_NOBODY, RDMATOP, "ar", "--device", A.device, "--json", status=2)
    assert json.loads(done.stdout)["devices"][0]["adaptive_routing"] == "unknown"
    assert "needs root" in done.stderr


def test_a_tool_from_before_adaptive_routing_is_read_raw(tmp_path):
    set_register(A, value=0x25)
    tool = write_script(tmp_path / "mstreg", 'mstreg "$@" | grep -v forced_en')
    assert rdmatop_json("ar", "--device", A.device, "--tool", tool)["devices"][0]["adaptive_routing"] == "on"
