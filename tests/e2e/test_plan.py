import pytest

from support.programs import rdmatop, rdmatop_json

CLUSTER = ("plan", "--nodes", 128, "--procs", 8)


def test_with_no_device_it_counts_and_leaves_the_fit_unknown(sysfs):
    plan = rdmatop_json(*CLUSTER, "--sysfs-root", sysfs.root)
    counts = {name: transport["qps_per_node"] for name, transport in plan["transports"].items()}
    assert counts == {"RC": 8128, "UC": 8128, "UD": 8, "XRC": 2032}
    assert (plan["fits"], plan["max_nodes"], plan["nccl"]) == (None, None, None)


@pytest.mark.parametrize(
    "arguments, fits, max_nodes",
    [
        (("--max-qp", 8128), True, 128),
        (("--max-qp", 8127), False, 127),
        (("--max-qp", 8127, "--transport", "xrc"), True, 508),
        (("--max-qp", 1016, "--nics", 8), True, 128),
        (("--max-qp", 3047, "--nics", 8, "--nccl", "alltoall"), False, 127),
        (("--max-qp", 6, "--nics", 8, "--nccl", "ring"), True, 10_000_000),
    ],
)
def test_the_exit_status_says_whether_the_job_fits(arguments, fits, max_nodes):
    plan = rdmatop_json(*CLUSTER, *arguments, status=0 if fits else 1)
    assert (plan["fits"], plan["max_nodes"]) == (fits, max_nodes)


@pytest.mark.parametrize(
    "arguments, qps",
    [
        ("alltoall", 3048),
        ("alltoall --pxn", 381),
        ("alltoall --no-flush --channels-per-peer 2", 4064),
        ("ring,tree --channels 32 --qps-per-connection 4 --communicators 3", 324),
    ],
)
def test_nccl_s_settings_change_the_count(arguments, qps):
    plan = rdmatop_json(*CLUSTER, "--nics", 8, "--max-qp", 131072, "--nccl", *arguments.split())
    assert plan["nccl"]["qps_per_nic"] == qps


def test_the_text_marks_nccl_s_count_as_derived_and_offers_no_xrc_setting():
    text = rdmatop(*CLUSTER, "--nics", 8, "--nccl", "alltoall", "--max-qp", 2500, status=1).stdout
    assert text.startswith("DOES NOT FIT  NCCL needs 3,048 QPs a NIC, of 2,500")
    for part in ("not measured", "NCCL cannot use XRC", "(N-1) x M x M", "2 x (N-1) x M"):
        assert part in text
    assert text.index("NCCL_PXN_DISABLE=0") < text.index("NCCL_GDR_FLUSH_DISABLE=1")


@pytest.mark.parametrize(
    "arguments, said",
    [
        ("--nodes 0 --procs 8", "--nodes"),
        ("--nodes 10000001 --procs 8", "from 1 to 10000000"),
        ("--nodes 99999999999999999999 --procs 8", "--nodes"),
        ("--nodes 2 --procs 100001", "from 1 to 100000"),
        ("--nodes 10000000 --procs 100000", "too many to count"),
        ("--nodes 2", "--procs"),
        ("--nodes 2 --procs 8 --pxn", "--pxn applies only with --nccl"),
        ("--nodes 2 --procs 8 --nccl ring --transport xrc", "only over RC"),
        ("--nodes 2 --procs 8 --device mlx5_0", "device"),
    ],
)
def test_what_cannot_be_planned_is_refused_with_the_reason(sysfs, arguments, said):
    done = rdmatop("plan", *arguments.split(), "--sysfs-root", sysfs.root, status=2)
    assert said in done.stderr and done.stdout == ""
