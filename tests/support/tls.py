"""Certificates for servers and clients on loopback."""

from pathlib import Path

from support.programs import run


def self_signed(folder: Path, name: str, usage: str = "serverAuth,clientAuth") -> tuple[Path, Path]:
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    curve = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes")
    extensions = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", f"extendedKeyUsage={usage}")
    run("openssl", "req", "-x509", *curve, "-subj", f"/CN={name}", *extensions, "-out", certificate, "-keyout", key)
    return certificate, key
