"""`rdmatop doctor` on sysfs trees that change while it watches."""

import itertools
import re
import shutil
import signal
import threading
import time
from contextlib import contextmanager

import pytest

from support.programs import BUILD, RDMATOP, ROOT, Background, rdmatop, rdmatop_json, run, wait_for
from support.sysfs import write_files

# By PCI driver: the counters of packets sent and received, then for each finding the counters that should raise it.
VENDORS = {
    "mlx5_core": (
        ["counters/port_xmit_packets", "counters/port_rcv_packets"],
        {
            "packet_loss": ["packet_seq_err", "implied_nak_seq_err", "out_of_sequence"],
            "ack_timeout": ["local_ack_timeout_err"],
            "retry_exceeded": ["req_transport_retries_exceeded"],
            "receiver_not_ready": ["rnr_nak_retry_err", "out_of_buffer"],
            "congestion": ["np_ecn_marked_roce_packets", "rp_cnp_handled"],
            "link_errors": ["counters/symbol_error", "rx_icrc_encapsulated"],
        },
    ),
    "bnxt_en": (
        ["tx_pkts", "rx_pkts"],
        {
            "packet_loss": ["seq_err_naks_rcvd", "packet_seq_err"],
            "ack_timeout": ["to_retransmits", "local_ack_timeout_err"],
            "retry_exceeded": ["max_retry_exceeded"],
            "receiver_not_ready": ["rnr_naks_rcvd"],
            "congestion": ["rx_cnp_pkts"],
        },
    ),
    "efa": (["tx_pkts", "rx_pkts"], {"packet_loss": ["retrans_pkts"], "ack_timeout": ["retrans_timeout_events"]}),
    "ionic": (
        ["tx_rdma_ucast_pkts", "rx_rdma_ucast_pkts"],
        {
            "packet_loss": ["resp_rx_outouf_seq"],
            "ack_timeout": ["tx_rdma_ack_timeout"],
            "retry_exceeded": ["req_tx_retry_excd_err"],
            "congestion": ["rx_rdma_ecn_pkts"],
        },
    ),
    "ice": (
        ["ip4OutPkts", "ip4InPkts"],
        {"packet_loss": ["tcpRetransSegs", "Nak Sequence Error"], "receiver_not_ready": ["RNR sent"]},
    ),
    "mlx4_core": (
        ["counters/port_xmit_packets", "counters/port_rcv_packets"],
        {"packet_loss": ["sq_num_oos"], "retry_exceeded": ["sq_num_tree"]},
    ),
    "hns3": (["tx_pkt", "rx_pkt"], {"congestion": ["rx_cnp_pkt"]}),
    "erdma": (["tx_packets_cnt", "rx_packets_cnt"], {"packet_loss": ["rx_bps_limit_drop_cnt"]}),
    "hfi1": (
        ["counters/port_xmit_packets", "counters/port_rcv_packets"],
        {"packet_loss": ["SeqNak"], "ack_timeout": ["RcTimeOut"]},
    ),
}


def path_of(counter):
    return counter if "/" in counter else f"hw_counters/{counter}"


@contextmanager
def rising(steps):
    """Adds to the counters of each device, again and again: rising({device: {file: amount}})."""
    done = threading.Event()

    def rise():
        while not done.wait(0.03):
            for device, increases in steps.items():
                device.add(increases)

    thread = threading.Thread(target=rise)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def doctor(sysfs, *arguments, status, window=0.4):
    return rdmatop_json("doctor", "--sysfs-root", sysfs.root, "--window", window, *arguments, status=status)


def raised(report):
    return {(finding["id"], finding["device"]) for finding in report["findings"]}


@pytest.mark.parametrize("pci_driver", VENDORS)
def test_each_vendors_counters_raise_the_right_finding_and_old_counts_raise_none(sysfs, pci_driver):
    packets, faults = VENDORS[pci_driver]
    traffic = {path_of(counter): 10_000 for counter in packets}
    history = {path_of(counter): 77 for counter in itertools.chain(*faults.values())}
    steps = {sysfs.add_device("clean", pci_driver, traffic | history): traffic}
    expected = set()
    for finding, counters in faults.items():
        for counter in counters:
            name = f"rail{len(steps)}"
            rise = traffic | {path_of(counter): 300}
            steps[sysfs.add_device(name, pci_driver, rise)] = rise
            expected.add((finding, name))
    with rising(steps):
        report = doctor(sysfs, status=1, window=0.8)
    assert raised(report) == expected
    assert all(finding["port"] == 1 and finding["evidence"] and finding["next"] for finding in report["findings"])


def test_a_finding_gives_its_side_its_counters_and_the_next_command(sysfs):
    device = sysfs.add_mlx5("mlx5_0")
    with rising({device: {"counters/port_xmit_packets": 100_000, "hw_counters/packet_seq_err": 100}}):
        text = rdmatop("doctor", "--sysfs-root", sysfs.root, "--window", 0.6, status=1).stdout
    assert "WARNING  packet_loss\n  mlx5_0:1 sends packets that are lost or reordered" in text
    assert re.search(r"- packet_seq_err \+[\d,]+ in ", text)
    assert "rdmatop probe --device mlx5_0" in text


def test_fail_on_and_thresholds_decide_the_exit_status(sysfs):
    device = sysfs.add_mlx5("mlx5_0")
    with rising({device: {"counters/port_xmit_packets": 100_000, "hw_counters/packet_seq_err": 100}}):
        assert raised(doctor(sysfs, "--fail-on", "link_down,link_flap", status=0)) == {("packet_loss", "mlx5_0")}
        assert doctor(sysfs, "--fail-on", "link_down,packet_loss", status=1)["failed"]
        assert not raised(doctor(sysfs, "--threshold", "loss_ratio=0.5", status=0))


def test_history_is_shown_and_is_no_fault(sysfs):
    sysfs.add_mlx5("mlx5_0", {"counters/symbol_error": 65535, "hw_counters/req_transport_retries_exceeded": 9})
    sysfs.add_mlx5("mlx5_1", {"state": "1: DOWN", "phys_state": "2: Polling"})
    report = doctor(sysfs, status=0)
    assert raised(report) == {("counter_saturated", "mlx5_0"), ("link_errors", "mlx5_0"), ("link_down", "mlx5_1")}
    assert [(old["counter"], old["count"]) for old in report["earlier_counts"]] == [
        ("req_transport_retries_exceeded", 9)
    ]
    assert "qp_growth" in {rule["id"] for rule in report["not_checked"]}


def test_settings_are_compared_between_like_cards(sysfs):
    devices = [sysfs.add_mlx5(f"mlx5_{number}") for number in range(6)]
    devices[0].set({"rate": "100 Gb/sec (1X NDR)"})
    write_files(sysfs.root / "class/net/eth2", {"mtu": 1500})
    devices[2].set({"gids/0": "fe80:0000:0000:0000:0000:00ff:fe00:0001"})
    speeds = {"current_link_speed": "32.0 GT/s PCIe", "max_link_speed": "32.0 GT/s PCIe"}
    write_files(devices[3].pci, {**speeds, "current_link_width": 4, "max_link_width": 16})
    devices[4].set({"state": "1: DOWN", "counters/link_downed": 1})
    assert raised(doctor(sysfs, status=1)) == {
        ("link_degraded", "mlx5_0"),
        ("mtu_mismatch", "mlx5_1"),
        ("gid_unusable", "mlx5_2"),
        ("link_degraded", "mlx5_3"),
        ("link_down", "mlx5_4"),
    }


def test_a_stuck_device_is_named_and_the_others_are_still_examined(sysfs):
    sysfs.add_mlx5("mlx5_0").hang("counters/port_xmit_data")
    sysfs.add_mlx5("mlx5_1", {"state": "1: DOWN", "counters/link_downed": 1})
    assert raised(doctor(sysfs, status=1)) == {("limited_visibility", "mlx5_0"), ("link_down", "mlx5_1")}


def test_fewer_devices_than_expected_is_a_finding_even_with_none(sysfs):
    assert raised(doctor(sysfs, "--expect-devices", 8, status=1)) == {("device_missing", None)}
    assert rdmatop("doctor", "--sysfs-root", sysfs.root, status=2).stdout == ""


def test_a_recording_shows_what_has_cleared_and_since_leaves_out_what_is_older(sysfs, tmp_path):
    device, other = sysfs.add_mlx5("mlx5_0"), sysfs.add_mlx5("mlx5_1")
    (history := tmp_path / "history").mkdir()
    recording = history / "run.rdmatop"

    def record_on(seconds):
        size = wait_for(lambda: recording.exists() and recording.stat().st_size)
        time.sleep(seconds)
        wait_for(lambda: recording.stat().st_size > size)

    with Background(RDMATOP, "record", recording, "--sysfs-root", sysfs.root, "--interval", 0.1) as recorder:
        record_on(0.3)
        device.add({"hw_counters/req_transport_retries_exceeded": 2})
        record_on(1.5)
        shutil.move(other.path, tmp_path / "unplugged")
        record_on(0.8)
        recorder.finish(signal.SIGINT)

    report = rdmatop_json("doctor", "--replay", recording, "--window", 0.5, status=1)
    assert {(each["id"], each["cleared"]) for each in report["findings"]} == {
        ("retry_exceeded", True),
        ("device_missing", False),
    }
    assert [(rise["signal"], rise["increase"]) for rise in report["increases"]] == [("retries_exceeded", 2)]
    assert ", cleared\n" in rdmatop("doctor", "--replay", recording, "--window", 0.5, status=1).stdout
    recent = rdmatop_json("doctor", "--replay", recording, "--since", "1s", status=None)
    assert ("retry_exceeded", "mlx5_0") not in raised(recent)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--threshold", "los_ratio=1"], "did you mean loss_ratio"),
        (["--threshold", "ceiling_warning=80"], "from 0 to 1"),
        (["--fail-on", "packet_los"], "packet_loss"),
        (["--window", "0"], "--window"),
        (["--window", "25h"], "longer than a day"),
        (["--window", "1", "--interval", "2"], "longer than the window"),
        (["--since", "30m", "--history", "/nonexistent"], "no history at /nonexistent"),
        (["--replay", "a", "--history", "b"], "give one"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(arguments, complaint):
    assert complaint in rdmatop("doctor", *arguments, status=2).stderr


def test_the_thresholds_in_force_can_be_listed():
    listed = rdmatop_json("doctor", "--list-thresholds", "--threshold", "loss_events=9")["thresholds"]
    assert {row["name"]: row["value"] for row in listed}["loss_events"] == 9


def test_a_real_idle_node_with_old_counts_is_healthy(outside_data):
    report = rdmatop_json("doctor", "--sysfs-root", outside_data / "sysfs/gpud-h100/sys", "--window", 0.4)
    assert {(finding["id"], finding["severity"]) for finding in report["findings"]} == {
        ("counter_saturated", "info"),
        ("link_flap", "info"),
    }
