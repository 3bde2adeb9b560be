"""The lab itself: were its faults without effect, or did they outlast a test, the other tests would prove nothing."""

import json
from pathlib import Path

import pytest

from support.lab import hold, qpload
from support.programs import Background, free_port, run, wait_for


def send(nic, **settings):
    """The sender's last line."""
    with qpload("send", nic.device, to=nic.peer.device, gid=nic.gid_index, seconds=1, **settings) as sender:
        return sender.wait_for_line("status")


def health_errors(nic):
    reporters = json.loads(run("devlink", "-j", "health", "show").stdout)["health"][f"pci/{nic.pci}"]
    return {reporter["reporter"]: reporter["error"] for reporter in reporters if reporter.get("error")}


def assert_as_new(nic):
    assert (nic.read("state"), nic.read("hw_counters/out_of_buffer")) == ("4: ACTIVE", "0")
    assert (nic.debugfs / "commands/CREATE_QP/failed").read_text() == "0\n"
    assert health_errors(nic) == {}
    assert "mlx5" not in run("dmesg").stdout


def test_rdma_cores_own_xrc_program_passes(nic):
    port = free_port()
    pingpong = ("ibv_xsrq_pingpong", "-n", 10, "-p", port, *(("-g", nic.gid_index) if nic.roce else ()))
    with Background(*pingpong, "-d", nic.device) as server:
        wait_for(lambda: f":{port:04X} " in Path("/proc/net/tcp").read_text() + Path("/proc/net/tcp6").read_text())
        run(*pingpong, "-d", nic.peer.device, "127.0.0.1")
        assert server.finish() == 0, server.output
    assert int(nic.read("counters/port_xmit_data")) > 0


def test_counters_and_commands_are_the_firmwares(ib, roce):
    ib.add("ib_port_cntrs_grp_data_layout", symbol_error_counter=5)
    ib.commands()
    assert ib.read("counters/symbol_error") == "5"
    assert ib.commands()["ACCESS_REG:ppcnt_reg"] == 1
    roce.add("eth_802_3_cntrs_grp_data_layout", a_frame_check_sequence_errors=6)
    assert "rx_crc_errors_phy: 6\n" in run("ethtool", "-S", roce.netdev).stdout
    with pytest.raises(AssertionError, match="mlx5_ifc.h has no"):
        ib.add(no_such_counter=1)


def test_a_hang_holds_a_read_until_it_ends(ib):
    ib.control("hang", "QUERY_VPORT_COUNTER")
    with Background("cat", ib.port / "counters/port_xmit_data") as reader:
        wait_for(lambda: "cmd_exec" in Path(f"/proc/{reader.pid}/stack").read_text())
        assert ib.read("state") == "4: ACTIVE" and reader.process.poll() is None
        ib.control("mend")
        assert reader.finish() == 0 and reader.output.strip().isdigit()


def test_the_driver_recovers_from_a_fatal_error(roce, kernel_log):
    roce.control("health", 8, "fatal")
    kernel_log.wait_for(f"{roce.pci}: health recovery succeeded")
    roce.start_port()
    assert health_errors(roce)["fw_fatal"] == 1
    assert send(roce).startswith("status 0 ")


def test_faults_reach_the_driver_and_are_left_for_the_clean_up(ib, roce, kernel_log):
    assert_as_new(roce)
    roce.control("blackhole", "on")
    assert send(roce, retries=1, timeout=10) == "status 12 delivered 0"
    roce.add(out_of_buffer=7)
    wait_for(lambda: roce.read("hw_counters/out_of_buffer") == "7")
    roce.control("event", 0x17, 0, 0, 0, 0, 1)
    kernel_log.wait_for("High temperature")
    roce.control("link", "down")
    wait_for(lambda: roce.read("state") == "1: DOWN")

    ib.control("limit", "CREATE_QP", ib.objects()["CREATE_QP"] + 3)
    with hold(ib.device, 10) as holder:
        assert holder.wait_for_line("held").startswith("held 3 ")
    assert (ib.debugfs / "commands/CREATE_QP/last_failed_mbox_status").read_text() == "8\n"
    ib.control("health", 1)
    wait_for(lambda: health_errors(ib) == {"fw": 1})
    ib.control("health", "stall")
    kernel_log.wait_for("health compromised")
    ib.control("hang", "all")


def test_the_clean_up_leaves_nothing_of_them(nic):
    assert_as_new(nic)
    assert send(nic).startswith("status 0 ")
