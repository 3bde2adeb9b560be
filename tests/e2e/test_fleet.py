"""rdmatop fleet, against a real Prometheus without rules that holds one made-up fleet for each case."""

import copy
import shlex
import time

import pytest

from support import golden
from support.cases import Case, run_form
from support.fleets import Fleet, changing, rising, store
from support.programs import free_port, rdmatop, rdmatop_json
from support.prometheus import Prometheus
from support.tmux import Terminal

FLEETS, EXPECTED = {}, {}
# Those with a golden file, and their forms. They come first, so that their times stay.
PRINTED = {
    "healthy": ("",),
    "bad_cable": ("", "--json", "--markdown"),
    "lossy_leaf_and_a_bad_cable_in_another_job": ("",),
    "odd_ones": ("",),
}


def case(*suspects, note=None, status=None, **shape):
    """The suspects as (host, device, switch), in order."""

    def add(plant):
        FLEETS[plant.__name__] = fleet = Fleet(**shape)
        plant(fleet.hosts)
        EXPECTED[plant.__name__] = list(suspects), note, status or int(bool(suspects))

    return add


@case()
def healthy(hosts):
    pass


@case(note="too many to single out")
def healthy_but_odd(hosts):
    for host in hosts:
        host.put("port_info", 1, 3, link_layer="InfiniBand", role="unused")
        host.put("port_state", 1, 3)
        host.put("port_tx_bytes_total", rising(1e6 * (1 + int(host.name[-1]))), 2)  # Storage.
    for host in hosts[:12]:  # An upgrade is under way.
        host.put("device_info", 1, 0, driver="mlx5", board_id="MT_838", firmware="28.42.1000")
    for rail in range(3):  # The end of a pipeline.
        hosts[0].put("port_tx_bytes_total", rising(1.5e10), rail)
    hosts[3].put("port_symbol_errors_total", changing(70_000, 4464, 100), 0)  # Its exporter restarted.
    hosts[4].put("port_rate_bytes_per_second", 100e9, 0)
    for host in hosts[16:24]:  # A busy moment, a job that connects, and one that is cancelled.
        for name in "congestion", "qp_growth", "qp_error_state":
            host.finding(0, name, value=changing(1, 0, 200))
    hosts[5].first_seen = 120
    hosts[6].last_seen, hosts[6].up_afterwards = 600, None  # Scaled down.
    hosts.append(copy.copy(hosts[7]))  # Its pod got another address.
    hosts[7].last_seen, hosts[-1].first_seen, hosts[-1].address = 240, 180, "192.0.2.99:9879"


@case(("node07", "mlx5_2", None))
def bad_cable(hosts):
    hosts[7].put("port_symbol_errors_total", rising(20, 200), 2)
    hosts[7].finding(2, "link_errors")
    for host in hosts[:16]:
        host.retransmit(2, 9000 if host is hosts[3] else 5000)
        host.finding(2, "packet_loss", "critical")
    hosts[9].put("port_bad_icrc_total", rising(1, 200), 2)
    hosts[9].finding(2, "link_errors")


@case(("node07", "mlx5_2", None), ("node30", "mlx5_0", None), leaves=False)
def bad_cable_without_findings_beside_an_old_outage(hosts):
    hosts[30].lose_link(0, at=2000)
    hosts[7].put("port_symbol_errors_total", rising(20, 200), 2)
    for host in hosts[:16]:
        host.retransmit(2)


@case((None, "mlx5_1", "leaf1-2"))
def dead_leaf(hosts):
    for host in hosts[16:24]:
        host.lose_link(1)
    for host in hosts[24:]:
        host.retransmit(1)


@case((None, "mlx5_1", "a switch of the mlx5_1 rail"), leaves=False)
def dead_leaf_without_a_name(hosts):
    for host in hosts[16:24]:
        host.lose_link(1)


@case((None, "mlx5_1", "leaf1-0"), ("node20", "mlx5_1", None))
def lossy_leaf_and_a_bad_cable_in_another_job(hosts):
    for host in hosts[:10]:
        host.retransmit(1)
    hosts[20].put("port_symbol_errors_total", changing(0, 5, 100), 1)
    hosts[20].finding(1, "link_errors")


@case((None, "mlx5_3", "the mlx5_3 rail"))
def lossy_rail(hosts):
    for host in hosts:
        host.retransmit(3)


@case((None, None, "a path or a peer"))
def a_job_that_fails_on_every_rail(hosts):
    for host in hosts[:16]:
        for rail in range(4):
            host.finding(rail, "retry_exceeded", "critical", changing(1, None, 90))


@case((None, "mlx5_1", "a path or a peer"))
def two_peers_of_a_port_that_shows_nothing(hosts):
    for host in hosts[2], hosts[12]:
        host.finding(1, "retry_exceeded", "critical")


@case((None, "mlx5_1", "a path or a peer"))
def one_host_that_times_out(hosts):
    hosts[2].put("port_ack_timeouts_total", rising(500, 200), 1)


@case(("node02", "mlx5_1", None))
def one_host_that_loses_packets(hosts):
    hosts[2].retransmit(1)


@case(("node02", "mlx5_1", None))
def one_that_retransmits_to_all_its_peers(hosts):
    for number in 2, 3, 9, 12:
        hosts[number].retransmit(1, 90_000 if number == 2 else 5000)


@case(("node05", "mlx5_1", None))
def slow_nic(hosts):
    hosts[5].put("port_tx_bytes_total", rising(1.5e10), 1)
    for host in hosts[16:]:  # Another job, which simply sends less.
        for rail in range(4):
            host.put("port_tx_bytes_total", rising(1e9), rail)


@case(("node02", "mlx5_1", None), ("node01", None, None), ("node03", "mlx5_2", None), ("node04", "mlx5_3", None))
def odd_ones(hosts):
    for rail in range(4):
        hosts[1].put("device_info", 1, rail, driver="mlx5", board_id="MT_838", firmware="28.36.1010")
    hosts[2].put("port_rate_bytes_per_second", 25e9, 1)
    hosts[3].put("port_mtu_bytes", 1024, 2)
    hosts[4].put("adaptive_routing_info", 1, 3, state="off")


@case(("node11", None, None), note="No data")
def silent_host(hosts):
    hosts[11].last_seen = 180
    for host in hosts[10], hosts[12]:
        host.retransmit(0)


@case(("node06", "mlx5_0", None))
def pause_storm(hosts):
    hosts[6].put("port_pause_seconds_total", rising(0.9, 200), 0, direction="tx", priority="3")
    for host in hosts[:16]:
        host.finding(0, "pfc_storm", "critical")


@case(note="Stale data")
def stale_exporter(hosts):
    hosts[2].put("sample_timestamp_seconds", 1000)
    hosts[2].put("port_tx_bytes_total", 5, 1)


@case(note="No data", status=2)
def monitoring_down(hosts):
    for host in hosts[2:]:
        host.last_seen = 300


@case(("node03", "mlx5_0", None))
def job_that_ended(hosts):
    hosts[3].put("port_state", changing(4, 1, 630), 0)
    hosts[3].finding(0, "link_down", "critical", changing(None, 1, 630))
    for host in hosts[:16]:
        for rail in range(4):
            host.put("job_qps", changing(3000, None, 570), rail, job_id="slurm:4711")


@case(
    ("node07", "mlx5_2", None),
    ("node05", "mlx5_2", None),
    ("node06", "mlx5_2", None),
    ("node08", "mlx5_2", None),
    leaves=False,
)
def damage_that_a_switch_passes_on(hosts):
    hosts[7].put("port_symbol_errors_total", rising(2, 200), 2)
    for host in hosts[5:9]:
        host.put("port_rx_errors_total", rising(1, 200), 2)


@case((None, "mlx5_1", "leaf1-0"), ("node30", "mlx5_1", None))
def lossy_leaf_beside_a_flap_where_jobs_are_unknown(hosts):
    for host in hosts:
        host.series = {key: series for key, series in host.series.items() if key[0] != "rdma_job_qps"}
    for host in hosts[:8]:
        host.retransmit(1)
    hosts[30].finding(1, "link_flap")


@case((None, "mlx5_0", "a switch of the mlx5_0 rail"), (None, None, None), hosts=96, rails=2, leaves=False)
def many_old_outages(hosts):
    for host in hosts[:3] + hosts[6::4]:
        host.lose_link(0, at=2000)


@case(("node11", None, None), note="No data")
def host_that_died_long_before_its_job(hosts):
    hosts[11].last_seen = 780


@case(("$(reboot)\x1b[2J", "mlx5_0", None))
def hostile_names(hosts):
    hosts[3].put("host_info", 1, hostname="$(reboot)\x1b[2J")
    hosts[3].put("port_far_end_info", 1, 0, switch="`x` | <b>\x1b]0;", switch_port='"')
    hosts[3].lose_link(0)


@pytest.fixture(scope="module")
def on(tmp_path_factory):
    """Gives the words that run the command on a fleet."""
    folder = tmp_path_factory.mktemp("fleets")
    # Each is out of the hour that the next one looks back at.
    times = {name: 1_772_324_100 + 2 * 3600 * position for position, name in enumerate({**PRINTED, **FLEETS})}
    times["job_that_ended"] = int(time.time())
    store(folder, {times[name]: fleet for name, fleet in FLEETS.items()})
    with Prometheus(folder, {}) as server:
        server.wait_until_ready()
        yield lambda name: ("fleet", "--prometheus", server.url, "--at", times[name])


def places(report):
    return [(each["host"], each["device"], each["switch"]) for each in report["suspects"]]


@pytest.mark.parametrize("name", FLEETS)
def test_the_suspects_are_those_planted_and_no_others(on, name):
    suspects, note, status = EXPECTED[name]
    report = rdmatop_json(*on(name), status=status)
    assert places(report) == suspects, report["suspects"]
    assert any(note in each for each in report["notes"]) if note else report["notes"] == []
    assert bool(report["causes"]) == bool(suspects)


@pytest.mark.parametrize("name", PRINTED)
def test_what_is_printed(on, name, tmp_path, request):
    forms = PRINTED[name]
    shown = Case(f"fleet/{name.split('_and_')[0]}", shlex.join(map(str, on(name))), forms)
    update_in = golden.GOLDEN if request.config.getoption("--update-golden") else None
    outputs = [run_form(shown, form, tmp_path) for form in forms]
    for output in outputs:
        output.words[2] = "URL"
    golden.compare(shown, outputs, update_in)


def test_only_a_certain_fault_of_a_host_suggests_a_drain(on):
    def drains(name):
        suspects = rdmatop_json(*on(name), status=None)["suspects"]
        return [step for suspect in suspects for step in suspect["next"] if "DRAIN" in step]

    drained = {name for name in FLEETS if drains(name)}
    assert drained == {
        "bad_cable",
        "bad_cable_without_findings_beside_an_old_outage",
        "job_that_ended",
        "damage_that_a_switch_passes_on",
    }


def test_a_job_or_a_list_of_hosts_narrows_it(on):
    assert len(rdmatop_json(*on("bad_cable"), "--job", 4711, status=1)["hosts"]) == 16
    assert places(rdmatop_json(*on("bad_cable"), "--job", "slurm:4712")) == []
    assert places(rdmatop_json(*on("slow_nic"), "--job", 4711, status=1)) == [("node05", "mlx5_1", None)]
    assert places(rdmatop_json(*on("host_that_died_long_before_its_job"), "--job", 4711, status=1))[0][0] == "node11"
    listed = rdmatop_json(*on("bad_cable"), "--hosts", "node[06-08].example,login1", status=1)
    assert [host["name"] for host in listed["hosts"]] == ["node06", "node07", "node08"]
    assert "login1" in listed["notes"][0]


def test_a_job_that_is_over_is_judged_at_its_end(on):
    report = rdmatop_json(*on("job_that_ended")[:3], "--job", 4711, status=1)
    assert len(report["hosts"]) == 16 and "time of its end" in report["notes"][0]
    assert "node03 mlx5_0 (leaf0-0 port 3) lost its link" in report["suspects"][0]["why"]


def test_names_from_outside_stay_text(on):
    for form in "--text", "--markdown":
        text = rdmatop(*on("hostile_names"), form, status=1).stdout
        assert "\x1b" not in text and "reboot" in text
    (suspect,) = rdmatop_json(*on("hostile_names"), status=1)["suspects"]
    assert not any("reboot" in step or "DRAIN" in step for step in suspect["next"])


@pytest.mark.parametrize(
    "options, message",
    [
        (("--job", '47.1"}'), "no exporter saw QPs of the job"),
        (("--hosts", "nobody"), "no rdmatop metrics of nobody"),
        (("--hosts", "node[1-"), "--hosts must name"),
        (("--hosts", "n[1-999999999]"), "--hosts must name"),
        (("--window", "2d"), "--window must be"),
    ],
)
def test_what_cannot_be_judged_is_an_error(on, options, message):
    assert message in rdmatop(*on("healthy"), *options, status=2).stderr


def test_no_data_is_not_health(on):
    assert "no rdmatop metrics" in rdmatop(*on("healthy")[:4], "2020-01-01 00:00:00", status=2).stderr
    assert "cannot connect" in rdmatop("fleet", "--prometheus", f"http://127.0.0.1:{free_port()}", status=2).stderr
    assert "needs --prometheus" in rdmatop("fleet", status=2).stderr


@pytest.mark.parametrize("size", [(120, 36), (60, 14)])
def test_on_a_terminal_it_shows_a_map_and_a_hosts_details(on, size):
    with Terminal(*on("bad_cable"), size=size) as terminal:
        terminal.wait_for(
            r"(mlx5_2|2 more) +r{7}✗r{8}·{16}", r"▴ node07", r"node07 mlx5_2 \(leaf2-0 port 7\) has physical"
        )
        terminal.press("Enter")
        terminal.wait_for(r"mlx5_2:1 +up", "symbol_errors")
        terminal.press("Escape")
        terminal.wait_for("Hosts by rail")
        terminal.press("/", "e21", "Enter")
        terminal.wait_for("node21", "slurm:4712")
        terminal.press("q", "q")
        assert terminal.exit_status() == 0 and terminal.is_restored()
