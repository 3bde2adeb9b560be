"""`rdmatop probe` on one host, against the verbs stand-in: what Soft-RoCE cannot show."""

import ctypes
import errno
import os
import re
import struct
from collections import Counter

import pytest

from support.probes import MESH, Standin, causes, check, passed, with_status
from support.programs import Background, free_port, rdmatop, rdmatop_json, wait_for

PAIR = ("probe", "--device", "ib0", "--to", "ib1")
OPERATIONS = {"send", "send_imm", "write", "write_imm", "read", "compare_swap", "fetch_add"}


@pytest.fixture
def standin(tmp_path):
    return Standin(tmp_path)


def test_the_stand_in_carries_rdma_cores_own_xrc_ping_pong(standin):
    port = free_port()
    common = ("ibv_xsrq_pingpong", "-p", port, "-n", 50)
    with Background(*common, "-d", "ib0", "-c", 2, env=standin.host()) as server:
        wait_for(lambda: f":{port:04X} " in open("/proc/net/tcp").read() + open("/proc/net/tcp6").read())
        clients = [Background(*common, "-d", "ib1", "127.0.0.1", env=standin.host()) for _ in range(2)]
        with clients[0], clients[1]:
            assert [client.finish() for client in clients] == [0, 0], clients[0].output
        assert server.finish() == 0, server.output
    assert all("success" in program.output for program in (server, *clients))
    assert standin.untidy() == []


def test_the_stand_in_refuses_a_missing_and_a_surplus_attribute_as_the_kernel_does(standin, monkeypatch):
    monkeypatch.setenv("VERBS_STANDIN_DIR", str(standin.folder))
    verbs = ctypes.CDLL(standin.host()["LD_PRELOAD"])

    def make(name, *arguments):
        getattr(verbs, name).restype = ctypes.c_void_p
        return ctypes.c_void_p(getattr(verbs, name)(*arguments))

    context = make("ibv_open_device", ctypes.c_void_p.from_address(make("ibv_get_device_list", None).value))
    pd, cq = make("ibv_alloc_pd", context), make("ibv_create_cq", context, 1, None, None, 0)
    xrc_send, state, access, pkey, port, qkey = 9, 1, 8, 16, 32, 64
    assert not make("ibv_create_qp", pd, struct.pack("4P7I", 0, 0, 0, 0, 1, 0, 1, 0, 0, xrc_send, 0))
    qp = make("ibv_create_qp", pd, struct.pack("4P7I", 0, cq.value, 0, 0, 1, 0, 1, 0, 0, xrc_send, 0))
    init_on_port_1 = struct.pack("I125xB14x", 1, 1)
    required = state | access | pkey | port
    answers = [verbs.ibv_modify_qp(qp, init_on_port_1, mask) for mask in (required - pkey, required | qkey, required)]
    assert answers == [errno.EINVAL, errno.EINVAL, 0]


def test_every_transport_passes_on_infiniband_and_nothing_is_left(standin):
    report = rdmatop_json(*PAIR, "--stress", env=standin.host())
    assert OPERATIONS | {"latency", "bandwidth"} <= passed(report, "RC")
    assert OPERATIONS | {"open_qp", "srq_routing", "send_back", "bad_srq_number", "teardown"} <= passed(report, "XRC")
    assert {"shared_receive", "limit_event", "rnr"} <= passed(report, "SRQ")
    assert {result["check"] for result in with_status(report, "unsupported")} == {"to_sqd", "multicast"}
    assert [report["paths"][0][end]["lid"] for end in ("from", "to")] == [1, 2]
    assert standin.untidy() == []


def test_xrc_shares_one_domain_between_processes_that_each_have_an_srq(standin):
    report = rdmatop_json(*PAIR, "--transport", "xrc", env=standin.host())
    far = [(pid, event) for pid, device, event in standin.journal() if device == "ib1"]
    receivers = {pid for pid, event in far if event == "create srq XRC"}
    assert len(receivers) == 2
    assert {pid for pid, event in far if event == "create qp_handle"} == receivers
    assert len({event for _, event in far if event.startswith("create xrcd")}) == 1
    assert sorted(event for _, event in far if event.startswith("create qp ")) == [
        "create qp XRC_INI",
        "create qp XRC_TGT",
    ]
    assert (check(report, "XRC", "qp_count")["qps_used"], check(report, "XRC", "qp_count")["qps_with_rc"]) == (2, 4)
    assert not any(os.path.exists(f"/proc/{pid}") for pid in receivers)


def test_the_debug_log_has_each_check_and_each_program_run(standin):
    log = rdmatop("-v", *PAIR, "--transport", "xrc", env=standin.host()).stderr
    assert re.search(r"check XRC qp_count, ib0:1 to ib1:1.* ok", log)
    assert len(re.findall(r"run /proc/self/exe probe xrc-receiver.* exit 0", log)) == 4


def test_the_default_probe_provokes_nothing(standin):
    report = rdmatop_json(*PAIR, env=standin.host())
    assert not {"rnr", "bad_srq_number", "bandwidth", "multicast", "to_error"} & {r["check"] for r in report["results"]}
    assert report["gpu_memory_tested"] is False


@pytest.mark.parametrize(
    "far, transport, name, cause, told",
    [
        ("misroute", "XRC", "srq_routing", "wrong_behaviour", "arrived at SRQ"),
        ("wrong_qpn", "XRC", "qp_count", "wrong_behaviour", "not through TGT QP"),
        ("corrupt", "RC", "send", "data_corrupt", "wrong from byte 63"),
        ("corrupt", "UD", "send", "data_corrupt", "wrong from byte 63"),
        ("starved", "RC", "send", "receiver_not_ready", "status 13"),
        ("island=1", "XRC", "srq_routing", "total_loss", "status 12"),
        ("no_sm", "RC", "port", "port_down", "subnet manager"),
        ("roce", "RC", "port", "link_type_mismatch", "Ethernet"),
        ("max_qp=0", "RC", "create", "device_limit", "at ib1:1"),
    ],
)
def test_a_fault_is_named_with_its_step_and_a_next_command(standin, far, transport, name, cause, told):
    report = rdmatop_json(*PAIR, "--transport", transport, env=standin.host(f"ib0 ib1,{far}"), status=1)
    (failure,) = with_status(report, "fail")
    assert (failure["check"], failure["cause"]) == (name, cause)
    assert told in failure["detail"] and failure["step"] and failure["next"]
    assert standin.untidy() == []


@pytest.mark.parametrize("device, told", [("mlx5_0", "129 (0x81: the ACK timeout"), ("other0", "129 (0x81)")])
def test_a_vendor_error_is_explained_only_on_its_vendors_devices(standin, device, told):
    host = standin.host(f"{device},vendor_err=0x81 ib1,island=1")
    report = rdmatop_json("probe", "--device", device, "--to", "ib1", "--transport", "rc", env=host, status=1)
    assert told in check(report, "RC", "send")["detail"]


def test_a_call_that_never_returns_is_a_failed_check(standin):
    report = rdmatop_json(*PAIR, "--timeout", 0.5, env=standin.host("ib0 ib1,hang"), status=1)
    assert check(report, "RC", "create")["cause"] == "device_stuck"


def test_each_attribute_at_fault_is_named_with_what_would_do(standin):
    report = rdmatop_json(*PAIR, "--transport", "rc", "--inline", 300, "--sge", 4, env=standin.host(), status=1)
    failure = check(report, "RC", "create")
    assert (failure["cause"], failure["errno"]) == ("attribute_refused", "EINVAL")
    assert "max_inline_data=300 is too large (256 is accepted)" in failure["detail"]
    assert "max_send_sge=4" in failure["detail"] and "max_send_wr" not in failure["detail"]


@pytest.mark.parametrize(
    "words, lacking",
    [
        ("efa", {"RC create", "UC create", "XRC create", "SRQ create"}),
        ("no_uc", {"UC create"}),
        ("no_atomics", {"RC compare_swap", "RC fetch_add", "XRC compare_swap", "XRC fetch_add"}),
        ("iwarp", {"RC port", "UC port", "UD port", "XRC port", "SRQ port"}),
    ],
)
def test_what_a_device_lacks_is_unsupported_and_no_failure(standin, words, lacking):
    report = rdmatop_json("probe", env=standin.host(f"nic0,{words}"))
    assert {f"{r['transport']} {r['check']}" for r in with_status(report, "unsupported")} == lacking


def test_another_infiniband_subnet_is_addressed_by_gid_and_the_smaller_mtu_is_used(standin):
    report = rdmatop_json(*PAIR, "--transport", "rc,ud", env=standin.host("ib0 ib1,subnet=1,mtu=1024"))
    assert report["paths"][0]["mtu"] == 1024


def test_a_port_that_is_down_is_passed_over_unless_it_is_named(standin):
    host = standin.host("ib0 ib1,down")
    assert rdmatop_json("probe", "--transport", "ud", env=host)["skipped"] == ["ib1:1 is down"]
    assert causes(rdmatop_json("probe", "--device", "ib1", env=host, status=1)) == {"port_down"}


def test_the_probe_takes_the_service_level_and_traffic_class_of_the_job(standin):
    devices = "ib0,roce,sl=3,tc=106 ib1,roce,sl=3,tc=106"
    arguments = (*PAIR, "--transport", "rc,ud")
    settings = {"NCCL_IB_SL": "3", "NCCL_IB_TC": "106"}
    assert causes(rdmatop_json(*PAIR, "--transport", "rc", "--sl", 3, env=standin.host(devices), status=1)) == {
        "total_loss"
    }
    rdmatop(*arguments, env=standin.host(devices, **settings))
    rdmatop(*arguments, "--sl", 3, "--tc", 106, env=standin.host(devices, NCCL_IB_TC="0"))
    with Background("sh", "-c", "echo up; exec sleep 60", env=settings) as job:
        job.wait_for_line("up")
        report = rdmatop_json(*arguments, "--like-pid", job.pid, env=standin.host(devices, NCCL_IB_SL="1"))
    assert {"name": "NCCL_IB_TC", "value": "106", "source": f"pid {job.pid}"} in report["settings"]


def test_nccls_variables_choose_the_ports_and_the_gid(standin, tmp_path):
    conf = tmp_path / "nccl.conf"
    conf.write_bytes(b"\xef\xbb\xbfNCCL_IB_HCA=^r1\r\n# NCCL_IB_GID_INDEX=0\r\n")
    host = standin.host("r0,roce r1,roce r10,roce", NCCL_CONF_FILE=str(conf))
    (path,) = rdmatop_json("probe", "--transport", "ud", env=host)["paths"]
    assert (path["from"]["device"], path["from"]["gid_index"], path["from"]["gid_type"]) == ("r0", 3, "RoCE v2")
    assert {device for _, device, _ in standin.journal()} == {"r0"}
    (path,) = rdmatop_json("probe", "--transport", "ud", "--hca", "=r1", "--gid-index", 2, env=host)["paths"]
    assert (path["from"]["device"], path["from"]["gid_index"]) == ("r1", 2)


@pytest.mark.parametrize(
    "arguments, told",
    [
        (("--device", "nope"), "no device matches 'nope'"),
        (("--to", "nope"), "no device matches 'nope'"),
        (("--port", 2), "no port 2"),
        (("--hca", "mlx5"), "NCCL_IB_HCA matches no port"),
        (("--to", "ib1", "--peer", "127.0.0.1"), "cannot be used with --peer"),
        (("--transport", "rd"), "--transport"),
        (("--tc", 256), "must be from 0 to 255"),
        (("--timeout", 21), "from 0.5 to 20"),
        (("--flows", 17), "--flows"),
        (("--like-pid", 2**31 - 1), "there is no process"),
        (("xrc-receiver",), "only the XRC check"),
        (("capacity",), "exactly one device"),
        (("capacity", "--device", "ib0"), "cannot see who uses ib0"),
    ],
)
def test_what_cannot_be_done_exits_with_2_and_the_reason(standin, arguments, told):
    done = rdmatop("probe", *arguments, env=standin.host(), status=2)
    assert told in done.stderr and done.stdout == ""


def test_a_host_without_a_device_is_told_so(standin):
    assert "RDMA device" in rdmatop("probe", env=standin.host(""), status=2).stderr


def test_capacity_finds_the_devices_real_limit_and_frees_everything(standin):
    host = standin.host("ib0,max_qp=300")
    report = rdmatop_json("probe", "capacity", "--device", "ib0", "--force", env=host)
    assert (report["created"], report["max_qp"], report["stopped_by"]) == (300, 600, "device_limit")
    assert standin.untidy() == []


def test_plan_counts_the_qps_of_a_real_xrc_mesh(standin):
    planned = rdmatop_json("plan", "--nodes", 3, "--procs", 4, "--max-qp", 1000)["transports"]["XRC"]["qps_per_node"]
    with Background(MESH, "XRC", 4, "a", "b", "c", env=standin.host("a b c")) as mesh:
        assert mesh.wait_for_line("delivered") == f"delivered {12 * 8}"
    made = Counter(device for _, device, event in standin.journal() if event.startswith("create qp "))
    assert made == {"a": planned, "b": planned, "c": planned}
