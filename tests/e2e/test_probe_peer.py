"""`rdmatop probe --peer` and its listener, as two processes on the verbs stand-in."""

import hmac
import os
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support.exporter import Exporter
from support.probes import TOKEN, Standin, cbor, check, listener, passed
from support.programs import RDMATOP, Background, free_port, rdmatop, rdmatop_json, wait_for

GREETING = b"RDMATOPP\x00\x02" + bytes(32)
GREETING_OF_0_1_0 = b"RDMATOPP\x00\x01" + bytes(range(32))


@pytest.fixture
def standin(tmp_path):
    return Standin(tmp_path)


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


def test_every_rail_is_probed_with_every_transport_and_the_listener_ends_when_told(standin):
    with listener("--sessions", 1, env=standin.host("b0 b1")) as (process, address):
        report = rdmatop_json("probe", "--peer", address, env=standin.host("a0 a1"))
        assert process.finish() == 0
    assert [(p["from"]["device"], p["to"]["device"], p["flows"]) for p in report["paths"]] == [
        ("a0", "b0", 4),
        ("a1", "b1", 4),
    ]
    assert all("teardown" in passed(report, transport) for transport in ("RC", "UC", "UD", "XRC", "SRQ"))
    assert {event for _, _, event in standin.journal() if event.startswith("create mr")} == {"create mr 262144"}
    assert standin.untidy() == []


def test_the_matrix_singles_out_one_bad_nic(standin):
    with listener(env=standin.host("b0 b1,island=1")) as (_, address):
        text = rdmatop("probe", "--peer", address, "--all-pairs", env=standin.host("a0 a1"), status=1).stdout
    rows = [line.split() for line in text.splitlines() if "FAIL total_loss" in line]
    assert [(row[0], row[1], row[-1]) for row in rows] == [("a0:1", "ok", "total_loss"), ("a1:1", "ok", "total_loss")]
    assert "127.0.0.1 b1:1 fails on all 2 of its paths" in text
    assert "ssh 127.0.0.1 rdmatop doctor --device b1" in text


def test_the_matrix_recognises_a_block_between_rails(standin):
    with listener(env=standin.host("b0 b1,island=1")) as (_, address):
        report = rdmatop_json("probe", "--peer", address, "--all-pairs", env=standin.host("a0 a1,island=1"), status=1)
    assert [path["status"] for path in report["paths"]] == ["pass", "fail", "fail", "pass"]
    assert "NCCL_CROSS_NIC=0" in report["conclusions"][0]


def test_one_bad_path_among_several_flows_is_found(standin):
    with listener(env=standin.host("b0,roce,bad_flow=0x3c6ee")) as (_, address):
        arguments = ("probe", "--peer", address, "--transport", "rc")
        failure = check(rdmatop_json(*arguments, env=standin.host("a0,roce"), status=1), "RC", "send")
        rdmatop(*arguments, "--flows", 1, env=standin.host("a0,roce"))
    assert failure["cause"] == "partial_loss" and "1 of 4 QPs failed" in failure["detail"]


def test_a_wrong_token_is_refused_before_any_device_is_touched(standin, tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfa shared secret\r\n")
    with listener(env=standin.host("b0")) as (process, address):
        arguments = ("probe", "--peer", address, "--transport", "ud")
        wrong = standin.host("a0", RDMATOP_PROBE_TOKEN="another")
        before = standin.journal()
        assert "refused the token" in rdmatop(*arguments, env=wrong, status=2).stderr
        assert "token is wrong" in process.wait_for_line("refused")
        assert standin.journal() == before
        rdmatop(*arguments, "--token-file", tmp_path / "token", env=wrong)
        rdmatop(*arguments, "--token-file", "-", env=wrong, stdin="a shared secret\n")


@pytest.mark.parametrize(
    "address, token, told",
    [
        ("127.0.0.1:0", "", "needs a shared token"),
        (":0", "t", "has no valid host"),
        ("127.0.0.1", "t", "address and a port"),
    ],
)
def test_the_listener_needs_an_explicit_address_and_a_token(standin, address, token, told):
    assert told in rdmatop("probe", "listen", address, env=standin.host(RDMATOP_PROBE_TOKEN=token), status=2).stderr


def test_the_listener_outlives_garbage_and_serves_past_silent_clients(standin):
    with listener(env=standin.host("b0")) as (process, address), ExitStack() as links:
        for _ in range(200):
            links.enter_context(connect(address))
        links.enter_context(connect(address)).sendall(b"GET / HTTP/1.1\r\n\r\n")
        links.enter_context(connect(address)).sendall(b"RDMATOPP\x00\x63" + bytes(32))
        links.enter_context(admitted(address)).sendall(b"\xff\xff\xff\xff")
        links.enter_context(admitted(address)).sendall(b"\x00\x00\x00\x03abc")
        for told in ("does not speak", "version 99", "too large", "invalid request"):
            process.wait_for_line(told)
        rdmatop("probe", "--peer", address, "--transport", "rc", env=standin.host("a0"))
        assert process.finish(signal.SIGTERM) == 0


def test_the_listener_bounds_what_a_client_may_ask_for(standin):
    with listener("--device", "b0", env=standin.host("b0 b1")) as (_, address), admitted(address) as link:
        assert b"is not offered" in ask(link, open_request("b1"))
        assert b"too many QPs" in ask(link, open_request("b0", qps=17))
        assert b"refused" not in ask(link, open_request("b0"))
        assert b"does not fit" in ask(link, cbor({"message": "prepare", "burst": {"size": 1 << 20, "count": 1}}))
        link.close()
        wait_for(lambda: not standin.untidy())


def test_a_fifth_client_at_once_is_told_to_wait(standin):
    with listener(env=standin.host("b0")) as (_, address), ExitStack() as links:
        for _ in range(4):
            links.enter_context(admitted(address))
        assert "busy" in rdmatop("probe", "--peer", address, env=standin.host("a0"), status=2).stderr


def test_a_later_client_is_told_what_is_not_supported_and_can_go_on(standin):
    with listener(env=standin.host("b0")) as (_, address), admitted(address) as link:
        for request in ({"message": "later"}, {"message": "open", "device": "b0", "transport": "DC"}):
            assert cbor("failure") + cbor("not_supported") in ask(link, cbor(request))
        assert cbor("message") + cbor("opened") in ask(link, cbor({"message": "open", "device": "b0", "later": [1]}))


def test_a_client_of_0_1_0_is_told_to_upgrade_in_its_own_encoding(standin):
    with listener(env=standin.host("b0")) as (process, address), admitted(address, GREETING_OF_0_1_0) as link:
        answer = ask(link, bytes.fromhex("00000000000002"))  # Its request for the list of ports.
        is_fault, call_failed, step_length, detail_length = struct.unpack_from(">BBHH", answer)
        assert (is_fault, call_failed, step_length, len(answer)) == (0, 20, 0, 6 + detail_length + 12)
        assert b"upgrade rdmatop on this host" in answer
        assert "upgrade rdmatop on that host" in process.wait_for_line("it runs rdmatop 0.1.0")


def test_a_listener_that_cannot_start_a_thread_says_busy_and_goes_on(standin):
    no_room_for_a_stack = ("prlimit", f"--stack={1 << 30}", f"--as={1 << 30}")
    with listener(env=standin.host("b0"), under=no_room_for_a_stack) as (process, address):
        for _ in range(2):
            assert "busy" in rdmatop("probe", "--peer", address, env=standin.host("a0"), status=2).stderr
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
def test_the_client_names_a_server_of_another_kind_or_version(standin, greeting, told):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        with Background(
            RDMATOP, "probe", "--peer", f"127.0.0.1:{server.getsockname()[1]}", env=standin.host()
        ) as client:
            with server.accept()[0] as link:
                link.sendall(greeting)
                assert client.finish() == 2
    assert told in client.output


def scheduled_failures(sysfs, address, env):
    """The cause of each failed path after one scheduled probe, by device and peer."""
    sysfs.add_mlx5("a0")
    sysfs.add_mlx5("a1")
    with Exporter("--sysfs-root", sysfs.root, "--probe-peer", address, env=env) as exporter:
        page = exporter.page(lambda page: page.find("rdma_probe_success"))
    return {(s.labels["device"], s.labels["peer"]): s.labels["cause"] for s in page.find("rdma_probe_failure_info")}


def test_a_scheduled_probe_of_an_absent_peer_is_peer_unreachable(standin, sysfs):
    failures = scheduled_failures(sysfs, f"127.0.0.1:{free_port()}", standin.host("a0"))
    assert failures == {("a0", "127.0.0.1"): "peer_unreachable"}


def test_a_scheduled_probe_with_a_wrong_token_is_peer_refused(standin, sysfs):
    with listener(env=standin.host("b0")) as (_, address):
        failures = scheduled_failures(sysfs, address, standin.host("a0", RDMATOP_PROBE_TOKEN="another"))
    assert failures == {("a0", "127.0.0.1"): "peer_refused"}


def test_a_scheduled_probe_of_0_1_0_is_version_mismatch(standin, sysfs):
    def greet(server):
        with server.accept()[0] as link:
            link.sendall(GREETING_OF_0_1_0)
            return link.recv(len(GREETING), socket.MSG_WAITALL)

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(60)
        hello = pool.submit(greet, server)
        failures = scheduled_failures(sysfs, f"127.0.0.1:{server.getsockname()[1]}", standin.host("a0"))
    assert failures == {("a0", "127.0.0.1"): "version_mismatch"}
    assert hello.result()[:10] == GREETING[:10]


def test_a_scheduled_probe_does_not_blame_a_busy_peer(standin, sysfs):
    with listener(env=standin.host("b0")) as (_, address), ExitStack() as links:
        for _ in range(4):
            links.enter_context(admitted(address))
        assert scheduled_failures(sysfs, address, standin.host("a0")) == {}


def test_a_scheduled_probe_blames_a_stuck_local_device_and_no_other(standin, sysfs):
    failures = scheduled_failures(sysfs, f"127.0.0.1:{free_port()}", standin.host("a0 a1,hang"))
    assert failures == {("a1", "a1"): "device_stuck", ("a1", "127.0.0.1"): "device_stuck"}


def test_a_client_can_wait_for_its_listener_and_a_listener_can_give_up_waiting(standin):
    address = f"127.0.0.1:{free_port()}"
    arguments = ("probe", "--peer", address, "--transport", "ud")
    assert "rdmatop probe listen" in rdmatop(*arguments, env=standin.host("a0"), status=2).stderr
    with Background(RDMATOP, *arguments, "--wait", 30, env=standin.host("a0")) as client:
        assert "after 1 session" in rdmatop("probe", "listen", address, "--idle-exit", 2, env=standin.host("b0")).stderr
        assert client.finish() == 0


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_peer_that_dies_or_freezes_fails_the_check_and_nothing_is_left_here(standin, blow):
    with listener(env=standin.host("b0,island=1")) as (process, address):
        arguments = ("probe", "--peer", address, "--timeout", 0.5)
        with Background(RDMATOP, *arguments, env=standin.host("a0")) as client:
            wait_for(lambda: "b0 qp UD" in standin.untidy(), pause=0.01)
            os.kill(process.pid, blow)
            assert client.finish() == 1
    assert "FAIL  peer_lost" in client.output
    assert [what for what in standin.untidy() if what.startswith("a0")] == []


def test_ctrl_c_leaves_nothing_at_either_end(standin):
    with listener(env=standin.host("b0,island=1")) as (_, address):
        with Background(RDMATOP, "probe", "--peer", address, env=standin.host("a0")) as client:
            wait_for(lambda: "b0 qp UD" in standin.untidy(), pause=0.01)
            assert client.finish(signal.SIGINT) == 2
        assert "interrupted" in client.output
        wait_for(lambda: not standin.untidy())
