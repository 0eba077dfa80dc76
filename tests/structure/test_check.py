"""Shows that check.py passes a small sound tree, and fails it for a breach of each rule."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SOUND = {
    "include/offsetctl/base/clock.h": "int oc_clock_now(void);\n",
    "include/offsetctl/plan.h": "typedef struct {\n    int n;\n} oc_plan;\n",
    "src/base/clock.c": "int oc_clock_now(void) { return 0; }\n",
    "src/base/private.h": "",
    "src/plan/plan.c": '#include "offsetctl/plan.h"\nint oc_plan_begin(void) { return 0; }\n',
    "src/kinds/kinds.c": 'struct { const char *name; } rows[] = {{.name = "OffsetReset"}};\n',
    "src/kinds/reset/moves.c": "int oc_reset_propose(void) { return 0; }\n",
}


def calling(callee, caller="caller"):
    return f"int {callee}(void);\nint {caller}(void) {{ return {callee}(); }}\n"


BREACHES = {
    "of plan, which lies above base": {"src/base/a.c": '#include "offsetctl/plan.h"\n'},
    "uses oc_plan_begin of plan": {"src/base/a.c": calling("oc_plan_begin")},
    "which is private to base": {"src/plan/a.c": '#include "../base/private.h"\n'},
    "of another kind": {"src/kinds/rules/a.c": calling("oc_reset_propose")},
    "the planner must not use oc_clock_now": {"src/plan/a.c": calling("oc_clock_now")},
    "is in a circle with b.c": {
        "src/plan/a.c": calling("second", "first"),
        "src/plan/b.c": calling("first", "second"),
    },
    "the type oc_plan is also defined": {"src/base/a.c": "typedef int oc_plan;\n"},
    'names a kind: "OffsetReset"': {"src/plan/a.c": 'const char *name = "OffsetReset";\n'},
    "checks.h: names a kind": {"cmd/offsetctl/doctor/checks.h": '#define NAME "OffsetReset"\n'},
    "only for that kind and its drafts": {
        "include/offsetctl/kinds/reset.h": "",
        "cmd/offsetctl/doctor/checks.h": '#include "offsetctl/kinds/reset.h"\n',
    },
    "picks a kind by its place": {"src/plan/a.h": "#define FIRST (&oc_all_kinds.items[0])\n"},
    "is named after no folder of src": {"include/offsetctl/stray.h": ""},
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for name in files:
        if name.endswith(".c"):
            compiled = root / f"build/CMakeFiles/offsetctl_core.dir/{name}.o"
            compiled.parent.mkdir(parents=True, exist_ok=True)
            command = [os.environ.get("CC", "cc"), "-Iinclude", "-c", name, "-o", compiled]
            subprocess.run(command, cwd=root, check=True)
    command = [sys.executable, Path(__file__).with_name("check.py"), "build"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path):
    result = check(tmp_path, SOUND)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("complaint", BREACHES)
def test_a_breach_is_named(tmp_path, complaint):
    result = check(tmp_path, SOUND | BREACHES[complaint])
    assert result.returncode == 1
    [line] = result.stdout.splitlines()
    assert complaint in line
