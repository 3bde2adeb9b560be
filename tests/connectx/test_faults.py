"""Faults planted under the real mlx5 driver, each with the exact set of findings that it must give."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from support.exporter import Exporter
from support.lab import AS_NOBODY, cgroup, hold, qpload
from support.nics import KERNEL, NO_REGISTERS
from support.programs import RDMATOP, Background, run, wait_for

# poll, select, restart_syscall, futex, clock_nanosleep, epoll_wait, pselect6 and ppoll, on x86-64.
WAITING_CALLS = {"7", "23", "219", "202", "230", "232", "270", "271"}


def doctor(nic=None, under=()):
    """The findings, notes among them, by severity and id."""
    devices = ("--device", nic.device) if nic else ()
    report = json.loads(
        run(*under, RDMATOP, "doctor", "--json", "--window", 0.5, *NO_REGISTERS, *devices, status=None).stdout
    )
    return {f"{finding['severity']} {finding['id']}": finding for finding in report["findings"]}


def serve(nic, *arguments, **options):
    exporter = Exporter("--interval", 1, *NO_REGISTERS, "--device", nic.device, *arguments, **options)
    exporter.page(lambda page: page.find("rdma_resource_limit"))
    return exporter


def findings_of(page):
    return {f"{sample.labels['severity']} {sample.labels['id']}" for sample in page.find("rdma_finding")}


def raised(exporter, finding):
    return findings_of(exporter.page(lambda page: finding in findings_of(page)))


def send(nic, **settings):
    return qpload("send", nic.device, to=nic.peer.device, gid=nic.gid_index, **settings)


def stop_between_calls(exporter):
    """Leaves every thread stopped, at a moment when all of them are waiting."""
    while True:
        os.kill(exporter.pid, signal.SIGSTOP)
        tasks = list(Path(f"/proc/{exporter.pid}/task").iterdir())
        wait_for(lambda: all("(stopped)" in (task / "status").read_text() for task in tasks))
        if all((task / "syscall").read_text().split()[0] in WAITING_CALLS for task in tasks):
            return
        os.kill(exporter.pid, signal.SIGCONT)
        time.sleep(0.03)


def reported_errors(nic, reporter):
    shown = json.loads(run("devlink", "-j", "health", "show", f"pci/{nic.pci}", "reporter", reporter).stdout)
    return shown["health"][f"pci/{nic.pci}"][0]["error"]


def test_healthy_busy_nics_raise_nothing_and_get_no_trial_qp(ib, roce):
    with send(ib, seconds=600) as first, send(roce, seconds=600) as second, hold(ib.device, 300):
        first.wait_for_line("sending"), second.wait_for_line("sending")
        ib.commands()
        assert doctor() == {}
        assert "CREATE_QP" not in ib.commands()
        # The packaged service has no capability either.
        with Exporter("--interval", 1, under=AS_NOBODY) as service:
            page = service.page(lambda page: page.find("rdma_port_wire_rx_packets_total"))
    assert findings_of(page) == {"info limited_visibility"} and page.value("rdma_devices") == 4
    assert {sample.value for sample in page.find("rdma_source_success")} == {1}


def test_a_pulled_cable_is_critical(nic):
    with send(nic, seconds=1) as job:
        job.wait_for_line("status 0")
    nic.control("link", "down")
    wait_for(lambda: "DOWN" in nic.read("state"))
    findings = doctor(nic)
    assert set(findings) == {"critical link_down"} and findings["critical link_down"]["drain"]


def test_a_fatal_error_is_one_finding_during_and_after_the_recovery(ib, kernel_log):
    with serve(ib) as as_root, serve(ib, under=AS_NOBODY) as unprivileged, hold(ib.device, 100):
        ib.control("health", "0x8", "fatal")
        kernel_log.wait_for("health recovery succeeded")
        ib.start_port()
        for exporter in (as_root, unprivileged):
            page = exporter.page(lambda page: page.value("rdma_firmware_errors_total", reporter="fw_fatal") == 1)
            assert {each for each in findings_of(page) if not each.startswith("info")} == {"critical firmware_fault"}
    findings = doctor(ib)
    assert set(findings) == {"critical firmware_fault"} and findings["critical firmware_fault"]["drain"]
    with hold(ib.device, 1):
        (device,) = json.loads(run(RDMATOP, "snapshot", "--json", "--device", ib.device).stdout)["devices"]
    assert device["devx_qps"] == 0, "the QPs that the reset destroyed"

    # The driver does not recover a second error within a minute, and removes the RDMA device.
    ib.control("health", "0x8", "fatal")
    wait_for(lambda: not ib.port.exists())
    findings = doctor()
    assert set(findings) == {"critical firmware_fault"} and findings["critical firmware_fault"]["device"] == ib.pci


def test_a_stalled_firmware_is_critical_whether_or_not_it_answers(roce, kernel_log):
    roce.control("health", "stall")
    kernel_log.wait_for("health compromised")
    assert set(doctor(roce)) == {"critical firmware_fault"}

    # A firmware that has stopped answers no command either. The process cannot end until the hang does.
    roce.control("hang", "all")
    with Background(RDMATOP, "doctor", "--json", "--window", 0.5, *NO_REGISTERS, "--device", roce.device) as watching:
        try:
            (finding,) = json.loads(watching.wait_for_line('"findings"'))["findings"]
        finally:
            roce.control("mend")
    assert (finding["id"], finding["drain"]) == ("firmware_fault", True) and "does not answer" in finding["evidence"][
        -1
    ]


def test_a_syndrome_that_is_not_fatal_is_found_without_privilege_and_does_not_drain(ib):
    ib.control("health", "0x1")
    wait_for(lambda: reported_errors(ib, "fw"))
    findings = doctor(under=AS_NOBODY)
    assert set(findings) == {"warning firmware_fault"}
    assert (findings["warning firmware_fault"]["device"], findings["warning firmware_fault"]["drain"]) == (
        ib.device,
        False,
    )


def test_heat_and_a_cable_error_are_found(ib, roce, kernel_log):
    ib.control("event", "0x17", 0, 0, 0, 0, 1)
    roce.control("event", "0x16", 0, "0x00000003", "0x00000700")
    kernel_log.wait_for("High temperature"), kernel_log.wait_for("Cable error")
    found = {name: finding["device"] for name, finding in doctor().items()}
    assert found == {"warning high_temperature": ib.device, "warning cable_error": roce.device}


def test_a_nic_whose_commands_hang_is_a_finding_and_holds_up_no_other_interface(roce):
    # At this interval ethtool is due every two seconds.
    with Exporter("--interval", 0.2, *NO_REGISTERS, "--device", roce.device) as exporter:
        exporter.page(lambda page: page.find("rdma_port_wire_rx_packets_total"))
        # Stopped first, since a hang that begins inside a call of ethtool cannot be avoided.
        stop_between_calls(exporter)
        roce.control("hang", "all")
        os.kill(exporter.pid, signal.SIGCONT)
        try:
            assert raised(exporter, "warning limited_visibility") == {"warning limited_visibility"}
            for _ in range(3):
                time.sleep(0.8)
                run("ip", "link", "set", "lo", "up", timeout=10)
        finally:
            roce.control("mend")
        exporter.page(
            lambda page: page.value("rdma_device_stale") == 0 and page.find("rdma_port_wire_rx_packets_total")
        )


def test_a_slow_firmware_is_not_asked_for_ethtool_statistics(roce):
    roce.control("delay", 40_000)
    log = run(RDMATOP, "snapshot", "-v", "--device", roce.device, "--disable", "counters,resources,verbs").stderr
    assert "SIOCGIFINDEX" in log and "ETHTOOL" not in log


def test_a_full_nic_is_found_after_the_refusal_and_its_real_limit_is_remembered(ib):
    ib.control("limit", "CREATE_QP", 200)
    with hold(ib.device, 300) as job:
        ib.commands()
        findings = doctor(ib)
        assert set(findings) == {"critical qp_exhaustion"} and findings["critical qp_exhaustion"]["pid"] == job.pid
        assert ib.commands()["CREATE_QP"] == 1
        exporter = serve(ib, "--threshold", "hold_seconds=0")
        assert raised(exporter, "critical qp_exhaustion") == {"critical qp_exhaustion"}
    with exporter:
        assert doctor(ib) == {}
        page = exporter.page(lambda page: not findings_of(page))
        assert page.value("rdma_qps_at_refusal") == pytest.approx(200, abs=5)
        with hold(ib.device, 170):
            assert raised(exporter, "warning qp_exhaustion") - {"info qp_growth"} <= {"warning qp_exhaustion"}


def test_devx_qps_are_counted_by_root_and_bounded_by_others(ib):
    def device(*under):
        return json.loads(run(*under, RDMATOP, "snapshot", "--json", "--device", ib.device).stdout)["devices"][0]

    with cgroup("job") as in_cgroup, hold(ib.device, 10, in_cgroup, devx=200):
        counted, bounded = device(), device(*AS_NOBODY)
    assert counted["devx_qps"] == pytest.approx(200, abs=5) and counted["ceilings"][0]["used"] >= 210
    assert bounded["devx_qps"] is None and 200 <= bounded["devx_qps_at_most"] < 230


def test_a_qp_that_dies_of_retries_is_critical_on_either_kernel(nic):
    expected = "critical completion_errors" if KERNEL == "6.1" else "critical retry_exceeded"
    with serve(nic, "--threshold", "hold_seconds=0") as exporter:
        nic.control("blackhole", "on")
        with send(nic, timeout=10) as job:
            job.wait_for_line("status 12")
        assert raised(exporter, expected) == {expected}


def test_a_protection_error_is_critical(ib):
    with serve(ib) as exporter, send(ib, lkey="bad", linger="yes") as job:
        job.wait_for_line("status 4")
        assert raised(exporter, "critical completion_errors") == {"critical completion_errors"}


def test_a_dscp_without_an_entry_keeps_the_firmwares_priority(roce):
    def findings_with(traffic_class):
        with hold(roce.device, 1, ("env", f"NCCL_IB_TC={traffic_class}")):
            return set(doctor(roce))

    def dcb(*words):
        """Now and then it calls a change that it has made a protocol error."""
        if run("dcb", *words, status=None).returncode != 0:
            run("dcb", *words)

    dcb("pfc", "set", "dev", roce.netdev, "prio-pfc", "all:off", "3:on")
    dcb("app", "add", "dev", roce.netdev, "dscp-prio", "40:5")
    try:
        assert findings_with(106) == set()
        assert findings_with(160) == {"warning qos_mismatch"}
    finally:
        roce.power_cycle()
