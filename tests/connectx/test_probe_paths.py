"""Which paths `rdmatop probe` tries on the real mlx5 driver, and how it judges them."""

import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.nics import NICS
from support.probes import TOKEN, causes, check, listener, with_status
from support.programs import rdmatop, rdmatop_json, run, wait_for

QUICK = ("--transport", "rc", "--round-trips", 1)


def pairs(report):
    return {(path["from"]["device"], path["to"]["device"]): path["status"] for path in report["paths"]}


@contextmanager
def ipv4_settings(nic, **settings):
    """On the netdevs of `nic` and its peer. Putting them back spares a restart of the driver."""
    folders = [Path(f"/proc/sys/net/ipv4/conf/{each.netdev}") for each in (nic, nic.peer)]
    usual = {folder / name: (folder / name).read_text() for folder in folders for name in settings}
    try:
        for file in usual:
            file.write_text(str(settings[file.name]))
        run("ip", "neigh", "flush", "all")
        yield
    finally:
        for file, value in usual.items():
            file.write_text(value)


def test_two_local_ports_that_linux_keeps_apart_get_the_sysctls_that_join_them(roce):
    command = ("probe", "--all-pairs", "--device", f"{roce.device},{roce.peer.device}", *QUICK)
    with ipv4_settings(roce, accept_local=0, rp_filter=1, arp_ignore=0):
        report = rdmatop_json(*command, status=1)
        assert causes(report) == {"local_source_dropped"} and report["conclusions"] == []
        failure = with_status(report, "fail")[0]
        assert f"accept_local is 0 on {roce.peer.netdev}" in failure["detail"]
        for step in failure["next"]:
            run(*shlex.split(step, comments=True))
        rdmatop("probe", "--device", roce.device, "--to", roce.peer.device, *QUICK)


@pytest.mark.only_on("6.12")
def test_all_pairs_keeps_to_each_fabric_but_a_path_that_is_asked_for_fails(ib, roce):
    ib.peer.control("field", "hca_vport_context", "sm_lid=7")
    ib.peer.control("rail", 1)
    report = rdmatop_json("probe", "--all-pairs", "--exclude", roce.peer.device, *QUICK)
    assert all(near == far for near, far in pairs(report))
    assert report["skipped"] == [
        "paths between InfiniBand subnets (their subnet managers have LIDs 1 and 7)",
        "paths between link layers",
    ]
    failure = check(
        rdmatop_json("probe", "--device", ib.device, "--to", ib.peer.device, *QUICK, status=1), "RC", "send"
    )
    assert failure["cause"] == "no_route" and "different InfiniBand subnets" in failure["detail"]


@pytest.mark.only_on("6.1")
def test_a_port_that_carries_a_small_share_of_its_link_passes(ib):
    result = check(rdmatop_json("probe", "--device", ib.device, "--stress", *QUICK), "RC", "bandwidth")
    assert 0 < result["bits_per_second"] < result["link_bits_per_second"] / 10


@pytest.mark.only_on("6.12")
def test_slow_firmware_is_not_stuck_even_behind_a_listener(ib):
    """With this timeout the listener may be silent for 3 s. Reading the port's counters takes it longer."""
    with listener("--device", ib.peer.device) as (_, address):
        ib.peer.control("delay", 55_000)
        rdmatop("probe", "--device", ib.device, "--peer", address, *QUICK, "--timeout", 0.5, env=TOKEN, timeout=300)


@pytest.mark.only_on("6.12")
def test_ece_is_negotiated_where_the_firmware_has_it_unless_nccl_is_told_not_to(ib):
    def negotiates(**env):
        return "ece_options" in check(rdmatop_json("probe", "--device", ib.device, *QUICK, env=env), "RC", "to_rtr")

    assert not negotiates()
    ib.control("field", "cmd_hca_cap", "ece_support=1")
    ib.restart_driver()
    assert negotiates() and not negotiates(NCCL_IB_ECE_ENABLE="0")


@pytest.mark.only_on("6.1")
def test_a_port_with_no_address_is_skipped_unless_it_is_named_or_alone(roce):
    bare = roce.peer
    address = (f"{bare.address}/24", "dev", bare.netdev)
    run("ip", "address", "del", *address)
    try:
        wait_for(lambda: not bare.read(f"gids/{bare.gid_index}").endswith(":0204"))
        report = rdmatop_json("probe", "--device", "mlx5_[23]", *QUICK)
        assert (list(pairs(report)), report["skipped"]) == ([(roce.device,) * 2], [f"the unused port {bare.device}:1"])
        others = ",".join(each.device for each in NICS if each != bare)
        for options in (("--device", f"{roce.device},{bare.device}"), ("--exclude", others)):
            assert pairs(rdmatop_json("probe", *options, *QUICK))[bare.device, bare.device] == "pass"
    finally:
        run("ip", "address", "add", *address)
        bare.wait_until_active()


def test_the_drivers_own_qps_do_not_make_a_nic_busy(nic):
    assert rdmatop_json("probe", "capacity", "--device", nic.device, "--max", 5)["created"] == 5
