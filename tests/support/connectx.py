"""Stand-ins for `rdmatop ar`: NICs that the real mstreg can talk to, and scripts in the tool's place."""

import re
import subprocess
from pathlib import Path
from typing import Any

from support.programs import BUILD, ROOT, run

FAKE_CONNECTX = ROOT / "tests/tools/fake-connectx/fake-connectx"


def beside(nics: str, script: str, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs a shell script beside fake-connectx's NICs. On PATH are rdmatop and Debian's mstreg."""
    path = f"PATH={BUILD}:/usr/bin:/bin"
    return run(FAKE_CONNECTX, *nics.split(), "--", "env", path, "sh", "-ec", script, **options)


def register_writes(output: str) -> list[str]:
    """What reached the firmware, each as "NAME SELECT VALUE"."""
    return [" ".join(write) for write in re.findall(r"(\S+): ROCE_ACCL set (\S+) (\S+)", output)]


def write_script(path: Path, body: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n")
    path.chmod(0o755)
    return path
