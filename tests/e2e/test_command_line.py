"""What every command has in common."""

import re

import pytest

from support.programs import RDMATOP, ROOT, rdmatop, rdmatop_json, run

DEMO = ROOT / "cli/demo.jsonl.zst"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["snapshto"], "did you mean 'snapshot'"),
        (["snapshot", "--qsp"], "did you mean '--qps'"),
        (["--interval", "1", "plan", "--nodes", "2", "--procs", "2"], "--interval does not apply to 'rdmatop plan'"),
        (["record", "x", "--interval", "0"], "--interval: the time must be more than zero"),
        (["record", "x", "--interval", "fast"], "'fast' is not a duration"),
        (["record", "x", "--samples", "-3"], "--samples"),
        (["record"], "FILE"),
        (["record", "x", "--qp-budget", "1000001"], "from 0 to 1000000"),
        (["--demo", "--registers"], "not on a recording"),
        (["--replay", DEMO, "--registers"], "not on a recording"),
        (["doctor", "--replay", DEMO, "--registers"], "not on a recording"),
        (["serve", "--once", "--replay", DEMO, "--registers"], "not on a recording"),
        (["probe", "--wait", "1"], "need --peer"),
        (["probe", "--timeout", "99"], "from 0.5 to 20"),
        (["probe", "capacity", "--transport", "xrc"], "rc, uc or ud"),
        (["triage", "x", "--json", "--markdown"], "exclude each other"),
    ],
)
def test_a_wrong_command_line_exits_with_2_and_names_the_cause_with_a_hint(arguments, message):
    done = rdmatop(*arguments, status=2)
    assert message in done.stderr and "hint: " in done.stderr
    assert bool(done.stdout) == ("--json" in arguments)


@pytest.mark.parametrize("command", [["--demo"], ["snapshot", "--replay", DEMO]])
def test_max_qp_replaces_the_ceiling_in_a_printed_snapshot(command):
    devices = rdmatop_json(*command, "--max-qp", 12345)["devices"]
    assert {each["limit"] for device in devices for each in device["ceilings"] if each["kind"] == "device"} == {12345}


def test_help_leaves_out_what_only_rdmatop_itself_runs():
    page = rdmatop("probe", "--help").stdout
    assert "capacity" in page and "xrc-receiver" not in page


def test_the_version_names_the_commit():
    assert re.fullmatch(r"rdmatop \d+\.\d+\.\d+ \(commit \w+\)\n", rdmatop("--version").stdout)


def test_output_that_cannot_be_written_is_an_error():
    assert "No space left" in run("sh", "-c", '"$0" --version >/dev/full', RDMATOP, status=2).stderr
