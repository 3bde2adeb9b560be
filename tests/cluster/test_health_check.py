"""The packaged health check as slurmd's HealthCheckProgram. lab/cluster/drain has the steps."""

import pytest

pytestmark = pytest.mark.parametrize("scenario", ["drain"])
IN_SERVICE = ("idle", "none")
SOMEBODY_ELSE_S = ("drained", "a fan is broken")


def nodes(folder, step):
    """Slurm marks with * a node that has yet to answer it."""
    rows = (line.split("|") for line in (folder / step).read_text().splitlines())
    return {name: (state.rstrip("*"), reason) for name, state, reason in rows}


def test_a_healthy_cluster_stays_in_service(folder):
    assert set(nodes(folder, "healthy").values()) == {IN_SERVICE}


def test_the_node_with_the_fault_is_drained_and_no_other(folder):
    state, reason = nodes(folder, "faulty")["node3"]
    assert state == "drained" and reason.startswith("rdmatop: link_") and "rxe1" in reason and "rxe0" not in reason
    for step in "faulty", "repaired", "verified":
        assert {each for name, each in nodes(folder, step).items() if name not in ("node2", "node3")} == {IN_SERVICE}


def test_somebody_else_s_reason_outlasts_a_fault_and_its_repair(folder):
    assert "already out of service; found link_down rxe1" in (folder / "node2.log").read_text()
    assert {nodes(folder, step)["node2"] for step in ("faulty", "repaired", "verified")} == {SOMEBODY_ELSE_S}


def test_a_node_whose_link_flapped_is_resumed_only_after_verify(folder):
    assert nodes(folder, "repaired")["node3"] == nodes(folder, "faulty")["node3"]
    assert nodes(folder, "verified")["node3"] == IN_SERVICE, (folder / "verify.txt").read_text()
    assert "resumed node3" in (folder / "node3.log").read_text().splitlines()[-1]
