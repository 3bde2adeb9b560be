"""The emulated ConnectX NICs of lab/connectx, as a test in its guest sees them."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from support.programs import run, wait_for

DRIVER = Path("/sys/bus/pci/drivers/mlx5_core")
KERNEL = ".".join(os.uname().release.split(".")[:2])  # "6.1" or "6.12"
# Each run of mstreg takes most of a second of the guest's one CPU.
NO_REGISTERS = ("--disable", "link_registers")


@dataclass(frozen=True)
class Nic:
    """lab/connectx/run makes four: 0 and 1 are InfiniBand, 2 and 3 are RoCE."""

    index: int

    @property
    def roce(self) -> bool:
        return self.index >= 2

    @property
    def peer(self) -> "Nic":
        """The other NIC of the same link layer."""
        return Nic(self.index ^ 1)

    @property
    def device(self) -> str:
        return f"mlx5_{self.index}"

    @property
    def netdev(self) -> str:
        assert self.roce
        return f"eth{self.index - 2}"

    @property
    def address(self) -> str:
        assert self.roce
        return f"192.0.2.{self.index + 1}"

    @property
    def gid_index(self) -> int:
        """On RoCE, that of RoCE v2 over IPv4."""
        return 3 if self.roce else 0

    @property
    def pci(self) -> str:
        return f"0001:{self.index + 1:02x}:00.0"

    @property
    def port(self) -> Path:
        return Path(f"/sys/class/infiniband/{self.device}/ports/1")

    @property
    def debugfs(self) -> Path:
        return Path(f"/sys/kernel/debug/mlx5/{self.pci}")

    def control(self, verb: str, *words: object) -> str:
        """One command of lab/connectx/README.md, less the NIC's number: control("hang", "all")."""
        line = " ".join(map(str, (verb, self.index, *words)))
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as firmware:
            firmware.settimeout(60)
            firmware.connect("/run/connectx")
            firmware.send(line.encode())
            reply = firmware.recv(65536).decode()
        assert reply.startswith("0"), f"{line}: {reply[1:]}"
        return reply[1:]

    def add(self, page: str = "query_q_counter_out", /, **amounts: int) -> None:
        """Adds to counters, by their names in mlx5_ifc.h. The default page is the port's hw_counters."""
        self.control("field", page, *(f"{name}+={amount}" for name, amount in amounts.items()))

    def commands(self) -> dict[str, int]:
        """Firmware commands answered since the last call, by opcode; for a register, by ACCESS_REG:NAME."""
        return self._counts("commands")

    def objects(self) -> dict[str, int]:
        """Live objects, the kernel's own included, by the opcode that creates them."""
        return self._counts("objects")

    def contexts(self) -> int:
        """Open verbs contexts. Closing one destroys all that was made in it."""
        return self.objects().get("CREATE_UCTX", 0) - 1  # The driver has one of its own.

    def _counts(self, verb: str) -> dict[str, int]:
        return {name: int(count) for count, name in map(str.split, self.control(verb).splitlines()) if count != "0"}

    def read(self, name: str) -> str:
        """A file of the port in sysfs; empty while it is missing or cannot be read."""
        return read_or_empty(self.port / name)

    def wait_until_active(self) -> None:
        def active_and_addressed() -> bool:
            addressed = not self.roce or self.read(f"gids/{self.gid_index}").endswith(f":c000:020{self.index + 1}")
            return addressed and self.read("state") == "4: ACTIVE"

        wait_for(active_and_addressed, timeout=60, pause=0.05)

    def start_port(self) -> None:
        """Does what udev and the network's configuration would, after a recovery has made a new device and netdev."""
        wait_for(lambda: self.read("state"), timeout=60)
        if self.roce:
            run("start-netdevs", self.pci)
        self.wait_until_active()
        for node in Path("/dev/infiniband").glob("uverbs*"):
            node.chmod(0o666)

    def restart_driver(self) -> None:
        """Unbinds the driver and binds it again, so that it reads capabilities and timeouts anew."""
        (DRIVER / "unbind").write_text(self.pci)
        (DRIVER / "bind").write_text(self.pci)
        self.start_port()

    def settings(self) -> list[str]:
        """What a test may change on the kernel's side. A new netdev has a new index."""
        files = [self.port / "state", self.port / f"gids/{self.gid_index}"]
        if self.roce:
            files += [Path(f"/sys/class/net/{self.netdev}/{name}") for name in ("ifindex", "mtu", "flags")]
            files += [Path(f"/proc/sys/net/ipv4/conf/{self.netdev}/{name}") for name in ("accept_local", "rp_filter")]
            files += [self.port / f"gids/{self.gid_index + 1}"]
        return [read_or_empty(file) for file in files]

    def power_cycle(self) -> None:
        """Returns the firmware to what was saved, under a driver that remembers nothing."""
        if not Path(f"/sys/bus/pci/devices/{self.pci}").exists():
            Path("/sys/bus/pci/rescan").write_text("1")
        if (DRIVER / self.pci).exists():
            (DRIVER / "unbind").write_text(self.pci)
        self.control("power-cycle")
        (DRIVER / "bind").write_text(self.pci)
        self.start_port()


NICS = [Nic(index) for index in range(4)]


def reload_modules() -> None:
    """Unloads the whole RDMA stack and loads it again, as `openibd restart` does."""
    image = Path(os.environ["RDMATOP_LAB_IMAGE"])
    modules = "ib_core ib_uverbs rdma_rxe ib_cm iw_cm rdma_cm rdma_ucm mlx5_core mlx5_ib ib_umad".split()
    run("rmmod", *reversed(modules), timeout=120)
    with tempfile.TemporaryDirectory() as folder:
        run("cpio", "-id", "-D", folder, "-F", image / "initrd", "modules/ib_*", "modules/iw_*", "modules/rdma_*")
        files = {file.stem: file for file in [*Path(folder).glob("modules/*"), *image.glob("mlx5/*")]}
        for module in modules:
            run("insmod", files[module], timeout=120)
    for nic in NICS:
        nic.start_port()


def run_despite_hang(*command: object, env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """A program cannot end while a thread waits for the firmware. This mends the NICs once only such threads are left."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env={**os.environ, **(env or {})}
        )
        try:
            wait_for(lambda: ") Z " in Path(f"/proc/{process.pid}/stat").read_text(), timeout=120)
        finally:
            for nic in NICS:
                nic.control("mend")
            process.kill()
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(words, process.returncode, stdout.read(), stderr.read())


def read_or_empty(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return ""


class KernelLog:
    """What the kernel has logged since the last erase()."""

    def __init__(self) -> None:
        self._reader = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        self._text = ""
        self._newest = 0

    def text(self) -> str:
        while True:
            try:
                header, _, line = os.read(self._reader, 8192).decode(errors="replace").partition(";")
                self._text += line
                self._newest = int(header.split(",")[1])
            except BrokenPipeError:  # Lines were overwritten before we read them.
                continue
            except BlockingIOError:
                return self._text

    def wait_for(self, part: str, timeout: float = 60) -> None:
        try:
            wait_for(lambda: part in self.text(), timeout)
        except AssertionError:
            raise AssertionError(f"the kernel did not log {part!r}:\n{self._text}") from None

    def write(self, line: str, level: int = 3) -> None:
        """Logs a line. Its facility is "user", since only the kernel can log as "kernel"."""
        Path("/dev/kmsg").write_text(f"<{level}>{line}\n")

    def erase(self) -> None:
        """`dmesg --clear` hides nothing from a reader of /dev/kmsg, so this overwrites the whole buffer."""
        if not self.text():
            return
        with open("/dev/kmsg", "wb", buffering=0) as log:
            while self._oldest() <= self._newest:
                for _ in range(32):
                    log.write(b"<7>lab: " + b"." * 900 + b"\n")
        os.lseek(self._reader, 0, os.SEEK_END)
        self._text = ""

    def _oldest(self) -> int:
        with open("/dev/kmsg", "rb", buffering=0) as log:
            return int(log.read(8192).split(b",")[1])
