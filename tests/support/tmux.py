"""A real terminal for the live view: a tmux server of its own, on a private socket."""

import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from support.programs import RDMATOP, run, wait_for

# The shell outlives the program, so that a test can see the exit status and the terminal that was left behind.
SESSION = """
stty -g >{folder}/modes-before
sh -c 'echo $$ >"$0" && exec "$@"' {folder}/pid {command}
status=$?
stty -g >{folder}/modes-after
echo $status >{folder}/status
exec sleep 600
"""


class Terminal:
    """Runs rdmatop with `arguments`, after the words of `under` if any. Leaving a `with` block closes the terminal."""

    def __init__(
        self,
        *arguments: object,
        size: tuple[int, int] = (120, 36),
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        under: tuple[str, ...] = (),
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="tmux-"))
        settings = {"TERM": "screen-256color", "LC_ALL": "C.UTF-8", "TZ": "UTC", "NO_COLOR": "", **(env or {})}
        words = [*under, "env", *(f"{name}={value}" for name, value in settings.items()), RDMATOP, *arguments]
        script = SESSION.format(folder=shlex.quote(str(self.folder)), command=shlex.join(map(str, words)))
        self.tmux(
            *("-f", "/dev/null", "start-server", ";", "set", "-g", "status", "off", ";"),
            *("new-session", "-d", "-x", size[0], "-y", size[1], "-c", cwd or self.folder),
            *("sh", "-c", "ulimit -c 0; trap : INT QUIT" + script),
        )

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def tmux(self, *words: object, status: int | None = 0) -> str:
        return run("tmux", "-u", "-S", self.folder / "socket", *words, status=status).stdout

    def close(self) -> None:
        self.tmux("kill-server", status=None)

    def press(self, *keys: str) -> None:
        """Keys by tmux's names (Enter, Escape, Down); any other word is typed."""
        self.tmux("send-keys", "--", *keys)

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", width, "-y", height)

    def text(self, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colours else []))

    def ask(self, variable: str) -> str:
        """One of tmux's own variables, such as alternate_on."""
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def wait_for(self, *patterns: str, without: str | None = None, timeout: float = 30) -> str:
        """Returns the first screen that matches every pattern, and not `without`. A pattern keeps to one line."""
        deadline = time.monotonic() + timeout
        while True:
            screen = self.text()
            if all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns):
                if without is None or not re.search(without, screen, re.MULTILINE):
                    return screen
            if time.monotonic() > deadline:
                raise AssertionError(f"the screen never showed {patterns} without {without!r}:\n{screen}")
            time.sleep(0.03)

    def _written(self, name: str) -> str:
        path = self.folder / name
        return wait_for(lambda: path.read_text() if path.exists() else None, pause=0.02)

    @property
    def pid(self) -> int:
        return int(self._written("pid"))

    def exit_status(self) -> int:
        return int(self._written("status"))

    def is_restored(self) -> bool:
        """After the exit: the modes are as they were, the cursor shows and the first screen is back."""
        same_modes = self._written("modes-after") == self._written("modes-before")
        return same_modes and self.ask("alternate_on") == "0" and self.ask("cursor_flag") == "1"
