"""`rdmatop probe` on the real mlx5 driver and libmlx5. The golden cases in support/lab_cases.py have more failures."""

import json
import re

import pytest

from support.exporter import Exporter
from support.probes import MESH, causes, other_device, passed, with_status
from support.programs import RDMATOP, Background, rdmatop, rdmatop_json, run, wait_for

one_kernel = pytest.mark.only_on("6.1")
OPERATIONS = {"send", "send_imm", "write", "write_imm", "read", "compare_swap", "fetch_add"}
TRANSPORTS = ("RC", "UC", "UD", "XRC", "SRQ")


def to_peer(nic, transport=None):
    chosen = ("--transport", transport) if transport else ()
    return ("probe", "--device", nic.device, "--to", nic.peer.device, "--round-trips", 5, *chosen)


def unsupported(report):
    return {f"{result['transport']} {result['check']}" for result in with_status(report, "unsupported")}


def without(folder):
    """The words that run a program for which the folder is empty."""
    return ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', folder)


def assert_no_crash(kernel_log):
    assert not re.search("segfault|general protection", kernel_log.text())


def test_every_check_of_every_transport_passes(nic, kernel_log):
    report = rdmatop_json(*to_peer(nic), "--stress", timeout=180)
    assert all("teardown" in passed(report, transport) for transport in TRANSPORTS)
    assert OPERATIONS | {"latency", "bandwidth"} <= passed(report, "RC")
    assert OPERATIONS | {"open_qp", "srq_routing", "send_back", "bad_srq_number"} <= passed(report, "XRC")
    assert {"shared_receive", "limit_event", "rnr"} <= passed(report, "SRQ")
    lacking = {result["check"] for result in with_status(report, "unsupported")}
    assert lacking == ({"to_sqd"} if nic.roce else {"to_sqd", "multicast"})
    assert_no_crash(kernel_log)


def test_a_scheduled_probe_passes_provokes_nothing_and_leaves_nothing(ib, roce, kernel_log):
    with Exporter("--device", f"{ib.device},{roce.device}", "--probe") as exporter:
        page = exporter.page(lambda page: page.find("rdma_probe_success"), timeout=180)
        results = {(s.labels["device"], s.labels["transport"]): s.value for s in page.find("rdma_probe_success")}
        assert results == {(nic.device, transport): 1 for nic in (ib, roce) for transport in TRANSPORTS}
        wait_for(lambda: ib.contexts() == roce.contexts() == 0)
    errors = ("out_of_buffer", "rnr_nak_retry_err", "req_remote_invalid_request", "req_remote_access_errors")
    assert {nic.read(f"hw_counters/{name}") for nic in (ib, roce) for name in errors} == {"0"}
    assert_no_crash(kernel_log)


@one_kernel
def test_xrc_shares_one_domain_between_processes_that_each_have_an_srq(ib):
    log = rdmatop("-v", *to_peer(ib, "xrc")).stderr
    assert re.search(r"check XRC qp_count, mlx5_0:1 to mlx5_1:1.* ok", log)
    assert len(re.findall(r"run /proc/self/exe probe xrc-receiver.* exit 0", log)) == 4
    commands = ib.peer.commands()
    assert [commands[name] for name in ("ALLOC_XRCD", "CREATE_XRC_SRQ", "CREATE_QP")] == [1, 2, 2]


@one_kernel
@pytest.mark.parametrize(
    "fault, transport, name, cause, told",
    [
        ("defect names-wrong-qp", "XRC", "qp_count", "wrong_behaviour", "not through TGT QP"),
        ("defect corrupts-data", "UD", "send", "data_corrupt", "wrong from byte 63"),
        ("blackhole on", "XRC", "srq_routing", "total_loss", "129 (0x81: the ACK timeout"),
    ],
)
def test_a_fault_is_named_with_its_step_and_a_next_command(ib, fault, transport, name, cause, told):
    ib.peer.control(*fault.split())
    (failure,) = with_status(rdmatop_json(*to_peer(ib, transport), status=1), "fail")
    assert (failure["check"], failure["cause"]) == (name, cause)
    assert told in failure["detail"] and failure["step"] and failure["next"]


@one_kernel
def test_a_vendor_error_is_not_explained_where_the_vendor_is_unknown(ib):
    ib.control("blackhole", "on")
    run("rdma", "dev", "set", ib.device, "name", "other0")
    command = (RDMATOP, "probe", "--device", "other0", "--transport", "rc", "--json")
    (failure,) = with_status(json.loads(run(*without("/sys/class/infiniband"), *command, status=1).stdout), "fail")
    assert "vendor error 129 (0x81)" in failure["detail"]


@one_kernel
def test_what_a_nic_lacks_is_unsupported_and_no_failure(ib):
    ib.control("field", "cmd_hca_cap", "uc=0", "atomic=0")
    ib.restart_driver()
    report = rdmatop_json("probe", "--device", ib.device, "--transport", "rc,uc", "--round-trips", 1)
    assert unsupported(report) == {"UC create", "RC compare_swap", "RC fetch_add"}


@one_kernel
def test_efa_passes_with_datagrams_alone(ib):
    report = rdmatop_json(*to_peer(ib), env=other_device("efa"))
    assert unsupported(report) == {"RC create", "UC create", "XRC create", "SRQ create"}
    assert "send" in passed(report, "UD")


@one_kernel
def test_another_infiniband_subnet_is_addressed_by_gid_and_the_smaller_mtu_is_used(ib):
    ib.peer.control("subnet", 1)
    ib.peer.control("field", "pmtu_reg", "oper_mtu=1024")
    ib.peer.restart_driver()
    report = rdmatop_json(*to_peer(ib, "rc,ud"))
    assert report["paths"][0]["mtu"] == 1024 and "send" in passed(report, "RC") & passed(report, "UD")


@one_kernel
def test_a_port_that_is_down_fails_if_it_is_named(ib):
    ib.control("link", "down")
    assert causes(rdmatop_json("probe", "--device", ib.device, status=1)) == {"port_down"}


@one_kernel
def test_the_probe_takes_the_service_level_of_the_job_unless_it_is_given(roce):
    def priorities_used(*options, env):
        pages = [f"eth_per_prio_grp_data_layout@{priority}" for priority in range(1, 8)]
        before = [roce.control("field", page, "tx_frames") for page in pages]
        rdmatop(*to_peer(roce, "rc"), *options, env=env)
        return [page[-1] for page, old in zip(pages, before) if roce.control("field", page, "tx_frames") != old]

    assert priorities_used(env={"NCCL_IB_SL": "3"}) == ["3"]
    assert priorities_used("--sl", 4, env={"NCCL_IB_SL": "3"}) == ["4"]
    with Background("sh", "-c", "echo up; exec sleep 600", env={"NCCL_IB_SL": "5"}) as job:
        job.wait_for_line("up")
        assert priorities_used("--like-pid", job.pid, env={"NCCL_IB_SL": "3"}) == ["5"]


@one_kernel
def test_nccls_variables_choose_the_ports_and_the_gid(tmp_path):
    conf = tmp_path / "nccl.conf"
    conf.write_bytes(b"\xef\xbb\xbfNCCL_IB_HCA=^mlx5_0,mlx5_1,mlx5_3\r\n# NCCL_IB_GID_INDEX=0\r\n")

    def chosen(*options):
        command = ("probe", "--transport", "ud", "--round-trips", 1, *options)
        (path,) = rdmatop_json(*command, env={"NCCL_CONF_FILE": str(conf)})["paths"]
        return path["from"]["device"], path["from"]["gid_index"], path["from"]["gid_type"]

    assert chosen() == ("mlx5_2", 3, "RoCE v2")
    assert chosen("--hca", "=mlx5_3", "--gid-index", 2) == ("mlx5_3", 2, "IB/RoCE v1")


@one_kernel
@pytest.mark.parametrize(
    "arguments, told",
    [
        (("--device", "nope"), "no device matches 'nope'"),
        (("--to", "nope"), "no device matches 'nope'"),
        (("--port", 2), "no port 2"),
        (("--hca", "nope"), "NCCL_IB_HCA matches no port"),
        (("capacity",), "exactly one device"),
    ],
)
def test_a_choice_of_no_port_exits_with_2_and_the_reason(arguments, told):
    done = rdmatop("probe", *arguments, status=2)
    assert told in done.stderr and done.stdout == ""


@one_kernel
def test_a_container_without_the_devices_is_told_so():
    assert "RDMA device" in run(*without("/dev/infiniband"), RDMATOP, "probe", status=2).stderr


@one_kernel
def test_capacity_stops_short_of_half_of_max_qp(ib):
    ib.control("field", "cmd_hca_cap", "log_max_qp=8")
    ib.restart_driver()
    report = rdmatop_json("probe", "capacity", "--device", ib.device)
    assert (report["stopped_by"], report["max_qp"]) == ("safety_margin", 256)
    assert report["created"] + report["in_use_before"] == 115


@one_kernel
def test_plan_counts_the_qps_of_a_real_xrc_mesh(ib):
    planned = rdmatop_json("plan", "--nodes", 2, "--procs", 3, "--max-qp", 1000)["transports"]["XRC"]["qps_per_node"]
    with Background(MESH, "XRC", 3, ib.device, ib.peer.device) as mesh:
        assert mesh.wait_for_line("delivered") == f"delivered {6 * 3}"
    assert [nic.commands()["CREATE_QP"] for nic in (ib, ib.peer)] == [planned, planned]
