"""The shipped rules and routes, in a real Prometheus and a real Alertmanager whose minutes are seconds."""

import json
import re
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from support.programs import BUILD, Background, free_port, wait_for
from support.prometheus import DASHBOARDS, DIRECT, RULES, Prometheus


def finding(name, severity):
    return f'rdma_finding{{id="{name}",severity="{severity}",device="mlx5_3",port="1"}} 1\n'


def loss():
    return finding("packet_loss", "critical" if int(time.time()) % 2 else "warning") + finding("ack_timeout", "warning")


def dead_port():
    return finding("link_down", "critical") + finding("link_flap", "warning")


# The faults are each in a scrape job of their own: what each of its hosts serves.
FAULTS = {
    "bad_cable": [lambda: finding("link_errors", "warning")] + [loss] * 100,
    "flapping": [lambda: finding("link_flap", "critical")] + [loss] * 12,
    "few_victims": [lambda: finding("link_errors", "warning")] + [loss] * 3,
    "dead_switch": [dead_port] * 8,
    "healthy": [lambda: finding("counter_saturated", "info")],
}


class Server(BaseHTTPRequestHandler):
    """The exporters, at /JOB/NUMBER, and the receivers."""

    began = False
    notifications = []

    def answer(self, text):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        _, job, number = self.path.split("/")
        self.answer(
            f'rdma_host_info{{hostname="node{number}"}} 1\n' + (FAULTS[job][int(number)]() if self.began else "")
        )

    def do_POST(self):
        self.notifications.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.answer("")

    def log_message(self, *_):
        pass


def in_seconds(text):
    """Twice as many, to leave room for the evaluations, which are one a second."""
    return re.sub(r"(?<=[ \[])(?<!since )(\d+)m\b", lambda minutes: f"{2 * int(minutes[1])}s", text)


def with_its_templates():
    """Debian's build reads them from /usr/share, and ./dev only unpacks the package."""
    unpacked = BUILD / "servers/usr/share"
    mounted = (
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount --bind "$0" /usr/share && exec "$@"',
        unpacked,
    )
    return mounted if (unpacked / "prometheus/alertmanager").exists() else ()


@pytest.fixture(scope="module")
def notifications(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alerts")
    with ExitStack() as stack:
        hosts = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Server))
        hosts.socket.listen(256)
        threading.Thread(target=hosts.serve_forever, daemon=True).start()
        stack.callback(hosts.shutdown)
        address, manager = f"127.0.0.1:{hosts.server_port}", f"127.0.0.1:{free_port()}"
        config = yaml.safe_load(in_seconds((DASHBOARDS / "provisioning/alertmanager.yml").read_text()))
        for receiver in config["receivers"][:2]:
            receiver["webhook_configs"] = [{"url": f"http://{address}/"}]
        (folder / "alertmanager.yml").write_text(json.dumps(config))
        (folder / "alerts.yml").write_text(in_seconds(RULES[1].read_text()))
        stack.enter_context(
            Background(
                *with_its_templates(),
                "prometheus-alertmanager",
                f"--config.file={folder}/alertmanager.yml",
                f"--storage.path={folder}/manager",
                f"--web.listen-address={manager}",
                "--cluster.listen-address=",
            )
        )
        targets = {
            f"{job}-{number}": {"__address__": address, "__metrics_path__": f"/{job}/{number}", "job": job}
            for job, pages in FAULTS.items()
            for number in range(len(pages))
        }
        server = stack.enter_context(Prometheus(folder, targets, [folder / "alerts.yml"], alertmanager=manager))
        server.wait_until_ready()
        wait_for(lambda: server.query(f"count(rdma_host_info) == {len(targets)}"), timeout=120)
        wait_for(lambda: json.loads(server.fetch("/api/v1/alertmanagers"))["data"]["activeAlertmanagers"], timeout=120)
        Server.began = True
        # The ticket waits longest.
        wait_for(lambda: any(each["receiver"] == "tickets" for each in Server.notifications), timeout=120)
        time.sleep(8)
        assert len(server.query('ALERTS{alertname="RdmaPacketLoss", alertstate="firing", job="bad_cable"}')) == 100
        yield lambda job: [each for each in Server.notifications if each["commonLabels"]["job"] == job]


@pytest.mark.parametrize(
    "job, receiver, alerts",
    [
        ("bad_cable", "pager", {"RdmaWidespreadLoss"}),
        ("flapping", "pager", {"RdmaLinkFlap"}),
        ("few_victims", "tickets", {"RdmaLinkErrors", "RdmaPacketLoss", "RdmaAckTimeout"}),
        ("dead_switch", "pager", {"RdmaLinkDown"}),
    ],
)
def test_one_fault_notifies_once(notifications, job, receiver, alerts):
    sent = [
        (each["receiver"], {alert["labels"]["alertname"] for alert in each["alerts"]}) for each in notifications(job)
    ]
    assert sent == [(receiver, alerts)]


def test_a_note_notifies_nobody(notifications):
    assert notifications("healthy") == []


def test_the_page_has_a_command_for_the_hosts_own_name_and_a_runbook_that_opens(notifications):
    annotations = notifications("flapping")[0]["alerts"][0]["annotations"]
    assert annotations["command"] == "ssh node0 rdmatop doctor --since 30m --device mlx5_3"
    page, anchor = annotations["runbook_url"].split("#")
    assert f'id="{anchor}"' in DIRECT.open(page, timeout=30).read().decode()
    assert re.fullmatch(
        r"rdmatop fleet --prometheus http://\S+", notifications("bad_cable")[0]["commonAnnotations"]["command"]
    )
