import os
from pathlib import Path

import pytest

from support.cases import run_cases
from support.sysfs import SysfsTree


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite tests/golden from what is printed now")


@pytest.fixture(scope="session")
def outputs(tmp_path_factory):
    return run_cases(tmp_path_factory.mktemp("cases"))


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
