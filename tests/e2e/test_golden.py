"""What every command prints on fixed inputs, against the files in tests/golden. `./dev golden` rewrites them."""

import difflib
import json
import platform
import re
import shlex

import pytest

from support.cases import CASES
from support.programs import ROOT

GOLDEN = ROOT / "tests/golden"
WIDTH = 240
DURATION = r"[\d.]+ (?:ns|us|ms|s)\b"
LIVE = ("snapshot/sysfs", "doctor/sysfs", "serve/metrics")

# Only what differs between runs, machines or builds: the start of the names of the cases, a pattern, its replacement.
MASKS = [
    ("help/version", r"\d\S* \(commit .*\)", "<version> (commit <commit>)"),
    ("serve/", r'version="[^"]*",commit="[^"]*"', 'version="<version>",commit="<commit>"'),
    ("info/", r"^(Version|Host|User|Capabilities|Namespaces)( +).*(\n +.*)*", r"\1\2<varies>"),
    ("info/", r'"version":.*(?="devices":)', '"<host and user>":null,'),
    ("snapshot/no-device", r"/\S+(?=/empty\b)", "<folder>"),
    ("record/", r"[\d.]+ (KiB|B)\b", "<size>"),
    (LIVE, rf'(?:\A|(?<="host":")|(?<="name":")|(?<=hostname=")){re.escape(platform.node())}(?=[ :"])', "<host>"),
    (LIVE, re.escape(platform.release()), "<kernel>"),
    (LIVE, r"\d{4}-\d\d-\d\d[ T][\d:.]+( UTC|Z)", "<time>"),
    ("serve/metrics", r"^(rdma_\w+_(?:timestamp|duration)_seconds\S*) \S+$", r"\1 <seconds>"),
    ("doctor/sysfs", rf"(?<=watched for ){DURATION}", "<duration>"),
    ("doctor/sysfs", r'(?<="samples":)\d+', '"<number>"'),
    # Whether the kernel log can be read depends on the user.
    ("doctor/sysfs", r"^  - the kernel log: .*\n", ""),
    ("doctor/sysfs", r'(?<="kernel_events":)(null|\[\])', '"<none>"'),
    ("probe/", rf"\b(p50|p99|max|paths? in|freed in|returned for)( +){DURATION}", r"\1\2<duration>"),
    ("probe/", rf"\bok {DURATION}", "ok <duration>"),
    # The latency sets the padding in the matrix.
    (("probe/one-bad-nic", "probe/rails-apart"), r"(?<=<duration>) +| {2,}(?=b1:1$)", "  "),
    ("probe/", r"[\d.]+ \w?b/s(?= in writes)|[\d.]+\w?(?= QPs/s)", "<rate>"),
    ("probe/", r"(?<=\bpid )\d+", "<pid>"),
    ("probe/", r"^(  Memory per QP, in the process +).*", r"\1<size>"),
    ("probe/", r'"(p50|p99|max|seconds|\w+_per_second|memory_bytes_per_qp)":[^,}]+', r'"\1":"<number>"'),
]


def laid_out(value, indent=""):
    """JSON with each object or array on one line if it fits, and otherwise a line for each member."""
    whole = json.dumps(value, ensure_ascii=False)
    if len(indent + whole) <= WIDTH or not isinstance(value, (dict, list)):
        return whole
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + laid_out(item, inner) for item in value) + f"\n{indent}]"
    return (
        "{\n" + ",\n".join(f'{inner}"{key}": {laid_out(item, inner)}' for key, item in value.items()) + f"\n{indent}}}"
    )


def masked(case, text):
    for names, pattern, replacement in MASKS:
        if case.name.startswith(names):
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def transcript(case, output):
    stdout = masked(case, output.stdout)
    if stdout and "--json" in output.words:
        assert stdout.count("\n") == 1, "JSON is printed as one line"
        stdout = laid_out(json.loads(stdout)) + "\n"
    stderr = "".join(f"[stderr] {line}" for line in masked(case, output.stderr).splitlines(keepends=True))
    end = f"[GET {case.route}]" if case.route else f"[exit {output.status}]"
    return f"$ {shlex.join(['rdmatop', *output.words])}\n{stdout}{stderr}{end}\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_output_is_that_of_the_golden_file(case, outputs, pytestconfig):
    path = GOLDEN / f"{case.name}.txt"
    printed = "\n".join(transcript(case, output) for output in outputs[case.name])
    if pytestconfig.getoption("--update-golden"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(printed, encoding="utf-8")
    expected = path.read_text(encoding="utf-8") if path.exists() else ""
    if printed != expected:
        diff = difflib.unified_diff(expected.splitlines(True), printed.splitlines(True), str(path), "printed")
        pytest.fail("".join(diff) + "\nIf the change is meant, run ./dev golden", pytrace=False)


def test_each_golden_file_has_exactly_one_case():
    files = [str(path.relative_to(GOLDEN)) for path in GOLDEN.rglob("*") if path.is_file()]
    assert sorted(files) == sorted(f"{case.name}.txt" for case in CASES)
