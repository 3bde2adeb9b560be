import os

import pytest

from support.lab import IN_VM, rdma


def pytest_collection_modifyitems(config, items):
    """On real devices, nothing that disturbs the host is run."""
    if not IN_VM:
        left_out = [item for item in items if item.get_closest_marker("faults")]
        items[:] = [item for item in items if item not in left_out]
        config.hook.pytest_deselected(items=left_out)


@pytest.fixture(scope="session")
def devices():
    """Two active devices that reach each other, or one twice. RDMATOP_LAB_DEVICES="A B" chooses them."""
    names = os.environ.get("RDMATOP_LAB_DEVICES", "").split()
    names = names or [link["ifname"] for link in rdma("link") if link["state"] == "ACTIVE"][:2]
    if not names:
        pytest.fail("the lab tests need an active RDMA device; lab/run boots a VM that has two")
    return names[0], names[-1]
