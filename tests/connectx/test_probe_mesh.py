"""`rdmatop probe mesh` on mlx5, with members on one host."""

import json

import pytest

from support.probes import Mesh
from support.programs import wait_for

pytestmark = pytest.mark.only_on("6.1")


def mesh_report(nics, status):
    with Mesh(len(nics)) as mesh:
        for rank, nic in enumerate(nics):
            mesh.start(rank, "--json", "--device", nic.device, "--flows", 16)
        ((ended, output),) = mesh.finish().values()
    assert ended == status, output
    return json.loads(output)


def test_a_healthy_pair_loses_nothing(nic):
    report = mesh_report([nic, nic.peer], 0)
    assert [(test["sent"], test["lost"], test["failure"]) for test in report["tests"]] == [(512, 0, None)]


def test_a_port_that_has_lost_its_link_is_named(ib):
    ib.peer.control("link", "down")
    wait_for(lambda: "DOWN" in ib.peer.read("state"))
    report = mesh_report([ib, ib.peer, ib], 1)
    assert [(each["device"], each["grounds"]) for each in report["suspects"]] == [(ib.peer.device, "port_event")]
