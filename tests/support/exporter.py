"""Running rdmatop serve, and reading its pages."""

import http.client
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from support.programs import RDMATOP, Background, run, wait_for

SAMPLE = re.compile(r"([a-zA-Z_:][\w:]*)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass
class Sample:
    name: str
    labels: dict[str, str]
    value: float


def unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], value)


class Page:
    """A page in Prometheus's text format. A malformed line or a repeated series is an error."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.samples: list[Sample] = []
        for line in text.split("\n"):
            if line and not line.startswith("#"):
                parts = SAMPLE.fullmatch(line)
                assert parts, f"not a sample: {line!r}"
                labels = {name: unescape(value) for name, value in LABEL.findall(parts[2] or "")}
                self.samples.append(Sample(parts[1], labels, float(parts[3])))
        assert len(self.by_series()) == len(self.samples), f"a series is repeated in:\n{text}"

    def by_series(self) -> dict[tuple[str, frozenset[tuple[str, str]]], float]:
        return {(sample.name, frozenset(sample.labels.items())): sample.value for sample in self.samples}

    def find(self, name: str, /, **labels: object) -> list[Sample]:
        wanted = {label: str(value) for label, value in labels.items()}.items()
        return [sample for sample in self.samples if sample.name == name and wanted <= sample.labels.items()]

    def value(self, name: str, /, **labels: object) -> float | None:
        """Of the one series that matches; None if there is none."""
        found = self.find(name, **labels)
        assert len(found) <= 1, found
        return found[0].value if found else None

    def lint(self) -> None:
        run("promtool", "check", "metrics", stdin=self.text, timeout=120)


class Exporter(Background):
    """rdmatop serve on a free loopback port, after the words of `under` if any."""

    def __init__(
        self, *arguments: object, under: tuple[object, ...] = (), env: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(*under, RDMATOP, "serve", "--listen", "127.0.0.1:0", *arguments, env=env)
        try:
            self.port = int(self.wait_for_line("serving ").rsplit(":", 1)[1].removesuffix("/metrics"))
        except BaseException:
            self.kill()
            raise
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self) -> "Exporter":
        return self

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> tuple[http.client.HTTPResponse, bytes]:
        connection = http.client.HTTPConnection(self.address, timeout=30)
        try:
            connection.request("GET", path, headers=dict(headers or {}))
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def page(self, until: Callable[[Page], object] = lambda page: True, timeout: float = 60) -> Page:
        """The first page for which `until` is true."""
        last = b""

        def awaited_page() -> Page | None:
            nonlocal last
            response, last = self.get("/metrics")
            page = Page(last.decode()) if response.status == 200 else None
            return page if page and until(page) else None

        try:
            return wait_for(awaited_page, timeout)
        except AssertionError as error:
            lines = [line for line in last.decode().split("\n") if not line.startswith(("#", "rdma_port_raw"))]
            raise AssertionError("\n".join([str(error), *lines])) from None
