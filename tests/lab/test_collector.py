"""The collector against the kernel, with iproute2 as the judge."""

import json
import re
import shutil
import signal
from collections import Counter

import pytest

from support.lab import AS_NOBODY, cgroup, hold, kernel_calls, qpload, rdma
from support.programs import RDMATOP, Background, rdmatop, rdmatop_json, run, wait_for
from support.recordings import samples_in


def snapshot(name, *options, under=()):
    return json.loads(run(*under, RDMATOP, "snapshot", "--json", "--device", name, *options).stdout)["devices"][0]


def qps_by_pid(device):
    return {process["pid"]: process["qps"] for process in device["processes"]}


def test_the_log_shows_each_reader_and_a_disabled_one_is_silent(devices):
    calls = {
        "resources": "netlink RES_GET",
        "verbs": "ibv_query_device",
        "ethtool": "ioctl ETHTOOL_GSTATS",
        "dcb": "netlink DCB_CMD_IEEE_GET",
        "mappings": "/maps",
        "nccl_settings": "nccl.conf",
        "cgroups": "rdma.max",
    }
    with hold(devices[0], 3) as owner:
        done = rdmatop("info", "--json", "-v")
        log = rdmatop("info", "-v", "--disable", ",".join(set(calls) - {"resources"})).stderr
        no_processes = rdmatop("info", "-v", "--disable", "processes").stderr
        no_netlink = rdmatop("doctor", "--json", "--window", 1, "-v", "--disable", "netlink")
    states = {each["name"]: each["state"] for each in json.loads(done.stdout)["readers"]}
    assert {states[name] for name in ("netlink", "verbs", "processes", "mappings", "nccl_settings")} == {"works"}
    assert [reader for reader, call in calls.items() if call not in done.stderr] == []
    assert [reader for reader, call in calls.items() if call in log] == ["resources"]
    assert f"/proc/{owner.pid}/" in log and f"/proc/{owner.pid}/" not in no_processes
    assert "NETLINK_RDMA" not in no_netlink.stderr and json.loads(no_netlink.stdout)["findings"] == []


def test_process_details_are_a_blind_spot_only_where_reading_them_is_denied(devices):
    def blind_spots(*under):
        return [spot["kind"] for spot in json.loads(run(*under, RDMATOP, "snapshot", "--json").stdout)["blindspots"]]

    capabilities = "+sys_ptrace,+dac_read_search"
    with hold(devices[0], 3):
        assert "process_details" in blind_spots(*AS_NOBODY)
        assert blind_spots(*AS_NOBODY, f"--inh-caps={capabilities}", f"--ambient-caps={capabilities}") == []


def test_every_total_qp_and_counter_agrees_with_iproute2(devices):
    name = devices[0]
    with hold(name, 450, reset=3, error=2, mrs=4, srqs=2) as first, hold(name, 20, type="ud") as second:
        estimated, exact = snapshot(name), snapshot(name, "--qps")
        (totals,), qps = rdma("-dd", "resource", "show", name), rdma("-dd", "resource", "show", "qp")
        counters = rdma("statistic", "show", "link", f"{name}/1")[0]
    assert {kind: resource["used"] for kind, resource in exact["resources"].items()} == {
        kind: totals[kind] for kind in exact["resources"]
    }
    theirs = [(qp["lqpn"], qp["type"], qp["state"], qp.get("pid")) for qp in qps if qp["ifname"] == name]
    assert [(qp["qpn"], qp["type"], qp["state"], qp["pid"]) for qp in exact["qps"]] == sorted(theirs)
    ours = {name: counter["value"] for name, counter in exact["ports"][0]["hw_counters"].items()}
    assert ours == {name: value for name, value in counters.items() if name not in ("ifname", "port")}
    for device, is_exact in ((estimated, False), (exact, True)):
        holders = {p["pid"]: (p["qps"], p["mrs"], p["mr_bytes"], p["srqs"], p["exact"]) for p in device["processes"]}
        assert holders[first.pid] == (450, 4, 16384, 2, is_exact)
        assert holders[second.pid] == (20, 0, 0, 0, is_exact)
    assert exact["resources"]["qp"]["limit"] == int(
        re.search(r"max_qp:\s+(\d+)", run("ibv_devinfo", "-v", "-d", name).stdout)[1]
    )


@pytest.mark.faults
def test_owners_are_found_when_their_threads_have_exited_and_never_guessed():
    with hold("rxe0", 7, thread="qps") as by_context, hold("rxe0", 9, thread="all") as by_elimination:
        device = snapshot("rxe0", "--qps")
        assert Counter(qp["pid"] for qp in device["qps"]) == {by_context.pid: 7, by_elimination.pid: 9, None: 1}
        assert qps_by_pid(snapshot("rxe0", under=AS_NOBODY)) == {by_context.pid: 7, None: 9}
        # In a namespace of its own it sees one holder of the device, who must not be blamed for the others.
        inside = 'qpload hold rxe0 count=3 thread=all | (read -r _ && "$@"; pkill qpload)'
        assert qps_by_pid(snapshot("rxe0", under=("unshare", "-pf", "--mount-proc", "sh", "-c", inside, "-"))) == {
            None: 19
        }
        assert qps_by_pid(snapshot("rxe0", under=("unshare", "-pf"))) == {None: 16}
        with hold("rxe0", 2, thread="all") as rival:
            (unknown,) = [process for process in snapshot("rxe0")["processes"] if process["pid"] is None]
            assert (unknown["qps"], unknown["candidates"]) == (11, sorted([by_elimination.pid, rival.pid]))


@pytest.mark.faults
def test_a_holder_is_shown_with_its_job_and_the_limit_of_an_ancestor():
    with cgroup("slurm/job_42/step_0", "rxe0 hca_object=100") as inside, hold("rxe0", 10, under=inside):
        (holder,) = snapshot("rxe0")["processes"]
    assert holder["job"] == {"kind": "slurm", "id": "42"}
    assert [(limit["cgroup"], limit["objects"], limit["max_objects"]) for limit in holder["cgroup_limits"]] == [
        ("/slurm", 12, 100)
    ]


@pytest.mark.faults
def test_churn_gives_no_duplicate_and_hides_no_steady_qp():
    with qpload("churn", "rxe0", count=600) as churner:
        churner.wait_for_line("held")
        with hold("rxe0", 2000) as steady:
            for _ in range(2):
                qps = snapshot("rxe0", "--qps")["qps"]
                assert len({qp["qpn"] for qp in qps}) == len(qps)
                assert sum(qp["pid"] == steady.pid for qp in qps) == 2000


@pytest.mark.faults
def test_many_qps_are_listed_exactly_by_number_or_by_the_dump_and_only_on_demand(tmp_path):
    with hold("rxe0", 16500) as holder:
        with kernel_calls("ib_query_qp") as queries:
            assert qps_by_pid(snapshot("rxe0")) == {holder.pid: 16500}
            assert queries() == 0
            rdmatop("record", tmp_path / "swept", "--device", "rxe0", "--qp-budget", 100, "--samples", 4)
            samples = samples_in(tmp_path / "swept")
            seconds = 2 + (samples[-1]["taken_at_ns"] - samples[0]["taken_at_ns"]) / 1e9
            assert 200 < queries() < 100 * seconds + 200
            table = samples[-1]["devices"][0]["qp_table"]
            assert not table["complete"] and 0 < table["coverage"] < 0.1
        with kernel_calls("nldev_res_get_qp_dumpit") as buffers:
            assert len({qp["qpn"] for qp in snapshot("rxe0", "--qps")["qps"]}) == 16501
            assert buffers() <= 2
        with hold("rxe0", 5, reset=2):
            assert Counter(qp["state"] for qp in snapshot("rxe0", "--qps")["qps"]) == {
                "INIT": 16503,
                "RESET": 2,
                "RTS": 1,
            }
    wait_for(lambda: rdma("resource", "show", "rxe0")[0]["qp"] == 1)


@pytest.mark.faults
def test_an_ordinary_tick_on_mlx5_makes_at_most_five_reads_of_firmware(sysfs, tmp_path):
    """The tree dresses rxe0 as an mlx5 device, so that netlink serves it too."""
    device, trace = sysfs.add_mlx5("rxe0"), tmp_path / "trace"
    strace = ("strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=openat,sendto", "-o", trace)

    def ordinary_ticks():
        """The files read before each STAT_GET, which ends a tick. The slow cycle is known by the rate."""
        ticks = trace.read_text().split("nlmsg_type=0x1411")[1:-1] if trace.exists() else []
        files = [re.findall(r"ports/1/((?:hw_)?counters/\w+|state|phys_state|rate|lid)", tick) for tick in ticks]
        return {tuple(names) for names in files if names and "rate" not in names}

    data = ("counters/port_xmit_data", "counters/port_rcv_data")
    idle, busy = (*data, "state"), (*data, "counters/port_xmit_packets", "counters/port_rcv_packets")
    # The cable is read every few minutes, and asks for the state first.
    with Background(
        *strace, RDMATOP, "record", tmp_path / "r", "--sysfs-root", sysfs.root, "--interval", 0.5, "--disable", "links"
    ):
        wait_for(lambda: idle in ordinary_ticks(), timeout=90)
        wait_for(lambda: device.add({data[0]: 1000}) or busy in ordinary_ticks(), timeout=90)
    assert ordinary_ticks() == {idle, busy}


@pytest.mark.faults
def test_devices_are_served_by_netlink_where_sysfs_is_hidden():
    hidden = ("unshare", "-m", "sh", "-c", 'mount -t tmpfs none /sys && exec "$@"', "-")
    document = json.loads(run(*hidden, RDMATOP, "snapshot", "--json").stdout)
    assert [(d["name"], d["ports"][0]["state"], d["resources"]["qp"]["used"]) for d in document["devices"]] == [
        ("rxe0", "ACTIVE", 1),
        ("rxe1", "ACTIVE", 1),
    ]
    assert "sent_pkts" in document["devices"][0]["ports"][0]["hw_counters"]
    assert "no_sysfs" in [spot["kind"] for spot in document["blindspots"]]


@pytest.mark.faults
def test_a_full_disk_ends_a_recording_whole_and_a_history_outlives_it(tmp_path):
    run("mount", "-t", "tmpfs", "-o", "size=16k", "none", tmp_path)
    try:
        assert "No space left" in rdmatop("record", tmp_path / "r", "--interval", 0.05, status=2).stderr
        assert rdmatop_json("snapshot", "--replay", tmp_path / "r")["time"] == samples_in(tmp_path / "r")[-1]["time"]
        with Background(RDMATOP, "serve", "--history", tmp_path / "history", "--interval", 0.2) as server:
            server.wait_for_line("No space left")
            (tmp_path / "r").unlink()
            wait_for(lambda: rdmatop("snapshot", "--replay", tmp_path / "history", status=None).returncode == 0)
            assert server.finish(signal.SIGTERM) == 0
        shutil.rmtree(tmp_path / "history")
    finally:
        run("umount", "-l", tmp_path)


@pytest.mark.faults
def test_counters_are_bound_only_on_a_driver_that_can_and_only_by_root(sysfs):
    assert "only the mlx5 and ionic drivers" in rdmatop("counters", "bind", "--device", "rxe0", status=2).stderr
    sysfs.add_mlx5("rxe0")
    as_mlx5 = ("--device", "rxe0", "--sysfs-root", sysfs.root)
    assert (
        "needs root"
        in run("setpriv", "--bounding-set=-net_admin", RDMATOP, "counters", "bind", *as_mlx5, status=2).stderr
    )
    rdmatop("counters", "bind", *as_mlx5)
    assert "auto pid on" in run("rdma", "statistic", "qp", "mode", "link", "rxe0/1").stdout
    rdmatop("counters", "unbind", *as_mlx5)
    assert "auto off" in run("rdma", "statistic", "qp", "mode", "link", "rxe0/1").stdout


@pytest.mark.faults
def test_a_departed_holder_leaves_the_table_before_a_slow_sweep_comes_round(tmp_path):
    def listed():
        samples = samples_in(tmp_path / "r")
        return samples and sum(count["count"] for count in samples[-1]["devices"][0]["qp_table"].get("counts", []))

    with hold("rxe0", 50) as departing, hold("rxe0", 500):
        with Background(RDMATOP, "record", tmp_path / "r", "--device", "rxe0", "--qps", "--qp-budget", 1):
            wait_for(lambda: listed() == 551, timeout=60)
            departing.kill()
            wait_for(lambda: listed() == 501)
