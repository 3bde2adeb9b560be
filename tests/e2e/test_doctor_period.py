"""doctor --since and --until."""

import time

import pytest

from support.histories import FAILED_AT, iso, link_down, write_history
from support.programs import rdmatop, rdmatop_json


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The link was down for the minute before the failure, and the service was stopped for five minutes after it."""
    seconds = [*range(-900, 600, 5), *range(900, 1501, 5)]
    return write_history(tmp_path_factory.mktemp("hosts"), 1, link_down(-60, 0), seconds)


@pytest.mark.parametrize("source", ["--history", "--replay"])
def test_the_exit_status_judges_the_period(history, source):
    def doctor(since, until, device, status):
        return rdmatop_json(
            "doctor", source, history, "--since", iso(since), "--until", iso(until), "--device", device, status=status
        )

    report = doctor(-300, 300, "mlx5_1", 1)
    assert "link_down" in {finding["id"] for finding in report["findings"]}
    assert (report["from"][:19], report["to"][:19], report["gaps"]) == (iso(-300)[:19], iso(300)[:19], [])
    for since, until, device in (-300, 300, "mlx5_0"), (-800, -100, "mlx5_1"), (200, 500, "mlx5_1"):
        assert doctor(since, until, device, 0)["findings"] == []


def test_a_time_is_written_as_for_triage_or_as_a_duration(history):
    local = iso(3600 - 300).replace("T", " ")[:16]
    for since, until in (FAILED_AT - 300, f"@{FAILED_AT + 300}"), ("30m", "20m"), (local + ":58", "1200"):
        arguments = ("--replay", history, "--since", since, "--until", until)
        report = rdmatop_json("doctor", *arguments, status=1, env={"TZ": "CET-1"})
        assert (report["from"][:19], report["to"][:19]) == (iso(-300)[:19], iso(300)[:19])


def test_in_the_services_history_a_duration_counts_back_from_now(history):
    age = int(time.time()) - FAILED_AT
    rdmatop("doctor", "--history", history, "--since", f"{age + 300}s", "--until", f"{age - 300}s", status=1)
    rdmatop("doctor", "--history", history, "--since", f"{age + 800}s", "--until", f"{age + 300}s", status=0)


def test_the_parts_of_the_period_without_samples_are_listed(history):
    arguments = ("doctor", "--replay", history, "--since", iso(-1000), "--until", iso(1600), "--device", "mlx5_0")
    gaps = [(gap["from"][:19] + "Z", gap["to"][:19] + "Z") for gap in rdmatop_json(*arguments)["gaps"]]
    assert gaps == [(iso(-1000), iso(-900)), (iso(595), iso(900)), (iso(1500), iso(1600))]
    assert "no fault found, 3 periods without data" in rdmatop(*arguments).stdout


@pytest.mark.parametrize("since, until", [(-5000, -4000), (700, 800), (4000, 5000)])
def test_a_period_without_samples_is_an_error_that_says_what_the_history_covers(history, since, until):
    def shown(second):
        return iso(second).replace("T", " ").replace("Z", " UTC")

    done = rdmatop(
        "doctor", "--history", history, "--since", iso(since), "--until", iso(until), status=2, env={"TZ": "UTC"}
    )
    assert f"it covers {shown(-900)} to {shown(1500)}" in done.stderr
    assert (f"a gap from {shown(595)} to {shown(900)}" in done.stderr) == (since == 700)


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["--since", "5m", "--until", "10m"], "--until is not after --since"),
        (["--since", iso(10), "--until", iso(0)], "--until is not after --since"),
        (["--since", "1m", "--until", iso(0)], "ends before it begins"),
        (["--since", "yesterday"], "neither a duration nor a time"),
        (["--since", "2026-02-30 10:00"], "neither a duration nor a time"),
        (["--since", "0"], "more than zero"),
    ],
)
def test_a_mistake_in_the_period_is_named(history, arguments, complaint):
    assert complaint in rdmatop("doctor", "--replay", history, *arguments, status=2).stderr
