"""The live view in a real terminal, on recordings and on sysfs trees."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from support import recorded_hosts
from support.programs import BUILD, rdmatop, rdmatop_json, run, wait_for
from support.tmux import Terminal


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """Makes a recording of the host in tests/tools/fakehost/story.hpp."""

    def make(samples=40, devices=12, qps=20):
        path = tmp_path_factory.mktemp("recording") / "story.jsonl.zst"
        run(BUILD / "fakehost", path, samples, devices, qps)
        return path

    return make


@pytest.fixture(scope="module")
def story(record):
    return record()


def test_the_links_screen_has_what_the_command_prints(tmp_path):
    recorded_hosts.write_recording(tmp_path / "cables.jsonl", recorded_hosts.cable_faults)
    with Terminal("--replay", tmp_path / "cables.jsonl") as terminal:
        terminal.wait_for("7 Links")
        terminal.press("7")
        terminal.wait_for("mlx5_1:1 +ACTIVE .*leaf11 port 1/7 .* -9.6 dBm")
        terminal.press("Down")
        terminal.wait_for("Light in +-1.0 -9.6 -0.5 0.4 dBm")


@pytest.fixture
def view(story):
    with Terminal("--replay", story) as terminal:
        terminal.wait_for("REPLAY +story.jsonl.zst")
        terminal.press("Space")
        terminal.wait_for("paused")
        yield terminal


@pytest.fixture
def host(sysfs):
    sysfs.device = sysfs.add_mlx5("mlx5_0")
    sysfs.arguments = ("--sysfs-root", sysfs.root, "--interval", 0.1)
    return sysfs


def ports_of(screen):
    return re.findall(r"^ . +(mlx5_\d+):1 ", screen, re.MULTILINE)


def test_the_first_screen_has_every_port_in_natural_order_and_who_owns_the_qps(view):
    screen = view.wait_for(
        "node417", "Nothing wrong", r"mlx5_1:1 .*ACTIVE +400G +80G +2.50M +■+·+ .* 40G ", r"4242 +python3 .* 16 "
    )
    assert ports_of(screen) == [f"mlx5_{number}" for number in range(12)]


def test_sorting_and_filtering_arrange_the_ports_and_the_selection_follows_its_row(view):
    view.press("j", "j", "s", "s", "s", "s", "s")
    assert ports_of(view.wait_for("b/s▾"))[:3] == ["mlx5_7", "mlx5_6", "mlx5_5"]
    view.press("/", "ETH1", "Enter")
    assert ports_of(view.wait_for("/ETH1 +3 of 12")) == ["mlx5_11", "mlx5_10", "mlx5_1"]
    view.press("Escape")
    view.wait_for("mlx5_7:1")
    view.press("Enter")
    view.wait_for("^ mlx5_2:1 · ACTIVE · 400 Gb/s")


def test_a_port_shows_graphs_rising_counters_first_and_its_settings(view):
    view.press("n", "2", "J")
    screen = view.wait_for("^ mlx5_1:1", "Transmit 80 Gb/s", r"packet_seq_err +2k/s +[\d,]+ +hw_counters +\w+")
    assert screen.index("packet_seq_err   ") < screen.index("port_rcv_data") < screen.index("link_downed")
    view.press("v")
    view.wait_for("RDMA MTU +4096", "priority 3 +PFC on", "priority 4 +PFC off", "::ffff:198.51.100.2 +RoCE v2")


def test_a_job_leads_to_the_qps_and_srqs_of_its_processes_alone(view):
    view.press("3", "v")
    view.wait_for(r"slurm:4711 +2 +mlx5_0 +17 ")
    view.press("Enter")
    view.wait_for(
        "Only showing slurm:4711",
        "100 +XRC_INI +RTS .* loader",
        "104 +RC +RTS +531676 +4242 +python3 .* ~4k ",
        without=" 666 ",
    )
    view.press("v")
    view.wait_for("mlx5_0 +7 +XRC +- +4300 +loader")
    view.press("Escape")
    view.wait_for("Jobs and pods")
    view.press("4")
    view.wait_for(r"101 +XRC_TGT +RTR .*\[ib_uverbs\]", " 666 ")


def test_a_replay_jumps_to_a_finding_steps_seeks_and_keeps_what_has_cleared(view):
    view.press("n")
    view.wait_for("0:11 / 0:39 paused", "WARNING .*mlx5_1", "Next +[a-z]", "▲ +mlx5_1:1")
    view.press(",")
    view.wait_for("0:10 / 0:39", "Nothing wrong")
    view.press("]", "5")
    view.wait_for("0:20 / 0:39", "packet_loss +mlx5_1:1 +02:14:11 +not yet", "Evidence +.*packet_seq_err")
    view.press("n")
    view.wait_for("No later finding")
    view.press(*"+" * 5, "Space")
    view.wait_for(r"0:39 / 0:39 ended +64x", r"packet_loss +mlx5_1:1 +02:14:11 +02:14:\d\d")


def test_escape_codes_in_a_process_name_stay_text(view):
    for screen in "134":
        view.press(screen)
        view.wait_for(f"▸{screen}", re.escape(r"\x1b]2;own\x07\x1b[2J漢"))
    assert view.ask("pane_title") != "own"


def test_the_help_names_every_key_of_the_key_bar(view):
    keys = re.findall(r"(\S+) [a-zA-Z]+(?:  |$)", view.text().splitlines()[-1])
    assert len(keys) >= 8
    view.press("?")
    text = view.wait_for("Help")
    assert [key for key in keys if f" {key} " not in text] == []


def test_128_ports_fit_a_small_and_a_large_terminal_and_a_tiny_one_gets_a_message(record):
    with Terminal("--replay", record(samples=3, devices=128), size=(80, 24)) as view:
        view.wait_for("RETX/s", "python3", "1/128")
        view.press("G")
        view.wait_for("mlx5_127:1 +ACTIVE +400G +320G", "128/128")
        view.resize(30, 8)
        view.wait_for("too small")
        view.resize(250, 70)
        assert len(ports_of(view.wait_for("mlx5_127:1 +eth127", "nearest limit"))) > 45


def test_a_long_qp_list_can_be_searched_and_scrolled_to_its_end(record):
    with Terminal("--replay", record(samples=2, devices=1, qps=20_000)) as view:
        view.wait_for("REPLAY")
        view.press("4", "End")
        view.wait_for("20,000/20,000", " 20099 +RC")
        view.press("/", "xrc_t")
        view.wait_for("1 of 20,000", "101 +XRC_TGT")


@pytest.mark.parametrize("arguments, env", [((), {"LC_ALL": "C"}), (("--ascii",), {}), ((), {"TERM": "vt100"})])
def test_without_unicode_the_screen_is_ascii(story, arguments, env):
    with Terminal("--replay", story, *arguments, env=env) as view:
        assert view.wait_for(r"mlx5_7:1 .*#+\.", "q quit").isascii()


@pytest.mark.parametrize(
    "env, coloured", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "newer-than-terminfo"}, True)]
)
def test_colour_is_used_unless_it_is_refused_and_the_background_is_left_alone(story, env, coloured):
    with Terminal("--replay", story, env=env) as view:
        view.wait_for("q quit")
        assert bool(re.search(r"\x1b\[3[0-8]", view.text(colours=True))) == coloured
        assert not re.search(r"\x1b\[4[0-8]", view.text(colours=True))


@pytest.mark.parametrize(
    "ending, status",
    [("q", 0), ("C-c", 0), (signal.SIGTERM, 0), (signal.SIGQUIT, 131), (signal.SIGABRT, 134)],
)
def test_the_terminal_is_restored_on_any_exit(host, ending, status):
    with Terminal(*host.arguments) as view:
        view.wait_for("mlx5_0:1")
        assert view.ask("alternate_on") == "1"
        view.press(ending) if isinstance(ending, str) else os.kill(view.pid, ending)
        assert view.exit_status() == status
        wait_for(view.is_restored)


def test_keys_work_with_stdin_redirected_and_a_wrong_term_and_unknown_ones_do_nothing(story):
    with Terminal("--replay", story, env={"TERM": "xterm"}, under=("sh", "-c", '"$@" </dev/null', "-")) as view:
        view.wait_for("REPLAY")
        view.press("End", "\x1b[A", "\x1b[27;5;13~", "Enter")
        view.wait_for("^ mlx5_10:1 · ")


@pytest.mark.parametrize("under", [(), ("env", "--ignore-signal=HUP")])
def test_closing_the_terminal_ends_the_program(host, under):
    with Terminal(*host.arguments, under=under) as view:
        view.wait_for("mlx5_0:1")
        stat = Path(f"/proc/{view.pid}/stat")

    def has_ended():
        try:
            return ") Z " in stat.read_text()
        except OSError:
            return True

    wait_for(has_ended)


def test_a_live_fault_is_shown_held_by_pause_and_saved_for_replay(host, tmp_path):
    with Terminal(*host.arguments, cwd=tmp_path) as view:
        view.wait_for("LIVE every 100 ms", "Nothing wrong")
        host.device.set({"state": "1: DOWN", "phys_state": "3: Disabled"})
        view.wait_for("CRITICAL .*mlx5_0", "✗ +mlx5_0:1 .*DOWN")
        view.press("+", "Space", "w")
        name = re.search(r"Saved .* to (\S+)", view.wait_for("PAUSED", "Saved"))[1]
        view.press("Space")
        view.wait_for("LIVE every 250 ms")
        view.press("q")
        view.wait_for("rdmatop --replay")
    assert rdmatop_json("snapshot", "--replay", tmp_path / name)["devices"][0]["ports"][0]["state"] == "DOWN"
    with Terminal("--replay", tmp_path / name) as replay:
        replay.wait_for("REPLAY", "CRITICAL .*mlx5_0")


def test_a_save_that_fails_says_why_and_the_view_goes_on(host, tmp_path):
    (tmp_path / "gone").mkdir()
    with Terminal(*host.arguments, cwd=tmp_path / "gone") as view:
        view.wait_for("mlx5_0:1")
        (tmp_path / "gone").rmdir()
        view.press("w")
        view.wait_for("Not saved: .*No such file", "LIVE")


def test_a_device_that_hangs_is_marked_and_holds_up_no_key(host):
    host.add_mlx5("mlx5_1")
    with Terminal(*host.arguments) as view:
        view.wait_for("mlx5_0:1 .*ACTIVE")
        host.device.hang("state")
        view.wait_for("mlx5_0:1 .*STALE", "mlx5_1:1 .*ACTIVE")
        view.press("q")
        assert view.exit_status() == 0


def test_a_host_without_devices_gets_the_reason_and_a_hint(sysfs):
    with Terminal("--sysfs-root", sysfs.root) as view:
        assert view.exit_status() == 2
        view.wait_for("^rdmatop: .*device", "hint: ")


def test_without_a_terminal_it_prints_one_snapshot(story):
    assert rdmatop("--replay", story).stdout == rdmatop("snapshot", "--replay", story).stdout
    assert len(json.loads(rdmatop("--replay", story, "--json").stdout)["devices"]) == 12


def test_the_demo_says_that_it_is_a_replay_and_shows_loss_and_then_a_leak():
    assert "REPLAY" in rdmatop("--demo").stdout
    with Terminal("--demo") as view:
        view.wait_for("REPLAY +demo, not this host", "Nothing wrong", "rxe0:1")
        view.press("5", *"+" * 6)
        screen = view.wait_for("ended", "packet_loss", "qp_growth")
        raised = dict(re.findall(r"(packet_loss|qp_growth) .*?(\d\d:\d\d:\d\d)", screen))
        assert raised["packet_loss"] < raised["qp_growth"]
