"""Commands on the emulated NICs. tests/connectx/test_golden.py compares what they print."""

import shlex
from contextlib import ExitStack
from dataclasses import dataclass

from support.cases import TEXT, Case, Output
from support.lab import cgroup
from support.nics import NICS, run_despite_hang
from support.probes import TOKEN, listener, other_device
from support.programs import RDMATOP


@dataclass(frozen=True)
class LabCase(Case):
    faults: tuple[str, ...] = ()  # Control commands of lab/connectx, given before each form.
    peer: str = ""  # The devices of a listener, whose address takes the place of PEER.
    peer_limit: str = ""  # The rdma.max of its cgroup.
    other_device: str = ""  # A kind of tests/tools/other_device.


IB, ROCE = "probe --device mlx5_0 --to mlx5_1", "probe --device mlx5_2 --to mlx5_3"
RC = "--transport rc --round-trips 10"
MATRIX = f"probe --device mlx5_0,mlx5_1 --peer PEER --all-pairs {RC}"
CAPACITY = "probe capacity --device mlx5_0 --force"
NO_SUBNET_MANAGER = "field 1 hca_vport_context port_state=2 vport_state=2"
AR_ON = "bytes 3 roce_accl 4 00000025"

LAB_CASES = [
    LabCase("probe/every-check", f"{IB} --stress --round-trips 10"),
    LabCase("probe/loopback", f"probe --exclude mlx5_3 {RC}", TEXT, faults=("link 1 down",)),
    LabCase("probe/roce", "probe --device mlx5_2 --transport ud --tc 106"),
    LabCase("probe/not_supported", f"probe --device mlx5_2 {RC}", other_device="iwarp"),
    LabCase("probe/port_down", f"{IB} {RC}", faults=(NO_SUBNET_MANAGER,)),
    LabCase("probe/gid_unusable", f"probe --device mlx5_2 {RC} --gid-index 9"),
    LabCase("probe/link_type_mismatch", f"probe --device mlx5_0 --to mlx5_2 {RC}"),
    LabCase("probe/total_loss", f"{ROCE} {RC}", faults=("blackhole 3 on",)),
    LabCase("probe/receiver_not_ready", f"{IB} {RC}", faults=("defect 1 finds-no-receive",)),
    LabCase("probe/data_corrupt", f"{IB} {RC}", faults=("defect 1 corrupts-data",)),
    LabCase("probe/wrong_behaviour", f"{IB} --transport xrc --round-trips 10", faults=("defect 1 mixes-up-srqs",)),
    LabCase("probe/device_limit", f"{IB} {RC}", faults=("limit 1 CREATE_QP 0",)),
    LabCase("probe/attribute_refused", f"{IB} {RC} --inline 2000"),
    LabCase("probe/device_stuck", f"{IB} {RC} --timeout 0.5", faults=("hang 1 CREATE_QP",)),
    LabCase(
        "probe/partial_loss", f"probe --device mlx5_2 --peer PEER {RC}", faults=("lose-flow 3 0x3c6ee",), peer="mlx5_3"
    ),
    LabCase("probe/limit-at-peer", MATRIX, TEXT, peer="mlx5_0,mlx5_1", peer_limit="mlx5_1 hca_object=0"),
    LabCase("probe/rails-apart", MATRIX, TEXT, faults=("rail 1 1",), peer="mlx5_0,mlx5_1"),
    LabCase("probe/capacity-device_limit", CAPACITY, faults=("limit 0 CREATE_QP 100",)),
    LabCase("probe/capacity-requested_max", f"{CAPACITY} --max 50"),
    LabCase("ar/show", "ar show", faults=(AR_ON,)),
    LabCase("ar/unsupported", "ar show", faults=("bytes 2 roce_accl 0 0000000f", "register 3 0x402c absent")),
    LabCase("ar/check", "ar check --expect on --device mlx5_2,mlx5_3", faults=(AR_ON,)),
    LabCase("ar/dry-run", "ar on --device mlx5_2 --dry-run"),
    LabCase("ar/off", "ar off --device mlx5_3 --yes", faults=(AR_ON,)),
    LabCase("ar/refused", "ar set roce_tx_window_en=1 --device mlx5_2 --yes", faults=("defect 2 refuses-accl",)),
]


def run_in_lab(case: LabCase, form: str) -> Output:
    for verb, index, *arguments in map(str.split, case.faults):
        NICS[int(index)].control(verb, *arguments)
    words = shlex.split(f"{case.command} {form}")
    env = TOKEN | (other_device(case.other_device) if case.other_device else {})
    with ExitStack() as stack:
        under = stack.enter_context(cgroup("peer", case.peer_limit)) if case.peer_limit else ()
        address = stack.enter_context(listener("--device", case.peer, under=under))[1] if case.peer else ""
        done = run_despite_hang(RDMATOP, *(address if word == "PEER" else word for word in words), env=env)
    return Output(words, done.returncode, done.stdout, done.stderr)
