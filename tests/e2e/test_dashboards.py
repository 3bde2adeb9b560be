"""The dashboards and alerts, against a real Prometheus that scrapes exporters on changing sysfs trees."""

import json
import re
import threading
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from support import recorded_hosts
from support.exporter import Exporter
from support.interface import finding_ids
from support.programs import free_port, rdmatop, rdmatop_json, run, wait_for
from support.prometheus import (
    DASHBOARDS,
    RULES,
    Prometheus,
    impatient_rules,
    panel_queries,
    wait_for_panels,
)
from support.scripts import write_script
from support.sysfs import SysfsTree

TRAFFIC = {f"counters/port_{way}_{what}": 10_000 for way in ("xmit", "rcv") for what in ("data", "packets")}
FAULTS = {"hw_counters/packet_seq_err": 500, "hw_counters/rp_cnp_handled": 500, "counters/symbol_error": 5}


@contextmanager
def moving(increases_by_device):
    stop = threading.Event()

    def move():
        while not stop.wait(0.1):
            for device, increases in increases_by_device.items():
                device.add(increases)

    mover = threading.Thread(target=move)
    mover.start()
    try:
        yield
    finally:
        stop.set()
        mover.join()


def register_tool(path, adaptive_routing):
    field = "adaptive_routing_forced_en"
    rows = f"'{field}_field_select | 0x00000001' '{field} | 0x0000000{adaptive_routing}'"
    return write_script(path, f"printf '%s\\n' ==== {rows} ====")


def pause_storm_recording(path):
    """Pause times come from ethtool, which a sysfs tree cannot stand in for."""
    lines = [{"format": "rdmatop-recording", "version": 1}]
    for second in range(1, 300):
        now = second * 10**9
        values = {"rx_prio3_pause_duration": second * 900_000, "rx_discards_phy": 0}
        counters = [
            {"group": "ethtool", "name": name, "value": value, "read_at_ns": now} for name, value in values.items()
        ]
        netdev = {"name": "eth1", "qos": {"pfc_mask": 8}}
        port = {
            "port": 1,
            "state": "ACTIVE",
            "link_layer": "Ethernet",
            "rate_bits_per_second": 400 * 10**9,
            "netdev": netdev,
            "counters": counters,
        }
        device = {"name": "mlx5_0", "driver": "mlx5", "read_at_ns": now, "ports": [port]}
        lines.append({"wall_time_ns": now, "taken_at_ns": now, "devices": [device]})
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Hosts that are named after their trouble."""
    folder = tmp_path_factory.mktemp("fleet")
    trees = {name: SysfsTree(folder / name) for name in ("healthy", "lossy", "hung", "lost_nic")}
    first = {name: tree.add_mlx5("mlx5_0") for name, tree in trees.items()}
    second = {
        name: tree.add_mlx5("mlx5_1", {"link_layer": "InfiniBand", "lid": "0x11"}) for name, tree in trees.items()
    }
    second["lossy"].set({"rate": "200 Gb/sec (4X HDR)", "counters/link_error_recovery": 255})
    with ExitStack() as stack:
        exporters = {}
        for name, tree in trees.items():
            tool = register_tool(folder / name / "mlxreg", int(name != "lossy"))
            exporters[name] = stack.enter_context(
                Exporter("--sysfs-root", tree.root, "--interval", 0.2, "--registers-tool", tool)
            )
            exporters[name].page(lambda page: len(page.find("rdma_adaptive_routing_info")) == 2)
        exporters["no_mount"] = stack.enter_context(Exporter("--sysfs-root", folder))
        exporters["paused"] = stack.enter_context(Exporter("--replay", pause_storm_recording(folder / "paused.jsonl")))
        recorded_hosts.write_recording(folder / "cables.jsonl", recorded_hosts.cable_faults, samples=200)
        exporters["cables"] = stack.enter_context(Exporter("--replay", folder / "cables.jsonl"))
        addresses = {name: exporter.address for name, exporter in exporters.items()} | {
            "dead": f"127.0.0.1:{free_port()}"
        }
        targets = {name: {"__address__": address} for name, address in addresses.items()}
        server = stack.enter_context(Prometheus(folder, targets, impatient_rules(folder)))
        stack.enter_context(moving({first["healthy"]: TRAFFIC, first["lossy"]: TRAFFIC | FAULTS}))
        second["hung"].hang("counters/port_xmit_data")
        second["lost_nic"].path.rename(folder / "gone")
        server.wait_until_ready()
        yield server


def test_every_panel_that_needs_no_verbs_has_data(fleet):
    queries = [query for query in panel_queries() if not query.needs_verbs()]
    wait_for_panels(fleet, queries, ["lossy", "paused", "cables"], timeout=90)


@pytest.mark.parametrize(
    "host, alerts",
    [
        ("lossy", {"RdmaPacketLoss", "RdmaLinkErrors", "RdmaCounterSaturated", "RdmaAdaptiveRoutingDiffers"}),
        ("paused", {"RdmaPfcStorm"}),
        ("cables", {"RdmaWeakLight", "RdmaHighBer", "RdmaHighTemperature", "RdmaPcieErrors", "RdmaMtuMismatch"}),
        ("hung", {"RdmaDeviceHung"}),
        ("lost_nic", {"RdmaDeviceMissing"}),
        ("no_mount", {"RdmaLimitedVisibility", "RdmaFewerDevices"}),
        ("dead", {"RdmaExporterDown"}),
    ],
)
def test_each_trouble_fires_its_alerts(fleet, host, alerts):
    fleet.wait_for_alerts(host, alerts)


def test_the_healthy_host_never_fires_an_alert(fleet):
    def last_fired(host):
        alerts = fleet.query(f'ALERTS{{instance="{host}"}}[1h]')
        return {series["metric"]["alertname"]: series["values"][-1][0] for series in alerts}

    # Silence counts only once the rules have been evaluated for longer than the window of the findings.
    wait_for(lambda: fleet.query('count_over_time(ALERTS{instance="lossy"}[1h]) > 12'), timeout=120, pause=0.5)
    assert fleet.query('rate(rdma_port_tx_packets_total{instance="healthy"}[1h]) > 0')
    assert "RdmaPacketLoss" in last_fired("lossy")
    fired = last_fired("healthy")
    # Without its `for`, this alert holds until a second scrape has been stored, since one value cannot have changed.
    (scrapes,) = fleet.query('rdma_sample_timestamp_seconds{instance="healthy"}[1h]')
    assert fired.pop("RdmaSamplesStopped", 0) < scrapes["values"][3][0]
    assert fired == {}


def test_the_fleet_dashboard_points_at_the_odd_one_out(fleet):
    for title in ("Most retransmits", "Most link errors", "Links slower than their rail"):
        (query,) = [query for query in panel_queries() if query.title == title]
        found = wait_for(lambda: query.run(fleet, 300, 1), timeout=90)
        assert {series["metric"]["instance"] for series in found} == {"lossy"}
        assert not query.run(fleet, 300, 1, job="slurm:1") + query.run(fleet, 300, 1, rail="mlx5_7")


def test_every_panel_has_a_description_and_a_unit_and_links_lead_somewhere():
    boards = [json.loads(path.read_text()) for path in DASHBOARDS.glob("grafana/*.json")]
    assert len(boards) == 3
    for board in boards:
        assert [variable["name"] for variable in board["templating"]["list"]] == ["datasource", "host", "rail", "job"]
        assert set(re.findall(r"/d/([\w-]+)", json.dumps(board))) <= {other["uid"] for other in boards}
        for panel in board["panels"]:
            assert panel["gridPos"]["x"] + panel["gridPos"]["w"] <= 24
            assert panel["type"] == "row" or panel["description"] and panel["fieldConfig"]["defaults"]["unit"]


def test_dashboards_and_rules_name_only_metrics_that_exist():
    exported = set(re.findall(r"\| `(\w+)`", rdmatop("serve", "--list-metrics").stdout))
    recorded = set(re.findall(r"record: (\S+)", RULES[0].read_text()))
    for path in [*RULES, *DASHBOARDS.glob("grafana/*.json")]:
        named = {name.removesuffix("_bucket") for name in re.findall(r"\b(?:\w+:)?rdma_\w+(?::\w+)?", path.read_text())}
        assert named and named <= exported | recorded


def test_every_finding_has_an_alert_and_every_runbook_link_has_its_section():
    alerts = RULES[1].read_text()
    assert set(re.findall(r'rdma_finding\{id="(\w+)"', alerts)) == finding_ids()
    links = re.findall(r"runbook_url: .*#(\w+)", alerts)
    assert links == re.findall(r"- alert: (\w+)", alerts)
    assert links == re.findall(r'<h2 id="(\w+)"', (DASHBOARDS / "runbook/index.html").read_text())


def test_an_alert_that_waits_takes_no_label_that_changes_while_it_does():
    for group in yaml.safe_load(RULES[1].read_text())["groups"]:
        for rule in group["rules"]:
            assert "for" not in rule or "severity" in rule["labels"], rule["alert"]


def test_the_fleet_command_names_the_faults_of_real_exporters(fleet):
    """All run on this machine, and so give one host name, apart from the recordings'."""

    def report():
        found = rdmatop_json("fleet", "--prometheus", fleet.url, "--window", 20, status=1)
        return "physical errors" in json.dumps(found["suspects"]) and found

    assert any("Several targets give one host name" in note for note in wait_for(report, timeout=90)["notes"])


def test_the_example_configuration_loads():
    assert "SUCCESS" in run("promtool", "check", "config", DASHBOARDS / "provisioning/prometheus.yml").stdout
