"""Made-up optical modules, as their own memory and as a ConnectX's PDDR register shows them."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from support.nics import Nic

# High alarm, low alarm, high warning and low warning: in degrees, and in dBm.
HEAT, LIGHT_IN, LIGHT_OUT = (80, -10, 75, -5), (5.0, -10.0, 4.0, -8.0), (5.5, -7.0, 4.5, -5.0)
Pages = Mapping[str, Mapping[int, bytes]]  # By the lab's name for the page, and by offset.


def text(value: str) -> bytes:
    return value.encode().ljust(16)


def degrees(*values: float) -> bytes:
    return b"".join(struct.pack(">h", round(value * 256)) for value in values)


def power(values: Sequence[float], per_milliwatt: int = 10000) -> bytes:
    return b"".join(struct.pack(">H", round(10 ** (dbm / 10) * per_milliwatt)) for dbm in values)


@dataclass(frozen=True)
class Module:
    vendor: str = "Lab Optics"
    part: str = "LO-400-DR4"
    serial: str = "SN0417"
    celsius: float = 51.5
    rx: tuple[float, ...] = (-1.0, -1.5, -2.0, 0.5)
    tx: tuple[float, ...] = (1.0, 1.5, 0.5, 2.0)

    def sff8636(self) -> Pages:
        lower = {0: b"\x11\x08\x00", 22: degrees(self.celsius), 34: power(self.rx), 50: power(self.tx)}
        identity = {128: b"\x11\x00\x0c", 148: text(self.vendor), 168: text(self.part), 196: text(self.serial)}
        limits = {128: degrees(*HEAT), 176: power(LIGHT_IN), 192: power(LIGHT_OUT)}
        return {"eeprom@0": {**lower, **identity, 195: b"\x10", 220: b"\x3c"}, "eeprom@3": limits}

    def cmis(self) -> Pages:
        lower = {0: b"\x19\x50\x00\x06", 14: degrees(self.celsius), 85: b"\x02"}
        identity = {128: b"\x19", 129: text(self.vendor), 148: text(self.part), 166: text(self.serial)}
        return {
            "eeprom@0": {**lower, **identity, 203: b"\x0c", 210: b"\xf0", 212: b"\x06"},
            "eeprom@1": {159: b"\x03\x07"},
            "eeprom@2": {128: degrees(*HEAT), 176: power(LIGHT_OUT), 192: power(LIGHT_IN)},
            "eeprom@17": {154: power(self.tx), 186: power(self.rx)},
        }

    def pddr(self) -> Pages:
        identity = {0x4: b"\x20\x00\x08\x00", 0x14: text(self.vendor), 0x24: text(self.part), 0x3C: text(self.serial)}
        common = {**identity, 0x4C: degrees(self.celsius), 0x80: degrees(*HEAT[:2])}
        light = {0x50: self.rx, 0x60: self.tx, 0x88: LIGHT_IN[:2], 0x8C: LIGHT_OUT[:2]}
        return {
            "pddr@3": common
            | {at: struct.pack(f">{len(dbm)}h", *(round(each) for each in dbm)) for at, dbm in light.items()},
            "pddr@3-uw": common | {at: power(dbm, 1000) for at, dbm in light.items()},
        }


def plant(nic: Nic, pages: Pages) -> None:
    for page, parts in pages.items():
        for offset, content in parts.items():
            nic.control("bytes", page, offset, content.hex())
