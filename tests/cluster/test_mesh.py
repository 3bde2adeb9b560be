"""rdmatop probe mesh under srun, with each fault in place before it starts."""

import json

import pytest

SPINE = None, None, "the fabric between leaf1 and leaf2"
FAULTS = {
    "mesh-port-down": (("node3", "rxe1", None), "link_fault"),
    "mesh-port-black-hole": (("node3", "rxe1", None), "no_route"),
    "mesh-spine-black-hole": (SPINE, "fabric_loss"),
    "mesh-spine-loss": (SPINE, "fabric_loss"),
    "mesh-mtu-host": (("node3", "rxe1", None), "mtu_mismatch"),
    "mesh-mtu-switch": (("node3", "rxe1", None), "mtu_mismatch"),
    "mesh-gid-link-local": (("node3", None, None), "wrong_gid"),
    "mesh-gid-empty": (("node3", None, None), "wrong_gid"),
    "mesh-first-host-absent": (("node1", None, None), "host_down"),
}


def report_in(folder, status):
    assert int((folder / "status").read_text()) == status, (folder / "errors").read_text()
    return json.loads((folder / "mesh.json").read_text())


@pytest.mark.parametrize("scenario", ["mesh-clean"])
def test_it_names_nothing_when_all_is_well(folder):
    report = report_in(folder, 0)
    assert (report["suspects"], report["exclude"], report["notes"]) == ([], [], [])
    assert {test["from"]["device"] for test in report["tests"]} == {"rxe0", "rxe1"}


@pytest.mark.parametrize("scenario", FAULTS)
def test_it_places_the_fault(folder, scenario):
    place, cause = FAULTS[scenario]
    report = report_in(folder, 1)
    assert [(each["host"], each["device"], each["switch"]) for each in report["suspects"]] == [place]
    assert report["causes"][0]["id"] == cause
    assert report["exclude"] == ([place[0]] if place[0] else [])
