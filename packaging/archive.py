"""Packs a tree as a tarball and as a .deb. The same tree always gives the same bytes."""

import gzip
import hashlib
import io
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

TIME = int(os.environ["SOURCE_DATE_EPOCH"])

CONTROL = """\
Package: offsetctl
Version: {version}
Architecture: amd64
Maintainer: The offsetctl project
Installed-Size: {kibibytes}
Depends: libc6 (>= 2.{glibc}), ca-certificates
Section: admin
Priority: optional
Description: move consumer-group offsets by pull request
 A GitOps controller for the consumer offsets of Kafka and RocketMQ. It shows
 what a change would replay or skip, waits until the group is drained, backs it
 up, and moves it once.
"""

Files = dict[str, bytes]


def tar_gz(files: Files) -> bytes:
    folders = {str(folder) for name in files for folder in Path(name).parents} - {"."}
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name in sorted({*folders, *files}):
            entry, content = tarfile.TarInfo(name), files.get(name, b"")
            entry.type = tarfile.DIRTYPE if name in folders else tarfile.REGTYPE
            entry.mode = 0o755 if name in folders or Path(name).match("bin/*") else 0o644
            entry.size, entry.mtime, entry.uname, entry.gname = len(content), TIME, "root", "root"
            tar.addfile(entry, io.BytesIO(content))
    return gzip.compress(plain.getvalue(), 6, mtime=0)


def ar(members: Files) -> bytes:
    archive = b"!<arch>\n"
    for name, content in members.items():
        header = f"{name:<16}{TIME:<12}{0:<6}{0:<6}{100644:<8}{len(content):<10}`\n"
        archive += header.encode() + content + b"\n" * (len(content) % 2)
    return archive


def as_debian_keeps_them(tree: Files) -> Files:
    files = {f"usr/{name}": content for name, content in tree.items()}
    page, zsh, doc = "usr/share/man/man1/offsetctl.1", "usr/share/zsh", "usr/share/doc/offsetctl"
    files[f"{page}.gz"] = gzip.compress(files.pop(page), mtime=0)
    files[f"{zsh}/vendor-completions/_offsetctl"] = files.pop(f"{zsh}/site-functions/_offsetctl")
    files[f"{doc}/copyright"] = b"See the folder licences.\n\n" + files[f"{doc}/licences/README"]
    return files


def deb(tree: Files, version: str) -> bytes:
    files = as_debian_keeps_them(tree)
    programs = (content for content in files.values() if content.startswith(b"\x7fELF"))
    glibc = max(int(minor) for elf in programs for minor in re.findall(rb"GLIBC_2\.(\d+)", elf))
    kibibytes = sum(len(content) // 1024 + 1 for content in files.values())
    sums = (f"{hashlib.md5(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    control = {
        "control": CONTROL.format(version=version, kibibytes=kibibytes, glibc=glibc).encode(),
        "md5sums": "".join(sums).encode(),
    }
    return ar(
        {"debian-binary": b"2.0\n", "control.tar.gz": tar_gz(control), "data.tar.gz": tar_gz(files)}
    )


def main(folder: Path, dist: Path) -> None:
    version = subprocess.check_output([folder / "bin/offsetctl", "--version"], text=True).split()[1]
    paths = (path for path in folder.rglob("*") if path.is_file())
    tree = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    top = f"offsetctl-{version}"
    dist.mkdir()
    tarball = tar_gz({f"{top}/{name}": content for name, content in tree.items()})
    (dist / f"{top}-linux-x86_64.tar.gz").write_bytes(tarball)
    (dist / f"offsetctl_{version}_amd64.deb").write_bytes(deb(tree, version))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
