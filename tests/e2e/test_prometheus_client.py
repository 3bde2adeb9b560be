"""How triage talks to --prometheus, against small servers on loopback."""

import base64
import gzip
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.programs import rdmatop
from support.tls import self_signed

LOG = "gpu1:1:2 [0] a.cc:1 NCCL WARN NET/IB: Got completion from peer 192.0.2.2<5> with status=12 opcode=0 len=0 vendor err 129\n"
NO_SERIES = b'{"status":"success","data":{"result":[]}}'
ANSWERED = "no rdmatop metrics"


@contextmanager
def server(status=200, headers=(), body=NO_SERIES, identity=None):
    """Gives its address and the requests that it has had. Without a status it never answers."""
    requests, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self)
            if status is None:
                return ended.wait()
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*identity)
            running.socket = context.wrap_socket(running.socket, server_side=True)
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{running.server_port}", requests
        finally:
            ended.set()
            running.shutdown()


def triage(url, status=1, **env):
    done = rdmatop("triage", "-", "--prometheus", url, stdin=LOG, status=status, env=env)
    assert "secret" not in done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


def test_the_password_and_the_prefix_reach_the_server():
    with server() as (address, requests):
        assert ANSWERED in triage(f"http://me:secret%40:1@{address}/prom/")
    assert requests[0].path.startswith("/prom/api/v1/query?query=max%20by")
    assert requests[0].headers["Authorization"] == "Basic " + base64.b64encode(b"me:secret@:1").decode()


def test_no_other_server_is_contacted():
    with server() as (other, strays), server(302, [("Location", f"http://{other}/")], b"") as (address, _):
        proxies = {name: f"http://{other}" for name in ("http_proxy", "all_proxy", "ALL_PROXY")}
        assert "HTTP 302" in triage(f"http://{address}", no_proxy="", NO_PROXY="", **proxies)
    assert strays == []


@pytest.mark.parametrize(
    "url",
    [
        "ftp://{}",
        "file://{}/",
        "{}",
        "http://{}/?a=secret",
        "http://{}/secret@{}",
        "http://me:secret@x@{}",
        "http://{}00000",
    ],
)
def test_only_a_plain_http_url_is_accepted(url):
    with server() as (address, requests):
        assert "--prometheus takes a URL" in triage(url.format(address, address), status=2)
    assert requests == []


@pytest.mark.parametrize("encoding, encode", [("identity", bytes), ("gzip", gzip.compress)])
def test_an_answer_is_limited_to_8_mib(encoding, encode):
    for size, outcome in (8 << 20, ANSWERED), ((8 << 20) + 1, "more than 8 MiB"):
        body = encode(NO_SERIES.ljust(size))
        with server(headers=[("Content-Encoding", encoding)], body=body) as (address, _):
            assert outcome in triage(f"http://me:secret@{address}")


def test_a_server_that_never_answers_does_not_cost_the_verdict():
    with server(status=None) as (address, _):
        assert "timed out" in triage(f"http://me:secret@{address}")


def test_https_trusts_the_ca_in_ssl_cert_file(tmp_path):
    identity = self_signed(tmp_path, "prometheus")
    with server(headers=[("Content-Length", len(NO_SERIES))], identity=identity) as (address, _):
        assert "is not trusted" in triage(f"https://me:secret@{address}")
        assert ANSWERED in triage(f"https://{address}", SSL_CERT_FILE=str(identity[0]))
