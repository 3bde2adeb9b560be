"""Which folder may use which, as docs/architecture.md has it."""

import graphlib
import re
from collections import defaultdict

import pytest

from support.programs import BUILD, ROOT, run

MAY_INCLUDE = {
    "core": "",
    "os": "core",
    "catalog": "core",
    "collector": "core os catalog",
    "probes": "core os catalog",
    "fleet": "core os catalog",
    "analysis": "core catalog",
    "diagnosis": "core catalog analysis",
    "triage": "core os catalog analysis diagnosis",
    "exporters": "core os catalog analysis",
    "report": "core catalog analysis diagnosis probes triage",
    "tui": "core catalog analysis diagnosis",
}


def includes_of(folder):
    """Pairs of a source and a header of the project, as paths from the root."""
    sources = list((ROOT / folder).rglob("*.[ch]pp"))
    assert sources
    for source in sources:
        for header in re.findall(r'#include "([^"]+)"', source.read_text()):
            yield source.relative_to(ROOT), (ROOT / header).relative_to(ROOT)


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_folder_includes_only_what_it_may_use(folder):
    allowed = {folder, *MAY_INCLUDE[folder].split()}
    assert [f"{source}: {header}" for source, header in includes_of(folder) if header.parts[0] not in allowed] == []


@pytest.mark.parametrize("folder", [*MAY_INCLUDE, "cli"])
def test_subfolders_include_each_other_in_one_direction(folder):
    """Files at a folder's top are its shared types or its entry points, so each counts as a part of its own."""

    def part(path):
        return path.parts[1] + "/" if len(path.parts) > 2 else path.name

    uses = defaultdict(set)
    for source, header in includes_of(folder):
        if header.parts[0] == folder and part(source) != part(header):
            uses[part(source)].add(part(header))
    graphlib.TopologicalSorter(uses).prepare()


@pytest.mark.parametrize("folder", ["core", "catalog", "analysis", "diagnosis"])
def test_the_pure_folders_link_no_input_or_output(folder):
    called = set(run("nm", "--undefined-only", BUILD / folder / f"librdmatop_{folder}.a").stdout.split())
    calls = "open open64 openat fopen opendir read write stat readlink socket connect ioctl posix_spawn getenv"
    assert "memcpy" in called or "memcmp" in called or "strlen" in called
    assert called & set(calls.split()) == set()
