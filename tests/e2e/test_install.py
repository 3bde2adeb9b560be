"""What `cmake --install` and the .deb lay down. tests/install/fresh-root tries the .deb on a bare system."""

import json
import os
import re

import pytest

from support.programs import BUILD, ROOT, free_port, rdmatop, run

EVERYWHERE = """bin/rdmatop lib/systemd/system/rdmatop.service lib/sysusers.d/rdmatop.conf
share/bash-completion/completions/rdmatop share/doc/rdmatop/copyright share/doc/rdmatop/findings.md
share/doc/rdmatop/install.md share/rdmatop/dashboards/rules/alerts.yml share/rdmatop/dashboards/rules/recording.yml
share/rdmatop/kubernetes/mesh-job.yaml share/rdmatop/slurm/health-check
share/rdmatop/helm/rdmatop/Chart.yaml share/rdmatop/helm/rdmatop/files/rules/alerts.yml""".split()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    run("cmake", "--install", BUILD, "--prefix", "/usr", env={"DESTDIR": str(stage)})
    return stage / "usr"


def test_every_part_is_installed_and_nothing_of_the_sources(prefix):
    files = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}
    assert files >= {*EVERYWHERE, "share/man/man1/rdmatop.1", "share/zsh/site-functions/_rdmatop"}
    assert (prefix / "share/man/man1/rdmatop.1").read_text() == rdmatop("generate", "man").stdout
    dashboards = prefix / "share/rdmatop/dashboards"
    assert sorted(os.listdir(dashboards)) == ["grafana", "provisioning", "rules", "runbook"]
    assert sorted(os.listdir(dashboards / "rules")) == ["alerts.yml", "recording.yml"]
    assert all(json.loads(path.read_text())["panels"] for path in dashboards.glob("grafana/*"))


def test_every_installed_path_that_a_file_names_exists(prefix):
    texts = [
        path.read_text(errors="replace") for path in prefix.rglob("*") if path.is_file() and path.parent.name != "bin"
    ]
    named = set(re.findall(r"/usr/(share/(?:doc/)?rdmatop[\w/.-]*\w)", "\n".join(texts)))
    assert len(named) > 3
    assert [path for path in named if not (prefix / path).exists()] == []


def test_the_installed_program_needs_no_checkout(prefix):
    run(ROOT / "tests/install/use-installed", free_port(), env={"PATH": f"{prefix}/bin:/usr/bin:/bin"})


def test_systemd_accepts_the_unit_and_rates_it_as_confined(prefix, tmp_path):
    unit = tmp_path / "rdmatop.service"
    text = (prefix / "lib/systemd/system/rdmatop.service").read_text()
    unit.write_text(text.replace("ExecStart=", f"ExecStart={prefix}/bin/"))
    assert "rdmatop.service" not in run("systemd-analyze", "verify", "--man=no", unit).stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


def test_the_package_has_debian_s_layout_and_depends_on_what_the_program_loads(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, timeout=300)
    (package,) = tmp_path.glob("rdmatop_*.deb")
    listing = [line.split() for line in run("dpkg-deb", "--contents", package).stdout.splitlines()]
    debian = ["share/man/man1/rdmatop.1.gz", "share/zsh/vendor-completions/_rdmatop"]
    assert {entry[-1] for entry in listing} >= {f"./usr/{path}" for path in EVERYWHERE + debian}
    assert {(entry[0], entry[1]) for entry in listing} == {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--")
    }
    depends = {item.split()[0] for item in run("dpkg-deb", "--field", package, "Depends").stdout.split(",")}
    assert depends >= {
        "ibverbs-providers",
        "libnl-3-200",
        "libncursesw6",
        "libarchive13",
        "liblzma5",
        "libcurl4",
    }
    assert not any(name.endswith("-dev") for name in depends)
