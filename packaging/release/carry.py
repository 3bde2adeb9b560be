"""Copies the libraries that rdmatop needs, with their licences, into a staged installation.

    carry.py CONDA_PREFIX STAGED_PREFIX
"""

import json
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

NEWEST_GLIBC = (2, 28)
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))\.so\.\d")
# The program opens these itself. It also opens libibverbs, libibmad and libnl, which must be the host's.
LOADED_ON_FIRST_USE = ["libarchive.so.13", "libcurl.so.4", "liblzma.so.5", "libbpf.so.1"]
HEADER_ONLY = ["cli11", "nlohmann_json"]
# conda-forge has no libbpf, so it is Debian's.
LIBBPF = Path(f"/usr/lib/{platform.machine()}-linux-gnu/libbpf.so.1")

Package = dict[str, Any]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def needed_by(file: Path) -> list[str]:
    return [name for name in output_of("patchelf", "--print-needed", file).split() if not GLIBC.fullmatch(name)]


def prepare(file: Path, search_path: str) -> None:
    versions = re.findall(r"\(GLIBC_(\d+)\.(\d+)", output_of("objdump", "--dynamic-syms", file))
    newest = max(((int(major), int(minor)) for major, minor in versions), default=NEWEST_GLIBC)
    if newest > NEWEST_GLIBC:
        sys.exit(f"{file.name} needs glibc {newest[0]}.{newest[1]}; make the release on Debian 12")
    output_of("strip", "--strip-unneeded", file)
    # RPATH, unlike RUNPATH, wins over the LD_LIBRARY_PATH of a user's CUDA or Python environment.
    output_of("patchelf", "--force-rpath", "--set-rpath", search_path, file)
    file.chmod(0o755)


def copy_libraries(conda: Path, program: Path, folder: Path) -> set[str]:
    folder.mkdir(parents=True)
    wanted = needed_by(program) + LOADED_ON_FIRST_USE
    for name in wanted:
        if not (folder / name).exists():
            shutil.copyfile(LIBBPF if name == LIBBPF.name else conda / "lib" / name, folder / name)
            prepare(folder / name, "$ORIGIN")
            wanted += needed_by(folder / name)
    return set(wanted)


def copy_licence(conda: Path, package: Package, folder: Path) -> None:
    folder.mkdir(parents=True)
    installed = [conda / file for file in package["files"] if file.startswith("share/licenses/")]
    recorded = [file for file in Path(package["extracted_package_dir"], "info/licenses").rglob("*") if file.is_file()]
    if not installed + recorded:
        sys.exit(f"{package['name']} has no licence file")
    for file in installed + recorded:
        shutil.copyfile(file, folder / file.name)
    if "GPL-3" in package["license"]:
        shutil.copyfile("/usr/share/common-licenses/GPL-3", folder / "GPL-3")


def copy_licences(conda: Path, libraries: set[str], folder: Path) -> None:
    files = {f"lib/{name}" for name in libraries}
    rows = []
    for record in sorted(conda.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] in HEADER_ONLY or files.intersection(package["files"]):
            copy_licence(conda, package, folder / package["name"])
            rows.append(
                f"{package['name']} {package['version']} {package['build']} (conda-forge): {package['license']}"
            )
    (folder / "libbpf").mkdir()
    shutil.copyfile("/usr/share/doc/libbpf1/copyright", folder / "libbpf/copyright")
    rows.append(output_of("dpkg-query", "-Wf", "libbpf ${Version} (Debian): LGPL-2.1-only OR BSD-2-Clause", "libbpf1"))
    heading = "rdmatop uses these packages' own builds. Each one's source is with the distribution that is named."
    (folder / "README").write_text("\n".join([heading, "", *rows, ""]))


def main(conda: Path, staged: Path) -> None:
    program = staged / "bin/rdmatop"
    libraries = copy_libraries(conda, program, staged / "lib/rdmatop")
    prepare(program, "$ORIGIN/../lib/rdmatop")
    copy_licences(conda, libraries, staged / "share/doc/rdmatop/licences")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
