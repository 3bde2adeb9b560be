"""triage --replay with the histories of several hosts."""

import gzip

import pytest

from support.histories import AROUND, history_text, iso, link_down, write_history
from support.programs import RDMATOP, rdmatop, rdmatop_json, run

START = "Using network IB", "NCCL_IB_TIMEOUT set by environment to 18."
JOB = "".join(f"gpu{host}:1:1 [0] NCCL INFO {line}\n" for host in range(1, 5) for line in START)


def error(reporter, peer, status=12):
    return (
        f"{iso(0)} gpu{reporter}:1:2 [0] a.cc:1 NCCL WARN NET/IB: Got completion from peer 10.1.0.{peer}<5> with "
        f"status={status} opcode=0 len=0 vendor err 129 (Recv) remoteGids::ffff:10.1.0.{peer}\n"
    )


ONE_PAIR = JOB + error(1, 2)
ALL_BLAME_2 = JOB + error(1, 2) + error(3, 2) + error(4, 2)


def judged(log, *paths):
    """The hosts that are suspected, and the evidence by host."""
    replays = [word for path in paths for word in ("--replay", path)]
    verdict = rdmatop_json("triage", *replays, "-", stdin=log, status=1)["verdict"]
    return [each["host"] for each in verdict["suspects"]], {each["host"]: each for each in verdict["evidence"]}


def bearings(evidence):
    return {host: each["bearing"] for host, each in evidence.items()}


def test_histories_are_given_one_by_one_or_in_a_folder_in_any_form(tmp_path):
    write_history(tmp_path / "deep/gpu2/var", 2, link_down(-10))
    (tmp_path / "deep/first.jsonl.gz").write_bytes(gzip.compress(history_text(1).encode()))
    (tmp_path / "deep/loop").symlink_to(tmp_path / "deep")
    histories = [write_history(tmp_path / "all", 1), write_history(tmp_path / "all", 2, link_down(-10))]
    for paths in histories, histories[::-1], [tmp_path / "all"], [tmp_path / "all", *histories], [tmp_path / "deep"]:
        suspects, evidence = judged(ONE_PAIR, *paths)
        assert (suspects, bearings(evidence)) == (["gpu2"], {"gpu1": "inconclusive", "gpu2": "confirms"})


def test_replay_may_come_before_the_command_and_from_a_pipe(tmp_path):
    (tmp_path / "job.log").write_text(ONE_PAIR)
    (tmp_path / "two").write_text(history_text(2, link_down(-10)))
    script = '"$0" --replay <(cat "$1/two") triage --replay "$2" "$1/job.log"'
    done = run("bash", "-c", script, RDMATOP, tmp_path, write_history(tmp_path, 1), status=1)
    assert "confirms a fault on gpu2" in done.stdout and "on gpu1" in done.stdout


def test_the_recordings_of_one_host_are_joined(tmp_path):
    (tmp_path / "b").write_text(history_text(2, seconds=range(-100, -8)))
    (tmp_path / "a").write_text(history_text(2, seconds=range(-8, 20)))
    assert bearings(judged(ALL_BLAME_2, tmp_path)[1]) == {"gpu2": "weakens"}


@pytest.mark.parametrize("fault, bearing", [(None, "inconclusive"), (link_down(-10), "confirms")])
def test_two_ends_that_show_the_same_give_no_suspect(tmp_path, fault, bearing):
    suspects, evidence = judged(ONE_PAIR, write_history(tmp_path, 1, fault), write_history(tmp_path, 2, fault))
    assert (suspects, bearings(evidence)) == ([], {"gpu1": bearing, "gpu2": bearing})


def test_an_unreadable_history_costs_that_host_only(tmp_path):
    write_history(tmp_path, 2, link_down(-10))
    for file in write_history(tmp_path, 1).iterdir():
        file.write_text("not a recording\n")
    suspects, evidence = judged(ONE_PAIR, tmp_path, tmp_path / "absent")
    assert (suspects, bearings(evidence)) == (["gpu2"], {"gpu1": "unavailable", "gpu2": "confirms"})
    assert "not an rdmatop recording" in evidence["gpu1"]["observations"][0]
    assert "No such file" in judged(ONE_PAIR, tmp_path / "absent")[1][None]["summary"]


def test_hosts_that_nobody_asked_about_get_no_line(tmp_path):
    write_history(tmp_path, 2, link_down(-10))
    for host in range(5, 1000):
        (tmp_path / f"{host}.jsonl").write_text(history_text(host, link_down(-10), [-20, 0]) if host % 9 else "x\n")
    done = rdmatop("triage", "--replay", tmp_path, "-", stdin=ALL_BLAME_2, status=1)
    assert done.stdout.count("The recording") == 1 and "confirms a fault on gpu2" in done.stdout
    assert len(done.stderr.splitlines()) == 1 and "111 recordings" in done.stderr


@pytest.mark.parametrize(
    "seconds, start, end",
    [
        ([second for second in AROUND if not -30 < second < 20], -30, 20),
        ([second for second in AROUND if not -12 < second < -4], -12, -4),
        (range(-200, -19, 2), -20, 0),
        (range(10, 100, 2), -16, 10),
    ],
)
def test_missing_samples_are_no_data_and_never_health(tmp_path, monkeypatch, seconds, start, end):
    monkeypatch.setenv("TZ", "UTC")
    evidence = judged(ALL_BLAME_2, write_history(tmp_path, 2, seconds=seconds))[1]["gpu2"]
    assert evidence["bearing"] == "unavailable"
    assert evidence["summary"] == f"no data from {iso(start)[11:19]} to {iso(end)[11:19]}"


def test_a_history_of_another_time_says_what_it_covers(tmp_path):
    evidence = judged(ALL_BLAME_2, write_history(tmp_path, 2, seconds=range(-900, -800)))[1]["gpu2"]
    assert evidence["bearing"] == "unavailable" and evidence["summary"].startswith("no data from")
    assert "it covers" in evidence["observations"][0]


def test_a_nic_that_hangs_is_no_data(tmp_path):
    history = write_history(tmp_path, 2, lambda nic, second: nic.device.update(stale=second > -40))
    assert bearings(judged(ALL_BLAME_2, history)[1]) == {"gpu2": "unavailable"}


@pytest.mark.parametrize(
    "fault, bearing",
    [
        (None, "weakens"),
        (link_down(-12, -2), "confirms"),
        (link_down(2), "confirms"),  # The clocks differ.
        (link_down(-90), "confirms"),  # The job did not use the link until later.
        (link_down(-70, -66), "inconclusive"),
        (link_down(20), "inconclusive"),
    ],
)
def test_only_a_link_that_was_down_at_the_right_time_confirms(tmp_path, fault, bearing):
    assert bearings(judged(ALL_BLAME_2, write_history(tmp_path, 2, fault))[1]) == {"gpu2": bearing}


@pytest.mark.parametrize("fails, bearing", [(True, "confirms"), (False, "weakens")])
def test_an_infiniband_link_that_a_quiet_exporter_saw_late(tmp_path, fails, bearing):
    def seen_late(nic, second):
        """It went down 4 s before the failure, just after its state was read, and 16 s before it was read again."""
        if fails:
            link_down(10)(nic, second)
        nic.port["link_layer"] = "InfiniBand"
        for counter in nic.port["counters"]:
            counter["read_at_ns"] -= (second + 6) % (8 if counter["name"].startswith("port_") else 16) * 10**9

    evidence = judged(ALL_BLAME_2, write_history(tmp_path, 2, seen_late, range(-102, 60)))[1]
    assert bearings(evidence) == {"gpu2": bearing}
    assert not [seen for seen in evidence["gpu2"]["observations"] if "port go down" in seen and "too late" in seen]


def test_a_port_that_was_down_long_before_the_job_reveals_nobody(tmp_path):
    assert judged(ONE_PAIR, write_history(tmp_path, 1, link_down(-3000)), write_history(tmp_path, 2))[0] == []


@pytest.mark.parametrize("status", [1, 9, 12])
def test_a_small_mtu_reveals_a_host_of_the_job_that_is_neither_end(tmp_path, status):
    def small_mtu(nic, second):
        if second > -30:
            nic.port["active_mtu"], nic.netdev["mtu"] = 1024, 1500

    log = JOB + error(1, 2, status)
    for host in 1, 2, 3, 9:
        write_history(tmp_path, host, small_mtu if host == 9 else None)
    assert judged(log, tmp_path)[0] == []
    write_history(tmp_path, 4, small_mtu)
    suspects, evidence = judged(log, tmp_path)
    assert suspects == ["gpu4"] and set(evidence) == {"gpu1", "gpu2", "gpu4"}
    assert evidence["gpu4"]["summary"] == "mlx5_1 had RDMA MTU 1024, but 4096 on 3 other hosts of the job"
