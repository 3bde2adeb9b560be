"""`ar` and `plan` beside real QPs. For `ar`, sysfs shows rxe0 as a ConnectX while netlink lists its real users."""

from pathlib import Path

import pytest

from support.connectx import write_script
from support.lab import hold
from support.programs import RDMATOP, rdmatop_json, run, wait_for
from support.sysfs import write_files

# In place of mstreg, which takes ten seconds a run under emulation. A write leaves a file named after the address.
TOOL = """case "$*" in *--set*) touch "${2##*/}"; exit ;; esac
[ -e "${2##*/}" ] && on=1 || on=0
printf '%s\\n' ==== 'adaptive_routing_forced_en_field_select | 0x1' "adaptive_routing_forced_en | 0x$on" ===="""


@pytest.mark.faults
def test_a_nic_with_a_job_is_written_only_by_force(devices, sysfs, tmp_path):
    busy, idle = devices
    written = {name: tmp_path / sysfs.add_mlx5(name).pci.name for name in devices}
    mst_node = Path("/dev/mst") / written[idle].name
    write_files(mst_node.parent, {mst_node.name: f"domain:bus:dev.fn={mst_node.name} addr.reg=88 data.reg=92"})
    tool = write_script(tmp_path / "mlxreg", f"cd {tmp_path}\n{TOOL}")

    def turn_on(*arguments, status=0):
        mount = f'mount --bind {sysfs.root}/class/infiniband /sys/class/infiniband; exec "$@"'
        command = (RDMATOP, "ar", "on", "--yes", "--tool", tool, "--device", *arguments)

        def attempt():
            done = run("unshare", "--mount", "sh", "-ec", mount, "sh", *command, status=None)
            # A starved guest makes a device look stuck, and then the write is rightly refused.
            return None if "cannot see" in done.stderr or "does not answer" in done.stderr else done

        done = wait_for(attempt, timeout=180)
        assert done.returncode == status, done.stderr
        return done

    with hold(busy, 4) as job:
        assert f"{busy} is in use by qpload (pid {job.pid})" in turn_on(f"{idle},{busy}", status=2).stderr
        assert not written[idle].exists() and not written[busy].exists()
        turn_on(mst_node)
        assert written[idle].exists() and not written[busy].exists()
        turn_on(busy, "--force")
        assert written[busy].exists()


def test_a_plan_is_compared_with_the_local_device_s_limit(devices):
    lines = run("ibv_devinfo", "-v", "-d", devices[0]).stdout.splitlines()
    limit = next(int(line.split()[1]) for line in lines if line.split()[:1] == ["max_qp:"])
    plan = rdmatop_json("plan", "--nodes", limit + 2, "--procs", 1, "--device", devices[0], status=1)
    assert (plan["max_qp"], plan["max_qp_device"], plan["max_nodes"]) == (limit, devices[0], limit + 1)
