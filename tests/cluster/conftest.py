"""One boot of lab/cluster runs the scenarios of all chosen tests. Each test waits for its own."""

import os
import shlex
import shutil
import signal

import pytest

from support.cluster import Job
from support.programs import BUILD, ROOT, Background

OUT = BUILD / "cluster/out"
SECONDS_FOR_EACH = 600


def chosen_scenarios(session):
    names = (item.callspec.params["scenario"] for item in session.items if "folder" in item.fixturenames)
    return list(dict.fromkeys(names))


@pytest.fixture(scope="session")
def cluster(request):
    """None with RDMATOP_CLUSTER_REUSE, which judges what earlier runs left."""
    if os.environ.get("RDMATOP_CLUSTER_REUSE"):
        yield None
        return
    names = chosen_scenarios(request.session)
    for name in names:
        shutil.rmtree(OUT / name, ignore_errors=True)
    limit = SECONDS_FOR_EACH * (len(names) + 1)
    options = ("-n", os.environ.get("RDMATOP_CLUSTER_HOSTS", 4), "-t", limit, "-o", OUT)
    meshes = [name.removeprefix("mesh-") for name in names if name.startswith("mesh-")]
    jobs = [name for name in names if not name.startswith("mesh-") and name != "drain"]
    commands = [["drain"]] * ("drain" in names) + [["mesh", *meshes], ["scenario", *jobs]]
    script = " && ".join(map(shlex.join, commands))
    with Background(ROOT / "lab/cluster/boot", *options, "bash", "-c", script) as guests:
        yield guests
        guests.finish(signal.SIGTERM)
        (OUT / "lab.log").write_text(guests.output)


@pytest.fixture
def folder(cluster, scenario):
    if cluster:
        cluster.wait_for_line(f"lab: {scenario} is done", timeout=2 * SECONDS_FOR_EACH)
    return OUT / scenario


@pytest.fixture
def job(folder):
    done = Job(folder)
    assert done.truth["fault"] != "unplanned", f"the job did not run as planned, in two tries; see {done.log}"
    return done
