"""What every command prints on fixed inputs, against the files in tests/golden. `./dev golden` rewrites them."""

import pytest

from support.cases import CASES
from support.golden import GOLDEN, compare
from support.lab_cases import LAB_CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_output_is_that_of_the_golden_file(case, outputs, pytestconfig):
    compare(case, outputs[case.name], GOLDEN if pytestconfig.getoption("--update-golden") else None)


def test_each_golden_file_has_exactly_one_case():
    files = [str(path.relative_to(GOLDEN)) for path in GOLDEN.rglob("*") if path.is_file()]
    files = [name for name in files if not name.startswith("fleet/")]  # test_fleet.py has their cases.
    assert sorted(files) == sorted(f"{case.name}.txt" for case in [*CASES, *LAB_CASES])
