"""The Helm chart and the mesh job, judged by helm, an API server, Prometheus and rdmatop."""

import json
import shutil
from functools import cache
from pathlib import Path

import pytest
import yaml

from support.exporter import Page
from support.programs import RDMATOP, ROOT, Background, free_port, rdmatop, run, wait_for

CHART = ROOT / "packaging/helm/rdmatop"
MESH_JOB = ROOT / "packaging/kubernetes/mesh-job.yaml"
ALL_OPTIONS = Path(__file__).with_name("all-options.yaml")
DEFAULT = ("--set", "image.repository=example/rdmatop")
EVERYTHING = ("--values", ALL_OPTIONS)
CAPABILITIES = (*DEFAULT, "--set", "trace.enabled=true,links.enabled=true")
RENDERINGS = pytest.mark.parametrize(
    "values", [DEFAULT, CAPABILITIES, EVERYTHING], ids=["default", "capabilities", "everything"]
)
SELECTOR_OF_0_1_0 = {"matchLabels": {"app.kubernetes.io/name": "rdmatop"}}


@cache
def render(*values, release="rdmatop", chart=CHART):
    return run("helm", "template", release, chart, *values).stdout


def objects(kind, *values, **options):
    return [each for each in yaml.safe_load_all(render(*values, **options)) if each and each["kind"] == kind]


def spec(kind, *values, **options):
    (found,) = objects(kind, *values, **options)
    return found["spec"]


def pod(*values):
    return spec("DaemonSet", *values)["template"]["spec"]


def files(*values):
    return {name: text for each in objects("ConfigMap", *values) for name, text in each["data"].items()}


def submit(manifest, status=0):
    return run("kubectl", "create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=manifest, status=status)


@RENDERINGS
def test_helm_finds_nothing_wrong(values):
    run("helm", "lint", "--strict", CHART, *values)


def test_the_test_s_values_leave_out_no_option():
    defaults, everything = (yaml.safe_load(path.read_text()) for path in (CHART / "values.yaml", ALL_OPTIONS))
    assert defaults.keys() == everything.keys()
    for key in "image", "history", "trace", "links", "kernelLog", "podMonitor", "prometheusRule", "dashboards":
        assert defaults[key].keys() == everything[key].keys()


@pytest.mark.parametrize(
    "setting, named",
    [
        ("image.repository=", "image.repository"),
        ("tracing.enabled=true", "tracing"),
        ("trace.enable=true", "enable"),
        ("kernelLog.enabled=yes", "kernelLog"),
        ("port=70000", "port"),
        ("settings.expect-devices=8", "settings"),
        ("history.hostPath=/var/lib", "hostPath"),
        ("resources.limits.memroy=1Gi", "memroy"),
        ("podMonitor.interval=5m", "interval"),
        ("links.privileged=true", "links.enabled"),
    ],
)
def test_a_mistyped_value_is_an_error(setting, named):
    said = run("helm", "template", CHART, *DEFAULT, "--set", setting, status=1).stderr
    assert named in said[said.index("Error:") :]


@RENDERINGS
def test_the_api_server_accepts_the_chart(api_server, values):
    done = submit(render(*values))
    assert len(done.stdout.splitlines()) == 7 and done.stderr == ""


def test_the_api_server_accepts_the_mesh_job(api_server):
    done = submit(MESH_JOB.read_text())
    assert len(done.stdout.splitlines()) == 2 and done.stderr == ""


@pytest.mark.parametrize(
    "good, bad, error",
    [
        ("hostPID:", "hostPid:", "unknown field"),
        ("relabelings:", "relabellings:", "unknown field"),
        (" for:", " during:", "unknown field"),
        ("containerPort: 9879", "containerPort: 98790", "Invalid value"),
    ],
)
def test_the_api_server_refuses_a_bad_manifest(api_server, good, bad, error):
    assert error in submit(render(*DEFAULT).replace(good, bad), status=1).stderr


def installed(release):
    kinds = "daemonsets,configmaps,podmonitors,prometheusrules"
    label = f"app.kubernetes.io/instance={release}"
    items = json.loads(run("kubectl", "get", kinds, "-A", "-l", label, "-o", "json").stdout)["items"]
    return {(each["kind"], each["metadata"]["name"]): each for each in items}


def test_install_upgrade_and_uninstall(api_server):
    def template():
        return installed("gpu")["DaemonSet", "gpu-rdmatop"]["spec"]["template"]

    run("helm", "install", "gpu", CHART, "-n", "gpu", "--create-namespace", *DEFAULT)
    before = template()
    assert len(installed("gpu")) == 7
    run("helm", "upgrade", "gpu", CHART, "-n", "gpu", *DEFAULT, "--set", "settings=expect-devices = 8")
    assert template() != before, "new settings restart the pods"
    run("helm", "upgrade", "gpu", CHART, "-n", "gpu", *EVERYTHING)
    assert template()["spec"]["containers"][0]["securityContext"]["privileged"]
    alone = "podMonitor.enabled=false,prometheusRule.enabled=false,dashboards.enabled=false"
    run("helm", "upgrade", "gpu", CHART, "-n", "gpu", *DEFAULT, "--set", alone)
    assert template() == before
    assert set(installed("gpu")) == {("DaemonSet", "gpu-rdmatop"), ("ConfigMap", "gpu-rdmatop")}
    run("helm", "uninstall", "gpu", "-n", "gpu")
    assert installed("gpu") == {}


def test_the_daemonset_keeps_the_name_and_selector_of_0_1_0_and_selects_no_other_release():
    (daemons,) = objects("DaemonSet", *EVERYTHING)
    assert (daemons["metadata"]["name"], daemons["spec"]["selector"]) == ("rdmatop", SELECTOR_OF_0_1_0)
    other = spec("DaemonSet", *DEFAULT, release="storage")["template"]["metadata"]["labels"]
    assert not SELECTOR_OF_0_1_0["matchLabels"].items() <= other.items()


@pytest.mark.parametrize(
    "option, user, gains",
    [
        ("history.hostPath=", 65532, []),
        ("history.hostPath=/var/lib/rdmatop", 65532, []),
        ("trace.enabled=true", 0, ["BPF", "PERFMON", "SYS_ADMIN"]),
        ("links.enabled=true", 0, ["NET_ADMIN"]),
        ("links.enabled=true,links.privileged=true", 0, "all"),
        ("kernelLog.enabled=true,history.hostPath=/var/lib/rdmatop", 0, "all"),
    ],
)
def test_each_option_takes_only_its_own_privilege(option, user, gains):
    made = pod(*DEFAULT, "--set", option)
    (container,) = made["containers"]
    context = container["securityContext"]
    assert context["runAsUser"] == user and context["runAsNonRoot"] == (user != 0)
    assert gains == ("all" if context.get("privileged") else context["capabilities"].get("add", []))
    assert ("--trace" in container["args"]) == ("trace" in option)
    assert container["resources"]["limits"]["memory"] == ("1Gi" if "trace" in option else "512Mi")
    owners = [each["command"][2] for each in made.get("initContainers", [])]
    assert owners == [f"{user}:65532"] * ("/var/lib" in option)


def test_rules_and_dashboards_are_the_project_s_own_files():
    sources = {*ROOT.glob("dashboards/rules/*.yml"), *ROOT.glob("dashboards/grafana/*")}
    links = list(CHART.glob("files/*/*"))
    assert {link.resolve() for link in links} == sources
    assert not any(link.readlink().is_absolute() for link in links)
    groups = [
        group for path in sources if path.suffix == ".yml" for group in yaml.safe_load(path.read_text())["groups"]
    ]
    rendered = spec("PrometheusRule", *DEFAULT)["groups"]
    assert {group["name"]: group for group in rendered} == {group["name"]: group for group in groups}
    dashboards = {f"rdmatop-{path.name}": json.loads(path.read_text()) for path in sources if path.suffix == ".json"}
    assert {name: json.loads(text) for name, text in files(*DEFAULT).items() if name != "rdmatop.toml"} == dashboards
    labels = [each["metadata"]["labels"].get("grafana_dashboard") for each in objects("ConfigMap", *DEFAULT)]
    assert labels.count("1") == len(dashboards)


def test_a_packaged_or_copied_chart_renders_the_same(tmp_path):
    run("helm", "package", CHART, "--destination", tmp_path)
    (package,) = tmp_path.glob("rdmatop-*.tgz")
    copy = shutil.copytree(CHART, tmp_path / "rdmatop")
    assert render(*DEFAULT, chart=package) == render(*DEFAULT, chart=copy) == render(*DEFAULT)


@pytest.mark.parametrize(
    "values, runbook", [(DEFAULT, "{{ $externalURL }}/user/"), (EVERYTHING, "https://example.org/runbook/")]
)
def test_promtool_accepts_the_rules(values, runbook, tmp_path):
    rules = spec("PrometheusRule", *values)
    (tmp_path / "rules.yml").write_text(yaml.safe_dump(rules))
    run("promtool", "check", "rules", tmp_path / "rules.yml")
    alerts = [rule for group in rules["groups"] for rule in group["rules"] if "alert" in rule]
    assert {rule["annotations"]["runbook_url"].split("#")[0] for rule in alerts} == {runbook}


def test_prometheus_labels_a_pod_as_the_rules_and_dashboards_need(tmp_path):
    """The target has the labels that the operator gives it before the monitor's own relabelling."""
    (endpoint,) = spec("PodMonitor", *DEFAULT, release="gpu")["podMetricsEndpoints"]
    steps = [{key.replace("L", "_l"): value for key, value in step.items()} for step in endpoint["relabelings"]]
    labels = {"__meta_kubernetes_pod_node_name": "node7", "pod": "gpu-rdmatop-x7k2p", "job": "gpu/gpu-rdmatop"}
    target = {"targets": [f"127.0.0.1:{free_port()}"], "labels": labels}
    job = {"job_name": "podMonitor", "static_configs": [target], "relabel_configs": steps}
    (tmp_path / "config.yml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    shown = run("promtool", "check", "service-discovery", "--timeout=1s", tmp_path / "config.yml", "podMonitor").stdout
    (found,) = json.loads(shown)
    assert {name: value for name, value in found["labels"].items() if name[0] != "_"} == {
        "job": "rdmatop",
        "instance": "node7",
    }


@RENDERINGS
def test_the_pod_s_arguments_and_settings_serve_what_the_kubelet_and_the_pod_monitor_ask_for(values, sysfs, tmp_path):
    template, monitor = spec("DaemonSet", *values)["template"], spec("PodMonitor", *values)
    (container,) = template["spec"]["containers"]
    (endpoint,) = monitor["podMetricsEndpoints"]
    assert monitor["selector"]["matchLabels"].items() <= template["metadata"]["labels"].items()
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    probes = [value["httpGet"] for key, value in container.items() if key.endswith("Probe")]
    (port,) = {ports[request["port"]] for request in [endpoint, *probes]}

    # A free loopback port stands for the pod's port on every address, and a temporary folder for each volume.
    address = f"127.0.0.1:{free_port()}"
    places = {mount["mountPath"]: tmp_path / mount["name"] for mount in container["volumeMounts"]}
    assert f":{port}" in container["args"]
    assert {word for word in container["args"] if word.startswith("/")} <= set(places), "the root is read-only"
    for folder in places.values():
        folder.mkdir()
    arguments = [{**places, f":{port}": address}.get(word, word) for word in container["args"]]
    # The kubelet, too, puts a link there.
    (tmp_path / "data").write_text(files(*values)["rdmatop.toml"])
    settings = places["/etc/rdmatop"] / "rdmatop.toml"
    settings.symlink_to(tmp_path / "data")
    assert "/etc/rdmatop/rdmatop.toml" in rdmatop("serve", "--help").stdout

    def get(path):
        return run("curl", "--noproxy", "*", "--silent", "--fail", f"http://{address}{path}", status=None).stdout

    sysfs.add_mlx5("mlx5_0")
    with Background(RDMATOP, *arguments, "--config", settings, "--sysfs-root", sysfs.root) as exporter:
        exporter.wait_for_line("serving ")
        assert {get(probe["path"]).strip() for probe in probes} == {"ok"}
        # The page is refused until the first sample.
        page = Page(wait_for(lambda: get("/metrics")))
        wait_for(lambda: list(places["/var/lib/rdmatop"].glob("rdmatop-history-*")))
    assert page.value("rdma_devices") == 1
    assert bool(page.find("rdma_finding", id="device_missing")) == (values == EVERYTHING)


def test_the_settings_arrive_unchanged():
    assert files(*EVERYTHING)["rdmatop.toml"] == yaml.safe_load(ALL_OPTIONS.read_text())["settings"]
