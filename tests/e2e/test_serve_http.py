"""rdmatop serve as an HTTP server: routes, bad clients, TLS and credentials."""

import base64
import gzip
import http.client
import shutil
import signal
import socket
import ssl
import time
from contextlib import ExitStack

import pytest

from support.exporter import Exporter, Page
from support.programs import rdmatop, run
from support.sysfs import SysfsTree
from support.tls import self_signed

SCRAPE = b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    sysfs = SysfsTree(tmp_path_factory.mktemp("sys"))
    for n in range(4):
        sysfs.add_mlx5(f"mlx5_{n}")
    return sysfs.root


@pytest.fixture(scope="module")
def exporter(tree):
    with Exporter("--sysfs-root", tree, "--interval", 3600) as running:
        running.page()
        yield running


def connect(exporter):
    return socket.create_connection(("127.0.0.1", exporter.port), timeout=20)


def exchange(exporter, request):
    """All that comes back before the server closes."""
    with connect(exporter) as client:
        client.sendall(request)
        return client.makefile("rb").read()


@pytest.mark.parametrize(
    "accepted, packed", [("gzip", True), ("br, GZIP;q=0.5", True), ("gzip;q=0", False), ("br", False)]
)
def test_the_page_is_compressed_only_for_clients_that_take_gzip(exporter, accepted, packed):
    response, body = exporter.get("/metrics", {"Accept-Encoding": accepted})
    assert response.getheader("Content-Encoding") == ("gzip" if packed else None)
    assert response.getheader("Content-Type").startswith("text/plain; version=0.0.4")
    assert (gzip.decompress(body) if packed else body).decode() == exporter.page().text


def test_one_connection_carries_many_requests_even_back_to_back(exporter):
    answers = exchange(
        exporter, SCRAPE * 20 + b"HEAD /metrics?x=1 HTTP/1.1\r\nHost: x\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n"
    )
    assert answers.count(b"HTTP/1.1 200") == 22
    assert answers.count(b"\nrdma_devices 4\n") == 20
    assert answers.endswith(b"\r\n\r\nok\n")


@pytest.mark.parametrize(
    "request_bytes, status",
    [
        (b"GET /other HTTP/1.0\r\n\r\n", 404),
        (b"POST /metrics HTTP/1.1\r\nHost: x\r\nContent-Length: 99999999999\r\n\r\n", 405),
        (b"GET /metrics HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n", 405),
        (b"GET /metrics nonsense\r\n\r\n", 400),
        (b"GET /metrics HTTP/1.0\n\n", 200),
        (b"GET /metrics HTTP/1.0\r\nRange: bytes=" + b"0-1," * 2000 + b"0-1\r\n\r\n", 200),
        (b"GET /".ljust(16384, b"a"), 414),
        (b"GET /metrics HTTP/1.1\r\nX: ".ljust(16384, b"a"), 431),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_odd_request_gets_its_status_and_harms_nothing(exporter, request_bytes, status):
    assert exchange(exporter, request_bytes).startswith(b"HTTP/1.1 %d " % status)
    assert exporter.page().value("rdma_devices") == 4


def test_what_is_not_http_gets_no_page_and_harms_nothing(exporter):
    assert b"rdma_" not in exchange(exporter, b"\x00\xff nonsense\r\n\r\n")
    assert exporter.page().value("rdma_devices") == 4


@pytest.mark.parametrize("under", [(), ("prlimit", "--nofile=64")], ids=["plenty", "few_descriptors"])
def test_silent_slow_and_deaf_clients_do_not_starve_a_scrape(tree, under):
    with Exporter("--sysfs-root", tree, "--interval", 3600, under=under) as exporter, ExitStack() as crowd:
        exporter.page()
        for sent in (b"", b"GET /metrics HTTP/1.1\r\nX: ") * 200 + (SCRAPE * 200,) * 4:
            crowd.enter_context(connect(exporter)).sendall(sent)
        # Sooner than any of them is timed out.
        scraper = http.client.HTTPConnection(exporter.address, timeout=8)
        scraper.request("GET", "/metrics")
        assert Page(scraper.getresponse().read().decode()).value("rdma_devices") == 4
        assert exporter.finish(signal.SIGTERM) == 0


def test_a_request_that_never_ends_is_closed_although_bytes_keep_coming(exporter):
    with connect(exporter) as client, pytest.raises(ConnectionError):
        client.sendall(b"GET /metrics HTTP/1.1\r\nX: ")
        for _ in range(120):
            client.sendall(b"a")
            time.sleep(0.5)


def test_a_port_in_use_is_refused_with_a_hint(exporter, tree):
    refusal = rdmatop("serve", "--sysfs-root", tree, "--listen", exporter.address, status=2).stderr
    assert "already in use" in refusal and "--listen" in refusal


def test_metrics_need_a_secret_and_health_does_not(tree, tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
    (tmp_path / "users").write_text("prom:pass:word\n")
    secrets = ("--bearer-token-file", tmp_path / "token", "--basic-auth-file", tmp_path / "users")
    basic = base64.b64encode(b"prom:pass:word").decode()
    with Exporter("--sysfs-root", tree, *secrets) as exporter:
        assert exporter.get("/healthz")[0].status == 200
        for wrong in ("", "Bearer", "Bearer s3cre", "Bearer s3cret2", "Basic s3cret", f"Bearer {basic}"):
            assert exporter.get("/metrics", {"Authorization": wrong})[0].status == 401
        for right in ("Bearer s3cret", f"basic {basic}"):
            assert exporter.get("/metrics", {"Authorization": right})[0].status == 200


def test_secrets_may_be_long_and_may_contain_percent_signs(tree, tmp_path):
    token, line = "%41%".ljust(4096, "t"), "prom:%41".ljust(4096, "p")
    (tmp_path / "token").write_text(token)
    (tmp_path / "users").write_text(line)
    secrets = ("--bearer-token-file", tmp_path / "token", "--basic-auth-file", tmp_path / "users")
    with Exporter("--sysfs-root", tree, *secrets) as exporter:
        for right in (f"Bearer {token}", f"Basic {base64.b64encode(line.encode()).decode()}"):
            assert exporter.get("/metrics", {"Authorization": right})[0].status == 200
        assert exporter.get("/metrics", {"Authorization": "Bearer " + token.replace("%41", "A")})[0].status == 401


def get_over_tls(exporter, path, trusted, identity=None):
    context = ssl.create_default_context(cafile=trusted)
    if identity:
        context.load_cert_chain(*identity)
    connection = http.client.HTTPSConnection(exporter.address, context=context, timeout=20)
    for _ in range(2):
        connection.request("GET", path)
        response = connection.getresponse()
        body = response.read().decode()
    connection.close()
    return response.status, body


def test_tls_outlives_bad_handshakes_and_takes_up_a_renewed_certificate(tree, tmp_path):
    old, new = self_signed(tmp_path, "old"), self_signed(tmp_path, "new")
    with Exporter("--sysfs-root", tree, "--tls-cert", old[0], "--tls-key", old[1]) as exporter, connect(
        exporter
    ) as stalled:
        stalled.sendall(b"\x16\x03\x01\x02")
        with connect(exporter) as plain:
            plain.sendall(SCRAPE)
        assert Page(get_over_tls(exporter, "/metrics", old[0])[1]).value("rdma_devices") == 4
        shutil.copy(new[1], old[1])
        assert get_over_tls(exporter, "/healthz", old[0])[0] == 200
        assert "old.key" in exporter.wait_for_line("TLS reload failed")
        shutil.copy(new[0], old[0])
        assert get_over_tls(exporter, "/healthz", new[0])[0] == 200


def test_a_client_ca_admits_only_its_own_clients(tree, tmp_path):
    server, known, stranger = (self_signed(tmp_path, name) for name in ("server", "known", "stranger"))
    tls = ("--tls-cert", server[0], "--tls-key", server[1], "--tls-client-ca", known[0])
    with Exporter("--sysfs-root", tree, *tls) as exporter:
        assert get_over_tls(exporter, "/metrics", server[0], known)[0] == 200
        assert get_over_tls(exporter, "/metrics", server[0])[0] == 403
        assert get_over_tls(exporter, "/healthz", server[0])[0] == 200
        with pytest.raises(OSError):
            get_over_tls(exporter, "/metrics", server[0], stranger)


def test_a_client_ca_is_reloaded_and_a_server_s_certificate_does_not_admit_a_client(tree, tmp_path):
    server, first = self_signed(tmp_path, "server"), self_signed(tmp_path, "first")
    second, for_servers = self_signed(tmp_path, "second"), self_signed(tmp_path, "for_servers", "serverAuth")
    ca = shutil.copy(first[0], tmp_path / "ca")
    with Exporter(
        "--sysfs-root", tree, "--tls-cert", server[0], "--tls-key", server[1], "--tls-client-ca", ca
    ) as exporter:
        ca.write_text("")
        assert get_over_tls(exporter, "/metrics", server[0], first)[0] == 200
        assert "no valid CA certificate" in exporter.wait_for_line("TLS reload failed")
        ca.write_text(second[0].read_text() + for_servers[0].read_text())
        assert get_over_tls(exporter, "/metrics", server[0], second)[0] == 200
        for refused in (first, for_servers):
            with pytest.raises(OSError):
                get_over_tls(exporter, "/metrics", server[0], refused)


@pytest.mark.parametrize("version, status", [("-tls1_1", 1), ("-tls1_2", 0), ("-tls1_3", 0)])
def test_tls_starts_at_version_1_2(tree, tmp_path, version, status):
    certificate, key = self_signed(tmp_path, "server")
    with Exporter("--sysfs-root", tree, "--tls-cert", certificate, "--tls-key", key) as exporter:
        client = ("openssl", "s_client", "-connect", exporter.address, "-cipher", "DEFAULT@SECLEVEL=0", version)
        run(*client, stdin="", status=status)


def test_a_key_of_another_certificate_is_refused(tmp_path):
    one, other = self_signed(tmp_path, "one"), self_signed(tmp_path, "other")
    refusal = rdmatop("serve", "--listen", "127.0.0.1:0", "--tls-cert", one[0], "--tls-key", other[1], status=2)
    assert "other.key" in refusal.stderr
