"""The sampler, the exporter and the view, all at work while devices come, go and hang.

CI also runs this on a ThreadSanitizer build, which ends at the first data race and so fails these tests.
"""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

from support.exporter import Exporter
from support.programs import rdmatop_json, wait_for
from support.tmux import Terminal


def test_scrapes_from_many_clients_stay_whole_while_devices_change(sysfs, tmp_path):
    steady, stuck = sysfs.add_mlx5("mlx5_0"), sysfs.add_mlx5("mlx5_1")
    options = ("--sysfs-root", sysfs.root, "--interval", 0.02, "--history", tmp_path / "history", "--probe")
    with Exporter(*options) as exporter, ThreadPoolExecutor(4) as clients:
        exporter.page()
        stuck.hang("counters/port_rcv_data")
        for turn in range(4):
            steady.add({"counters/port_xmit_data": 1000})
            passing = sysfs.add_mlx5(f"passing{turn}")
            list(clients.map(lambda _: exporter.page(lambda page: passing.name in page.text), range(8)))
            shutil.rmtree(passing.path)
        assert exporter.finish(signal.SIGTERM) == 0, exporter.output
    assert rdmatop_json("snapshot", "--replay", tmp_path / "history")["devices"][0]["ports"][0]["tx_bytes"] >= 12000


def test_keys_meet_samples_in_the_live_view_and_in_its_replay(sysfs, tmp_path):
    sysfs.add_mlx5("mlx5_0")
    with Terminal("--sysfs-root", sysfs.root, "--interval", 0.1, cwd=tmp_path) as view:
        for turn in range(3):
            sysfs.add_mlx5(f"later{turn}")
            view.press("2", "3", "4", "5", "6", "r", "p", "p", "+", "-", "1")
            view.wait_for(f"later{turn}:1")
        view.press("w")
        view.wait_for(r"\.jsonl\.zst")
        view.press("q")
        assert view.exit_status() == 0, view.text()
    with Terminal("--replay", wait_for(lambda: next(tmp_path.glob("*.zst"), None))) as view:
        view.wait_for("REPLAY")
        view.press("}", "{", "n", "N", "+", ".", ",", "4", "1", *"}" * 12)
        view.wait_for("later2:1")
        view.press("q")
        assert view.exit_status() == 0, view.text()
