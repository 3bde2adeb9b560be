"""A real Prometheus on loopback, and the dashboards' queries as Grafana would send them."""

import json
import re
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.programs import ROOT, Background, free_port, wait_for

DASHBOARDS = ROOT / "dashboards"
RULES = [DASHBOARDS / "rules/recording.yml", DASHBOARDS / "rules/alerts.yml"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def impatient_rules(folder: Path) -> list[Path]:
    """The shipped rules, but no alert waits. Their promtool tests cover the waiting."""
    for rules in RULES:
        (folder / rules.name).write_text(re.sub(r"(?m)^ +for: .*\n", "", rules.read_text()))
    return [folder / rules.name for rules in RULES]


class Prometheus(Background):
    """Scrapes `targets`, which gives each one's labels by its instance name; its data goes under `folder`.

    `tls` is its own certificate and key, then those of the one client that it accepts.
    """

    def __init__(
        self,
        folder: Path,
        targets: Mapping[str, Mapping[str, str]],
        rules: Sequence[Path] = (),
        interval: str = "1s",
        tls: Sequence[Path] = (),
        alertmanager: str = "",
    ) -> None:
        groups = [
            {"targets": [labels["__address__"]], "labels": {**labels, "instance": name}}
            for name, labels in targets.items()
        ]
        config = {
            "global": {"scrape_interval": interval, "scrape_timeout": interval, "evaluation_interval": interval},
            "rule_files": [str(path) for path in rules],
            "scrape_configs": [{"job_name": "rdmatop", "static_configs": groups}],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alertmanager]}]}] if alertmanager else []},
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        address = f"127.0.0.1:{free_port()}"
        self.url = f"{'https' if tls else 'http'}://{address}"
        self.opener = DIRECT
        web = {}
        if tls:
            certificate, key, client_certificate, client_key = map(str, tls)
            clients = {"client_auth_type": "RequireAndVerifyClientCert", "client_ca_file": client_certificate}
            web = {"tls_server_config": {"cert_file": certificate, "key_file": key, **clients}}
            context = ssl.create_default_context(cafile=certificate)
            context.load_cert_chain(client_certificate, client_key)
            handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
            self.opener = urllib.request.build_opener(*handlers)
        (folder / "web.yml").write_text(json.dumps(web))
        super().__init__(
            "prometheus",
            f"--config.file={folder}/prometheus.yml",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address={address}",
            f"--web.config.file={folder}/web.yml",
            f"--web.external-url={self.url}",
            f"--web.user-assets={DASHBOARDS}/runbook",
            "--storage.tsdb.retention.time=10y",
            "--log.level=error",
        )

    def __enter__(self) -> "Prometheus":
        return self

    def wait_until_ready(self, timeout: float = 180) -> None:
        def prometheus_is_ready() -> bool:
            assert self.process.poll() is None, self.process.communicate()[0]
            try:
                return bool(self.fetch("/-/ready"))
            except OSError:
                return False

        wait_for(prometheus_is_ready, timeout, pause=0.5)

    def fetch(self, path: str, form: Mapping[str, object] | None = None) -> bytes:
        body = urllib.parse.urlencode(form).encode() if form else None
        with self.opener.open(self.url + path, body, timeout=120) as response:
            return bytes(response.read())

    def query(self, expr: str, **span: float) -> list[Any]:
        """A range query if `span` has start, end and step; else an instant one."""
        try:
            answer = self.fetch("/api/v1/query_range" if "step" in span else "/api/v1/query", {"query": expr, **span})
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{expr}: {error.read().decode()}") from None
        return list(json.loads(answer)["data"]["result"])

    def firing(self, instance: str) -> set[str]:
        alerts = self.query(f'ALERTS{{alertstate="firing", instance="{instance}"}}')
        return {alert["metric"]["alertname"] for alert in alerts}

    def wait_for_alerts(self, instance: str, alerts: set[str], timeout: float = 120) -> None:
        deadline = time.monotonic() + timeout
        while not alerts <= (firing := self.firing(instance)):
            assert time.monotonic() < deadline, f"{instance} has {firing} firing, and not {alerts - firing}"
            time.sleep(0.5)


@dataclass
class PanelQuery:
    dashboard: str
    title: str
    expr: str
    instant: bool
    points: int
    columns: list[str]  # The labels that a table shows.

    def needs_verbs(self) -> bool:
        """Such panels are checked in the lab, and the rest on sysfs trees."""
        return "pid" in self.columns or bool(
            re.search(r"rdma_(resource|ceiling|owner|probe|qp|verb|trace|job_qps\{)", self.expr)
        )

    def run(
        self, server: Prometheus, seconds: int, least_step: int, end: float | None = None, **chosen: str
    ) -> list[Any]:
        """Over the last `seconds`. The variables host, rail and job are All unless `chosen` has them."""
        step = max(least_step, seconds // self.points)
        values = {"host": ".*", "rail": ".*", "job": ".*", **chosen}
        values |= {"__range": f"{seconds}s", "__interval": f"{step}s", "__rate_interval": f"{max(4 * step, 60)}s"}
        expr = re.sub(r"\$(\w+)", lambda variable: values[variable[1]], self.expr)
        end = end or time.time()
        return (
            server.query(expr, time=end)
            if self.instant
            else server.query(expr, start=end - seconds, end=end, step=step)
        )


def panel_queries() -> Iterator[PanelQuery]:
    for path in sorted(DASHBOARDS.glob("grafana/*.json")):
        for panel in json.loads(path.read_text())["panels"]:
            filters = [
                step["options"] for step in panel.get("transformations", []) if step["id"] == "filterFieldsByName"
            ]
            columns = [name for options in filters for name in options["include"]["names"] if name != "Value"]
            for target in panel.get("targets", []):
                points = panel.get("maxDataPoints", 1000)
                yield PanelQuery(path.stem, panel["title"], target["expr"], target["instant"], points, columns)


def wait_for_panels(server: Prometheus, queries: Sequence[PanelQuery], hosts: Sequence[str], timeout: float) -> None:
    """Until each query gives a number for one of the hosts, and each table has seen all of its columns."""
    waiting = {position: {*query.columns, "a number"} for position, query in enumerate(queries)}
    deadline = time.monotonic() + timeout
    while waiting:
        for position, unseen in list(waiting.items()):
            query = queries[position]
            for host in [".*"] if query.dashboard == "fleet" else hosts:
                for series in query.run(server, 300, 2, host=host):
                    if any(value != "NaN" for _, value in series.get("values") or [series["value"]]):
                        unseen -= {*series["metric"], "a number"}
            if not unseen:
                del waiting[position]
        lacking = [f"{queries[at].title} lacks {unseen}: {queries[at].expr}" for at, unseen in waiting.items()]
        assert time.monotonic() < deadline or not waiting, "\n".join(lacking)
        time.sleep(0.5 if waiting else 0)
