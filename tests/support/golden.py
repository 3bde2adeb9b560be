"""The files in tests/golden: what a case printed, less what varies."""

import difflib
import json
import platform
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.cases import Case, Output
from support.programs import ROOT

GOLDEN = ROOT / "tests/golden"
WIDTH = 240
DURATION = r"[\d.]+ (?:ns|us|ms|s)\b"
TRAFFIC = r"port_(?:rcv|xmit)_(?:data|packets)"
LIVE = ("snapshot/sysfs", "doctor/sysfs", "serve/metrics")

# Only what differs between runs, machines or builds: the start of the names of the cases, a pattern, its replacement.
MASKS: list[tuple[str | tuple[str, ...], str, str | Callable[[re.Match[str]], str]]] = [
    (("help/version", "doctor/"), r"\d\S* \(commit .*\)", "<version> (commit <commit>)"),
    ("serve/", r'version="[^"]*",commit="[^"]*"', 'version="<version>",commit="<commit>"'),
    ("info/", r"^(Version|Host|User|Capabilities|Namespaces)( +).*(\n +.*)*", r"\1\2<varies>"),
    ("info/", r'"version":.*(?="devices":)', '"<host and user>":null,'),
    # What tracing needs depends on the kernel.
    ("info/", r"^((?:trace|kprobes) \* +)\w+ +", r"\1<varies> "),
    ("info/", r"^(trace|kprobes) needs .*(\n +.*)*\n", ""),
    ("info/", r'("name":"(?:trace|kprobes)"),.*?(?=,"can_disable")', r"\1"),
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
    (("probe/limit-at-peer", "probe/rails-apart"), r"(?<=<duration>) +| {2,}(?=mlx5_1:1$|FAIL|ok)", "  "),
    ("probe/", r"[\d.]+ \w?b/s(?= in writes)|[\d.]+\w?(?= QPs/s)", "<rate>"),
    ("probe/", r"(?<=\bpid )\d+", "<pid>"),
    ("probe/", r"(?:(?<=SRQ )|(?<=INI QP )|(?<=TGT QP ))\d+|\d+(?= t?here\b)", "<number>"),
    # Counts vary, and so does where their line is broken. The kernel's own datagrams move the traffic counters.
    ("probe/", r"^(  Counters on .*)((?:\n {20,}.*)+)", lambda lines: lines[1] + re.sub(r"\n +", " ", lines[2])),
    ("probe/", rf"{TRAFFIC} \+[\d,]*\d(, )?", ""),
    ("probe/", r"^  Counters on .*: \n", ""),
    ("probe/", r"(?<= \+)[\d,]*\d", "<count>"),
    ("probe/", rf'{{"port":"[^"]*","name":"{TRAFFIC}","increase":\d+}},?', ""),
    ("probe/", r"(?<=\}),(?=\])", ""),
    ("probe/", r"^(  Memory per QP, in the process +).*", r"\1<size>"),
    ("probe/", r'"(p50|p99|max|seconds|\w+_per_second|memory_bytes_per_qp|increase)":[^,}]+', r'"\1":"<number>"'),
]


def laid_out(value: Any, indent: str = "") -> str:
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


def masked(case: Case, text: str) -> str:
    for names, pattern, replacement in MASKS:
        if case.name.startswith(names):
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def transcript(case: Case, output: Output) -> str:
    stdout = masked(case, output.stdout)
    if stdout and "--json" in output.words:
        assert stdout.count("\n") == 1, "JSON is printed as one line"
        stdout = laid_out(json.loads(stdout)) + "\n"
    stderr = "".join(f"[stderr] {line}" for line in masked(case, output.stderr).splitlines(keepends=True))
    end = f"[GET {case.route}]" if case.route else f"[exit {output.status}]"
    return f"$ {shlex.join(['rdmatop', *output.words])}\n{stdout}{stderr}{end}\n"


def compare(case: Case, outputs: list[Output], update_in: Path | None) -> None:
    """With a folder to update, writes the case's file there instead."""
    printed = "\n".join(transcript(case, output) for output in outputs)
    path = (update_in or GOLDEN) / f"{case.name}.txt"
    if update_in:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(printed, encoding="utf-8")
    expected = path.read_text(encoding="utf-8") if path.exists() else ""
    if printed != expected:
        diff = difflib.unified_diff(expected.splitlines(True), printed.splitlines(True), str(path), "printed")
        raise AssertionError("".join(diff) + "\nIf the change is meant, run ./dev golden")


def recorded_outputs(case: Case) -> list[Output]:
    """Read back from the case's file, without stderr."""
    text = (GOLDEN / f"{case.name}.txt").read_text(encoding="utf-8")
    runs = re.findall(r"(?ms)^\$ rdmatop ([^\n]*)\n(.*?)(?:^\[stderr\].*?)?^\[exit (\d+)\]$", text)
    assert len(runs) == len(case.forms), case.name
    return [Output(shlex.split(words), int(status), stdout, "") for words, stdout, status in runs]
