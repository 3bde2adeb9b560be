"""Nothing that a release had may go missing. The lists in tests/released are never rewritten; additions pass."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.exporter import Exporter
from support.interface import LISTS
from support.programs import ROOT, rdmatop

RELEASED = ROOT / "tests/released"
# Values such as "pass" or "RC" are not ids.
NOT_IDS = (
    "severity",
    "probe_status",
    "probe_transport",
    "adaptive_routing",
    "plan_saving",
    "triage_phase",
    "triage_bearing",
)


def released(name):
    """The lines of one list, over all releases."""
    lines = {line for path in RELEASED.glob(f"*/{name}.txt") for line in path.read_text().splitlines()}
    assert lines, f"no release has a list named {name}"
    return sorted(lines)


def ids_to_explain():
    pairs = (line.split() for line in released("ids") + released("rare-ids"))
    return sorted({name for kind, name in pairs if kind not in NOT_IDS})


def explained_as(word):
    done = rdmatop("explain", word, "--json", status=None)
    return {each["kind"] for each in json.loads(done.stdout)["explanations"]} if done.returncode == 0 else set()


@pytest.mark.parametrize("name", LISTS)
def test_no_released_name_is_missing(name, outputs):
    present = set(LISTS[name](outputs))
    missing = [line for line in released(name) if line not in present]
    assert not missing, "\n".join(["released, and now missing:", *missing])


def test_explain_takes_every_released_word_in_its_released_sense():
    pairs = [line.split(" ", 1) for line in released("explain")]
    with ThreadPoolExecutor(4) as pool:
        senses = pool.map(explained_as, [word for _, word in pairs])
    assert [f"{kind} {word}" for (kind, word), kinds in zip(pairs, senses) if kind not in kinds] == []


@pytest.mark.parametrize("name", ids_to_explain())
def test_explain_takes_every_id_that_a_command_prints(name):
    assert explained_as(name)


def test_every_released_threshold_and_finding_id_is_taken_as_an_option():
    pairs = [line.split() for line in released("ids")]
    settings = [word for kind, name in pairs if kind == "threshold" for word in ("--threshold", f"{name}=1")]
    findings = ",".join(name for kind, name in pairs if kind == "finding")
    listed = json.loads(rdmatop("doctor", "--list-thresholds", "--json", "--fail-on", findings, *settings).stdout)
    assert {f"{row['name']}={row['value']:g}" for row in listed["thresholds"]} >= set(settings[1::2])


def test_every_released_route_is_served(sysfs):
    sysfs.add_mlx5("mlx5_0")
    with Exporter("--sysfs-root", sysfs.root) as exporter:
        exporter.page()
        assert [route for route in released("routes") if exporter.get(route)[0].status != 200] == []
        assert exporter.get("/no-such-route")[0].status == 404
