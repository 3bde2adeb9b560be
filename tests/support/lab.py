"""Workloads and faults for the lab. Faults are context managers, and leave the wire as they found it."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.programs import BUILD, Background, run, wait_for

IN_VM = os.environ.get("RDMATOP_LAB") == "vm"
QPLOAD = BUILD / "qpload"
ADDRESS = {"veth0": "192.0.2.1", "veth1": "192.0.2.2"}
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


def rdma(*arguments: object) -> Any:
    """What iproute2 says."""
    return json.loads(run("rdma", "-j", *arguments, timeout=300).stdout or "[]")


def qpload(mode: str, device: str, under: tuple[object, ...] = (), **settings: object) -> Background:
    """Starts tests/tools/qpload, after the words of `under` if any."""
    return Background(*under, QPLOAD, mode, device, *(f"{key}={value}" for key, value in settings.items()))


def hold(device: str, count: int, under: tuple[object, ...] = (), **settings: Any) -> Background:
    """A process that holds QPs; returns once it has them all, or was refused."""
    holder = qpload("hold", device, under, count=count, **settings)
    holder.wait_for_line("held", timeout=300)
    return holder


@contextmanager
def netem(interface: str, *effect: str) -> Iterator[None]:
    """Acts on what leaves `interface`: netem("veth1", "loss", "2%")."""
    run("tc", "qdisc", "add", "dev", interface, "root", "netem", *effect)
    try:
        yield
    finally:
        run("tc", "qdisc", "del", "dev", interface, "root")


@contextmanager
def drop(match: str) -> Iterator[None]:
    """Drops arriving RoCE packets that match an nft expression, such as 'iifname veth0 meta length > 1500'."""
    chain = f"chain in {{ type filter hook prerouting priority 0; udp dport 4791 {match} drop; }}"
    run("nft", "-f", "-", stdin=f"table ip lab {{\n{chain}\n}}\n")
    try:
        yield
    finally:
        run("nft", "delete", "table", "ip", "lab")


def port_state(device: str) -> str:
    return Path(f"/sys/class/infiniband/{device}/ports/1/state").read_text().split()[1]


def restore_wire() -> None:
    """Taking a link down loses its route and neighbour entry."""
    commands = [f"link set {interface} mtu 4200 up" for interface in ADDRESS]
    for interface, peer in (("veth0", 2), ("veth1", 1)):
        commands.append(f"neigh replace 192.0.2.{peer} lladdr 02:00:00:00:00:0{peer} dev {interface}")
        commands.append(f"route replace 192.0.2.{peer} dev {interface} table 10")
    run("ip", "-batch", "-", stdin="\n".join(commands) + "\n")
    wait_for(lambda: port_state("rxe0") == port_state("rxe1") == "ACTIVE")


@contextmanager
def link_change(interface: str, *change: object) -> Iterator[None]:
    """link_change("veth0", "down"), link_change("veth1", "mtu", 1500)"""
    run("ip", "link", "set", interface, *change)
    try:
        yield
    finally:
        restore_wire()


@contextmanager
def cgroup(path: str, rdma_max: str = "") -> Iterator[tuple[str, ...]]:
    """Makes a cgroup, with the limit on its outermost level. Gives the words that run a program inside it."""
    root = Path("/sys/fs/cgroup")
    levels = [root.joinpath(*Path(path).parts[: depth + 1]) for depth in range(len(Path(path).parts))]
    for level in levels:
        (level.parent / "cgroup.subtree_control").write_text("+rdma")
        level.mkdir()
    if rdma_max:
        (levels[0] / "rdma.max").write_text(rdma_max)
    try:
        yield ("sh", "-c", 'echo $$ >"$0" && exec "$@"', str(levels[-1] / "cgroup.procs"))
    finally:
        wait_for(lambda: not (levels[-1] / "cgroup.procs").read_text())
        # Linux frees a cgroup but not its limits, and corrupts memory when that device is removed later.
        for limit in (levels[0] / "rdma.max").read_text().splitlines():
            (levels[0] / "rdma.max").write_text(f"{limit.split()[0]} hca_handle=max hca_object=max")
        for level in reversed(levels):
            level.rmdir()


@contextmanager
def kernel_calls(function: str) -> Iterator[Callable[[], int]]:
    """Counts the calls of a kernel function, with a kprobe."""
    tracing = Path("/sys/kernel/tracing")
    if not (tracing / "kprobe_events").exists():
        run("mount", "-t", "tracefs", "none", tracing)
    (tracing / "kprobe_events").write_text(f"p:counted {function}\n")
    (tracing / "events/kprobes/counted/enable").write_text("1")
    try:
        yield lambda: int((tracing / "kprobe_profile").read_text().split()[1])
    finally:
        (tracing / "events/kprobes/counted/enable").write_text("0")
        (tracing / "kprobe_events").write_text("")
