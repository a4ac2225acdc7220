"""The command-line tools that come with the package."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ._errors import ShoalError

PACKAGE = Path(__file__).parent
# It is whichever tool its first argument names.
PROGRAM = PACKAGE / "_bundled/bin/shoal-tools"
# With these, a tool would take itself for one of the job's processes.
_LAUNCHER_VARIABLES = re.compile(r"(OMPI|PMIX?|SLURM|TORCHELASTIC)_.*|(LOCAL_)?(RANK|WORLD_SIZE)")
_LOADER_FAILED = 127
_DEBIAN_PACKAGES = "libmlir-22 lld-22 libdnnl2 libjemalloc2 libopenblas0 libopenmpi3"


def offer_gpu_module() -> None:
    """The runtime would look for it beside Python's own program."""
    if (module := PACKAGE / "_bundled/lib/libShoalCuda.so").exists():
        os.environ.setdefault("SHOAL_CUDA_MODULE", str(module))


def explain_missing_library(loader_message: str) -> str | None:
    """What to install, if the message says that a library is missing."""
    found = re.search(r"(lib[^\s:]+): cannot open shared object file", loader_message)
    if not found:
        return None
    return (
        f"Shoal uses the system's {found[1]}, which is not installed. On Debian 12, this installs "
        f"all that it needs:\n  apt-get install {_DEBIAN_PACKAGES}"
    )


def run(tool: str, arguments: Sequence[str], folder: Path) -> subprocess.CompletedProcess[str]:
    environment = {
        name: value for name, value in os.environ.items() if not _LAUNCHER_VARIABLES.fullmatch(name)
    }
    done = subprocess.run(
        [tool, *arguments],
        executable=PROGRAM,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0:
        message = done.stderr.strip().removeprefix(f"{tool}: ").removeprefix("error: ")
        raise ShoalError(
            explain_missing_library(message)
            or message
            or f"{tool} ended with status {done.returncode}; the machine may be out of memory"
        )
    return done


def main() -> NoReturn:
    """Becomes the tool that this process was started as."""
    tool = Path(sys.argv[0]).name
    # The loader then only lists the libraries, and marks those that it cannot find.
    libraries = subprocess.run(
        [PROGRAM], env=os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"}, capture_output=True, text=True
    )
    listing = libraries.stdout.replace(" => not found", ": cannot open shared object file")
    if advice := explain_missing_library(listing):
        print(f"{tool}: error: {advice}", file=sys.stderr)
        sys.exit(_LOADER_FAILED)
    os.execv(PROGRAM, [tool, *sys.argv[1:]])
