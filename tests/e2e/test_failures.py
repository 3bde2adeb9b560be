"""How any command ends when it cannot do its work: the error object, running out of memory, and crashes."""

import ctypes
import json
import os
import platform
import re
import signal

import pytest

from support.job_logs import Job
from support.programs import RDMATOP, ROOT, Background, rdmatop, run, wait_for
from support.tmux import Terminal

CRASHES = [signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT]
SYS_TGKILL = {"x86_64": 234, "aarch64": 131}


def error_of(done):
    assert done.stdout.count("\n") == 1
    document = json.loads(done.stdout)
    assert document["schema"] == 1 and f"rdmatop: {document['error']['message']}\n" in done.stderr
    assert document["error"]["hint"] is None or f"hint: {document['error']['hint']}\n" in done.stderr
    return document


@pytest.mark.parametrize(
    "arguments",
    ["--json snapshto", "snapshot --json --qsp", "plan --json", "record x --json", "doctor --json --replay /nowhere"],
)
def test_with_json_an_error_is_an_object(arguments):
    assert set(error_of(rdmatop(*arguments.split(), status=2))) == {"schema", "error"}


def test_an_error_after_the_document_joins_it(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    snapshot = rdmatop("snapshot", "--json", "--qps", "--sysfs-root", sysfs.root, "--disable", "resources", status=2)
    assert error_of(snapshot)["devices"][0]["name"] == "mlx5_0"

    (tmp_path / "fine.log").write_text("gpu1:41:41 [2] NCCL INFO Using network IB\n")
    (tmp_path / "cut.log.gz").write_bytes(b"\x1f\x8b\x08\x00" + b"\xff" * 40)
    triage = rdmatop("triage", "--json", tmp_path / "fine.log", tmp_path / "cut.log.gz", status=2)
    assert "verdict" in error_of(triage)


def under_memory_limit(kilobytes, *arguments):
    return run("sh", "-c", f'ulimit -c 0; ulimit -v {kilobytes}; exec "$@"', "-", RDMATOP, *arguments, status=None)


@pytest.fixture(scope="module")
def memory_to_start():
    """The least address space, in KiB, in which the program loads and prints its version."""
    low, high = 0, 1 << 20
    while high - low > 64:
        middle = (low + high) // 2
        low, high = (low, middle) if under_memory_limit(middle, "--version").returncode == 0 else (middle, high)
    return high


@pytest.mark.parametrize("command", ["triage", "snapshot", "doctor", "replay"])
def test_running_out_of_memory_is_an_error(command, memory_to_start, sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    arguments = {
        "triage": ("triage", Job(seed=1, hosts=12, peers=4).write(tmp_path / "job.log", "dead_port")),
        "snapshot": ("snapshot", "--sysfs-root", sysfs.root),
        "doctor": ("doctor", "--sysfs-root", sysfs.root, "--window", 0.2),
        "replay": ("snapshot", "--qps", "--replay", ROOT / "cli/demo.jsonl.zst"),
    }[command]
    messages = []
    for more in (0, 256, 512, 1024, 2048, 4096, 8192, 8704, 10240, 12288, 16384, 17408, 20480, 25600):
        done = under_memory_limit(memory_to_start + more, *arguments, "--json")
        assert done.returncode in (2, 1 if command == "triage" else 0), done.stderr
        if done.returncode == 2:
            messages.append(error_of(done)["error"]["message"])
    assert messages and all("memory" in message for message in messages), messages


@pytest.mark.parametrize("crash", CRASHES, ids=lambda crash: crash.name)
def test_a_crash_in_a_worker_thread_prints_a_backtrace_and_keeps_its_signal(crash, sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    record = (RDMATOP, "record", "--sysfs-root", sysfs.root, tmp_path / "r")
    with Background("sh", "-c", 'ulimit -c 0; exec "$@"', "-", *record) as running:
        wait_for((tmp_path / "r").exists)
        thread = next(int(task) for task in os.listdir(f"/proc/{running.pid}/task") if int(task) != running.pid)
        assert ctypes.CDLL(None).syscall(SYS_TGKILL[platform.machine()], running.pid, thread, crash) == 0
        assert running.finish() == -crash
    assert f"{rdmatop('--version').stdout.strip()} crashed with {crash.name}\n" in running.output
    assert len(re.findall(r"rdmatop\(\S*\+0x[0-9a-f]+\)", running.output)) >= 2


def test_a_crash_of_the_view_leaves_the_backtrace_on_a_restored_terminal():
    with Terminal("--demo", size=(200, 90)) as terminal:
        terminal.wait_for("demo")
        os.kill(terminal.pid, signal.SIGSEGV)
        assert terminal.exit_status() == 128 + signal.SIGSEGV and terminal.is_restored()
        terminal.wait_for("^rdmatop .* crashed with SIGSEGV", r"rdmatop\(\S*\+0x")
