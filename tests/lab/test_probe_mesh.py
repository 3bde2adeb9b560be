"""rdmatop probe mesh, with members on one host. tests/cluster has it on several, with switches."""

import json
import signal

import pytest

from support.lab import drop, netem
from support.probes import Mesh
from support.programs import run, wait_for


def run_mesh(devices, *options, status=0):
    with Mesh(len(devices)) as mesh:
        for rank, device in enumerate(devices):
            mesh.start(rank, "--json", "--device", device, *options)
        ended = mesh.finish()
    assert list(ended) == [0] and ended[0][0] == status, ended
    return mesh.hosts, json.loads(ended[0][1])


def test_healthy_paths_name_nothing(devices):
    _, report = run_mesh([*devices, devices[0]], "--bandwidth", "--flows", 16)
    assert (report["suspects"], report["exclude"], report["rounds"]) == ([], [], 1)
    assert [(test["sent"], test["lost"], test["bits_per_second"] > 0) for test in report["tests"]] == [
        (512, 0, True)
    ] * 3


@pytest.mark.faults
@pytest.mark.parametrize(
    "fault, cause",
    [
        (lambda: drop("iifname veth1 meta length > 1500"), "mtu_mismatch"),
        (lambda: netem("veth1", "loss", "5%"), "link_fault"),
    ],
)
def test_the_member_behind_a_faulty_wire_is_named(fault, cause):
    with fault():
        hosts, report = run_mesh(["rxe0", "rxe0", "rxe1", "rxe0"], "--flows", 16, status=1)
    assert [(each["host"], each["device"], each["causes"][0]) for each in report["suspects"]] == [
        (hosts[2], "rxe1", cause)
    ]
    assert report["exclude"] == [hosts[2]]


def test_the_others_go_on_when_the_leader_dies(devices):
    def is_connected_to(host):
        return run("ss", "-Htn", "state", "established", "dst", host).stdout

    with Mesh(4) as mesh:
        leader = mesh.start(0, "--device", devices[0], "--wait", 300)
        for rank in 1, 2:
            mesh.start(rank, "--json", "--device", devices[0], "--wait", 8, "--flows", 16)
        wait_for(lambda: all(map(is_connected_to, mesh.hosts[1:3])))
        leader.finish(signal.SIGKILL)
        del mesh.members[0]
        ((status, output),) = mesh.finish().values()
    report = json.loads(output)
    assert status == 1 and {each["host"] for each in report["suspects"]} == {mesh.hosts[0], mesh.hosts[3]}
    assert report["tests"] and all(test["failure"] is None for test in report["tests"])
