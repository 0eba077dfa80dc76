"""Makes an installed tree stand alone: adds the environment's libraries and their licences."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ENVIRONMENT = Path(os.environ["CONDA_PREFIX"])
LIBRARIES = "lib/offsetctl"
# Kerberos and SCRAM for Kafka. They are loaded by name, so ldd does not show them.
PLUGINS = {ENVIRONMENT / f"lib/sasl2/lib{name}.so" for name in ("gssapiv2", "scram")}

NOTICE = """\
offsetctl is linked dynamically with these libraries, which are in lib/offsetctl and may be
replaced. They are conda-forge's builds, stripped and with their built-in paths changed. Each
folder here holds one's licence, and the recipe that names its source.

"""


def needed(program: Path) -> set[Path]:
    """The environment's libraries that it loads. What is left is glibc."""
    listing = subprocess.check_output(["ldd", program], text=True)
    if "not found" in listing:
        sys.exit(f"{program} lacks a library:\n{listing}")
    paths = {Path(os.path.normpath(path)) for path in re.findall(r"=> (.+) \(0x", listing)}
    return {path for path in paths if path.is_relative_to(ENVIRONMENT)}


def relocated(library: bytes) -> bytes:
    """Points its built-in paths at the .deb's folder, which only root can write to.

    Left alone, they would have OpenSSL read its config and CAs from the builder's home folder.
    """
    old = os.fsencode(ENVIRONMENT)

    def rewrite(text: re.Match[bytes]) -> bytes:
        moved = re.sub(re.escape(old) + rb"(/lib\b)?", f"/usr/{LIBRARIES}".encode(), text[0])
        assert len(moved) <= len(text[0]), "the environment's path is too short to replace"
        return moved.ljust(len(text[0]), b"\0")

    return re.sub(re.escape(old) + rb"[^\0]*", rewrite, library)


def copy_library(library: Path, tree: Path) -> None:
    copy = tree / LIBRARIES / library.relative_to(ENVIRONMENT / "lib")
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(relocated(library.read_bytes()))
    subprocess.run(["strip", "--strip-unneeded", copy], check=True)


def owners(libraries: set[Path]) -> list[dict[str, Any]]:
    """conda's records of the packages that the libraries belong to."""
    records = [json.loads(path.read_text()) for path in ENVIRONMENT.glob("conda-meta/*.json")]
    owner = {file: record for record in records for file in record["files"]}
    files = (str(path.resolve().relative_to(ENVIRONMENT.resolve())) for path in libraries)
    by_name = {owner[file]["name"]: owner[file] for file in files}
    return [by_name[name] for name in sorted(by_name)]


def copy_licence(record: dict[str, Any], folder: Path) -> None:
    info = Path(record["extracted_package_dir"], "info")
    if not info.is_dir():
        sys.exit(f"{info} is gone, and a licence with it. Delete {ENVIRONMENT} and try again.")
    if (info / "licenses").is_dir():
        shutil.copytree(info / "licenses", folder)
    for file in record["files"]:
        if file.startswith("share/licenses/") or re.search(r"/LICEN[CS]ES?(\.\w+)?$", file):
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ENVIRONMENT / file, folder / Path(file).name)
    if not folder.is_dir():
        sys.exit(f"{record['name']} comes with no licence file")
    for name in ("meta.yaml", "recipe.yaml"):
        if (info / "recipe" / name).exists():
            shutil.copyfile(info / "recipe" / name, folder / "recipe.yaml")


def main(tree: Path) -> None:
    program, licences = tree / "bin/offsetctl", tree / "share/doc/offsetctl/licences"
    libraries = PLUGINS.union(*map(needed, [*PLUGINS, program]))
    for library in libraries:
        copy_library(library, tree)
    # RPATH rather than RUNPATH: it also serves the libraries' own needs, and wins over
    # LD_LIBRARY_PATH.
    rpath = ["--force-rpath", "--set-rpath", f"$ORIGIN/../{LIBRARIES}"]
    subprocess.run(["patchelf", *rpath, program], check=True)
    records = owners(libraries)
    for record in records:
        copy_licence(record, licences / record["name"])
    rows = (f"{each['name']:<16}{each['version']:<10}{each['license']}\n" for each in records)
    (licences / "README").write_text(NOTICE + "".join(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
