"""Sysfs trees for --sysfs-root, which a test can change while rdmatop runs."""

import os
from collections.abc import Mapping
from pathlib import Path

MLX5_COUNTERS = """VL15_dropped excessive_buffer_overrun_errors link_downed link_error_recovery
local_link_integrity_errors multicast_rcv_packets multicast_xmit_packets port_rcv_constraint_errors port_rcv_data
port_rcv_errors port_rcv_packets port_rcv_remote_physical_errors port_rcv_switch_relay_errors
port_xmit_constraint_errors port_xmit_data port_xmit_discards port_xmit_packets port_xmit_wait symbol_error
unicast_rcv_packets unicast_xmit_packets""".split()

MLX5_HW_COUNTERS = """duplicate_request implied_nak_seq_err local_ack_timeout_err np_cnp_sent
np_ecn_marked_roce_packets out_of_buffer out_of_sequence packet_seq_err req_cqe_error req_cqe_flush_error
req_remote_access_errors req_remote_invalid_request req_rnr_retries_exceeded req_transport_retries_exceeded
resp_cqe_error resp_cqe_flush_error resp_local_length_error resp_remote_access_errors rnr_nak_retry_err
roce_adp_retrans roce_adp_retrans_to roce_slow_restart roce_slow_restart_cnps roce_slow_restart_trans rp_cnp_handled
rp_cnp_ignored rx_atomic_requests rx_dct_connect rx_icrc_encapsulated rx_read_requests rx_write_requests""".split()


def write_files(folder: Path, files: Mapping[str, object]) -> None:
    """Each file is replaced in one step, so a reader never sees it half written."""
    for name, value in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.new")
        draft.write_text(f"{value}\n")
        os.replace(draft, path)


class FakeDevice:
    def __init__(self, path: Path, pci: Path) -> None:
        self.path, self.pci = path, pci
        self.name = path.name
        self.port = path / "ports/1"

    def set(self, files: Mapping[str, object]) -> None:
        """Writes files of port 1, such as {"hw_counters/packet_seq_err": 5}."""
        write_files(self.port, files)

    def add(self, increases: Mapping[str, int]) -> None:
        self.set({name: int((self.port / name).read_text()) + more for name, more in increases.items()})

    def move_below(self, bridge: Path, name: str = "") -> None:
        self.pci = self.pci.rename(bridge / (name or self.pci.name))
        self.attach_to(self.pci)

    def attach_to(self, parent: Path) -> None:
        (self.path / "device").unlink()
        (self.path / "device").symlink_to(parent)

    def hang(self, name: str) -> None:
        """Makes every read of a port's file block for ever."""
        os.mkfifo(self.port / ".fifo")
        os.replace(self.port / ".fifo", self.port / name)


class SysfsTree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.devices_made = 0
        (root / "class/infiniband").mkdir(parents=True, exist_ok=True)

    def add_device(self, name: str, pci_driver: str, files: Mapping[str, object]) -> FakeDevice:
        """An active 400 Gb/s RoCE device with one port, on netdev ethN; `files` add to or replace the port's."""
        self.devices_made += 1
        number, address = self.devices_made, f"0000:{self.devices_made:02x}:00.0"
        netdev = f"eth{number}"
        pci = self.root / "devices/pci0000:00" / address
        vendor = "0x15b3" if pci_driver.startswith("mlx") else "0x1234"
        write_files(pci, {"vendor": vendor, "uevent": f"DRIVER={pci_driver}\nPCI_SLOT_NAME={address}"})
        (pci / "driver").symlink_to(f"../../../bus/pci/drivers/{pci_driver}")
        write_files(self.root / "class/net" / netdev, {"mtu": 9000, "carrier": 1, "flags": "0x1003"})
        draft = self.root / f".{name}"
        port = {
            "state": "4: ACTIVE",
            "phys_state": "5: LinkUp",
            "rate": "400 Gb/sec (4X NDR)",
            "link_layer": "Ethernet",
            "gids/0": f"0000:0000:0000:0000:0000:ffff:c633:64{number:02x}",
            "gid_attrs/types/0": "RoCE v2",
            "gid_attrs/ndevs/0": netdev,
        }
        write_files(draft / "ports/1", {**port, **files})
        (draft / "device").symlink_to(pci)
        path = draft.rename(self.root / "class/infiniband" / name)
        return FakeDevice(path, pci)

    def add_mlx5(self, name: str, files: Mapping[str, object] | None = None) -> FakeDevice:
        counters = {f"counters/{counter}": 0 for counter in MLX5_COUNTERS}
        counters |= {f"hw_counters/{counter}": 0 for counter in MLX5_HW_COUNTERS}
        device = self.add_device(name, "mlx5_core", {**counters, "hw_counters/lifespan": 10, **(files or {})})
        write_files(device.path, {"hca_type": "MT4129", "fw_ver": "28.39.1002", "board_id": "MT_0000000838"})
        return device

    def add_bridges(self, chain: str, acs: bool = False) -> Path:
        """From the root port down, as in "00:01.0 10:00.0". With `acs`, the last one redirects peer-to-peer traffic."""
        bridge = self.root / "devices/pci0000:00"
        for address in chain.split():
            bridge /= f"0000:{address}"
            if not bridge.exists():
                bridge.mkdir(parents=True)
                (bridge / "config").write_bytes(bytes(4096))
        if acs:
            (bridge / "config").write_bytes((bytes(0x100) + bytes.fromhex("0d000100 1f000c00")).ljust(4096, b"\0"))
        return bridge

    def add_function(self, function: Path, files: Mapping[str, object]) -> None:
        write_files(function, files)
        (self.root / "bus/pci/devices").mkdir(parents=True, exist_ok=True)
        (self.root / "bus/pci/devices" / function.name).symlink_to(function)

    def add_gpu(self, bridge: Path) -> None:
        self.add_function(bridge / "0000:80:00.0", {"vendor": "0x10de", "class": "0x030200"})
