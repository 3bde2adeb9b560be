"""The manual's short tables, made from the catalogue as `doctables` prints it. `rdmatop explain` has each row in full."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from support.programs import BUILD, rdmatop_json, run


def printed(name: str) -> str:
    return run(BUILD / "doctables", name).stdout.rstrip("\n")


def rows_in(text: str) -> list[list[str]]:
    """The cells of each table row that starts with an id, which loses its markup."""
    found = re.findall(r"^\| \[?`([^`]+)`\S* \|(.*)\|$", text, re.MULTILINE)
    return [[name, *(cell.strip() for cell in rest.split("|"))] for name, rest in found]


def sections_in(text: str) -> dict[str, str]:
    parts = re.split(r"^### (.*)$", text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def explained_findings() -> list[Any]:
    names = sections_in(printed("runbook"))
    meanings = [meaning for name in names for meaning in rdmatop_json("explain", name)["explanations"]]
    return [meaning for meaning in meanings if meaning["kind"] == "finding"]


def runbook() -> str:
    rows = [(f'<a id="{f["name"]}"></a>`{f["name"]}`', f["title"], f["advice"]) for f in explained_findings()]
    return table(("Finding", "Is", "For its likeliest cause"), rows)


def causes() -> str:
    rows = []
    for name, lines in sections_in(printed("causes")).items():
        text = " ".join(lines.split())
        ((site, title),) = re.findall(r"\*\*Cause\*\* \((\w+)\): (.*?)\. If so,", text)
        rows.append((f"`{name}`", site + (", drain" if text.startswith("**Do:** Drain the host.") else ""), title))
    return table(("Cause", "Site", "Is"), rows)


def probe_failures() -> str:
    rows = [(f"`{name}`", evidence) for name, evidence, _ in rows_in(printed("probe-failures"))]
    return table(("Failure", "Evidence"), rows)


def signals() -> str:
    drivers = sections_in(printed("counters"))
    counters = rows_in(drivers["Every driver"] + drivers["mlx5"])

    def names_on_mlx5(signal: str) -> str:
        paths = [row[0].split("/") for row in counters if row[1] == signal]
        paths = [path for path in paths if path[0] not in ("counters_ext", "netdev")]
        return ", ".join(dict.fromkeys(f"`{name}`" for _, name in paths))

    rows = [(f"`{name}`", side, meaning, names_on_mlx5(name)) for name, _, side, meaning in rows_in(printed("signals"))]
    return table(("Signal", "Counted by", "Meaning", "On mlx5"), rows)


def metrics() -> str:
    """Leaves out the metrics that are named after a signal."""
    repeats = {f"rdma_port_{name}_total" for name, *_ in rows_in(printed("signals"))}
    rows = [(f"`{name}`", meaning) for name, _, _, meaning in rows_in(printed("metrics")) if name not in repeats]
    return table(("Metric", "Meaning"), rows)
