"""The live view on a real RDMA stack."""

import re

import pytest

from support.lab import IN_VM, hold, kernel_calls, netem, qpload
from support.programs import Background, free_port, run, wait_for
from support.tmux import Terminal

PATIENCE = 60
SOME_RATE = r"~?[1-9][\d.]*[kMG]?"


@pytest.fixture
def view():
    with Terminal() as terminal:
        terminal.wait_for("LIVE", timeout=PATIENCE)
        yield terminal


def test_the_first_screen_shows_the_packet_rate_pid_and_qps_of_ib_send_bw(devices, view):
    port = free_port()
    perftest = ("ib_send_bw", "-p", port, "-q", 3, "-s", 4096, "-D", 4 * PATIENCE, *(("-x", 1) if IN_VM else ()))
    with Background(*perftest, "-d", devices[1]):
        wait_for(lambda: run("ss", "-Hltn", f"sport = {port}").stdout, timeout=PATIENCE)
        with Background(*perftest, "-d", devices[0], "127.0.0.1") as client:
            view.wait_for(
                rf"{devices[0]}:1 .*ACTIVE +\S+ +{SOME_RATE} +{SOME_RATE} ",
                rf"{client.pid} +ib_send_bw .*{devices[0]} +~?3 ",
                timeout=PATIENCE,
            )
            view.press("4", "/", str(client.pid), "Enter")
            moving = rf"RC +RTS +\d+ +{client.pid} +ib_send_bw +\d+ +{SOME_RATE} "
            wait_for(lambda: len(re.findall(moving, view.text())) == 3, timeout=PATIENCE)


def test_a_process_leads_to_its_qps_with_the_failed_ones_first_and_to_its_srqs(devices, view):
    with hold(devices[0], 120, error=2, srqs=1) as holder:
        view.press("3", "/", str(holder.pid), "Enter")
        view.wait_for(rf"{holder.pid} +qpload .* ~?120 ", timeout=PATIENCE)
        view.press("Enter")
        screen = view.wait_for("1/120", "2 in error", timeout=PATIENCE)
        assert re.findall(r" RC +(?:✗ )?(\w+) ", screen)[:3] == ["ERR", "ERR", "INIT"]
        view.press("v")
        view.wait_for(rf"BASIC .* {holder.pid} +qpload", timeout=PATIENCE)


def test_a_probe_fills_the_transport_matrix(view):
    view.press("6", "r")
    view.wait_for(r"✓ \d+ passed", "CHECK +RC +UC +UD +XRC +SRQ", r"^ send +✓ ", without="FAIL", timeout=PATIENCE)


@pytest.mark.faults
def test_packet_loss_comes_to_the_top_with_no_key_pressed(view):
    with netem("veth1", "loss", "5%"), qpload("send", "rxe1", to="rxe0", seconds=PATIENCE):
        view.wait_for(r"(WARNING|CRITICAL) .*rxe[01].*(los|order)", "Next +[a-z]", timeout=PATIENCE)


@pytest.mark.faults
def test_qps_are_read_only_while_someone_looks_at_them():
    def watch_samples(count):
        times = set()
        wait_for(lambda: times.update(re.findall(r"LIVE.* (\S+)$", view.text(), re.MULTILINE)) or len(times) > count)

    with hold("rxe0", 500), kernel_calls("ib_query_qp") as queries, Terminal("--qp-budget", 0) as view:
        view.wait_for(r"qpload .* ~?500 ", timeout=PATIENCE)
        watch_samples(1)
        assert queries() == 0
        view.press("4")
        view.wait_for("502 QPs on this host", timeout=PATIENCE)
        view.press("1")
        watch_samples(2)
        after_leaving = queries()
        watch_samples(2)
        assert queries() == after_leaving >= 500
