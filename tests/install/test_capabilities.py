"""The unit with each set of capabilities that docs/install.md lists: what it gains, and that it gains nothing else.

    lab/connectx/run tests/install/test_capabilities.py

Every fault is there for every set, so each test also shows what the service lacks. trace.conf has its test in
tests/connectx.
"""

import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.lab import cgroup, hold
from support.modules import Module, plant
from support.nics import NICS
from support.programs import BUILD, RDMATOP, ROOT, Background, run, wait_for
from support.service import page_with, remove_systemd_s_cgroups, service
from support.sysfs import SysfsTree, write_files

NIC = NICS[2]
OTHER_USER = ("setpriv", "--reuid=1234", "--regid=1234", "--clear-groups")

SIGNS = {
    "mappings": lambda page: page.find("rdma_ceiling_used_ratio", ceiling="map_count"),
    "NCCL settings": lambda page: page.find("rdma_finding", id="qos_mismatch"),
    "refused QPs": lambda page: page.value("rdma_qp_create_errors_total"),
    "real QP limit": lambda page: page.value("rdma_qps_at_refusal"),
    "DEVX QPs": lambda page: page.value("rdma_devx_qps"),
    "firmware pages": lambda page: page.find("rdma_firmware_pages"),
    "kernel log": lambda page: page.find("rdma_finding", id="high_temperature"),
    "light": lambda page: page.find("rdma_module_light_dbm"),
    "temperature": lambda page: page.find("rdma_module_temperature_celsius"),
    "far end": lambda page: page.find("rdma_port_far_end_info", switch="leaf12"),
    "registers": lambda page: page.find("rdma_roce_accl_value"),
}
DEBUGFS = {"refused QPs", "real QP limit", "DEVX QPs", "firmware pages"}
MODULE = {"light", "temperature"}


def grant(capabilities, *lines):
    return "\n".join(
        ["[Service]", f"CapabilityBoundingSet={capabilities}", f"AmbientCapabilities={capabilities}", *lines]
    )


KERNEL_LOG = ("ProtectKernelLogs=no", "DeviceAllow=/dev/kmsg r")
REGISTERS = ("User=root", "ProtectKernelTunables=no")
SHARED_LOCKS = ("PrivateTmp=no", "ReadWritePaths=/tmp")
SETS = {
    "none": (grant(""), set()),
    "ptrace": (grant("CAP_SYS_PTRACE"), {"mappings"}),
    "read-search": (grant("CAP_DAC_READ_SEARCH"), DEBUGFS),
    "both": (grant("CAP_SYS_PTRACE CAP_DAC_READ_SEARCH"), {"mappings", "NCCL settings", *DEBUGFS}),
    "syslog": (grant("CAP_SYSLOG", *KERNEL_LOG), {"kernel log"}),
    "syslog-alone": (grant("CAP_SYSLOG"), set()),
    "the-example": (grant("CAP_SYS_PTRACE CAP_SYSLOG", *KERNEL_LOG), {"mappings", "kernel log"}),
    "sys-admin": (grant("CAP_SYS_ADMIN"), set()),
    "net-admin": (grant("CAP_NET_ADMIN"), MODULE),
    "net-admin-and-groups": (grant("CAP_NET_ADMIN", "SupplementaryGroups=adm _lldpd"), {*MODULE, "far end"}),
    # debugfs belongs to root, who needs no capability for it.
    "registers": (grant("CAP_SYS_ADMIN", *REGISTERS), {"registers", *DEBUGFS}),
    "registers-with-shared-locks": (grant("CAP_SYS_ADMIN", *REGISTERS, *SHARED_LOCKS), {"registers", *DEBUGFS}),
    "links": ((ROOT / "packaging/systemd/links.conf").read_text(), {*MODULE, "far end", "registers", *DEBUGFS}),
}


def start_lldpd():
    """Installed as Debian does it. It runs on both RoCE NICs, so each is the other's switch."""
    run("cp", "-r", BUILD / "servers/usr/sbin/lldpd", BUILD / "servers/usr/sbin/lldpcli", "/usr/sbin")
    for library in BUILD.glob("servers/usr/lib/*/liblldpctl.so.4"):
        shutil.copy(library, f"/usr/lib/{library.parent.name}")
    run("systemd-sysusers", "--inline", "u _lldpd - - /run/lldpd")
    shutil.chown("/usr/sbin/lldpcli", "_lldpd", "adm")
    os.chmod("/usr/sbin/lldpcli", 0o4750)
    Path("/run/lldpd.conf").write_text("configure system hostname leaf12\nconfigure lldp tx-interval 5\n")
    return Background("lldpd", "-d", "-I", "eth0,eth1", "-O", "/run/lldpd.conf")


@pytest.fixture(scope="module")
def faults():
    assert Path("/run/connectx").exists(), "these tests need the emulated NICs; run them with lab/connectx/run"
    NIC.wait_until_active()
    plant(NIC, Module().sff8636())
    # The job's traffic class will give priority 5, which has no PFC. dcb can call a change that it has made an error.
    run("dcb", "pfc", "set", "dev", NIC.netdev, "prio-pfc", "all:off", "3:on", status=None)
    run("dcb", "app", "add", "dev", NIC.netdev, "dscp-prio", "40:5", status=None)
    with start_lldpd():
        wait_for(lambda: "leaf12" in run("lldpcli", "show", "neighbors", "ports", NIC.netdev, status=None).stdout, 60)
        yield


def add_drop_in(folder, text):
    (folder / "rdmatop.service.d").mkdir()
    (folder / "rdmatop.service.d/override.conf").write_text(text)


def page_when(condition):
    """The first page for which the condition holds."""

    def awaited_page():
        page = page_with("\nrdma_devices")
        return page if page and condition(page) else None

    return wait_for(awaited_page, timeout=90, pause=0.5)


def in_the_service_s_pid_namespace():
    """The lab's systemd has one of its own, so only there can the service see a job."""
    (systemd,) = Path("/sys/fs/cgroup/service/init.scope/cgroup.procs").read_text().split()
    return "nsenter", "--target", systemd, "--pid"


@contextmanager
def service_in_the_host_s_pid_namespace(units):
    shutil.copy(ROOT / "packaging/systemd/rdmatop.service", units)
    (units / "basic.target").write_text("[Unit]\nDefaultDependencies=no\n")
    shutil.copy(RDMATOP, "/usr/local/bin")
    run("systemd-sysusers", ROOT / "packaging/systemd/sysusers.conf")
    Path("/etc/default/rdmatop").write_text(f'ARGS="--device {NIC.device}"\n')
    Path("/run/systemd/system").mkdir(parents=True, exist_ok=True)
    # A user manager puts StateDirectory= under one of these two, depending on its version.
    env = {"XDG_CONFIG_HOME": "/var/lib", "XDG_STATE_HOME": "/var/lib"}
    env |= {"XDG_RUNTIME_DIR": "/run", "SYSTEMD_UNIT_PATH": str(units), "SYSTEMD_GENERATOR_PATH": "/nonexistent"}
    top = Path("/sys/fs/cgroup/service")
    with cgroup("service") as within:
        try:
            with Background(*within, "/lib/systemd/systemd", "--user", "--unit=rdmatop.service", env=env):
                yield
        finally:
            (top / "cgroup.kill").write_text("1")
            remove_systemd_s_cgroups(top)


def has_tried_everything(page):
    """A ratio of bit errors needs no privilege, and takes two readings of the cable."""
    return (
        page.find("rdma_port_bit_error_ratio")
        and page.find("rdma_source_success", source="registers")
        and page.find("rdma_owner_qps", command="qpload")
    )


def next_page(page):
    """One for which the host and the NIC's resources have been read anew."""
    name, after = "rdma_source_last_success_timestamp_seconds", page.value("rdma_sample_timestamp_seconds")
    return page_when(lambda new: all(new.value(name, source=each) > after for each in ("host", "resources")))


def gains(page):
    return {sign for sign, shows in SIGNS.items() if shows(page)}


@pytest.mark.parametrize("name", SETS)
def test_a_set_gains_what_is_promised_and_no_more(faults, name, tmp_path):
    drop_in, promised = SETS[name]
    add_drop_in(tmp_path, drop_in)
    NIC.control("limit", "CREATE_QP", 200)
    with service(tmp_path, f"--device {NIC.device} --registers --interval 1 --links-period 3"):
        page_when(lambda page: True)
        NIC.control("event", "0x17", 0, 0, 0, 0, 1)
        job = (*in_the_service_s_pid_namespace(), "env", "NCCL_IB_TC=160", *OTHER_USER)
        with hold(NIC.device, 10, job, devx=50), hold(NIC.device, 200):
            page = next_page(page_when(has_tried_everything))
            with suppress(AssertionError):  # The comparison below says more.
                page = page_when(lambda page: gains(page) >= promised)
    assert gains(page) == promised


@pytest.mark.parametrize("capability", ["", "CAP_SYS_ADMIN"])
def test_acs_needs_sys_admin(capability, tmp_path):
    """The lab has no PCIe switch or GPU. So they are files, but each bridge's configuration space is a real one."""
    real = Path(f"/sys/bus/pci/devices/{NIC.pci}").resolve().parent / "config"
    acs_control, redirect = 0x106, b"\x0c\x00"
    with real.open("r+b", buffering=0) as config:
        os.pwrite(config.fileno(), redirect, acs_control)
    tree = SysfsTree(Path(f"/run/acs{capability}"))
    tree.add_mlx5("mlx5_9").move_below(tree.add_bridges("00:01.0 10:00.0 11:00.0"))
    tree.add_gpu(tree.add_bridges("00:01.0 10:00.0 11:01.0"))
    write_files(tree.root, {"module/nvidia_peermem/refcnt": 0})
    for made_up in list(tree.root.glob("devices/**/config")):
        made_up.unlink()
        made_up.symlink_to(real)
    add_drop_in(tmp_path, grant(capability))
    with service(tmp_path, f"--sysfs-root {tree.root}"):
        page = page_when(lambda page: page.find("rdma_port_state"))
    assert bool(page.find("rdma_finding", id="acs_enabled")) == bool(capability)


@pytest.mark.parametrize("name", ["ptrace", "read-search", "both"])
def test_the_owner_of_qps_whose_threads_have_exited_needs_both(name, tmp_path):
    """It also needs the host's PID namespace, where the only systemd that can run is root's user manager."""
    add_drop_in(tmp_path, SETS[name][0])
    NIC.control("limit", "CREATE_QP", 200)
    with hold(NIC.device, 9, OTHER_USER, thread="all") as job, service_in_the_host_s_pid_namespace(tmp_path):
        page = next_page(page_when(lambda page: page.find("rdma_owner_qps", device=NIC.device)))
    assert bool(page.find("rdma_owner_qps", pid=job.pid)) == (name == "both")
