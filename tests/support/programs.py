"""Running rdmatop and other programs."""

import json
import os
import selectors
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RDMATOP_BUILD") or ROOT / "build").resolve()
RDMATOP = BUILD / "rdmatop"

T = TypeVar("T")


def run(
    *command: object,
    status: int | None = 0,
    timeout: float = 60,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end and checks its exit status, unless that is None."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        env={**os.environ, **(env or {})},
    )
    if status is not None and done.returncode != status:
        raise AssertionError(f"{words} exited with {done.returncode}, not {status}\n{done.stdout}{done.stderr}")
    return done


def rdmatop(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return run(RDMATOP, *arguments, **options)


def rdmatop_json(*arguments: object, **options: Any) -> Any:
    document = json.loads(rdmatop(*arguments, "--json", **options).stdout)
    assert document["schema"] == 1
    return document


def wait_for(condition: Callable[[], T | None], timeout: float = 30, pause: float = 0.1) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"{getattr(condition, '__name__', condition)} was not met within {timeout} s")
        time.sleep(pause)
    return value


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Background:
    """A program in a process group of its own, with stdout and stderr merged. Leaving a `with` block kills it."""

    def __init__(self, *command: object, env: Mapping[str, str] | None = None) -> None:
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            env={**os.environ, **(env or {})},
        )
        self.pid = self.process.pid
        self.output = ""

    def __enter__(self) -> "Background":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def wait_for_line(self, part: str, timeout: float = 60) -> str:
        """Returns the first whole line of output that holds `part`."""
        assert self.process.stdout
        deadline = time.monotonic() + timeout
        with selectors.DefaultSelector() as selector:
            selector.register(self.process.stdout, selectors.EVENT_READ)
            while True:
                for line in self.output.split("\n")[:-1]:
                    if part in line:
                        return line
                ready = selector.select(max(0, deadline - time.monotonic()))
                more = os.read(self.process.stdout.fileno(), 65536) if ready else b""
                if not more:
                    raise AssertionError(f"{self.process.args!r} did not print {part!r}:\n{self.output}")
                self.output += more.decode(errors="replace")

    def finish(self, send: int | None = None, timeout: float = 30) -> int:
        """Sends a signal if one is given, waits for the end, and returns the exit status."""
        if send is not None:
            self.process.send_signal(send)
        self.output += self.process.communicate(timeout=timeout)[0].decode(errors="replace")
        return self.process.returncode

    def kill(self) -> None:
        try:
            os.killpg(self.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        self.process.wait()
        if self.process.stdout:
            self.process.stdout.close()
