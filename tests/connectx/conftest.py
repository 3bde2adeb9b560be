"""Tests on the real mlx5 driver, over the emulated NICs of lab/connectx. `./dev test connectx` runs them in its guest.

A test asks for `ib` or `roce`, or for `nic` to run once on each link layer. Each is a support.nics.Nic, whose `peer` is
a second NIC that it can reach. All four NICs are always there, so name one where the others would cost time.

    def test_a_lost_link_is_found(nic, kernel_log):
        nic.control("link", "down")  # lab/connectx/README.md lists the faults
        wait_for(lambda: "DOWN" in nic.read("state"))
        report = rdmatop_json("doctor", "--device", nic.device, status=None)

A test undoes nothing that it did to a NIC or its netdev. After each test the faults end, the counters and registers go
back, the kernel log is erased, and a driver that would remember something is started anew. A kernel warning fails the
test. What else a test changes (cgroups, namespaces, other sysctls), it puts back itself.

The driver polls health every 0.5 s, and gives up on a command after 60 s. For 3 s, use nic.control("timeout", 3000) and
nic.restart_driver(). After a recovery, nic.start_port() configures the new netdev. End a hang, with nic.control("mend"),
before leaving the `with` block of a process that waits in it: such a process cannot be killed.

Every test runs on Linux 6.1 and 6.12. To save time, mark one whose result does not depend on the kernel
`only_on("6.1")` or `only_on("6.12")`, whichever run is the shorter.
"""

import re
from pathlib import Path

import pytest

from support.nics import KERNEL, NICS, KernelLog


def pytest_collection_modifyitems(config, items):
    def for_another_kernel(item):
        return any(marker.args != (KERNEL,) for marker in item.iter_markers("only_on"))

    config.hook.pytest_deselected(items=list(filter(for_another_kernel, items)))
    items[:] = [item for item in items if not for_another_kernel(item)]


@pytest.fixture
def ib():
    return NICS[0]


@pytest.fixture
def roce():
    return NICS[2]


@pytest.fixture(params=["ib", "roce"])
def nic(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def kernel_log():
    return KernelLog()


@pytest.fixture(scope="session")
def healthy_settings(kernel_log):
    if not Path("/run/connectx").exists():
        pytest.exit("these tests need the emulated NICs; ./dev test connectx boots a VM that has them", returncode=1)
    for each in NICS:
        each.wait_until_active()
        each.control("save")
    assert_no_kernel_warning(kernel_log.text())
    kernel_log.erase()
    return {each: each.settings() for each in NICS}


def assert_no_kernel_warning(log):
    assert not re.search(r"WARNING: CPU|BUG:|Oops", log), log


@pytest.fixture(autouse=True)
def healthy_nics(healthy_settings, kernel_log):
    yield
    remembers = [each for each in NICS if each.control("restore")]
    for each in NICS:
        if each in remembers or each.settings() != healthy_settings[each]:
            each.power_cycle()
            each.control("save")
            healthy_settings[each] = each.settings()
    log = kernel_log.text()
    kernel_log.erase()
    print(log, end="")  # pytest shows it if the test failed.
    assert_no_kernel_warning(log)
