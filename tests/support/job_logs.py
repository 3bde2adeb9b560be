"""Seeded logs of a large training job, with a planted fault or none. Every host, address and number is invented."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

START = datetime(2026, 3, 1, 1, 0, tzinfo=timezone.utc)
FAULT_AT = START + timedelta(minutes=74)
FAULTS = ("dead_port", "dead_host", "crashed_rank", "even", "rail")
GPUS = 8


@dataclass
class Line:
    at: float  # Seconds after FAULT_AT.
    host: int
    text: str


def host_name(host: int) -> str:
    return f"node{host:04d}"


def side_address(host: int) -> str:
    return f"10.0.{host // 250}.{host % 250 + 1}"


def rdma_address(host: int, nic: int) -> str:
    return f"10.{100 + nic}.{host // 250}.{host % 250 + 1}"


class Job:
    """One rank for each GPU and NIC. A rank talks to the same NIC of `peers` other hosts."""

    def __init__(self, seed: int, hosts: int = 1250, peers: int = 6, timestamps: bool = True) -> None:
        self.random = random.Random(seed)
        self.hosts = hosts
        self.timestamps = timestamps
        self.culprit = self.random.randrange(hosts)
        self.nic = self.random.randrange(GPUS)
        self.strides = [sign * 2**power for power in range(peers // 2) for sign in (1, -1)]

    def peers_of(self, host: int) -> list[int]:
        return [(host + stride) % self.hosts for stride in self.strides]

    def process(self, host: int, gpu: int) -> str:
        pid = 20000 + host * 37 % 9000 + gpu
        return f"{host_name(host)}:{pid}:{pid + 411} [{gpu}]"

    def info(self, host: int, gpu: int, text: str) -> str:
        return f"{self.process(host, gpu)} NCCL INFO {text}\n"

    def warn(self, at: float, host: int, gpu: int, source: str, text: str) -> Line:
        stamp = f"[{FAULT_AT + timedelta(seconds=at):%Y-%m-%d %H:%M:%S}] " if self.timestamps else ""
        return Line(at, host, f"\n{stamp}{self.process(host, gpu)} {source} NCCL WARN {text}\n")

    def start_up(self, host: int, channels: int = 0) -> Iterator[str]:
        nics = " ".join(f"[{nic}]mlx5_{nic}:1/RoCE" for nic in range(GPUS))
        ranks = self.hosts * GPUS
        for gpu in range(GPUS):
            rank = host * GPUS + gpu
            comm = f"comm {self.random.getrandbits(46):#x} rank {rank}"
            texts = [
                f"Bootstrap: Using eth0:{side_address(host)}<0>",
                "NCCL version 2.27.7+cuda12.9",
                f"NET/IB : Using {nics} [RO]; OOB eth0:{side_address(host)}<0>",
                "Using network IB",
                f"{comm} nRanks {ranks} nNodes {self.hosts} localRanks {GPUS} localRank {gpu} MNNVL 0",
                "NCCL_IB_TIMEOUT set by environment to 18.",
                f"ncclCommInitRank {comm} nranks {ranks} cudaDev {gpu} nvmlDev {gpu} busId 1b000 - Init COMPLETE",
            ]
            texts += [
                f"Channel {channel:02d}/0 : {rank}[{gpu}] -> {peer * GPUS + gpu}[{gpu}] [send] via NET/IB/{gpu}/GDRDMA"
                for channel in range(channels)
                for peer in self.peers_of(host)
            ]
            yield "".join(self.info(host, gpu, text) for text in texts)

    def step(self, number: int) -> str:
        at = START + timedelta(milliseconds=number)
        return (
            f"[rank{number % (self.hosts * GPUS)}]: {at:%Y-%m-%d %H:%M:%S} INFO step {number} | "
            f"loss: {self.random.uniform(1, 3):.5f} | grad norm: {self.random.random():.3f} | learning rate: 3.0e-04 | "
            f"tokens per second: {self.random.randrange(3000, 4000)} | elapsed time (ms): {self.random.random():.1f}\n"
        )

    def completion(self, at: float, host: int, peer: int, nic: int, status: int = 12) -> Line:
        return self.warn(
            at,
            host,
            nic,
            "transport/net_ib.cc:2453",
            f"NET/IB: Got completion from peer {side_address(peer)}<{self.random.randrange(32768, 61000)}> with "
            f"status={status} opcode={self.random.choice((0, 129, 32601))} len={self.random.randrange(70000)} "
            f"vendor err {129 if status == 12 else 249} (Recv) localGid ::ffff:{rdma_address(host, nic)} "
            f"remoteGids::ffff:{rdma_address(peer, nic)} hca mlx5_{nic}",
        )

    def timeout(self, at: float, host: int, peer: int, nic: int) -> Iterator[Line]:
        at += self.random.uniform(8, 11)
        yield self.completion(at, host, peer, nic)
        yield Line(at, host, self.info(host, nic, "transport/net.cc:1393 -> 6"))
        yield from (self.completion(at, host, peer, nic, status=5) for _ in range(3))

    def watchdog(self, host: int, gpu: int) -> Line:
        at = 600 + self.random.random()
        rank = host * GPUS + gpu
        stamp = f"{FAULT_AT + timedelta(seconds=at):%m%d %H:%M:%S.%f}" if self.timestamps else ""
        return Line(
            at,
            host,
            f"[rank{rank}]:[E{stamp} ProcessGroupNCCL.cpp:632] [Rank {rank}] Watchdog caught collective operation "
            "timeout: WorkNCCL(SeqNum=88211, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600021 milliseconds\n",
        )

    def first_errors(self, fault: str) -> Iterator[Line]:
        culprit, nic = self.culprit, self.nic
        if fault in ("even", "rail"):
            for host in range(self.hosts):
                rail = nic if fault == "rail" else self.random.randrange(GPUS)
                yield from self.timeout(0, host, self.random.choice(self.peers_of(host)), rail)
            return
        if fault == "dead_port":
            event = f"NET/IB : mlx5_{nic}:1 Got async error event: port error"
            yield from (self.warn(0, culprit, gpu, "transport/net_ib.cc:229", event) for gpu in range(GPUS))
            yield from self.timeout(0, culprit, self.peers_of(culprit)[0], nic)
        if fault == "crashed_rank":
            failure = "Cuda failure 700 'an illegal memory access was encountered'"
            yield self.warn(0, culprit, nic, "enqueue.cc:1556", failure)
        for victim in self.peers_of(culprit):
            for each in range(GPUS) if fault == "dead_host" else [nic]:
                yield from self.timeout(0, victim, culprit, each)

    def failure(self, fault: str, cascade: int = 0) -> list[Line]:
        """`cascade` hosts time out later on other victims, which had exited by then."""
        lines = list(self.first_errors(fault))
        alive = [host for host in range(self.hosts) if host != self.culprit or fault != "dead_host"]
        for host in self.random.sample(alive, cascade):
            lines += self.timeout(30, host, self.random.choice(self.peers_of(host)), self.random.randrange(GPUS))
        lines += [self.watchdog(host, gpu) for host in alive for gpu in range(GPUS)]
        return sorted(lines, key=lambda line: line.at)

    def write(self, path: Path, fault: str, cascade: int = 0, channels: int = 0, size: int = 0) -> Path:
        """One file, filled with training steps up to about `size` bytes."""
        with path.open("w") as log:
            for host in range(self.hosts):
                log.writelines(self.start_up(host, channels))
            steps = "".join(self.step(number) for number in range(50_000 if size else 20))
            log.write(steps)
            while log.tell() + len(steps) < size:
                log.write(steps)
            log.writelines(line.text for line in self.failure(fault, cascade))
        return path

    def write_by_host(self, folder: Path, fault: str) -> Path:
        texts = [list(self.start_up(host)) for host in range(self.hosts)]
        for line in self.failure(fault):
            texts[line.host].append(line.text)
        folder.mkdir()
        for host, text in enumerate(texts):
            (folder / f"{host_name(host)}.log").write_text("".join(text))
        return folder
