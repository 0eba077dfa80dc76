"""Holds the source to the layers of docs/development/architecture.md: check.py BUILD_FOLDER.

It reads what each file includes, and from its object file what it calls."""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

# A module may use only those that come before it.
LAYERS = [
    "base",
    "net",
    "git",
    "model",
    "manifest",
    "config",
    "broker",
    "carry",
    "ledger",
    "snapshots",
    "hooks",
    "report",
    "forge",
    "notify",
    "lag",
    "plan",
    "kinds",
    "reconcile",
    "serve",
    "cmd",
]
SPECS = Path("include/offsetctl/kinds")
# The planner reads no clock, file or socket, logs nothing, and starts no thread.
IMPURE = re.compile(r"oc_(clock_|random_|log$|file_|process_|parallel|job_|worker_|http_|stream_)")
TYPE = re.compile(r"^(?:\} |typedef [^;\n]*?[ *])(oc_\w+)(?:;|\([^*])", re.MULTILINE)
FORWARD = re.compile(r"^typedef struct (oc_\w+) \1;", re.MULTILINE)


def module_of(path):
    if path.parts[0] == "include":
        return Path(path.parts[2]).stem
    return path.parts[1] if path.parts[0] == "src" else "cmd"


def kind_folder(path):
    return path.parts[2] if path.parts[:2] == ("src", "kinds") and len(path.parts) > 3 else None


def drafts(path):
    return module_of(path) == "cmd" and path.stem.startswith(("new_", "draft"))


def includes(sources):
    """Each file, with the files of ours that it includes."""
    for path, text in sources.items():
        for name in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
            places = (path.parent / name, Path("include", name), Path("cmd/offsetctl", name))
            found = (each.resolve().relative_to(Path.cwd()) for each in places if each.exists())
            if target := next(found, None):
                yield path, target, name


def calls(sources, build):
    """Each C file, with the files that define the symbols which it uses."""
    objects = {}
    for path in sources:
        target = "offsetctl" if path.parts[0] == "cmd" else "offsetctl_core"
        if path.suffix == ".c":
            objects[str(build / f"CMakeFiles/{target}.dir/{path}.o")] = path
    listing = subprocess.check_output(["nm", "--extern-only", "-A", "-P", *objects], text=True)
    symbols = [re.match(r"(.+): (\S+) (\S)", line).groups() for line in listing.splitlines()]
    homes = {name: objects[file] for file, name, kind in symbols if kind != "U"}
    return [
        (objects[file], homes[name], name)
        for file, name, kind in symbols
        if kind == "U" and name in homes
    ]


def misplaced(uses):
    for user, used, name in uses:
        above, below = module_of(user), module_of(used)
        if LAYERS.index(above) < LAYERS.index(below):
            yield f"{user}: uses {name} of {below}, which lies above {above}"
        elif above != below and used.suffix == ".h" and used.parts[0] != "include":
            yield f"{user}: includes {used}, which is private to {below}"
        elif kind_folder(user) and kind_folder(used) not in (None, kind_folder(user)):
            yield f"{user}: uses {name} of another kind"
        elif used.parent == SPECS and not drafts(user) and kind_folder(user) != used.stem:
            yield f"{user}: includes {used}, which is only for that kind and its drafts"
        elif above == "plan" and IMPURE.match(name):
            yield f"{user}: the planner must not use {name}"


def reachable(graph, start):
    found, pending = set(), [start]
    while pending:
        new = graph[pending.pop()] - found
        found |= new
        pending += new
    return found


def circles(uses):
    graph = defaultdict(set)
    for user, used, _ in uses:
        if module_of(user) == module_of(used):
            graph[user].add(used)
    reach = {path: reachable(graph, path) for path in list(graph)}
    for path, reached in reach.items():
        if path in reached:
            circle = sorted(other for other in reached if path in reach.get(other, ()))
            yield f"{circle[0]}: is in a circle with {' '.join(each.name for each in circle[1:])}"


def ambiguous_types(sources):
    homes = defaultdict(set)
    for path, text in sources.items():
        for name in set(TYPE.findall(text)) - set(FORWARD.findall(text)):
            homes[name].add(path)
        for name in re.findall(r"^struct (oc_\w+) \{", text, re.MULTILINE):
            homes[name].add(path)
    for name, paths in homes.items():
        if len(paths) > 1:
            yield f"{min(paths)}: the type {name} is also defined in {max(paths)}"


def named_kinds(sources):
    """Outside src/kinds, only the commands that draft a kind's manifest may name that kind."""
    table = sources[Path("src/kinds/kinds.c")]
    names = "|".join(re.findall(r'\{(?:\.name = )?("[A-Z]\w+")', table))
    for path, text in sources.items():
        if module_of(path) == "kinds":
            continue
        code = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
        if not drafts(path) and (found := re.findall(names, code)):
            yield f"{path}: names a kind: {', '.join(sorted(set(found)))}"
        if re.search(r"kinds\.items\[\d", code):
            yield f"{path}: picks a kind by its place in the table"


def stray_headers():
    for path in Path("include/offsetctl").glob("*.h"):
        if not Path("src", path.stem).is_dir():
            yield f"{path}: is named after no folder of src"


def main(build):
    paths = (path for top in ("include", "src", "cmd") for path in Path(top).rglob("*.[ch]"))
    sources = {path: path.read_text() for path in paths}
    uses = [*includes(sources), *calls(sources, build)]
    faults = {
        *misplaced(uses),
        *circles(uses),
        *ambiguous_types(sources),
        *named_kinds(sources),
        *stray_headers(),
    }
    for fault in sorted(faults):
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
