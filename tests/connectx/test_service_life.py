"""The exporter's cost in firmware commands, a link that flaps between two checks, and the return to service."""

import json
import time

import pytest

from support.exporter import Exporter
from support.lab import hold
from support.nics import NO_REGISTERS
from support.programs import RDMATOP, Background, free_port, rdmatop, run, wait_for

TOKEN = {"RDMATOP_PROBE_TOKEN": "secret"}
# What one scrape of node_exporter 1.5 costs in this lab; tests/bench/cost.py measures it.
SCRAPE_OF_NODE_EXPORTER = {"mlx5_0": 36, "mlx5_2": 88}


def verify(*arguments, status):
    report = json.loads(
        rdmatop("verify", "--json", "--rounds", 1, *arguments, status=status, env=TOKEN, timeout=200).stdout
    )
    return {(check["name"], check["place"]): check["status"] for check in report["checks"]}


@pytest.mark.only_on("6.1")
def test_a_round_of_quiet_readings_costs_less_than_a_scrape_and_finds_a_pulled_cable(ib, roce):
    devices = ("--device", f"{ib.device},{roce.device}", "--disable", "links")
    with Exporter(*devices, "--interval", 0.5, "--quiet-interval", 1) as exporter:
        exporter.page(lambda page: page.find("rdma_port_wire_rx_packets_total"))
        time.sleep(2)
        began, _ = time.monotonic(), (ib.commands(), roce.commands())
        time.sleep(8)
        used = {nic.device: sum(nic.commands().values()) for nic in (ib, roce)}
        rounds = (time.monotonic() - began) // 2 + 1
        assert all(0 < used[name] <= rounds * SCRAPE_OF_NODE_EXPORTER[name] for name in used), used
        ib.control("link", "down"), roce.control("link", "down")
        page = exporter.page(lambda page: len(page.find("rdma_finding", id="link_down")) == 2)
    assert not page.find("rdma_finding", id="link_flap")


@pytest.mark.only_on("6.12")
def test_a_link_that_flapped_between_checks_drains_until_verify_passes(nic, tmp_path):
    config = ("--config", tmp_path / "rdmatop.toml")
    rdmatop("config", "init", *config, "--device", nic.device)
    with config[1].open("a") as file:
        file.write(f'history = "{tmp_path}/history"\n{NO_REGISTERS[0][2:]} = "{NO_REGISTERS[1]}"\n')

    def drain_reason():
        return run(RDMATOP, "doctor", *config, "--window", 0.5, "--drain-reason", status=None).stdout

    with Exporter(*config, "--interval", 0.5) as exporter:
        exporter.page()
        for state, number in 2 * (("down", 1), ("up", 4)):
            nic.control("link", state)
            exporter.page(lambda page: page.value("rdma_port_state") == number)
        nic.wait_until_active()
        assert wait_for(drain_reason).startswith(f"link_flap {nic.device} (")
        checks = verify(*config, status=0)
        assert checks["expected_state", nic.device] == "pass"
        assert {checks[name, f"{nic.device}:1"] for name in ("probe", "load", "errors")} == {"pass"}
        assert drain_reason() == ""


@pytest.mark.only_on("6.1")
def test_verify_refuses_a_job_and_fails_on_errors_under_load_and_on_a_dead_path(ib, tmp_path):
    own = ("--exclude", "mlx5_[123]", *NO_REGISTERS, "--history", tmp_path)
    with hold(ib.device, 1):
        assert "a job is running" in rdmatop("verify", *own, status=2).stderr
    address = f"127.0.0.1:{free_port()}"
    with Background(RDMATOP, "probe", "listen", address, "--device", ib.peer.device, env=TOKEN):
        ib.commands()
        with Background(RDMATOP, "verify", *own, "--rounds", 2, "--peer", address, "--wait", 30, env=TOKEN) as running:
            wait_for(lambda: "CREATE_QP" in ib.commands(), timeout=60)
            ib.add("ib_port_cntrs_grp_data_layout", symbol_error_counter=1)
            assert running.finish(timeout=200) == 1
        assert [line.split()[1] for line in running.output.splitlines() if line.startswith("FAIL")] == ["errors"]
        ib.control("blackhole", "on")
        assert verify(*own, "--peer", address, status=1)["probe", f"{ib.device}:1"] == "fail"
    assert list(tmp_path.iterdir()) == []
