"""How the members of a mesh find one leader. They are given no device, so it ends there; tests/lab has the rest."""

import pytest

from support.probes import TOKEN, Mesh
from support.programs import rdmatop

NO_DEVICE = ("--device", "none", "--wait", 2)


@pytest.mark.parametrize("started, leaders", [(range(40), {0}), ((0, 2, 3), {0}), (range(4, 12), {4, 5, 6, 7})])
def test_one_member_leads_whichever_hosts_never_start(started, leaders):
    with Mesh(max(started) + 1) as mesh:
        for rank in started:
            mesh.start(rank, *NO_DEVICE[:3], 20 if len(started) == 40 else 2)
        ((rank, (status, output)),) = mesh.finish().items()
    assert rank in leaders and status == 2 and "device" in output


def test_a_member_with_another_token_joins_nobody():
    with Mesh(2) as mesh:
        mesh.start(0, *NO_DEVICE)
        mesh.start(1, *NO_DEVICE, env={"RDMATOP_PROBE_TOKEN": "another"})
        ended = mesh.finish()
    assert [status for status, _ in ended.values()] == [2, 2]
    assert "no other host answers" in ended[0][1] and "refused the token" in ended[0][1]


@pytest.mark.parametrize(
    "options, env, message",
    [
        ((), TOKEN, "start it with srun"),
        (("--hosts", "127.0.0.1:1,127.0.0.1:2", "--rank", 0), {"RDMATOP_PROBE_TOKEN": ""}, "openssl rand"),
        (("--hosts", "127.0.0.1:1,127.0.0.1:2", "--rank", 2), TOKEN, "--rank must be below 2"),
        (("--flows", 20), TOKEN, "multiple of 16"),
    ],
)
def test_what_it_cannot_start_with_is_an_error(options, env, message):
    assert message in rdmatop("probe", "mesh", *options, env=env, status=2).stderr
