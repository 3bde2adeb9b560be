"""What a recording does not say, or says in words of a later release, is never a success or a fault."""

from support import recorded_hosts
from support.exporter import Page
from support.programs import rdmatop, rdmatop_json


def recording(tmp_path, host):
    recorded_hosts.write_recording(tmp_path / "host.jsonl", host)
    return tmp_path / "host.jsonl"


def later_release(sample):
    nic = sample.nic()
    nic.device["qp_table"]["counts"] = [{"type": kind, "state": "RTS", "count": 2} for kind in ("DCT", "MRC")]
    sample.log(3, "qp_fatal", "mlx5_0", "a QP failed")
    sample.host["blindspots"] = [{"kind": "no_bpf", "what": "no BPF"}]
    checks = [("RC", "create", "pass"), ("RC", "send", "timed_out"), ("UD", "send", "pass")]
    results = [{"device": "mlx5_0", "transport": t, "check": check, "status": status} for t, check, status in checks]
    sample.more["probes"] = {"serial": 1, "results": results}


def test_names_of_a_later_release_raise_nothing_and_are_reported_once(tmp_path):
    path = recording(tmp_path, later_release)
    doctor = rdmatop_json("doctor", "--replay", path)
    assert doctor["findings"] == [] and doctor["kernel_events"] == []

    served = rdmatop("serve", "--once", "--replay", path)
    assert served.stderr.count("does not know") == 1 and "no_bpf, timed_out" in served.stderr
    assert [sample.labels["transport"] for sample in Page(served.stdout).find("rdma_probe_success")] == ["UD"]
    series = [line.rsplit(" ", 1)[0] for line in served.stdout.splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series))


def test_nccl_settings_that_were_not_read_are_not_checked_and_unset_ones_are_the_default(tmp_path):
    def doctor(**process):
        path = recording(tmp_path, lambda sample: sample.nic().held_by(recorded_hosts.holder(7, 8, **process)))
        report = rdmatop_json("doctor", "--replay", path)
        unread = {each["id"] for each in report["not_checked"] if "NCCL settings" in each["reason"]}
        return [finding["id"] for finding in report["findings"]], unread

    assert doctor(nccl_settings={}) == (["qos_mismatch"], set())
    assert doctor(nccl_settings={}, nccl_settings_incomplete=True) == ([], {"qos_mismatch", "gid_unusable"})
    assert doctor(nccl_settings={"NCCL_IB_TC": "106"}, nccl_settings_incomplete=True) == ([], {"gid_unusable"})
