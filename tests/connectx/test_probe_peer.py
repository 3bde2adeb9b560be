"""`rdmatop probe --peer` and its listener, as two processes on two NICs."""

import hmac
import os
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support.exporter import Exporter
from support.nics import NICS
from support.probes import TOKEN, cbor, listener, passed
from support.programs import RDMATOP, Background, free_port, rdmatop, rdmatop_json, wait_for

pytestmark = pytest.mark.only_on("6.12")
NEAR, FAR = NICS[:2]
PROBE = ("probe", "--device", NEAR.device, "--round-trips", 1, "--peer")
WRONG_TOKEN = {"RDMATOP_PROBE_TOKEN": "another"}
GREETING = b"RDMATOPP\x00\x02" + bytes(32)
GREETING_OF_0_1_0 = b"RDMATOPP\x00\x01" + bytes(range(32))


def connect(address):
    host, port = address.split(":")
    return socket.create_connection((host, int(port)), timeout=20)


def admitted(address, ours=GREETING):
    """A connection on which the token has been proved."""
    link = connect(address)
    theirs = link.recv(len(GREETING), socket.MSG_WAITALL)
    assert theirs[:10] == GREETING_OF_0_1_0[:10], "0.1.0 would close the connection"
    link.sendall(ours + hmac.digest(TOKEN["RDMATOP_PROBE_TOKEN"].encode(), b"client" + theirs + ours, "sha256"))
    assert link.recv(33, socket.MSG_WAITALL)[0] == 0
    return link


def ask(link, request):
    link.sendall(struct.pack(">I", len(request)) + request)
    (length,) = struct.unpack(">I", link.recv(4, socket.MSG_WAITALL))
    return link.recv(length, socket.MSG_WAITALL)


def open_request(device, qps=1):
    return cbor({"message": "open", "device": device, "qps": qps, "timeout_ms": 1000})


def far_listener():
    return listener("--device", FAR.device)


def test_every_rail_is_probed_and_the_listener_ends_when_told():
    with listener("--sessions", 1, "--device", "mlx5_1,mlx5_3") as (process, address):
        near = ("--device", "mlx5_0,mlx5_2", "--transport", "rc,xrc", "--round-trips", 1)
        report = rdmatop_json("probe", "--peer", address, *near, env=TOKEN)
        assert process.finish() == 0
    paths = [(path["from"]["device"], path["to"]["device"], path["flows"]) for path in report["paths"]]
    assert paths == [("mlx5_0", "mlx5_1", 4), ("mlx5_2", "mlx5_3", 4)]
    assert all("teardown" in passed(report, transport) for transport in ("RC", "XRC"))


def test_a_wrong_token_is_refused_before_any_device_is_touched(tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfa shared secret\r\n")
    with far_listener() as (process, address):
        arguments = (*PROBE, address, "--transport", "ud")
        FAR.commands()
        assert "refused the token" in rdmatop(*arguments, env=WRONG_TOKEN, status=2).stderr
        assert "token is wrong" in process.wait_for_line("refused")
        assert FAR.commands() == {}
        rdmatop(*arguments, "--token-file", tmp_path / "token", env=WRONG_TOKEN)
        rdmatop(*arguments, "--token-file", "-", env=WRONG_TOKEN, stdin="a shared secret\n")


def test_the_listener_outlives_garbage_and_serves_past_silent_clients():
    with far_listener() as (process, address), ExitStack() as links:
        for _ in range(200):
            links.enter_context(connect(address))
        links.enter_context(connect(address)).sendall(b"GET / HTTP/1.1\r\n\r\n")
        links.enter_context(connect(address)).sendall(b"RDMATOPP\x00\x63" + bytes(32))
        links.enter_context(admitted(address)).sendall(b"\xff\xff\xff\xff")
        links.enter_context(admitted(address)).sendall(b"\x00\x00\x00\x03abc")
        for told in ("does not speak", "version 99", "too large", "invalid request"):
            process.wait_for_line(told)
        rdmatop(*PROBE, address, "--transport", "rc", env=TOKEN)
        assert process.finish(signal.SIGTERM) == 0


def test_the_listener_bounds_what_a_client_may_ask_for():
    with far_listener() as (_, address), admitted(address) as link:
        assert b"is not offered" in ask(link, open_request(NEAR.device))
        assert b"too many QPs" in ask(link, open_request(FAR.device, qps=17))
        assert b"refused" not in ask(link, open_request(FAR.device))
        assert b"does not fit" in ask(link, cbor({"message": "prepare", "burst": {"size": 1 << 20, "count": 1}}))
        assert FAR.contexts() > 0
        link.close()
        wait_for(lambda: FAR.contexts() == 0)


def test_a_fifth_client_at_once_is_told_to_wait():
    with far_listener() as (_, address), ExitStack() as links:
        for _ in range(4):
            links.enter_context(admitted(address))
        assert "busy" in rdmatop(*PROBE, address, env=TOKEN, status=2).stderr


def test_a_later_client_is_told_what_is_not_supported_and_can_go_on():
    with far_listener() as (_, address), admitted(address) as link:
        for request in ({"message": "later"}, {"message": "open", "device": FAR.device, "transport": "DC"}):
            assert cbor("failure") + cbor("not_supported") in ask(link, cbor(request))
        assert cbor("message") + cbor("opened") in ask(
            link, cbor({"message": "open", "device": FAR.device, "later": [1]})
        )


def test_a_client_of_0_1_0_is_told_to_upgrade_in_its_own_encoding():
    with far_listener() as (process, address), admitted(address, GREETING_OF_0_1_0) as link:
        answer = ask(link, bytes.fromhex("00000000000002"))  # Its request for the list of ports.
        is_fault, call_failed, step_length, detail_length = struct.unpack_from(">BBHH", answer)
        assert (is_fault, call_failed, step_length, len(answer)) == (0, 20, 0, 6 + detail_length + 12)
        assert b"upgrade rdmatop on this host" in answer
        assert "upgrade rdmatop on that host" in process.wait_for_line("it runs rdmatop 0.1.0")


def test_a_listener_that_cannot_start_a_thread_says_busy_and_goes_on():
    cgroup = Path("/sys/fs/cgroup/listener")
    (cgroup.parent / "cgroup.subtree_control").write_text("+pids")
    cgroup.mkdir(exist_ok=True)
    (cgroup / "pids.max").write_text("1")
    with far_listener() as (process, address):
        (cgroup / "cgroup.procs").write_text(str(process.pid))
        for _ in range(2):
            assert "busy" in rdmatop(*PROBE, address, env=TOKEN, status=2).stderr
        process.wait_for_line("cannot start a thread")
        assert process.finish(signal.SIGTERM) == 0


@pytest.mark.parametrize(
    "greeting, told",
    [
        (b"SSH-2.0\r\n", "does not speak"),
        (GREETING_OF_0_1_0, "0.1.0, whose probe protocol is too old\n  hint: upgrade rdmatop on that host"),
        (b"RDMATOPP\x00\x01RDMATOPP\x00\x03" + bytes(22), "upgrade rdmatop on this host"),
    ],
)
def test_the_client_names_a_server_of_another_kind_or_version(greeting, told):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        with Background(RDMATOP, *PROBE, f"127.0.0.1:{server.getsockname()[1]}", env=TOKEN) as client:
            with server.accept()[0] as link:
                link.sendall(greeting)
                assert client.finish() == 2
    assert told in client.output


def scheduled_failures(address, env=TOKEN, devices=NEAR.device):
    """The cause of each failed path after one scheduled probe, by device and peer."""
    with Exporter("--device", devices, "--probe-peer", address, env=env) as exporter:
        try:
            page = exporter.page(lambda page: page.find("rdma_probe_success"), timeout=120)
        finally:
            FAR.control("mend")
    return {(s.labels["device"], s.labels["peer"]): s.labels["cause"] for s in page.find("rdma_probe_failure_info")}


def test_a_scheduled_probe_of_an_absent_peer_is_peer_unreachable():
    failures = scheduled_failures(f"127.0.0.1:{free_port()}")
    assert failures == {(NEAR.device, "127.0.0.1"): "peer_unreachable"}


def test_a_scheduled_probe_with_a_wrong_token_is_peer_refused():
    with far_listener() as (_, address):
        failures = scheduled_failures(address, WRONG_TOKEN)
    assert failures == {(NEAR.device, "127.0.0.1"): "peer_refused"}


def test_a_scheduled_probe_of_0_1_0_is_version_mismatch():
    def greet(server):
        with server.accept()[0] as link:
            link.sendall(GREETING_OF_0_1_0)
            return link.recv(len(GREETING), socket.MSG_WAITALL)

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(60)
        hello = pool.submit(greet, server)
        failures = scheduled_failures(f"127.0.0.1:{server.getsockname()[1]}")
    assert failures == {(NEAR.device, "127.0.0.1"): "version_mismatch"}
    assert hello.result()[:10] == GREETING[:10]


def test_a_scheduled_probe_does_not_blame_a_busy_peer():
    with far_listener() as (_, address), ExitStack() as links:
        for _ in range(4):
            links.enter_context(admitted(address))
        assert scheduled_failures(address) == {}


def test_a_scheduled_probe_blames_a_stuck_local_device_and_no_other():
    FAR.control("hang", "CREATE_QP")
    failures = scheduled_failures(f"127.0.0.1:{free_port()}", devices=f"{NEAR.device},{FAR.device}")
    assert failures == {(FAR.device, FAR.device): "device_stuck", (FAR.device, "127.0.0.1"): "device_stuck"}


def test_a_client_can_wait_for_its_listener_and_a_listener_can_give_up_waiting():
    address = f"127.0.0.1:{free_port()}"
    arguments = (*PROBE, address, "--transport", "ud")
    assert "rdmatop probe listen" in rdmatop(*arguments, env=TOKEN, status=2).stderr
    with Background(RDMATOP, *arguments, "--wait", 30, env=TOKEN) as client:
        assert (
            "after 1 session"
            in rdmatop("probe", "listen", address, "--device", FAR.device, "--idle-exit", 5, env=TOKEN).stderr
        )
        assert client.finish() == 0


@contextmanager
def probe_that_waits(*options):
    """Gives the listener and its client, once the client has QPs at both ends and gets no answer on them."""
    FAR.control("blackhole", "on")
    with far_listener() as (process, address), Background(RDMATOP, *PROBE, address, *options, env=TOKEN) as client:
        wait_for(lambda: NEAR.read("hw_counters/local_ack_timeout_err") != "0", timeout=60, pause=0.02)
        yield process, client


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_peer_that_dies_or_freezes_fails_the_check(ending):
    with probe_that_waits("--timeout", 1) as (process, client):
        os.kill(process.pid, ending)
        assert client.finish(timeout=60) == 1
    assert "FAIL  peer_lost" in client.output


def test_ctrl_c_leaves_nothing_at_either_end():
    with probe_that_waits() as (_, client):
        assert FAR.contexts() > 0
        assert client.finish(signal.SIGINT) == 2 and "interrupted" in client.output
        wait_for(lambda: NEAR.contexts() == FAR.contexts() == 0)
