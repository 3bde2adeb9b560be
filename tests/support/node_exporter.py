"""Prometheus's node_exporter, as a peer."""

import http.client
import socket
from pathlib import Path

from support.programs import Background, free_port, wait_for


class NodeExporter(Background):
    """On a free loopback port, with only these collectors."""

    def __init__(self, *collectors: str, root: Path = Path("/sys")) -> None:
        self.port = free_port()
        super().__init__(
            "prometheus-node-exporter",
            "--collector.disable-defaults",
            "--web.disable-exporter-metrics",
            *(f"--collector.{name}" for name in collectors),
            f"--path.sysfs={root}",
            f"--web.listen-address=127.0.0.1:{self.port}",
        )
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        wait_for(self._listens, timeout=120)

    def __enter__(self) -> "NodeExporter":
        return self

    def _listens(self) -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def scrape(self) -> str:
        self.connection.request("GET", "/metrics")
        return self.connection.getresponse().read().decode()
