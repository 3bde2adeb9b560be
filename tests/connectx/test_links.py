"""Modules and bit errors under the real driver, with ethtool and mstlink as independent decoders of the same bytes."""

import json
import re

import pytest

from support.exporter import Exporter
from support.lab import AS_NOBODY
from support.modules import Module, plant
from support.nics import NO_REGISTERS
from support.programs import RDMATOP, ROOT, Background, run, wait_for
from support.service import page_with, service

STATISTICS = "phys_layer_statistical_cntrs"
STATUS = ("pddr_troubleshooting_page", "status_opcode.pddr_monitor_opcode.monitor_opcode=1024")
WEAK = Module(rx=(-1.0, -9.4, -2.0, 0.5))


def links(nic, *arguments, under=()):
    done = run(
        *under,
        RDMATOP,
        "links",
        "--json",
        "--window",
        0.5,
        "--device",
        nic.device,
        *arguments,
        status=None,
        timeout=120,
    )
    report = json.loads(done.stdout)
    return report["links"][0], [finding["id"] for finding in report["findings"]]


def ethtool_numbers(shown, label):
    return [float(number) for number in re.findall(rf"(?m)^\t{label}[^:]*: (?:\S+ mW / )?(-?[\d.]+) d", shown)]


@pytest.mark.parametrize("memory_map", ["cmis", "sff8636"])
def test_a_module_reads_as_in_ethtool_and_keeps_its_flags(roce, memory_map):
    plant(roce, getattr(WEAK, memory_map)())
    plant(roce, {"eeprom@0": {9: b"\xff"}, "eeprom@17": {149: b"\xff"}})
    link, findings = links(roce, *NO_REGISTERS)
    module, shown = link["module"], run("ethtool", "-m", roce.netdev).stdout
    assert findings == ["weak_light"]
    assert re.search(r"Laser rx power high alarm +\(Chan\w* 2\) +: On", shown)
    assert not re.search(r"Laser rx power high alarm +\(Chan\w* 2\) +: On", run("ethtool", "-m", roce.netdev).stdout)
    for key, label in ("vendor", "Vendor name"), ("part", "Vendor PN"), ("serial", "Vendor SN"):
        assert re.search(rf"{label} +: {module[key]}\n", shown)
    assert [module["celsius"]] == ethtool_numbers(shown, "Module temperature  ")
    assert module["rx"]["lanes_dbm"] == ethtool_numbers(shown, "(?:Rcvr signal avg optical power|Receiver signal OMA)")
    assert module["tx"]["lanes_dbm"] == ethtool_numbers(shown, "Transmit avg optical power")
    for limits, label in (
        (module["rx"]["limits_dbm"], "Laser rx power"),
        (module["tx"]["limits_dbm"], "Laser output power"),
        (module["limits_celsius"], "Module temperature"),
    ):
        for name, limit in limits.items():
            assert [limit] == ethtool_numbers(shown, f"{label} {name.replace('_', ' ')} threshold")


@pytest.mark.only_on("6.1")
def test_the_registers_read_as_in_mstlink_and_keep_their_counts(ib, tmp_path):
    plant(ib, WEAK.pddr())
    plant(ib, {"pddr@6": {0: bytes.fromhex("00000002 00000014 00000002")}})
    ib.add(STATISTICS, phy_received_bits=10**15, phy_corrected_bits=10**12, phy_corrected_bits_lane1=10**12)
    with Background(RDMATOP, "record", tmp_path / "r", "--device", ib.device, "--links-period", 1) as recorder:
        # The module is read last, and the second reading begins with these counters.
        wait_for(lambda: "SN0417" in run("zstdcat", tmp_path / "r", status=None).stdout, timeout=90, pause=1)
        recorder.finish(15)
    link = json.loads(run(RDMATOP, "links", "--json", "--replay", tmp_path / "r", status=1).stdout)["links"][0]
    told = json.loads(run("mstlink", "-d", ib.pci, "-m", "-c", "--json").stdout)["result"]["output"]
    module, theirs = link["module"], told["Module Info"]
    assert (module["form"], module["part"], module["serial"]) == tuple(
        theirs[key] for key in ("Identifier", "Vendor Part Number", "Vendor Serial Number")
    )
    assert theirs["Temperature [C]"] == "{:.0f} [{low_alarm:.0f}..{high_alarm:.0f}]".format(
        module["celsius"] // 1, **module["limits_celsius"]
    )
    for direction in "rx", "tx":
        numbers = [
            float(each) for each in re.findall(r"-?\d+(?:\.\d+)?", theirs[f"{direction.title()} Power Current [dBm]"])
        ]
        limits = module[direction]["limits_dbm"]
        assert numbers == pytest.approx(
            [*module[direction]["lanes_dbm"], limits["low_alarm"], limits["high_alarm"]], abs=0.51
        )
    assert told["Physical Counters and BER Info"]["Raw Physical Errors Per Lane"] == f"0,{10**12},0,0"
    assert link["phy"]["counters"]["raw_errors"]["total"] == 10**12
    assert link["phy"]["last_down"]["caused_by"] == "remote"
    assert "too many bit errors" in link["phy"]["last_down"]["far_reason"]


@pytest.mark.only_on("6.12")
def test_the_ratio_is_that_of_the_window_and_a_link_event_is_read_at_once(roce):
    roce.add(STATISTICS, phy_corrected_bits=10**15)
    with Exporter("--device", roce.device, "--interval", 0.5, "--links-period", 2, *NO_REGISTERS) as exporter:
        page = exporter.page(lambda page: page.find("rdma_port_bit_error_ratio"))
        assert page.value("rdma_port_bit_error_ratio", stage="raw") == 0 and not page.find("rdma_finding")
        roce.add(STATISTICS, phy_corrected_bits=10**8)
        page = exporter.page(lambda page: page.find("rdma_finding", id="high_ber", severity="warning"))
        assert 1e-5 < page.value("rdma_port_bit_error_ratio", stage="raw") < 2e-4
        plant(roce, Module(celsius=81).sff8636())
        roce.control("link", "down")
        exporter.page(lambda page: page.find("rdma_finding", id="high_temperature", severity="critical"), timeout=20)


@pytest.mark.only_on("6.12")
def test_why_a_link_is_down_comes_from_the_driver_or_from_the_register(nic):
    nic.control("field", *STATUS)
    nic.control("link", "down")
    wait_for(lambda: "DOWN" in nic.read("state"))
    link, _ = links(nic, *(NO_REGISTERS if nic.roce else ("--disable", "modules")))
    assert link["phy"]["down_reason"].startswith("no cable is plugged in")


@pytest.mark.only_on("6.12")
def test_without_root_each_source_says_so_and_the_rest_is_shown(nic):
    nic.control("pcie", "port", 3, 8)
    nic.control("pcie", "nic", 3, 8)
    link, findings = links(nic, under=AS_NOBODY)
    assert findings == ["link_degraded"] and link["pcie"]["weakest"]["upper"] == f"0001:00:0{nic.index}.0"
    assert "root" in link["unknown"]["module"] and "root" in link["unknown"]["last_down"]
    assert link["phy"]["raw_ber"] == 0 if nic.roce else "root" in link["unknown"]["far_end"]


@pytest.mark.only_on("6.1")
def test_a_bundle_has_the_drivers_lines_and_no_others(roce, kernel_log, tmp_path):
    kernel_log.write("Kernel command line: rdma.token=hunter2 mlx5_core.debug=1")
    kernel_log.write("mlx5_core: a line that rdmatop has no row for")
    roce.control("link", "down")
    kernel_log.wait_for("Link down")
    run(RDMATOP, "bundle", tmp_path / "t.tar.gz", "--device", roce.device, "--window", 0.5, *NO_REGISTERS)
    lines = run("tar", "-xzOf", tmp_path / "t.tar.gz", "t/kernel.log").stdout
    assert "no row for" in lines and lines.count("Link down") == 1 and "hunter2" not in lines


@pytest.mark.only_on("6.1")
def test_the_drop_in_lets_the_service_read_modules(ib, tmp_path):
    plant(ib, WEAK.pddr())
    (tmp_path / "rdmatop.service.d").mkdir()
    (tmp_path / "rdmatop.service.d/links.conf").symlink_to(ROOT / "packaging/systemd/links.conf")
    with service(tmp_path, f"--device {ib.device}"):
        page = wait_for(lambda: page_with('id="weak_light"'), timeout=90, pause=1)
    assert page.value("rdma_module_light_dbm", direction="rx") == pytest.approx(-9.4, abs=0.02)
