"""Running `rdmatop probe` and its listener, and reading its report."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from support.programs import BUILD, RDMATOP, Background, free_port

TOKEN = {"RDMATOP_PROBE_TOKEN": "a shared secret"}
MESH = BUILD / "mesh"


def other_device(kind: str) -> dict[str, str]:
    """The environment in which every device seems to be "iwarp" or "efa"."""
    return {"LD_PRELOAD": str(BUILD / "libother_device.so"), "OTHER_DEVICE": kind}


@contextmanager
def listener(
    *options: object, env: Mapping[str, str] = TOKEN, under: tuple[object, ...] = ()
) -> Iterator[tuple[Background, str]]:
    """Gives the process and its HOST:PORT."""
    with Background(*under, RDMATOP, "probe", "listen", "127.0.0.1:0", *options, env=env) as process:
        yield process, process.wait_for_line("listening on").split()[3]


def cbor(value: Any) -> bytes:
    """The part of RFC 8949 that the probe protocol uses."""

    def head(kind: int, number: int) -> bytes:
        return bytes([kind << 5 | number]) if number < 24 else bytes([kind << 5 | 26]) + number.to_bytes(4, "big")

    if isinstance(value, bool):
        return head(7, 20 + value)
    if isinstance(value, int):
        return head(0, value)
    if isinstance(value, str):
        return head(3, len(value.encode())) + value.encode()
    if isinstance(value, list):
        return head(4, len(value)) + b"".join(map(cbor, value))
    return head(5, len(value)) + b"".join(cbor(key) + cbor(item) for key, item in value.items())


def with_status(report: Any, status: str) -> list[Any]:
    return [result for result in report["results"] if result["status"] == status]


def causes(report: Any) -> set[str]:
    return {result["cause"] for result in with_status(report, "fail")}


def check(report: Any, transport: str, name: str) -> Any:
    (found,) = (result for result in report["results"] if (result["transport"], result["check"]) == (transport, name))
    return found


def passed(report: Any, transport: str) -> set[str]:
    return {result["check"] for result in with_status(report, "pass") if result["transport"] == transport}


class Mesh:
    """Members of one `probe mesh` on this machine, each at a port of its own. Leaving a `with` block kills them."""

    def __init__(self, count: int) -> None:
        self.hosts = [f"127.0.0.1:{free_port()}" for _ in range(count)]
        self.members: dict[int, Background] = {}

    def __enter__(self) -> "Mesh":
        return self

    def __exit__(self, *_: object) -> None:
        for member in self.members.values():
            member.kill()

    def start(self, rank: int, *options: object, env: Mapping[str, str] = TOKEN) -> Background:
        words = ("probe", "mesh", "--hosts", ",".join(self.hosts), "--rank", rank, *options)
        self.members[rank] = Background(RDMATOP, *words, env=env)
        return self.members[rank]

    def finish(self, timeout: float = 120) -> dict[int, tuple[int, str]]:
        """The exit status and the output of each member that had anything to say."""
        ended = {rank: (member.finish(timeout=timeout), member.output) for rank, member in self.members.items()}
        return {rank: end for rank, end in ended.items() if end != (0, "")}
