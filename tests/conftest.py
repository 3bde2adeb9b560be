import os
from pathlib import Path

import pytest

from support.sysfs import SysfsTree


@pytest.fixture
def sysfs(tmp_path):
    return SysfsTree(tmp_path / "sys")


@pytest.fixture
def outside_data():
    """Other projects' sysfs trees, logs and tool output, which are not ours to ship."""
    folder = os.environ.get("RDMATOP_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("RDMATOP_TEST_DATA names no folder of outside data")
    return Path(folder)
