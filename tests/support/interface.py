"""The names that users' scripts and dashboards depend on, as the built program prints or accepts them.

At a release, this writes them to a new folder:  PYTHONPATH=tests python3 -m support.interface tests/released/VERSION
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from support.cases import Outputs, run_cases
from support.exporter import Page
from support.golden import recorded_outputs
from support.lab_cases import LAB_CASES
from support.programs import rdmatop
from support.prometheus import RULES

# Objects whose keys are chosen by a driver or by the register tool.
OPEN_OBJECTS = {"counters", "counters_ext", "hw_counters", "ethtool", "netdev_counters", "tool_rows"}
# The command and the JSON key under which each kind of id is printed.
ID_KEYS = {
    "doctor findings[].id": "finding",
    "doctor findings[].severity": "severity",
    "doctor holders[].ceilings[].kind": "ceiling",
    "doctor kernel_events[].kind": "kernel_event",
    "doctor thresholds[].name": "threshold",
    "snapshot blindspots[].kind": "blind_spot",
    "triage verdict.class": "triage_class",
    "triage verdict.suspects[].grounds": "triage_grounds",
    "triage verdict.evidence[].bearing": "triage_bearing",
    "triage verdict.phase": "triage_phase",
    "probe results[].transport": "probe_transport",
    "probe results[].check": "probe_check",
    "probe results[].status": "probe_status",
    "probe results[].cause": "probe_cause",
    "probe capacity stopped_by": "capacity_stop",
    "ar show devices[].adaptive_routing": "adaptive_routing",
    "plan nccl.savings[].kind": "plan_saving",
}


def finding_ids() -> set[str]:
    """Every one that the program has, from its answer to one that it has not."""
    hint = rdmatop("doctor", "--fail-on", "x", status=2).stderr
    return set(re.findall(r"\w+", hint.split("choose from")[1]))


def subcommands_in(help_text: str) -> list[str]:
    """They stand under one heading, or under several."""
    sections = re.findall(r"(?m)^(?!Options|Positionals|Examples)[A-Z].*:\n((?:.+\n)+)", help_text)
    return [name for section in sections for name in re.findall(r"(?m)^  (?=.{27} \S)([a-z][\w-]*)  +[A-Z]", section)]


def commands_and_flags(*command: str) -> Iterator[str]:
    text = rdmatop(*command, "--help").stdout
    name = " ".join(["rdmatop", *command])
    yield name
    for flags in re.findall(r"(?m)^  (-[\w,-]+)", text):
        yield from (f"{name} {flag}" for flag in flags.split(","))
    for subcommand in subcommands_in(text):
        yield from commands_and_flags(*command, subcommand)


def members(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Everything inside a JSON value, each with a path such as findings[].id."""
    if isinstance(value, list):
        for item in value:
            yield from members(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'*' if path.split('.')[-1] in OPEN_OBJECTS else key}".lstrip(".")
            yield inner, item
            yield from members(item, inner)


def json_members(outputs: Outputs) -> Iterator[tuple[str, Any]]:
    """The lab's cases cannot run here. Their golden files serve, which the lab compares with what is printed."""
    for output in chain(*outputs.values(), *map(recorded_outputs, LAB_CASES)):
        if "--json" in output.words and output.stdout:
            first, second = output.words[:2]
            has_subcommand = first in ("probe", "ar") and not second.startswith("-")
            command = "view" if first.startswith("-") else f"{first} {second}" if has_subcommand else first
            yield from ((f"{command} {path}", value) for path, value in members(json.loads(output.stdout)))


def printed_ids(outputs: Outputs) -> Iterator[str]:
    return (f"{ID_KEYS[key]} {value}" for key, value in json_members(outputs) if key in ID_KEYS and value)


def listed_metrics() -> Iterator[str]:
    table = rdmatop("serve", "--list-metrics").stdout
    for name, kind, labels in re.findall(r"(?m)^\| `(\w+)` \| (\w+) \|(.*?)\|", table):
        yield f"{name} {kind}"
        yield from (f"{name}{{{label}}}" for label in re.findall(r"\w+", labels))


def served_metrics(outputs: Outputs) -> Iterator[str]:
    for output in chain(*outputs.values()):
        if output.words[0] == "serve" and "# TYPE " in output.stdout:
            yield from re.findall(r"(?m)^# TYPE (.*)", output.stdout)
            yield from (f"{each.name}{{{label}}}" for each in Page(output.stdout).samples for label in each.labels)


def rule_names() -> Iterator[str]:
    for path in RULES:
        yield from (" ".join(rule) for rule in re.findall(r"(?m)^[ -]+(alert|record): (\S+)", path.read_text()))


# The name of each list, and what gives its lines.
LISTS: dict[str, Callable[[Outputs], Iterator[str]]] = {
    "commands": lambda _: commands_and_flags(),
    "json-keys": lambda outputs: (key for key, _ in json_members(outputs)),
    "ids": printed_ids,
    "metrics-listed": lambda _: listed_metrics(),
    "metrics-served": served_metrics,
    "rules": lambda _: rule_names(),
}


def write_lists(release: Path) -> None:
    release.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        outputs = run_cases(Path(folder))
        for name, lines_of in LISTS.items():
            (release / f"{name}.txt").write_text("".join(f"{line}\n" for line in sorted(set(lines_of(outputs)))))


if __name__ == "__main__":
    write_lists(Path(sys.argv[1]))
