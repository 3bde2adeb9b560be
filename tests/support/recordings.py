"""Recordings, read as a user would: with the zstd program."""

import json
import subprocess
from pathlib import Path
from typing import Any


def text_of(recording: Path) -> bytes:
    return subprocess.run(["zstd", "-dcq", recording], capture_output=True, check=False).stdout


def samples_in(recording: Path) -> list[Any]:
    lines = [json.loads(line) for line in text_of(recording).split(b"\n")[:-1]]
    return [line for line in lines if "wall_time_ns" in line]
