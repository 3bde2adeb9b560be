"""What rdmatop serve exports, on sysfs trees."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from support.exporter import Exporter, Page
from support.node_exporter import NodeExporter
from support.programs import rdmatop, rdmatop_json, wait_for
from support.sysfs import write_files


def once(root, *more):
    return Page(rdmatop("serve", "--once", "--sysfs-root", root, *more).stdout)


def serve(sysfs, *more, **options):
    return Exporter("--sysfs-root", sysfs.root, "--interval", 0.05, *more, **options)


def test_counters_come_in_base_units_and_raw(sysfs):
    sysfs.add_mlx5("mlx5_0", {"counters/port_xmit_data": 1000, "hw_counters/packet_seq_err": 7})
    page = once(sysfs.root, "--node-exporter-names")
    page.lint()
    assert page.value("rdma_port_tx_bytes_total", device="mlx5_0", port=1, source="rdma") == 4000
    assert page.value("rdma_port_raw_total", counter="port_xmit_data") == 1000
    assert page.value("rdma_port_sequence_naks_total") == 7
    assert page.value("rdma_port_rate_bytes_per_second") == 50e9
    assert page.value("rdma_port_address_info", gid="::ffff:198.51.100.1", address="198.51.100.1") == 1
    assert page.value("rdma_source_success", source="ports", device="mlx5_0") == 1
    assert not page.find("rdma_port_raw_total", counter="lifespan")


def test_every_vendor_gets_the_same_names(sysfs):
    sysfs.add_mlx5("rail0", {"hw_counters/local_ack_timeout_err": 3})
    sysfs.add_device("rail1", "bnxt_en", {"hw_counters/to_retransmits": 4})
    sysfs.add_device("rail2", "ionic", {"hw_counters/tx_rdma_ack_timeout": 5})
    assert [sample.value for sample in once(sysfs.root).find("rdma_port_ack_timeouts_total")] == [3, 4, 5]


def test_what_is_unknown_is_absent_and_what_is_stuck_is_flagged(sysfs):
    sysfs.add_mlx5(
        "mlx5_0", {"counters/port_xmit_data": "N/A (no PMA)", "counters/symbol_error": 65535, "rate": "junk"}
    )
    page = once(sysfs.root)
    for name in ("rdma_port_tx_bytes_total", "rdma_port_rate_bytes_per_second", "rdma_resource_used", "rdma_qps"):
        assert not page.find(name)
    assert not page.find("rdma_port_raw_total", counter="port_xmit_data")
    assert [sample.labels["counter"] for sample in page.find("rdma_port_saturated")] == ["symbol_error"]


def test_a_32_bit_counter_carries_on_past_its_wrap(sysfs):
    device = sysfs.add_mlx5("mlx5_0", {"hw_counters/packet_seq_err": 2**32 - 10})
    with serve(sysfs) as exporter:
        exporter.page()
        device.set({"hw_counters/packet_seq_err": 5})
        page = exporter.page(lambda page: page.value("rdma_port_sequence_naks_total") not in (None, 2**32 - 10))
    assert page.value("rdma_port_sequence_naks_total") == 2**32 + 5
    assert page.value("rdma_port_raw_total", counter="packet_seq_err") == 2**32 + 5


def test_a_port_has_at_most_150_series_however_many_counters_it_has(sysfs):
    sysfs.add_mlx5("mlx5_0", {f"hw_counters/vendor_{n}": n for n in range(200)})
    page = once(sysfs.root)
    assert len(page.samples) == 150
    assert page.value("rdma_port_ack_timeouts_total") == 0
    whole = once(sysfs.root, "--series-per-port", 1000)
    assert not whole.find("rdma_device_raw_omitted")
    left_out = len(whole.find("rdma_port_raw_total")) - len(page.find("rdma_port_raw_total"))
    assert page.value("rdma_device_raw_omitted") == left_out


def test_a_hung_device_is_marked_stale_while_the_others_go_on(sysfs):
    hung, fine = sysfs.add_mlx5("mlx5_0"), sysfs.add_mlx5("mlx5_1")
    with serve(sysfs) as exporter:
        exporter.page()
        hung.hang("counters/port_xmit_data")
        exporter.page(lambda page: page.value("rdma_device_stale", device="mlx5_0"))
        fine.set({"counters/port_xmit_data": 25})
        page = exporter.page(lambda page: page.value("rdma_port_tx_bytes_total", device="mlx5_1") == 100)
        assert exporter.get("/healthz")[0].status == 200
        assert exporter.finish(signal.SIGTERM) == 0
    assert page.value("rdma_device_stale", device="mlx5_1") == 0
    assert page.value("rdma_source_success", source="ports", device="mlx5_0") == 0
    assert page.find("rdma_port_address_info", device="mlx5_0")
    assert not page.find("rdma_port_state", device="mlx5_0") + page.find("rdma_port_raw_total", device="mlx5_0")


def test_a_vanished_device_leaves_only_its_finding(sysfs):
    sysfs.add_mlx5("mlx5_0")
    gone = sysfs.add_mlx5("mlx5_1")
    with serve(sysfs) as exporter:
        exporter.page()
        gone.path.rename(sysfs.root / "gone")
        page = exporter.page(lambda page: page.find("rdma_finding", id="device_missing"))
        assert "mlx5_1" in exporter.wait_for_line("device_missing")
    assert {sample.name for sample in page.samples if sample.labels.get("device") == "mlx5_1"} == {"rdma_finding"}
    assert page.value("rdma_devices") == 1


def test_fewer_devices_than_expected_is_a_finding(sysfs):
    sysfs.add_mlx5("mlx5_0")
    assert once(sysfs.root, "--expect-devices", 2).find("rdma_finding", id="device_missing")
    assert not once(sysfs.root, "--expect-devices", 1).find("rdma_finding", id="device_missing")


def test_a_host_without_devices_is_served_and_a_new_device_appears(sysfs):
    with serve(sysfs) as exporter:
        assert exporter.page().value("rdma_devices") == 0
        assert exporter.get("/healthz")[0].status == 200
        sysfs.add_mlx5("mlx5_0")
        exporter.page(lambda page: page.value("rdma_port_state") == 4)


def test_hostile_names_stay_inside_their_labels(sysfs):
    sysfs.add_mlx5('a"} 1\nrdma_fake{b="\\', {'hw_counters/x"\n\udcff y': 3})
    page = once(sysfs.root, "--node-exporter-names")
    page.lint()
    assert not page.find("rdma_fake")
    assert page.value("rdma_port_raw_total", device='a"} 1\\x0ardma_fake{b="\\', counter='x"\\x0a\\xff y') == 3


def test_history_outlives_the_exporter_and_can_be_served_again(sysfs, tmp_path):
    device = sysfs.add_mlx5("mlx5_0")
    with serve(sysfs, "--history", tmp_path / "ring") as exporter:
        exporter.page()
        device.set({"state": "1: DOWN", "phys_state": "3: Disabled"})
        page = exporter.page(lambda page: page.find("rdma_finding", id="link_down"))
    assert page.value("rdma_source_success", source="history") == 1
    assert page.value("rdma_history_bytes") > 0
    shutil.rmtree(sysfs.root)
    looking_back = rdmatop_json("doctor", "--since", "30m", "--replay", tmp_path / "ring", status=1)
    assert "link_down" in {finding["id"] for finding in looking_back["findings"]}
    assert Page(rdmatop("serve", "--once", "--replay", tmp_path / "ring").stdout).value("rdma_port_state") == 1


def test_a_history_that_cannot_be_written_is_reported_and_scrapes_go_on(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    with serve(sysfs, "--history", tmp_path / "ring", under=("prlimit", "--fsize=200")) as exporter:
        page = exporter.page(lambda page: page.value("rdma_source_success", source="history") == 0)
        exporter.wait_for_line("source history fails")
    assert page.value("rdma_port_state") == 4


def test_a_hung_history_disk_is_reported_and_does_not_stop_the_page(sysfs, tmp_path):
    device = sysfs.add_mlx5("mlx5_0")
    first_file = tmp_path / "ring/rdmatop-history-00000001.samples"
    # Blocks the third write to that file, for longer than the test can run.
    block = ("-P", first_file, "-e", "trace=write", "-e", "inject=write:delay_enter=600s:when=3")
    strace = ("strace", "-f", "-qq", "--seccomp-bpf", "-o", "/dev/null", *block)
    with serve(sysfs, "--history", tmp_path / "ring", under=strace) as exporter:
        exporter.page(lambda page: page.value("rdma_source_success", source="history") == 0)
        exporter.wait_for_line("source history fails")
        device.set({"state": "1: DOWN", "phys_state": "3: Disabled"})
        page = exporter.page(lambda page: page.value("rdma_port_state") == 1)
    assert page.value("rdma_source_success", source="history") == 0


def test_samples_from_a_short_disk_stall_are_written_later(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    first_file = tmp_path / "ring/rdmatop-history-00000001.samples"
    block = ("-P", first_file, "-e", "trace=write", "-e", "inject=write:delay_enter=5s:when=3")
    strace = ("strace", "-f", "-qq", "--seccomp-bpf", "-o", "/dev/null", *block)
    with Exporter("--sysfs-root", sysfs.root, "--history", tmp_path / "ring", under=strace) as exporter:
        assert "a write has not returned" in exporter.wait_for_line("source history fails")
        during = exporter.page().value("rdma_sample_timestamp_seconds")
        exporter.wait_for_line("source history works again")
        written = first_file.stat().st_size
        exporter.page(lambda page: page.value("rdma_history_bytes") > written)
        assert exporter.page().value("rdma_history_dropped_samples_total") == 0
    report = rdmatop_json(
        "doctor", "--replay", first_file, "--since", f"@{int(during) - 1}", "--until", f"@{int(during) + 1}"
    )
    assert report["samples"] >= 2 and report["gaps"] == []


def test_a_history_folder_that_hangs_delays_neither_the_start_nor_the_stop(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    (tmp_path / "ring").mkdir()
    block = ("-P", tmp_path / "ring", "-e", "trace=flock", "-e", "inject=flock:delay_enter=600s")
    with serve(
        sysfs, "--history", tmp_path / "ring", under=("strace", "-f", "-qq", "--seccomp-bpf", "-o", "/dev/null", *block)
    ) as exporter:
        exporter.page(lambda page: page.value("rdma_history_dropped_samples_total"))
        (pid,) = Path(f"/proc/{exporter.pid}/task/{exporter.pid}/children").read_text().split()
        os.kill(int(pid), signal.SIGTERM)
        wait_for(lambda: not (stat := Path(f"/proc/{pid}/stat")).exists() or ") Z " in stat.read_text())


def test_a_blocked_stderr_stops_neither_the_page_nor_the_exit(sysfs):
    device = sysfs.add_mlx5("mlx5_0")
    # Nothing reads the pipe after the first line, and -v fills it.
    with Exporter("--sysfs-root", sysfs.root, "--interval", 0.01, "-v") as exporter:
        exporter.page(lambda page: page.value("rdma_log_dropped_lines_total"))
        device.set({"state": "1: DOWN"})
        exporter.page(lambda page: page.value("rdma_port_state") == 1)
        exporter.process.terminate()
        assert exporter.process.wait(timeout=30) == 0


def test_a_quiet_device_is_read_seldom_and_one_with_a_new_finding_for_every_sample(sysfs):
    healthy, faulty = sysfs.add_mlx5("mlx5_0"), sysfs.add_mlx5(
        "mlx5_1", {"state": "1: DOWN", "counters/port_rcv_data": 9}
    )
    with serve(sysfs, "--quiet-interval", 20) as exporter:
        exporter.page(lambda page: page.find("rdma_finding", id="link_down"))
        for step in 1, 2, 3:
            for device in healthy, faulty:
                device.set({"counters/port_xmit_data": step})
            page = exporter.page(lambda page: page.value("rdma_port_tx_bytes_total", device="mlx5_1") == 4 * step)
        assert page.value("rdma_port_tx_bytes_total", device="mlx5_0") == 0
        # The carrier costs no firmware command, so it is looked at four times as often.
        healthy.set({"state": "1: DOWN"})
        write_files(sysfs.root / "class/net/eth1", {"carrier_changes": 1})
        exporter.page(lambda page: page.find("rdma_finding", id="link_down", device="mlx5_0"))


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["--listen", "9879"], "not ADDR:PORT"),
        (["--listen", "127.0.0.1:65536"], "not ADDR:PORT"),
        (["--once", "--listen", "127.0.0.1:0"], "--once prints to stdout"),
        (["--once", "--history", "ring"], "--history needs"),
        (["--listen", "127.0.0.1:0", "--tls-cert", "c.pem"], "go together"),
        (["--listen", "127.0.0.1:0", "--tls-cert", "absent.pem", "--tls-key", "k.pem"], "absent.pem"),
        (["--listen", "127.0.0.1:0", "--bearer-token-file", "/dev/null"], "is empty"),
        (["--listen", "127.0.0.1:0", "--bearer-token-file", "/dev/zero"], "/dev/zero"),
        (["--once", "--replay", "file", "--probe"], "not on a --replay"),
        (["--once", "--top", "1001"], "1001"),
    ],
)
def test_a_wrong_option_is_refused_by_name(arguments, complaint):
    assert complaint in rdmatop("serve", *arguments, status=2).stderr


def node_samples(page):
    return {series: value for series, value in page.by_series().items() if series[0].startswith("node_infiniband_")}


def check_against_node_exporter(root):
    """An old node_exporter lacks some of our families; in those that it has, every sample must be the same."""
    with NodeExporter("infiniband", root=root) as peer:
        theirs = node_samples(Page(peer.scrape()))
    families = {name for name, _ in theirs}
    assert len(families) > 15
    ours = node_samples(once(root, "--node-exporter-names"))
    assert {series: value for series, value in ours.items() if series[0] in families} == theirs


def test_node_exporter_names_give_what_node_exporter_gives(sysfs):
    for name in ("mlx5_0", "mlx5_1"):
        device = sysfs.add_mlx5(name, {"rate": "2.5 Gb/sec (1X SDR)", "counters_ext/port_rcv_data_64": 9})
        device.set(
            {f"counters/{path.name}": n + 1 for n, path in enumerate(sorted((device.port / "counters").iterdir()))}
        )
    check_against_node_exporter(sysfs.root)
    assert not node_samples(once(sysfs.root))


def test_node_exporter_names_match_on_other_projects_trees(outside_data):
    folder = outside_data / "sysfs/node_exporter"
    assert (
        node_samples(once(folder / "sys", "--node-exporter-names"))
        == Page((folder / "expected.prom").read_text()).by_series()
    )
    check_against_node_exporter(folder / "sys")
    check_against_node_exporter(outside_data / "sysfs/gpud-h100/sys")


def test_every_outside_tree_gives_a_clean_page_within_the_budget(outside_data):
    roots = [folder.parent.parent for folder in outside_data.glob("sysfs/**/class/infiniband")]
    assert roots
    for root in roots:
        page = once(root)
        page.lint()
        assert len(page.samples) <= 150 * max(1, len(page.find("rdma_port_info")))
        assert all(sample.name.startswith("rdma_") for sample in page.samples)
