"""The collector on sysfs trees, through `rdmatop snapshot` and `rdmatop record`."""

import json
import os
import shutil
import signal

import pytest

from support.programs import RDMATOP, Background, rdmatop, rdmatop_json, run, wait_for
from support.recordings import samples_in
from support.sysfs import write_files


def devices_of(root, *options):
    return {device["name"]: device for device in rdmatop_json("snapshot", "--sysfs-root", root, *options)["devices"]}


def test_devices_come_in_natural_order_and_globs_choose_among_them(sysfs):
    for name in ("mlx5_10", "mlx5_2", "rocep1s0f0"):
        sysfs.add_mlx5(name)
    assert list(devices_of(sysfs.root)) == ["mlx5_2", "mlx5_10", "rocep1s0f0"]
    assert list(devices_of(sysfs.root, "--device", "mlx5_*", "--exclude", "*_2")) == ["mlx5_10"]
    before = json.loads(rdmatop("--json", "--sysfs-root", sysfs.root, "--device", "roce*", "snapshot").stdout)
    assert [(device["name"], device["driver"]) for device in before["devices"]] == [("rocep1s0f0", "mlx5")]


def test_data_counters_are_words_and_stuck_counters_say_so(sysfs):
    sysfs.add_mlx5(
        "mlx5_0", {"counters/port_xmit_data": 2**60, "counters/link_downed": 255, "hw_counters/odd one": 3}
    )
    port = devices_of(sysfs.root)["mlx5_0"]["ports"][0]
    assert port["tx_bytes"] == 2**62
    assert port["counters"]["link_downed"]["saturated"] and not port["counters"]["symbol_error"]["saturated"]
    assert port["hw_counters"]["odd one"]["value"] == 3
    assert "lifespan" not in port["hw_counters"]


def test_an_odd_file_costs_its_own_value_and_is_never_zero(sysfs):
    odd = {
        "counters/port_rcv_data": "N/A (no PMA)",
        "counters/symbol_error": "",
        "rate": "?",
        "counters/port_xmit_data": 5,
    }
    device = sysfs.add_mlx5("mlx5_0", odd)
    (device.port / "counters/VL15_dropped").unlink()
    (device.port / "counters/VL15_dropped").mkdir()
    shutil.rmtree(device.port / "hw_counters")
    found = devices_of(sysfs.root)["mlx5_0"]
    port = found["ports"][0]
    assert (port["tx_bytes"], port["rx_bytes"], port["rate_bits_per_second"]) == (20, None, None)
    assert [port["counters"][name]["value"] for name in ("port_rcv_data", "symbol_error", "VL15_dropped")] == [None] * 3
    assert found["resources"]["qp"] == {"used": None, "limit": None}
    assert "processes" not in found


def test_a_read_that_blocks_marks_its_device_stale_and_delays_nothing_else(sysfs):
    sysfs.add_mlx5("mlx5_0").hang("counters/port_rcv_data")
    sysfs.add_mlx5("mlx5_1", {"counters/port_rcv_data": 1})
    devices = devices_of(sysfs.root)
    assert devices["mlx5_0"]["stale"] and devices["mlx5_0"]["ports"][0]["state"] == "ACTIVE"
    assert not devices["mlx5_1"]["stale"] and devices["mlx5_1"]["ports"][0]["rx_bytes"] == 4


def files_opened(tmp_path, *arguments):
    run("strace", "-f", "-qq", "-e", "trace=openat", "-o", tmp_path / "trace", RDMATOP, *arguments)
    return (tmp_path / "trace").read_text()


def test_an_excluded_device_and_a_switch_manager_have_no_counter_read(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    sysfs.add_mlx5("mlx5_1")
    write_files(sysfs.add_mlx5("mlx5_2", {"link_layer": "InfiniBand"}).pci, {"vpd": "\x82V3 SMDL=SW_MNG"})
    opened = files_opened(tmp_path, "snapshot", "--sysfs-root", sysfs.root, "--exclude", "mlx5_1")
    assert "mlx5_0/ports/1/counters/symbol_error" in opened
    assert "mlx5_1" not in opened
    assert "mlx5_2/ports/1/counters/" not in opened


def test_a_refused_counter_is_not_read_again(sysfs, tmp_path):
    device = sysfs.add_mlx5("mlx5_0", {"counters/port_xmit_data": "N/A (no PMA)"})
    # Reading the speed of the loopback interface gives EINVAL, as a restricted function's counters do.
    (device.port / "counters/port_rcv_data").unlink()
    (device.port / "counters/port_rcv_data").symlink_to("/sys/class/net/lo/speed")
    opened = files_opened(
        tmp_path, "record", tmp_path / "r", "--sysfs-root", sysfs.root, "--interval=0.02", "--samples=25"
    )
    assert opened.count("counters/port_rcv_data") == opened.count("counters/port_xmit_data") == 1
    assert opened.count("counters/port_rcv_packets") > 5


def test_a_bond_carries_the_sum_of_its_members_that_are_up(sysfs):
    sysfs.add_mlx5("mlx5_bond_0", {"rate": "200 Gb/sec (4X HDR)", "gid_attrs/ndevs/0": "bond0"})
    net = sysfs.root / "class/net"
    write_files(
        net, {"bond0/bonding/slaves": "a b", "a/speed": 200000, "a/carrier": 1, "b/speed": 200000, "b/carrier": 1}
    )
    assert devices_of(sysfs.root)["mlx5_bond_0"]["ports"][0]["rate_bits_per_second"] == 400e9
    write_files(net, {"b/carrier": 0})
    assert devices_of(sysfs.root)["mlx5_bond_0"]["ports"][0]["rate_bits_per_second"] == 200e9


@pytest.mark.parametrize("flattened", [False, True])
def test_a_vf_names_its_parent_even_in_a_tree_whose_links_became_files(sysfs, flattened):
    parent, vf = sysfs.add_mlx5("mlx5_0"), sysfs.add_mlx5("mlx5_1")
    (vf.pci / "physfn").symlink_to(parent.pci)
    for link in (vf.pci / "physfn", vf.path / "device") if flattened else ():
        target = os.path.relpath(link.resolve(), link.parent)
        link.unlink()
        link.write_text(target)
    pci = devices_of(sysfs.root)["mlx5_1"]["pci"]
    assert (pci["address"], pci["virtual_function"], pci["parent"]) == (vf.pci.name, True, parent.pci.name)


def test_devices_that_come_and_go_are_followed(sysfs, tmp_path):
    first = sysfs.add_mlx5("mlx5_0")
    recording = tmp_path / "r"

    def last_names():
        samples = samples_in(recording) if recording.exists() else []
        return samples and [device["name"] for device in samples[-1].get("devices", [])]

    with Background(RDMATOP, "record", recording, "--sysfs-root", sysfs.root, "--interval", 0.05) as recorder:
        wait_for(lambda: last_names() == ["mlx5_0"])
        sysfs.add_mlx5("mlx5_1")
        first.path.rename(first.path.with_name("renamed"))
        wait_for(lambda: last_names() == ["mlx5_1", "renamed"])
        assert recorder.finish(signal.SIGTERM) == 0


def test_escape_codes_in_a_name_stay_text(sysfs):
    sysfs.add_mlx5("evil\x1b[2J")
    assert "evil\\x1b[2J:1" in rdmatop("snapshot", "--sysfs-root", sysfs.root).stdout


def test_devices_past_the_limit_are_left_out_by_name(sysfs):
    for number in range(514):
        write_files(sysfs.root / f"class/infiniband/vf{number}", {"ports/1/state": "4: ACTIVE"})
    snapshot = rdmatop_json("snapshot", "--sysfs-root", sysfs.root)
    assert len(snapshot["devices"]) == 512
    assert [spot["what"] for spot in snapshot["blindspots"]] == ["the limit of 512 devices leaves out 2"]


def test_no_device_gives_the_reason_and_no_data(sysfs, tmp_path):
    for root, reason in (
        (sysfs.root, "no RDMA device in"),
        (tmp_path, "holds no class/infiniband"),
        (tmp_path / "x", "No such"),
    ):
        done = rdmatop("snapshot", "--json", "--sysfs-root", root, status=2)
        assert reason in done.stderr and "hint:" in done.stderr and set(json.loads(done.stdout)) == {"schema", "error"}
    sysfs.add_mlx5("mlx5_0")
    assert (
        "the devices are mlx5_0"
        in rdmatop("snapshot", "--sysfs-root", sysfs.root, "--device", "mlx5_9", status=2).stderr
    )


def test_no_device_or_port_of_other_projects_trees_is_lost(outside_data):
    folders = list((outside_data / "sysfs").glob("**/class/infiniband"))
    assert folders
    for folder in folders:
        devices = devices_of(folder.parents[1])
        assert set(devices) == {entry.name for entry in folder.iterdir()}
        assert all(device["ports"] and device["driver"] for device in devices.values()), folder


def test_counters_as_json_list_each_port_and_whether_its_driver_can_bind(sysfs):
    sysfs.add_mlx5("mlx5_0")
    assert rdmatop_json("counters", "--sysfs-root", sysfs.root)["devices"] == [
        {"name": "mlx5_0", "can_bind": True, "ports": [{"port": 1, "bound_counters": []}]}
    ]
