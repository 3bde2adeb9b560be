"""A real kube-apiserver and etcd on loopback. There is no kubelet, so no pod runs."""

import json
import os
import secrets
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.programs import Background, free_port, run, wait_for

TOOLS = ("helm", "kubectl", "kube-apiserver", "etcd", "promtool", "openssl", "curl")


@pytest.fixture(scope="session", autouse=True)
def kubeconfig(tmp_path_factory):
    """Keeps helm and kubectl away from the user's own clusters and caches."""
    missing = [tool for tool in TOOLS if not shutil.which(tool)]
    assert not missing, f"{missing} must be on the PATH; ./dev test kubernetes sees to that"
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("HELM_", "KUBE", "XDG_", "ETCD_"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(home))
        patch.setenv("KUBECONFIG", str(home / "kubeconfig"))
        yield home / "kubeconfig"


@pytest.fixture(scope="session")
def api_server(kubeconfig, tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("server"), secrets.token_hex()
    clients, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    run("openssl", "genrsa", "-out", folder / "accounts.key", 2048)
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": f"{folder}/apiserver.crt"}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    kubeconfig.write_text(json.dumps(config))
    kubeconfig.chmod(0o600)
    flags = {
        "etcd": {
            "data-dir": folder / "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        },
        "kube-apiserver": {
            "etcd-servers": clients,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": port,
            # It would refuse to publish a loopback address.
            "endpoint-reconciler-type": "none",
            "cert-dir": folder,
            "token-auth-file": folder / "tokens",
            "authorization-mode": "RBAC",
            "service-account-issuer": "test",
            "service-account-key-file": folder / "accounts.key",
            "service-account-signing-key-file": folder / "accounts.key",
            "service-cluster-ip-range": "192.0.2.0/24",
            "allow-privileged": "true",
        },
    }
    with ExitStack() as stack:
        servers = {}
        for name in flags:
            # To a file, since nobody would empty a pipe.
            logged = ("sh", "-c", 'exec "$@" >"$0" 2>&1', folder / f"{name}.log")
            words = (f"--{flag}={value}" for flag, value in flags[name].items())
            servers[name] = stack.enter_context(Background(*logged, name, *words))

        def api_server_is_ready():
            for name, server in servers.items():
                assert server.process.poll() is None, (folder / f"{name}.log").read_text()[-3000:]
            return run("kubectl", "get", "--raw", "/readyz", status=None).returncode == 0

        wait_for(api_server_is_ready, timeout=180, pause=0.5)
        run("kubectl", "apply", "-f", Path(__file__).with_name("crds.yaml"))
        run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
        yield
