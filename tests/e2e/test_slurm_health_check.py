"""The health check with the real `rdmatop doctor` on a sysfs tree, and a stand-in scontrol."""

import shutil
import threading

import pytest

from support.programs import BUILD, RDMATOP, ROOT, run
from support.recorded_hosts import adapter_faults, holder, write_recording
from support.scripts import write_script

DRAIN = "update|NodeName=node7|State=DRAIN|Reason=rdmatop: "
DOWN = {"state": "1: DOWN", "phys_state": "2: Polling", "counters/link_downed": 1, "counters/port_rcv_data": 900}


@pytest.fixture
def check(sysfs, tmp_path):
    """Runs the check, and gives the changes that it asked Slurm for."""

    def run_check(settings="", state="MIXED", update_status=0, status=0):
        updates = tmp_path / "updates"
        updates.write_text("")
        write_script(
            tmp_path / "bin/scontrol",
            f"""[ "$1" = update ] || {{ echo 'NodeName=node7 State={state} Reason=other'; exit; }}
                IFS='|'; echo "$*" >>{updates}; exit {update_status}""",
        )
        write_script(tmp_path / "bin/logger", "")
        (tmp_path / "settings").write_text(f"DOCTOR_ARGS=(--sysfs-root {sysfs.root} --window 0.5)\n{settings}\n")
        env = {
            "PATH": f"{tmp_path}/bin:{BUILD}:/usr/bin:/bin",
            "SLURMD_NODENAME": "node7",
            "RDMATOP_HEALTH_CHECK_SETTINGS": str(tmp_path / "settings"),
        }
        run_check.said = run(ROOT / "packaging/slurm/health-check", env=env, status=status).stderr
        return updates.read_text().splitlines()

    return run_check


def test_a_healthy_node_is_left_alone(sysfs, check):
    sysfs.add_mlx5("mlx5_0")
    assert check() == [] and check.said == ""


def test_a_dead_link_and_a_missing_nic_drain_the_node_with_the_reason(sysfs, check):
    sysfs.add_mlx5("mlx5_0")
    sysfs.add_mlx5("mlx5_1", DOWN)
    (update,) = check("DOCTOR_ARGS+=(--expect-devices 3)")
    assert sorted(update.removeprefix(DRAIN).split(", ")) == ["device_missing", "link_down mlx5_1"]


def test_an_earlier_drain_keeps_its_reason(sysfs, check):
    sysfs.add_mlx5("mlx5_0", DOWN)
    assert check(state="IDLE+DRAIN") == [] and "already out of service" in check.said


def test_a_node_whose_state_is_unknown_keeps_its_reason(sysfs, check):
    sysfs.add_mlx5("mlx5_0", DOWN)
    assert check("SCONTROL=false", status=1) == [] and "its state is unknown" in check.said


def test_it_finds_its_programs_in_the_empty_environment_that_slurmd_gives(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0", DOWN)
    script = tmp_path / "opt/share/rdmatop/slurm/health-check"
    script.parent.mkdir(parents=True)
    shutil.copy(ROOT / "packaging/slurm/health-check", script)
    write_script(tmp_path / "opt/bin/rdmatop", f'exec {RDMATOP} "$@"')
    write_script(tmp_path / "slurm/scontrol", f'echo "$SLURM_CONF $1" >>{tmp_path}/calls')
    (tmp_path / "settings").write_text(
        f"DOCTOR_ARGS=(--sysfs-root {sysfs.root} --window 0.5) SCONTROL={tmp_path}/slurm/scontrol SLURM_CONF=/my.conf"
    )
    run("env", "-i", f"RDMATOP_HEALTH_CHECK_SETTINGS={tmp_path}/settings", script)
    assert (tmp_path / "calls").read_text().splitlines() == ["/my.conf --oneliner", "/my.conf update"]


def test_a_drain_that_slurm_refuses_is_an_error(sysfs, check):
    sysfs.add_mlx5("mlx5_0", DOWN)
    assert check(update_status=1, status=1) == [DRAIN + "link_down mlx5_0"]


def test_a_check_that_cannot_run_drains_nothing(sysfs, check):
    sysfs.add_mlx5("mlx5_0", DOWN)
    assert check("DOCTOR_ARGS+=(--no-such-option)") == [] and "status 2" in check.said
    assert check("DOCTOR_ARGS+=(--window 60); TIME_LIMIT=0.2") == [] and "not draining" in check.said


def test_a_missing_subnet_manager_drains_nothing(sysfs, check):
    sysfs.add_mlx5("mlx5_0", {"state": "2: INIT", "link_layer": "InfiniBand"})
    assert check() == [] and check.said == ""


def test_congestion_loss_and_damage_done_elsewhere_drain_nothing(sysfs, check):
    device = sysfs.add_mlx5("mlx5_0")
    names = ("rp_cnp_handled", "np_cnp_sent", "packet_seq_err", "rx_icrc_encapsulated")
    steps = {"counters/port_xmit_packets": 10_000, "counters/port_rcv_packets": 10_000}
    steps |= {f"hw_counters/{name}": 5000 for name in names}
    done = threading.Event()

    def congest():
        while not done.wait(0.02):
            device.add(steps)

    traffic = threading.Thread(target=congest)
    traffic.start()
    try:
        assert check() == [] and check.said == ""
        assert check("DRAIN_ON=congestion") == [DRAIN + "congestion mlx5_0"]
    finally:
        done.set()
        traffic.join()


def replayed(tmp_path, host):
    write_recording(tmp_path / "recording", host)
    return f"DOCTOR_ARGS=(--replay {tmp_path}/recording)"


def test_a_finding_about_one_process_never_drains(tmp_path, check):
    def wrong_gid_index(sample):
        sample.nic().held_by(holder(4242, 130_000, nccl_settings={"NCCL_IB_GID_INDEX": "0"}))

    settings = replayed(tmp_path, wrong_gid_index)
    assert check(settings) == [] and check.said == ""
    assert check(f"{settings}; DRAIN_ON=qp_exhaustion") == [] and check.said == ""


def test_of_the_adapters_faults_only_the_certain_one_drains(tmp_path, check):
    assert check(replayed(tmp_path, adapter_faults)) == [DRAIN + "firmware_fault mlx5_0"]
