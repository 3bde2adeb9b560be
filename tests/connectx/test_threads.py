"""The probe's threads at work together. CI also runs this on a ThreadSanitizer build, which ends at the first data race."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.nics import run_despite_hang
from support.probes import TOKEN, listener, passed
from support.programs import RDMATOP, rdmatop_json

pytestmark = pytest.mark.only_on("6.1")
ENV = {**TOKEN, "TSAN_OPTIONS": "halt_on_error=1"}


def test_a_probe_runs_beside_its_watchdog(ib):
    ib.control("hang", "CREATE_QP")
    done = run_despite_hang(RDMATOP, "probe", "--device", ib.device, "--timeout", 1, "--json", env=ENV)
    assert (done.returncode, done.stderr) == (1, "")
    assert json.loads(done.stdout)["paths"][0]["cause"] == "device_stuck"


def test_a_listener_serves_several_clients_at_once(ib):
    options = ("--device", ib.device, "--transport", "xrc,srq", "--round-trips", 1, "--flows", 1, "--timeout", 10)
    with listener("--device", ib.peer.device, "--sessions", 2, env=ENV) as (
        process,
        address,
    ), ThreadPoolExecutor() as pool:
        reports = pool.map(lambda _: rdmatop_json("probe", "--peer", address, *options, env=ENV, timeout=300), range(2))
        assert all("teardown" in passed(report, "XRC") & passed(report, "SRQ") for report in reports)
        assert process.finish() == 0, process.output
