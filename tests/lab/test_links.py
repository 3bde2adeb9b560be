"""The far end from a real lldpd. It runs on both ends of the veth pair, so each end is the other's switch."""

import os
from pathlib import Path

import pytest

from support.exporter import Exporter
from support.lab import AS_NOBODY, link_change
from support.programs import BUILD, RDMATOP, Background, rdmatop_json, run, wait_for

UNPACKED = BUILD / "servers/usr"
LLDPD = {
    "PATH": f"{os.environ['PATH']}:{UNPACKED}/sbin",
    "LD_LIBRARY_PATH": ":".join(str(library.parent) for library in UNPACKED.glob("lib/*/liblldpctl.so.4")),
}


def links(*options, status=0):
    return rdmatop_json("links", *options, "--window", 0.5, "--device", "rxe0", env=LLDPD, status=status)


@pytest.mark.faults
def test_lldp_names_the_far_end_and_its_largest_frame(tmp_path):
    assert links()["links"][0]["unknown"]["far_end"] == "lldpd is not running"
    for database, line in ("passwd", "_lldpd:x:999:999::/run/lldpd:/bin/false"), ("group", "_lldpd:x:999:"):
        with Path("/etc", database).open("a") as file:
            print(line, file=file)
    Path("/run/lldpd").mkdir(exist_ok=True)
    settings = Path("/run/lldpd.conf")
    # 802.3's TLV for the largest frame, here 576 bytes.
    settings.write_text(
        "configure system hostname leaf12\nconfigure lldp custom-tlv oui 00,12,0f subtype 4 oui-info 02,40\nconfigure lldp tx-interval 1\n"
    )
    lldpcli = run("sh", "-c", "command -v lldpcli", env=LLDPD).stdout.strip()
    with Background("lldpd", "-d", "-I", "veth0,veth1", "-L", lldpcli, "-O", settings, env=LLDPD):
        wait_for(
            lambda: "MFS"
            in run("lldpcli", "show", "neighbors", "ports", "veth0", "details", env=LLDPD, status=None).stdout
        )
        report = links(status=1)
        end = report["links"][0]["far_end"]
        assert (end["switch"], end["port"], end["max_frame_bytes"]) == ("leaf12", "veth1", 576)
        [finding] = report["findings"]
        assert finding["id"] == "mtu_mismatch" and not finding["drain"]
        assert "576" in run("sh", "-c", finding["next"][0], env=LLDPD).stdout
        # The unpacked lldpcli may be in a private home folder. Only the guest's overlay changes.
        run("chmod", "o+x", *UNPACKED.parents)
        refused = run(*AS_NOBODY, RDMATOP, "links", "--window", 0.5, "--device", "rxe0", env=LLDPD).stdout
        assert "lldpd's socket needs root" in refused
        with Exporter("--history", tmp_path, "--interval", 0.5, "--device", "rxe0", env=LLDPD) as exporter:
            exporter.page(lambda page: page.find("rdma_port_far_end_info"))
    # lldpd has stopped, and so knows no more than it would of a link that is down.
    with link_change("veth1", "down"):
        end = links("--history", tmp_path, status=None)["links"][0]["far_end"]
    assert (end["switch"], end["port"], end["remembered"]) == ("leaf12", "veth1", True)
