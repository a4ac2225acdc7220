"""Compiles in a child process, so that our LLVM never meets the one inside a framework."""

import contextlib
import functools
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import _cache, _native, _tools
from ._errors import ShoalError
from ._feedback import progress
from ._options import PLAN_OPTIONS
from ._plan import Plan

_SOURCE, _PROGRAM, _REPORT, _SUMMARY = "step.mlir", "step.shoal", "plan.json", "plan.txt"
_NAMES = {flag: name for name, (flag, _, _) in PLAN_OPTIONS.items() if "--no-" not in flag}
_FLAG = re.compile(f"({'|'.join(_NAMES)})\\b")


class Compilation:
    """One step with one set of flags, compiled no further than is asked for."""

    def __init__(self, text: str, flags: Sequence[str]) -> None:
        self.text = text
        self._flags = [_with_absolute_path(flag) for flag in flags]
        self._plan: Plan | None = None
        self._program: _native.Program | None = None
        parts = [text, *self._flags, _describe_compiler(), *map(_file_content, self._flags)]
        self.key = hashlib.sha256("\0".join(parts).encode()).hexdigest()

    def plan(self) -> Plan:
        if self._plan is None and (entry := _cache.find(self.key)):
            with contextlib.suppress(OSError, ValueError, KeyError):
                self._plan = self._read_plan(entry)
        if self._plan is None:
            with self._compile(f"--report={_REPORT}") as folder:
                self._plan = self._read_plan(folder)
        return self._plan

    def program(self) -> _native.Program:
        self._program = self._program or self._find_program()
        return self._program

    def _find_program(self) -> _native.Program:
        if entry := _cache.find(self.key):
            try:
                return _native.Program(entry / _PROGRAM)
            except ShoalError:
                _cache.drop(entry)
        with self._compile(f"--report={_REPORT}", f"--emit={_PROGRAM}") as folder:
            self._plan = self._read_plan(folder)
            _cache.store(self.key, [folder / name for name in (_PROGRAM, _REPORT, _SUMMARY)])
            return _native.Program(folder / _PROGRAM)

    def _read_plan(self, folder: Path) -> Plan:
        report = json.loads((folder / _REPORT).read_bytes())
        return Plan((folder / _SUMMARY).read_text("utf-8"), report, self._render_html)

    def _render_html(self) -> str:
        with self._compile("--report=plan.html") as folder:
            return (folder / "plan.html").read_text("utf-8")

    @contextlib.contextmanager
    def _compile(self, *outputs: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="shoal-") as scratch:
            folder = Path(scratch)
            (folder / _SOURCE).write_text(self.text, "utf-8")
            arguments = [_SOURCE, "--compile-only", *self._flags, *outputs]
            try:
                with progress("compiling"):
                    done = _tools.run("shoal-run", arguments, folder)
            except ShoalError as error:
                # In the terms of `parallelize`.
                message = _FLAG.sub(lambda flag: _NAMES[flag[1]], str(error))
                raise ShoalError(message) from None
            (folder / _SUMMARY).write_text(done.stdout + done.stderr, "utf-8")
            yield folder


def _machine_file(flag: str) -> str | None:
    path = flag.removeprefix("--machine=")
    return path if path != flag and (path.endswith(".json") or os.path.isfile(path)) else None


def _with_absolute_path(flag: str) -> str:
    path = _machine_file(flag)
    return f"--machine={os.path.abspath(path)}" if path else flag


def _file_content(flag: str) -> str:
    with contextlib.suppress(OSError):
        if path := _machine_file(flag):
            return Path(path).read_text(errors="replace")
    return ""


@functools.cache
def _describe_compiler() -> str:
    """The tool, and what it knows of this machine: `auto` plans for the memory that there is."""
    tool = _tools.PROGRAM.stat()
    facts = [f"{tool.st_size} {tool.st_mtime_ns}"]
    for path, pattern in [
        ("/proc/cpuinfo", r"^(?:model name|flags|Features).*"),
        ("/proc/meminfo", r"^MemTotal.*"),
        ("/sys/fs/cgroup/memory.max", r".+"),
    ]:
        with contextlib.suppress(OSError):
            facts += sorted(set(re.findall(pattern, Path(path).read_text(), re.MULTILINE)))
    return "\n".join(facts)
