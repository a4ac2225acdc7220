"""Run clang-tidy on the build's sources, skipping those that it has already found clean."""

import functools
import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from project import BUILD, ROOT, llvm_tool, output_of

VERDICTS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shoal/tidy-v1"
SCOPE_PLUGIN = BUILD / "utils/tidy-scope/libShoalTidyScope.so"


@dataclass(frozen=True)
class Unit:
    """A source file, and all that its verdict depends on."""

    source: Path
    command: str
    includes: frozenset[Path]

    def verdict_file(self) -> Path:
        """Named by content alone, so that checkouts in other folders share it."""
        configurations = {folder / ".clang-tidy" for folder in self.source.parents}
        files = self.includes | {path for path in configurations if path.exists()}
        lines = [tool_version(), self.command]
        lines += [f"{path} {digest(path)}" for path in files if path.is_relative_to(ROOT)]
        text = "\n".join(sorted(line.replace(str(ROOT), "") for line in lines))
        return VERDICTS / hashlib.sha256(text.encode()).hexdigest()


@functools.cache
def tool_version() -> str:
    return output_of(llvm_tool("clang-tidy"), "--version").splitlines()[0]


@functools.cache
def digest(path: Path) -> str:
    # CMake's wrapper of the precompiled header may name the checkout.
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


def recorded_includes() -> dict[str, set[Path]]:
    """Each object of the last build, to the project's files that the compiler read for it."""
    includes: dict[str, set[Path]] = {}
    current: set[Path] = set()
    for line in output_of("ninja", "-C", BUILD, "-t", "deps").splitlines():
        if not line.startswith(" "):
            current = includes.setdefault(line.partition(": #deps")[0], set())
        elif (path := os.path.normpath(os.path.join(BUILD, line.strip()))).startswith(str(ROOT)):
            current.add(Path(path))
    return includes


def compile_commands() -> dict[Path, tuple[str, str]]:
    """Each C++ source of the project that the build knows, to its object and its command."""
    commands = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.suffix == ".cpp" and source.is_relative_to(ROOT) and BUILD not in source.parents:
            target = Path(entry["directory"], entry["command"].split(" -o ")[1].split()[0])
            commands[source] = os.path.relpath(target, BUILD), entry["command"]
    return commands


def build(files: list[Path]) -> bool:
    """Compile these files, for the generated headers and the record of what includes what."""
    command: list[str | Path] = [ROOT / "utils/build"]
    if any(path.is_relative_to(ROOT / "python") for path in files):
        command.append("--python")

    def make(*targets: str) -> bool:
        return subprocess.run([*command, *targets]).returncode == 0

    if not make("build.ninja"):
        return False
    objects = {source: target for source, (target, _) in compile_commands().items()}
    if not make("ShoalTidyScope", *(objects[path] for path in files if path in objects)):
        return False
    # Only a whole build tells who includes a header that is new to the record.
    known = set().union(*recorded_includes().values())
    return all(path in known for path in files if path.suffix == ".h") or make()


def units_for(files: list[Path]) -> list[Unit]:
    """The units of these sources, and for each of these headers one that includes it."""
    includes = recorded_includes()
    built = {}
    for source, (target, command) in compile_commands().items():
        if read := includes.get(target):
            built[source] = Unit(source, command, frozenset(read))
    units = [built[path] for path in files if path in built]
    for path in files:
        if not any(path in unit.includes for unit in units):
            users = [unit for unit in built.values() if path in unit.includes]
            units += users[:1]
            if not users:
                print(f"clang-tidy: {path.relative_to(ROOT)} is not part of this build")
    return units


def check_unit(unit: Unit, verdict: Path, fix: bool) -> bool:
    command = [llvm_tool("clang-tidy"), "--quiet", f"-p={BUILD}", *["--fix"] * fix, unit.source]
    if SCOPE_PLUGIN.exists():
        command.append(f"--load={SCOPE_PLUGIN}")
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        print(done.stdout or done.stderr, end="", flush=True)
        return False
    verdict.touch()
    return True


def check(files: list[Path], fix: bool) -> bool:
    """Whether the files are clean. The build must be up to date."""
    units = units_for(files)
    verdicts = {unit: unit.verdict_file() for unit in units}
    unknown = [unit for unit in units if not verdicts[unit].exists()]
    print(f"clang-tidy: checking {len(unknown)} of {len(units)} sources", flush=True)
    VERDICTS.mkdir(parents=True, exist_ok=True)
    # Two fixes to one header must not be written at once.
    with ThreadPoolExecutor(1 if fix else len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(lambda unit: check_unit(unit, verdicts[unit], fix), unknown))
    return all(clean)
