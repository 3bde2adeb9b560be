"""`rdmatop plan` beside a real device."""

from support.programs import rdmatop_json, run


def test_a_plan_is_compared_with_the_local_device_s_limit(devices):
    lines = run("ibv_devinfo", "-v", "-d", devices[0]).stdout.splitlines()
    limit = next(int(line.split()[1]) for line in lines if line.split()[:1] == ["max_qp:"])
    plan = rdmatop_json("plan", "--nodes", limit + 2, "--procs", 1, "--device", devices[0], status=1)
    assert (plan["max_qp"], plan["max_qp_device"], plan["max_nodes"]) == (limit, devices[0], limit + 1)
