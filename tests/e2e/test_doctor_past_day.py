"""A doctor that reads the service's history: the past day, gaps, one job, and the drain reason."""

import gzip
import json
import signal
import time

import pytest

from support.exporter import Exporter
from support.histories import HEADER
from support.programs import ROOT, rdmatop, rdmatop_json
from support.recorded_hosts import SECOND, Sample, holder

HOUR = 3600


@pytest.fixture
def host(sysfs, tmp_path):
    """A healthy host. Gives the flags for it, with a history in which `change` has changed each sample."""
    sysfs.add_mlx5("mlx5_0"), sysfs.add_mlx5("mlx5_1")
    (tmp_path / "history").mkdir()
    (tmp_path / "config").write_text(f'sysfs-root = "{sysfs.root}"\nhistory = "{tmp_path}/history"\n')

    def with_history(change, ages=range(26 * HOUR, -1, -60)):
        lines, now = [HEADER], int(time.time())
        for age in ages:
            sample = Sample(30 * HOUR - age)
            sample.wall_time = (now - age) * SECOND
            sample.nic(), sample.nic()
            line = change(sample, age)
            lines.append(json.dumps(sample.line() | (line if isinstance(line, dict) else {})) + "\n")
        (tmp_path / "history/rdmatop-history-00000001.jsonl.zst").write_text("".join(lines))
        return "--config", tmp_path / "config"

    return with_history


def doctor(source, status=0):
    return rdmatop_json("doctor", "--window", 0.3, *source, status=status)


def drain_reason(source):
    done = rdmatop("doctor", "--window", 0.3, "--drain-reason", *source, status=None)
    assert done.returncode == (1 if done.stdout else 0) and done.stderr == ""
    return done.stdout


def outages(*ages):
    return lambda sample, age: sample.nics[1].count("counters", link_downed=sum(age <= each for each in ages))


def test_a_healthy_day_with_some_loss_gives_nothing(host):
    source = host(lambda sample, age: sample.nics[0].count("hw_counters", packet_seq_err=10**6 * (age < HOUR)))
    report = doctor(source)
    assert (report["findings"], report["gaps"], drain_reason(source)) == ([], [], "")
    assert report["samples"] > 24 * 60


def test_outages_hours_apart_drain_with_their_age_until_verify_has_passed(host, tmp_path):
    source = host(outages(25 * HOUR, 9 * HOUR, 3 * HOUR))
    (finding,) = doctor(source, 1)["findings"]
    assert (finding["id"], finding["device"], finding["times_raised"]) == ("link_flap", "mlx5_1", 2)
    assert finding["age_seconds"] == pytest.approx(3 * HOUR, abs=50)
    assert drain_reason(source) == "link_flap mlx5_1 (3 h ago)\n"
    assert doctor((*source, "--device", "mlx5_0"))["findings"] == []
    (tmp_path / "history/.verified").write_text(str(time.time_ns() - HOUR * SECOND))
    assert drain_reason(source) == "" and doctor(source)["gaps"] == []
    (tmp_path / "history/.verified").write_text(str(time.time_ns() + HOUR * SECOND))
    assert drain_reason(source) != "", "a time in the future"


def test_one_outage_is_shown_and_does_not_drain(host):
    def long_outage(sample, age):
        outages(2 * HOUR)(sample, age)
        if HOUR < age <= 2 * HOUR:
            sample.nics[1].go_down()

    source = host(long_outage)
    assert [(f["id"], f["severity"]) for f in doctor(source, 1)["findings"]] == [("link_flap", "warning")]
    assert drain_reason(source) == ""


def test_a_carrier_that_the_driver_dropped_to_change_a_setting_is_no_outage(host):
    def configured_at_boot(sample, age):
        sample.nics[1].count("ethtool", link_down_events_phy=0)
        sample.nics[1].netdev["carrier_down_count"] = 3 * (age < HOUR)

    assert doctor(host(configured_at_boot))["findings"] == []


def test_a_firmware_fault_of_hours_ago_drains_and_a_refusal_does_not(host):
    def faults(sample, age):
        errors = int(age <= 5 * HOUR)
        reporter = {"pci_address": "0000:1a:00.0", "device": "mlx5_0", "name": "fw_fatal"}
        sample.host["health"] = [reporter | {"errors": errors, "recoveries": errors}]
        if age == 7 * HOUR:
            sample.nics[1].held_by(holder(4242, 131_072))

    source = host(faults)
    assert {f["id"] for f in doctor(source, 1)["findings"]} == {"firmware_fault", "qp_exhaustion"}
    assert drain_reason(source) == "firmware_fault mlx5_0 (5 h ago)\n"
    assert "ticket.tar.gz --since 1d" in rdmatop("doctor", "--window", 0.3, *source, status=1).stdout


def test_reboots_clock_steps_restarts_and_missing_samples_are_gaps(host):
    def breaks(sample, age):
        sample.host["boot_id"] = "first" if age > 5 * HOUR else "second"
        sample.wall_time -= 600 * SECOND * (3 * HOUR < age <= 4 * HOUR)
        return {"sampling_since_ns": 1 if age > 2 * HOUR else 2}

    source = host(breaks, [*range(6 * HOUR, HOUR, -60), *range(HOUR // 2, 600, -60)])
    assert [gap["why"] for gap in doctor(source)["gaps"]] == [
        "before the first sample",
        "the host was rebooted",
        "the clock was set back by 10 min",
        "the clock was set forward by 10 min",
        "rdmatop was restarted",
        "samples are missing",
        "after the last sample",
    ]
    assert drain_reason(source) == ""


def test_a_history_that_is_missing_or_old_is_a_gap_and_the_watch_still_counts(host, sysfs, tmp_path):
    source = host(outages(), range(29 * HOUR, 28 * HOUR, -60))
    (gap,) = doctor(source)["gaps"]
    assert "no sample from that time" in gap["why"]
    sysfs.add_mlx5("mlx5_2", {"state": "1: DOWN", "counters/port_rcv_data": 9})
    nowhere = (*source, "--history", tmp_path / "nowhere")
    assert drain_reason(nowhere) == "link_down mlx5_2\n"
    assert "no history at" in doctor((*nowhere, "--sysfs-root", sysfs.root), 1)["gaps"][0]["why"]


def test_without_a_history_large_totals_are_a_note(sysfs):
    sysfs.add_mlx5("mlx5_0", {"counters/link_downed": 3, "counters/symbol_error": 40})
    sysfs.add_mlx5("mlx5_1", {"counters/link_downed": 255, "counters/symbol_error": 4000})
    source = ("--sysfs-root", sysfs.root)
    notes = {(f["id"], f["device"]): f["summary"] for f in doctor(source)["findings"]}
    assert set(notes) == {(each, "mlx5_1") for each in ("link_flap", "link_errors", "counter_saturated")}
    assert "at least 255 times" in notes["link_flap", "mlx5_1"] and drain_reason(source) == ""


def test_a_job_and_an_end_narrow_the_look_back(host):
    def two_jobs(sample, age):
        outages(3 * HOUR)(sample, age)
        for pid, job, first, last in (10, "4711", 9 * HOUR, 8 * HOUR), (11, "4712", 4 * HOUR, 3 * HOUR):
            if last <= age <= first:
                sample.nics[1].held_by(holder(pid, 64, job={"kind": "slurm", "id": job}))

    source = host(two_jobs)
    clean = rdmatop_json("doctor", *source, "--job", 4711)
    assert ([each["pid"] for each in clean["holders"]], clean["samples"], clean["gaps"]) == ([10], 62, [])
    assert [f["id"] for f in rdmatop_json("doctor", *source, "--job", "slurm:4712", status=1)["findings"]] == [
        "link_flap"
    ]
    assert "job 9 used no RDMA device" in rdmatop("doctor", *source, "--job", 9, status=2).stderr
    assert rdmatop_json("doctor", *source, "--until", "4h")["findings"] == []
    rdmatop("doctor", *source, "--until", "2h", status=1)


def test_the_service_s_own_history_goes_on_from_one_of_format_1_and_survives_kill_9(host, sysfs, tmp_path):
    source = host(outages(HOUR), range(2 * HOUR, 0, -60))
    flapping = sysfs.add_mlx5("mlx5_2")
    for downs in 1, 2:
        with Exporter(*source, "--interval", 0.02) as exporter:
            exporter.page()
            flapping.set({"counters/link_downed": downs})
            exporter.page(lambda page: page.find("rdma_finding", id="link_flap"))
            exporter.finish(signal.SIGKILL)
    report = doctor(source, 1)
    assert {f["device"]: f["times_raised"] for f in report["findings"]} == {"mlx5_1": 1, "mlx5_2": 2}
    assert [gap["why"] for gap in report["gaps"]][-1] == "rdmatop was restarted"
    assert sorted(file.name[16:] for file in (tmp_path / "history").iterdir()) == [
        "00000001.jsonl.zst",
        "00000002.samples",
        "00000003.samples",
    ]


def test_a_history_of_format_2_opens_whole_even_if_compressed_or_joined(tmp_path):
    """Never record this file again: it stands for what users have stored."""
    kept = ROOT / "tests/e2e/data/format-2.samples"
    report = rdmatop_json("doctor", "--replay", kept, status=1)
    assert (report["samples"], [f["id"] for f in report["findings"]]) == (26, ["link_flap"])
    assert rdmatop_json("snapshot", "--replay", kept)["devices"][0]["ports"][0]["tx_bytes"] == 4 * (2**61 + 1000)
    (tmp_path / "packed").write_bytes(gzip.compress(kept.read_bytes()))
    assert rdmatop_json("doctor", "--replay", tmp_path / "packed", status=1) == report
    (tmp_path / "joined").write_bytes(2 * kept.read_bytes())
    assert rdmatop_json("doctor", "--replay", tmp_path / "joined", status=1)["samples"] == 52
    (tmp_path / "newer").write_bytes(kept.read_bytes().replace(b'"version":2', b'"version":3'))
    assert "format version 3, newer" in rdmatop("doctor", "--replay", tmp_path / "newer", status=2).stderr
