"""`rdmatop probe` on a real RDMA stack."""

import json
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.lab import AS_NOBODY, cgroup, drop, link_change, netem, rdma, restore_wire
from support.probes import TOKEN, causes, check, listener, passed, with_status
from support.programs import RDMATOP, Background, rdmatop_json, run, wait_for

faults = pytest.mark.faults
PAIR = ("probe", "--device", "rxe0", "--to", "rxe1")
STATES = {"create", "to_init", "to_rtr", "to_rts", "to_reset", "teardown"}


def resources():
    return [{key: device[key] for key in ("ifname", "pd", "cq", "qp", "mr", "ctx", "srq")} for device in rdma("res")]


def failing(*options, transport="rc", under=()):
    """The first failure of a probe from rxe0 to rxe1, all of whose failures must have one cause."""
    report = json.loads(run(*under, RDMATOP, *PAIR, "--transport", transport, "--json", *options, status=1).stdout)
    assert len(causes(report)) == 1, with_status(report, "fail")
    failure = with_status(report, "fail")[0]
    assert failure["step"] and failure["next"]
    return failure


def test_every_operation_of_every_transport_passes_between_two_devices(devices):
    report = rdmatop_json("probe", "--device", devices[0], "--to", devices[1])
    assert STATES | {"send", "send_imm", "write", "write_imm", "read", "latency"} <= passed(report, "RC")
    assert STATES | {"send", "send_imm", "fan_out"} <= passed(report, "UD")
    assert STATES | {"shared_receive", "limit_event"} <= passed(report, "SRQ")
    latency = check(report, "RC", "latency")["latency_ns"]
    assert 0 < latency["p50"] <= latency["p99"] <= latency["max"]


@faults
def test_the_default_probe_is_loopback_with_few_packets_and_no_errors_and_leaves_nothing():
    before = resources()
    report = rdmatop_json("probe")
    assert [(path["from"]["device"], path["to"]["device"]) for path in report["paths"]] == [
        ("rxe0",) * 2,
        ("rxe1",) * 2,
    ]
    assert {(r["transport"], r["errno"]) for r in with_status(report, "unsupported")} == {("XRC", "EOPNOTSUPP")}
    assert {"compare_swap", "fetch_add"} <= passed(report, "RC") and "write_imm" in passed(report, "UC")
    for path in report["paths"]:
        changes = {change["name"]: change["increase"] for change in path["counter_changes"]}
        assert 0 < changes["sent_pkts"] < 4000
        assert not {"rcvd_rnr_err", "send_rnr_err", "retry_exceeded_err"} & set(changes)
        assert (path["from"]["gid_index"], path["from"]["gid_type"]) == (1, "RoCE v2")
    assert resources() == before


@faults
def test_stress_against_a_listener_meets_a_receiver_that_is_not_ready():
    with listener("--device", "rxe1", "--sessions", 1) as (process, address):
        report = rdmatop_json("probe", "--device", "rxe0", "--peer", address, "--stress", env=TOKEN)
        assert process.finish() == 0
    assert "status 13" in check(report, "SRQ", "rnr")["detail"]
    assert check(report, "RC", "bandwidth")["bits_per_second"] > 0
    assert {"multicast", "to_error"} <= passed(report, "UD") and "to_sqd" in passed(report, "RC")
    assert {"port": "127.0.0.1 rxe1:1", "name": "send_rnr_err"} in (
        {"port": change["port"], "name": change["name"]} for change in report["paths"][0]["counter_changes"]
    )


@faults
def test_the_traffic_class_is_on_the_wire():
    with drop("ip dscp != 26"):
        rdmatop_json(*PAIR, "--transport", "rc,ud", "--round-trips", 1, env={"NCCL_IB_TC": "106"})


@faults
def test_a_port_that_is_down_is_named():
    with link_change("veth1", "down"):
        wait_for(lambda: all(link["state"] == "DOWN" for link in rdma("link")))
        assert failing()["cause"] == "port_down"


@faults
def test_an_empty_gid_is_named_with_those_that_would_do():
    failure = failing("--gid-index", 9)
    assert failure["cause"] == "gid_unusable" and "1 (192.0.2.1, RoCE v2)" in failure["detail"]


@faults
def test_a_missing_route_is_named():
    rule = ("pref", 5, "to", "192.0.2.2", "unreachable")
    run("ip", "rule", "add", *rule)
    try:
        failure = failing()
    finally:
        run("ip", "rule", "del", *rule)
    assert failure["cause"] == "no_route" and "ip route get 192.0.2.2 from 192.0.2.1" in failure["next"]


@faults
def test_a_next_hop_that_does_not_answer_is_no_route():
    run("nft", "-f", "-", stdin="table arp lab {\nchain in { type filter hook input priority 0; policy drop; }\n}\n")
    try:
        run("ip", "neigh", "del", "192.0.2.2", "dev", "veth0")
        failure = failing()
    finally:
        run("nft", "delete", "table", "arp", "lab")
        restore_wire()
    assert (failure["check"], failure["cause"], failure["errno"]) == ("to_rtr", "no_route", "ETIMEDOUT")


@faults
def test_total_loss_is_named_with_its_direction():
    with drop("iifname veth0"):
        failure = failing(transport="rc,uc")
    assert (failure["cause"], failure["completion_status"]) == ("total_loss", 12)
    assert "on the way back" in failure["detail"]


@faults
def test_the_loss_of_large_packets_is_named_with_the_size_that_passes():
    with drop("meta length > 1500"):
        failure = failing(transport="rc,uc,ud")
    assert (failure["cause"], failure["step"]) == ("large_packet_loss", "send of 4 KiB")
    assert "datagrams of 1 KiB get through" in failure["detail"]


@faults
def test_partial_loss_is_counted():
    with drop("iifname veth1 numgen inc mod 8 == 0"):
        failure = failing(transport="ud")
    assert (failure["cause"], failure["sent"], failure["lost"]) == ("partial_loss", 32, 4)
    with netem("veth0", "loss", "20%"):
        assert failing(transport="uc")["cause"] == "partial_loss"


@faults
def test_loss_that_rc_hides_by_sending_again_is_found():
    with drop("iifname veth1 numgen inc mod 50 == 49"):
        failure = failing("--round-trips", 1)
    assert (failure["check"], failure["cause"]) == ("retransmits", "partial_loss")


@faults
def test_a_slow_path_between_software_devices_is_neither_stuck_nor_lossy():
    """A message of 64 KiB takes longer than the ACK timeout, and 16 of them longer than a verbs call may take."""
    with netem("veth0", "rate", "1300kbit"):
        report = rdmatop_json(*PAIR, "--transport", "rc", "--stress", "--round-trips", 1, "--timeout", 1)
    bandwidth = check(report, "RC", "bandwidth")
    assert bandwidth["bits_per_second"] < 2e6 and "not judged on a software device" in bandwidth["detail"]


def as_connectx(sysfs, rate):
    """The words that run a program to which sysfs shows the two devices as NICs."""
    for name in ("rxe0", "rxe1"):
        sysfs.add_mlx5(name, {"rate": rate})
    mount = 'mount --bind "$0" /sys/class/infiniband && exec "$@"'
    return ("unshare", "--mount", "sh", "-c", mount, sysfs.root / "class/infiniband")


@faults
def test_a_nic_far_below_its_links_rate_is_a_slow_path(sysfs):
    with netem("veth0", "rate", "7500kbit"):
        failure = failing("--stress", "--round-trips", 1, under=as_connectx(sysfs, "400 Gb/sec (4X NDR)"))
    assert (failure["check"], failure["cause"], failure["link_bits_per_second"]) == ("bandwidth", "slow_path", 400e9)


@faults
def test_a_path_far_slower_than_its_like_is_a_slow_path(sysfs):
    command = (*as_connectx(sysfs, "2.5 Gb/sec (1X SDR)"), RDMATOP, "probe", "--all-pairs", "--stress", "--json")
    with netem("veth0", "rate", "2500kbit"):
        report = json.loads(run(*command, "--round-trips", 1, status=1).stdout)
    (failure,) = with_status(report, "fail")
    assert (failure["device"], failure["peer_device"], failure["cause"]) == ("rxe0", "rxe1", "slow_path")
    assert "while rxe1:1 to rxe0:1 carried" in failure["detail"]


@faults
@pytest.mark.parametrize("limit, errno", [(65536, "ENOMEM"), (0, "EPERM")])
def test_a_memlock_limit_is_named(limit, errno):
    failure = failing(under=("prlimit", f"--memlock={limit}", *AS_NOBODY))
    assert (failure["cause"], failure["step"], failure["errno"]) == ("memlock_limit", "ibv_reg_mr", errno)


@faults
@pytest.mark.parametrize("limit, step", [("hca_object=2", "ibv_create_qp"), ("hca_handle=0", "ibv_open_device")])
def test_the_limit_of_an_ancestor_cgroup_is_named(limit, step):
    with cgroup("job/step", f"rxe1 {limit}") as inside:
        failure = failing(under=inside)
    assert (failure["cause"], failure["step"]) == ("cgroup_limit", step)
    assert f"/sys/fs/cgroup/job allows {limit} on rxe1" in failure["detail"]


@contextmanager
def closed_to_others(pattern):
    files = {file: file.stat().st_mode for file in Path("/dev/infiniband").glob(pattern)}
    try:
        for file in files:
            file.chmod(0o600)
        yield
    finally:
        for file, mode in files.items():
            file.chmod(mode)


@faults
def test_a_device_that_may_not_be_opened_is_named():
    with closed_to_others("uverbs*"):
        failure = failing(under=("prlimit", "--memlock=unlimited", *AS_NOBODY))
    assert (failure["cause"], failure["errno"]) == ("no_permission", "EACCES")


@faults
def test_a_refused_attribute_is_found_by_lowering_each():
    failure = failing("--inline", 100000, "--depth", 9999999)
    assert failure["cause"] == "attribute_refused"
    assert "max_inline_data=100000" in failure["detail"] and "max_send_wr=9999999" in failure["detail"]


@faults
def test_the_listener_frees_everything_when_its_client_is_killed():
    with listener("--device", "rxe1") as (process, address), drop("iifname veth1"):
        before = resources()
        with Background(RDMATOP, "probe", "--device", "rxe0", "--peer", address, env=TOKEN) as client:
            wait_for(lambda: resources()[1]["qp"] > before[1]["qp"])
            client.finish(signal.SIGKILL)
        wait_for(lambda: resources() == before)
        assert process.finish(signal.SIGINT) == 0
