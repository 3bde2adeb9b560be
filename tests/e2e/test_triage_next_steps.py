"""The rdmatop commands that triage suggests, pasted into a shell. lab/cluster runs the probes on real devices too."""

import os
import re

import pytest

from support.histories import history_text, iso, link_down, write_history
from support.programs import RDMATOP, rdmatop_json, run

START = "".join(f"gpu{host}:1:1 [0] NCCL INFO Bootstrap: Using eth0:10.0.0.{host}<0>\n" for host in range(1, 5))
STAND_INS = {
    "ssh": 'export HOST=$1; shift; exec bash -c "$*"',
    # The pods are named after their nodes.
    "kubectl": """case $1.$2 in
        get.pod) echo "$3" ;;
        get.pods) [[ $* =~ spec.nodeName=([a-z0-9]+) ]] && echo "-n monitoring ${BASH_REMATCH[1]}" ;;
        exec.-n) export HOST=$4; shift 5; exec "$@" ;;
        *) exit 2 ;;
    esac""",
    "rdmatop": f"""case $* in
        doctor*--since*) set -- "$@" --history "$HOST" ;;
        doctor* | snapshot*) set -- "$@" --replay "$HOST.now" ;;
    esac
    exec {RDMATOP} "$@" """,
}


def error(host, text, time=iso(0)):
    return f"{time} gpu{host}:1:2 [0] a.cc:1 NCCL WARN {text}\n"


def timeout(host, peer, **options):
    text = f"NET/IB: Got completion from peer {peer}<5> with status=12 opcode=0 len=0 vendor err 129 (Recv) hca mlx5_1"
    return error(host, text, **options)


def all_lose_gpu2(**options):
    return START + "".join(timeout(host, "10.0.0.2", **options) for host in (1, 3, 4))


def in_pods(log):
    return "".join(f"[pod/{re.search('gpu.', line)[0]}/train] {line}" for line in log.splitlines(keepends=True))


def suggested(log, zone="UTC"):
    verdict = rdmatop_json("triage", "-", stdin=log, status=1, env={"TZ": zone})["verdict"]
    return list(dict.fromkeys(verdict["next"] + [step for cause in verdict["causes"] for step in cause["next"]]))


@pytest.fixture
def paste(tmp_path):
    for host in range(1, 5):
        write_history(tmp_path, host, link_down(-10, 20) if host == 2 else None)
        (tmp_path / f"gpu{host}.now").write_text(history_text(host, seconds=range(3600, 3610)))
    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TZ": "UTC"}
    return lambda command: run("bash", "-c", f"cd {tmp_path}\n{command}", status=None, env=env)


@pytest.mark.parametrize(
    "log, zone",
    [(all_lose_gpu2(), "UTC"), (in_pods(all_lose_gpu2()), "UTC"), (all_lose_gpu2(time=iso(0)[:-1]), "JST-9")],
    ids=["ssh", "kubectl", "from-another-zone"],
)
def test_the_look_back_finds_the_fault_of_a_job_that_is_gone(paste, log, zone):
    done = paste(next(command for command in suggested(log, zone) if "doctor --since" in command))
    assert (done.returncode, done.stdout.split(":")[0].split(".")[0]) == (1, "gpu2"), done.stderr
    assert "link_down" in done.stdout


def test_each_kind_of_rdmatop_command_runs(paste):
    logs = [
        all_lose_gpu2(),
        START + timeout(1, "10.0.0.3"),
        "gpu1:1:1 [0] NCCL INFO nNodes 8 localRanks 8 \n" + error(1, "Call to ibv_create_qp on mlx5_0 failed"),
        START + error(1, "NET/IB : Attempted to merge incompatible devices: [0]mlx5_0:1/IB and [1]mlx5_1:1/RoCE"),
    ]
    kinds = set()
    for command in (command for log in logs for command in suggested(log)):
        kind = re.search(r"rdmatop (doctor --since|probe \w+|\w+)|openssl", command.split("  #")[0])
        if kind and "scontrol" not in command:
            done = paste(command.replace(" &", ""))
            kinds.add(kind[1])
            lacks_only_a_nic = re.search("probe|links|bundle", command) and re.search("no (RDMA )?device", done.stderr)
            assert done.returncode in (0, 1) or lacks_only_a_nic, (command, done.stderr)
    probes = {"probe", "probe capacity", "probe listen"}
    assert kinds == {None, "doctor", "doctor --since", "links", "plan", "snapshot", *probes}


def test_pods_get_kubectl_and_no_ssh():
    port_error = error(2, "NET/IB : mlx5_1:1 Got async event : port error", iso(-9))
    commands = suggested(in_pods(port_error + all_lose_gpu2()))
    assert {command.split()[0] for command in commands} == {"kubectl"}
    assert commands[0].startswith("kubectl cordon $(kubectl get pod gpu2 ")


@pytest.mark.parametrize("peer, hosts", [("::ffff:10.9.9.9", {"10.9.9.9"}), ("fe80::9%eth0", set())])
def test_ssh_goes_only_to_an_address_that_can_answer(peer, hosts):
    commands = suggested("".join(timeout(host, peer) for host in (1, 3, 4)))
    assert {command.split()[1] for command in commands if command.startswith("ssh")} - {"gpu1"} == hosts


def test_only_a_certain_suspect_is_drained():
    assert not [command for command in suggested(all_lose_gpu2()) if "scontrol" in command or "--exclude" in command]
