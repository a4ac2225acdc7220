"""Where the scripts of this folder find the project and its tools."""

import functools
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"


def output_of(*command: str | Path, stdin: str = "") -> str:
    """Run a command in the project's root; its errors go to ours."""
    done = subprocess.run(
        command, cwd=ROOT, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    )
    return done.stdout


@functools.cache
def llvm_prefix() -> Path:
    """The LLVM installation that the build uses."""
    if not (BUILD / "build.ninja").exists():
        output_of(ROOT / "utils/build", "build.ninja")
    cache = (BUILD / "CMakeCache.txt").read_text()
    [llvm_config] = re.findall(r"^LLVM_CONFIG:\w+=(.*)$", cache, re.MULTILINE)
    return Path(output_of(llvm_config, "--prefix").strip())


def llvm_tool(name: str) -> Path:
    return llvm_prefix() / "bin" / name
