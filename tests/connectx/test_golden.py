"""What `rdmatop probe` and `rdmatop ar` print, against the files in tests/golden. `./dev golden` rewrites them."""

import os
from pathlib import Path

import pytest

from support.golden import compare
from support.lab_cases import LAB_CASES, run_in_lab

pytestmark = pytest.mark.only_on("6.1")


@pytest.mark.parametrize("case", LAB_CASES, ids=lambda case: case.name)
def test_the_output_is_that_of_the_golden_file(case, pytestconfig):
    update_in = Path(os.environ["OUT"]) if pytestconfig.getoption("--update-golden") else None
    compare(case, [run_in_lab(case, form) for form in case.forms], update_in)
