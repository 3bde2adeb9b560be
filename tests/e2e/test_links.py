"""rdmatop links: on sysfs trees, and on an InfiniBand fabric that ibsim simulates and opensm manages."""

import gzip
import json
import os
import subprocess
import uuid
from pathlib import Path

import pytest

from support.exporter import Exporter
from support.programs import BUILD, RDMATOP, rdmatop, rdmatop_json, run, wait_for
from support.sysfs import SysfsTree, write_files

NET = """
Switch 8 "leaf12"
[3] "manager"[1]
[7] "node417"[1]

Hca 1 "manager"
[1] "leaf12"[3]

Hca 1 "node417"
[1] "leaf12"[7]
"""
TOPOLOGY = """\
SW     2  8 0x0000000000200000 4x NDR                                    'leaf12'
SW     2  7 0x0000000000200000 4x NDR - CA     3  1 0x0000000000100003 ( 'leaf12' - 'node417 mlx5_0' )
CA     3  1 0x0000000000100003 4x NDR - SW     2  7 0x0000000000200000 ( 'node417 mlx5_0' - 'leaf12' )
"""
INFINIBAND = {"link_layer": "InfiniBand", "gids/0": "fe80:0000:0000:0000:0000:0000:0010:0003", "lid": "0x3"}
QUICK = ("--window", 0.4)


class Fabric:
    def __init__(self, folder):
        self.folder = folder
        self.socket = {"IBSIM_SOCKNAME": f"rdmatop-{uuid.uuid4().hex}"}
        (folder / "net").write_text(NET)
        self.log = folder / "ibsim.log"
        with self.log.open("w") as log:
            self.simulator = subprocess.Popen(
                ["stdbuf", "-o0", "ibsim", "-s", folder / "net"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=os.environ | self.socket,
            )
        wait_for(lambda: "sim>" in self.log.read_text())

    def on(self, host):
        """The words that run a program on a simulated host. The library leaves files in the current folder."""
        library = next(Path("/usr/lib").glob("**/umad2sim/libumad2sim.so"))
        path = f"{os.environ['PATH']}:/usr/sbin:{BUILD}/servers/usr/sbin"
        settings = self.socket | {"SIM_HOST": host, "LD_PRELOAD": library, "PATH": path, "OSM_CACHE_DIR": self.folder}
        return ("env", "-C", self.folder, *(f"{name}={value}" for name, value in settings.items()))

    def manage(self):
        run(*self.on("manager"), "opensm", "--once", "--log_file", self.folder / "opensm.log")

    def tell(self, command):
        prompts = self.log.read_text().count("sim>")
        self.simulator.stdin.write(f"{command}\n".encode())
        self.simulator.stdin.flush()
        wait_for(lambda: self.log.read_text().count("sim>") > prompts)

    def link(self, *arguments):
        done = run(*self.on("node417"), RDMATOP, "links", "--json", *QUICK, *arguments, status=None)
        assert "ibwarn" not in done.stderr
        return json.loads(done.stdout)["links"][0]


@pytest.fixture
def fabric(tmp_path):
    made = Fabric(tmp_path)
    yield made
    made.simulator.kill()
    made.simulator.communicate()


def test_the_switch_is_named_before_any_subnet_manager_has_run(fabric):
    link = fabric.link()
    assert (link["far_end"]["switch"], link["far_end"]["port"]) == ("leaf12", "7")
    assert "subnet manager" in link["unknown"]["far_end_counters"]


def test_the_switch_ports_counters_are_those_of_perfquery_and_are_not_reset(fabric):
    fabric.manage()
    for counter in "SymbolErrorCounter=12", "PortRcvErrors=65535", "LinkDownedCounter=2", "PortXmitWait=4000000000":
        fabric.tell(f'PerformanceSet "leaf12"[7] PortCounters.{counter}')
    end = fabric.link()["far_end"]
    totals = {name: count["total"] for name, count in end["counters"].items()}
    assert (totals["symbol_error"], totals["link_downed"], totals["port_xmit_wait"]) == (12, 2, 4_000_000_000)
    assert "port_rcv_errors" not in totals
    shown = run(*fabric.on("node417"), "perfquery", end["lid"], end["port"]).stdout
    assert "SymbolErrorCounter:..............12\n" in shown


def test_errors_at_the_switch_port_are_a_finding_and_its_name_a_metric(fabric):
    fabric.manage()
    with Exporter("--interval", 0.1, "--links-period", 0.2, under=fabric.on("node417")) as exporter:
        page = exporter.page(lambda page: page.find("rdma_port_far_end_errors_total"))
        assert page.value("rdma_port_far_end_info", switch="leaf12", switch_port=7) == 1
        assert not page.find("rdma_finding", id="link_errors")
        fabric.tell('PerformanceSet "leaf12"[7] PortCounters.SymbolErrorCounter=500')
        exporter.page(lambda page: page.find("rdma_finding", id="link_errors")).lint()


def test_a_saved_ibnetdiscover_agrees_with_the_query(fabric, tmp_path):
    fabric.manage()
    (tmp_path / "saved").write_text(run(*fabric.on("manager"), "ibnetdiscover", "-p").stdout)
    asked, saved = fabric.link()["far_end"], fabric.link("--disable", "mad", "--topology", "saved")["far_end"]
    assert (asked["source"], saved["source"]) == ("query", "file")
    assert all(asked[key] == saved[key] for key in ("switch", "port", "id", "lid"))


def test_this_hosts_switch_is_not_given_to_a_copy_of_another_hosts_sysfs(fabric, tmp_path):
    nic = SysfsTree(tmp_path / "copy").add_mlx5("ibsim0", INFINIBAND)
    write_files(nic.path, {"node_guid": "0200:00ff:fe00:0009"})
    link = fabric.link("--sysfs-root", tmp_path / "copy")
    assert link["far_end"] is None and link["unknown"]["far_end"] == "this sysfs is another host's"


@pytest.mark.parametrize(
    "saved",
    [
        TOPOLOGY.encode(),
        TOPOLOGY.replace("\n", "\r\n").encode("utf-8-sig"),
        TOPOLOGY.encode("utf-16"),
        gzip.compress(TOPOLOGY.encode(), mtime=0),
    ],
    ids=["plain", "windows", "utf-16", "gzip"],
)
def test_a_topology_is_read_as_people_save_it(sysfs, tmp_path, saved):
    sysfs.add_mlx5("mlx5_0", INFINIBAND)
    (tmp_path / "saved").write_bytes(saved)
    options = ("--sysfs-root", sysfs.root, "--topology", tmp_path / "saved", "--disable", "mad")
    assert rdmatop_json("links", *QUICK, *options)["links"][0]["far_end"]["switch"] == "leaf12"


def test_a_file_that_is_no_topology_is_refused_with_the_cause(sysfs, tmp_path):
    (tmp_path / "saved").write_text('Switch\t40 "S-0000000000200000"\n')
    refused = rdmatop("links", "--sysfs-root", sysfs.root, "--topology", tmp_path / "saved", status=2)
    assert "saved: it lists no InfiniBand port" in refused.stderr and "with the -p" in refused.stderr


def behind_a_switch(sysfs, number, uplink):
    nic = sysfs.add_mlx5(f"mlx5_{number}", {"counters/port_rcv_data": 1})
    down = sysfs.add_bridges(f"{number}0:01.0 {number}1:00.0 {number}2:00.0")
    nic.move_below(down)
    for function, (speed, width) in zip([nic.pci, down, *down.parents], [(32, 16), (32, 16), uplink, uplink]):
        now = {"current_link_speed": f"{speed:.1f} GT/s PCIe", "current_link_width": width}
        write_files(function, {**now, "max_link_speed": "32.0 GT/s PCIe", "max_link_width": 16})


def test_a_slow_link_above_a_switch_is_named_once(sysfs):
    for number, uplink in (1, (32, 16)), (2, (2.5, 4)), (3, (32, 16)):
        behind_a_switch(sysfs, number, uplink)
    report = rdmatop_json("links", "--sysfs-root", sysfs.root, *QUICK, status=1)
    assert [(finding["id"], finding["device"]) for finding in report["findings"]] == [("link_degraded", "mlx5_2")]
    assert "between 0000:20:01.0 and 0000:21:00.0" in report["findings"][0]["summary"]
    assert [len(link["pcie"]["links"]) for link in report["links"]] == [2, 2, 2]
    assert [link["pcie"]["weakest"]["degraded"] for link in report["links"]] == [False, True, False]


def test_the_register_tool_is_never_pointed_at_the_addresses_of_a_copied_sysfs(sysfs):
    sysfs.add_mlx5("mlx5_0", INFINIBAND)
    log = rdmatop("links", "--sysfs-root", sysfs.root, *QUICK, "--disable", "mad", "-v")
    assert "--reg_id" not in log.stderr and "copied sysfs" in log.stdout


def test_the_exporter_reads_one_port_at_a_time_and_again_only_after_a_link_event(sysfs, tmp_path):
    nics = [sysfs.add_mlx5(f"mlx5_{number}", INFINIBAND) for number in range(3)]
    tool, calls = tmp_path / "mstreg", tmp_path / "calls"
    tool.write_text(f'#!/bin/sh\necho "$2" >>{calls}\nsleep 0.1\necho end >>{calls}\nexit 1\n')
    tool.chmod(0o755)
    calls.touch()

    def called():
        return calls.read_text().split()

    options = ("--sysfs-root", sysfs.root, "--interval", 0.1, "--registers-tool", tool)
    with Exporter(*options, "--disable", "links,mad") as exporter:
        exporter.page(lambda page: page.find("rdma_adaptive_routing_info"))
    assert called() == []
    with Exporter(*options, "--disable", "mad"):
        wait_for(lambda: len(called()) >= 6)
        nics[1].set({"state": "1: DOWN"})
        wait_for(lambda: len(called()) >= 8)
    assert called() == [word for nic in [*nics, nics[1]] for word in (nic.pci.name, "end")]
