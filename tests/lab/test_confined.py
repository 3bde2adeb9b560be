"""Every command, for an ordinary user and inside other namespaces: it works, or says what it cannot see and why."""

import json
import os
import shutil

import pytest

from support.lab import AS_NOBODY, hold
from support.programs import RDMATOP, run

pytestmark = pytest.mark.faults

FRESH_SYSFS = ("sh", "-c", 'mount -t sysfs none /sys && exec "$@"', "-")
CONFINEMENTS = {
    "user": (AS_NOBODY, "process_details"),
    "pid": (("unshare", "-pf", "--mount-proc"), "pid_namespace"),
    "net": (("unshare", "-nm", *FRESH_SYSFS), "net_namespace"),
}


@pytest.mark.parametrize("confinement", CONFINEMENTS)
def test_each_command_works_or_says_why_not(confinement):
    under, blindspot = CONFINEMENTS[confinement]
    recording = f"{os.environ['TMPDIR']}/confined-{confinement}"
    # The checkout may be in a home folder that other users cannot enter.
    program = shutil.copy(RDMATOP, f"{recording}-rdmatop")

    def confined(*arguments, status=0):
        return run(*under, program, *arguments, status=status, timeout=120)

    with hold("rxe0", 5):
        snapshot = json.loads(confined("snapshot", "--qps", "--json").stdout)
        assert blindspot in [spot["kind"] for spot in snapshot["blindspots"]]
        assert len(snapshot["devices"][0]["qps"]) == 6 and snapshot["devices"][0]["ports"][0]["hw_counters"]
        assert 'id="limited_visibility"' in confined("serve", "--once").stdout
        findings = json.loads(
            confined("doctor", "--json", "--window", 1, status=0 if confinement == "user" else 1).stdout
        )["findings"]
        assert "limited_visibility" in [finding["id"] for finding in findings]
        assert "hint:" in confined("probe", "capacity", "--device", "rxe0", status=2).stderr

    confined("record", recording, "--samples", 1)
    assert "rxe1:1" in confined("--replay", recording).stdout
    assert "1,048,560" in confined("plan", "--nodes", 2, "--procs", 2).stdout
    assert "mlx5" in confined("counters").stdout
    register = confined("ar", status=None)
    assert "ConnectX" in register.stdout + register.stderr
    probe = confined("probe", "--device", "rxe0", "--transport", "rc", "--json", status=None)
    failures = [result for result in json.loads(probe.stdout)["results"] if result["status"] == "fail"]
    assert all(failure["cause"] and failure["next"] for failure in failures)
    assert not failures or confinement == "net"
