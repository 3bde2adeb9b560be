"""The health check with the real `rdmatop doctor` on a sysfs tree, and a stand-in scontrol."""

import shutil
import threading
import time

import pytest

from support.exporter import Exporter
from support.programs import BUILD, RDMATOP, ROOT, rdmatop, run, wait_for
from support.recorded_hosts import adapter_faults, holder, write_recording
from support.scripts import write_script

DRAIN = "update|NodeName=node7|State=DRAIN|Reason=rdmatop: "
RESUME = "update|NodeName=node7|State=UNDRAIN"
OURS = {"state": "IDLE+DRAIN", "reason": "rdmatop: link_down mlx5_0 [root@2026-03-01T02:09:00]"}
DOWN = {"state": "1: DOWN", "phys_state": "2: Polling", "counters/link_downed": 1, "counters/port_rcv_data": 900}


@pytest.fixture
def check(sysfs, tmp_path):
    """Runs the check, and gives the changes that it asked Slurm for."""

    def run_check(settings="", state="MIXED", reason="other", update_status=0, status=0):
        updates = tmp_path / "updates"
        updates.write_text("")
        write_script(
            tmp_path / "bin/scontrol",
            f"""[ "$1" = update ] || {{ echo 'NodeName=node7 State={state} Reason={reason}'; exit; }}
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


@pytest.mark.parametrize("state", ["IDLE+DRAIN", "MIXED+DRAIN"])
def test_a_repaired_node_is_resumed(sysfs, check, state):
    device = sysfs.add_mlx5("mlx5_0", DOWN)
    assert check(**OURS | {"state": state}) == []
    device.set({"state": "4: ACTIVE", "phys_state": "5: LinkUp"})
    assert check(**OURS | {"state": state}) == [RESUME] and "resumed node7" in check.said


@pytest.mark.parametrize(
    "difference",
    [
        {"settings": "RESUME=no"},
        {"reason": "a fan"},
        {"reason": "a fan; it was Reason=rdmatop: link_down"},
        {"reason": "rdmatop is being upgraded"},
        {"state": "DOWN+DRAIN"},
        {"state": "IDLE+DRAIN+REBOOT_REQUESTED"},
        {"state": "IDLE"},
    ],
    ids=str,
)
def test_a_healthy_node_is_resumed_only_from_this_check_s_own_drain(sysfs, check, difference):
    sysfs.add_mlx5("mlx5_0")
    assert check(**OURS | difference) == [] and check.said == ""


def test_a_node_that_had_errors_is_not_resumed_for_looking_clean_while_idle(sysfs, check):
    sysfs.add_mlx5("mlx5_0")
    assert check(**OURS | {"reason": "rdmatop: link_errors mlx5_0"}) == [] and "only under load" in check.said


@pytest.mark.parametrize("found", ["link_flap mlx5_0", "firmware_fault mlx5_0 (2 h ago)", "device_missing"])
def test_a_fault_that_only_a_history_shows_is_not_taken_for_repaired_without_one(sysfs, check, found):
    sysfs.add_mlx5("mlx5_0")
    assert check(**OURS | {"reason": f"rdmatop: {found}"}) == [] and "without the service's history" in check.said


def test_a_port_that_is_still_down_after_a_reboot_is_not_taken_for_uncabled(sysfs, check):
    sysfs.add_mlx5("mlx5_0")
    sysfs.add_mlx5("mlx5_1", {"state": "1: DOWN", "phys_state": "2: Polling"})
    reason = "rdmatop: link_down mlx5_0, link_down mlx5_1"
    assert check(**OURS | {"reason": reason}) == [] and "still down" in check.said


def test_errors_that_come_during_its_own_drain_become_the_reason(check, tmp_path):
    write_script(tmp_path / "finds-errors", "echo high_ber mlx5_0; exit 1")
    assert check(f"RDMATOP={tmp_path}/finds-errors", **OURS) == [DRAIN + "high_ber mlx5_0"]
    assert check(f"RDMATOP={tmp_path}/finds-errors", **OURS | {"reason": "a fan"}) == []


def test_a_reason_that_someone_gives_during_the_check_stays(sysfs, check, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    retitle = f"sed -i 's/Reason=rdmatop:/Reason=mine:/' {tmp_path}/bin/scontrol"
    write_script(tmp_path / "slow", f'[ "$2" != --json ] || {retitle}; exec {RDMATOP} "$@"')
    assert check(f"RDMATOP={tmp_path}/slow", **OURS) == [] and check.said == ""


@pytest.mark.parametrize("settings", ["DOCTOR_ARGS+=(--no-such-option)", "TIME_LIMIT=0.01", "RDMATOP=/nonexistent"])
def test_a_check_that_cannot_run_resumes_nothing(sysfs, check, settings):
    sysfs.add_mlx5("mlx5_0")
    assert check(settings, **OURS) == [] and "the check itself failed" in check.said


def test_a_node_whose_nics_have_all_gone_is_not_resumed(check):
    assert check(**OURS) == [] and "the check itself failed" in check.said


def test_a_node_whose_nic_does_not_answer_is_not_resumed(sysfs, check):
    sysfs.add_mlx5("mlx5_0")
    sysfs.add_mlx5("mlx5_1", DOWN).hang("state")
    assert check(**OURS) == [] and "could not see all" in check.said


def test_a_node_whose_history_is_too_slow_to_read_is_not_resumed(check, tmp_path):
    """A stand-in for doctor, which would take 25 s to say this."""
    words = "the history was not read within"
    assert words.encode() in RDMATOP.read_bytes()
    write_script(tmp_path / "slow", f'[ "$2" != --json ] || echo "{words} 25 s"')
    assert check(f"RDMATOP={tmp_path}/slow", **OURS) == [] and "not read in time" in check.said


def test_a_link_that_flapped_in_the_history_keeps_the_node_drained_until_verify_has_passed(sysfs, check, tmp_path):
    device, history = sysfs.add_mlx5("mlx5_0"), tmp_path / "history"
    source = ("--sysfs-root", sysfs.root, "--history", history)
    with Exporter(*source, "--interval", 0.05) as exporter:
        exporter.page(lambda page: page.value("rdma_port_link_downs_total") == 0)
        device.add({"counters/link_downed": 2})
        wait_for(lambda: rdmatop("doctor", "--drain-reason", "--window", 0.1, *source, status=None).stdout)
    assert check(f"DOCTOR_ARGS+=(--history {history})", **OURS) == [] and "found link_flap" in check.said
    (history / ".verified").write_text(str(time.time_ns()))
    assert check(f"DOCTOR_ARGS+=(--history {history})", **OURS) == [RESUME]


def test_a_resume_that_slurm_refuses_is_an_error_and_an_unknown_state_is_not(sysfs, check):
    sysfs.add_mlx5("mlx5_0")
    assert check(**OURS, update_status=1, status=1) == [RESUME] and "could not resume" in check.said
    assert check("SCONTROL=false") == [] and "is unknown" in check.said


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
