"""The layers of docs/architecture.md, as the sources' includes show them."""

import graphlib
import re
from pathlib import Path

from driver import ROOT

RUNTIME = ROOT / "runtime"
# The program format, what reads it, and the machine profile.
SHARED_WITH_THE_COMPILER = {
    *(
        "AttentionPlan",
        "CodeFormat",
        "CompileOptions",
        "CompileRequest",
        "HostTwin",
        "Library",
        "Machine",
        "Plan",
        "Prediction",
    ),
    *("Program", "ProgramFile", "Shapes", "Spelling", "Status", "Units"),
}


def includes_in(folder: Path) -> set[str]:
    sources = [path for path in folder.rglob("*") if path.suffix in (".h", ".cpp", ".cu")]
    assert sources, folder
    return {name for path in sources for name in re.findall(r'#include "(.*)"', path.read_text())}


def test_the_runtimes_folders_have_no_cycle() -> None:
    names = {path.parent.name for path in RUNTIME.glob("*/*.cpp")} - {"test", "precompiled"}
    uses = {
        name: {each.split("/")[0] for each in includes_in(RUNTIME / name)} & names - {name}
        for name in names
    }
    assert "support" in uses["core"]
    graphlib.TopologicalSorter(uses).prepare()


def test_the_compiler_sees_only_the_program_format_and_the_machine() -> None:
    included = includes_in(ROOT / "lib") | includes_in(ROOT / "include")
    used = {Path(name).stem for name in included if name.startswith("shoal/runtime/")}
    shared = {f"shoal/runtime/{name}.h" for name in SHARED_WITH_THE_COMPILER}
    assert "Program" in used
    assert used <= SHARED_WITH_THE_COMPILER
    for header in shared:
        text = (RUNTIME / "include" / header).read_text()
        assert set(re.findall(r'#include "(.*)"', text)) <= shared, header


def test_the_runtime_sees_nothing_of_the_compiler() -> None:
    compilers = "mlir/", "llvm/", *(f"shoal/{p.name}/" for p in (ROOT / "include/shoal").iterdir())
    assert [name for name in includes_in(RUNTIME) if name.startswith(compilers)] == []
