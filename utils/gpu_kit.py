"""The archive that utils/gpu-check takes to a GPU: the self-contained package, and pytest."""

import shutil
import tempfile
import zipfile
from pathlib import Path

from project import ROOT, output_of

MAX_BYTES = 50_000_000
TOOLS = ["shoal-bench", "shoal-ckpt", "shoal-opt", "shoal-run"]
# What the runtime's own tests need to build besides CUDA, as Debian installs it under /usr.
DEPENDENCIES = ["include/nlohmann", "share/cmake/nlohmann_json", "include/xxhash.h"]
DEPENDENCIES += ["include/sha2.h", "lib/*/libmd.a"]
DEPENDENCIES += ["include/gtest", "lib/*/libgtest.a", "lib/*/libgtest_main.a"]


class CheckError(Exception):
    """A message for the user."""


def copy_dependencies(prefix: Path) -> None:
    for pattern in DEPENDENCIES:
        source = next(Path("/usr").glob(pattern), None)
        if source is None:
            raise CheckError(f"/usr/{pattern} is missing; utils/build installs it")
        target = prefix / pattern.replace("*/", "")
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, target)


def prepare(kit: Path) -> None:
    wheel = output_of(ROOT / "utils/wheel").strip()
    kit.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kit.parent) as scratch:
        folder, draft = Path(scratch, "kit"), Path(scratch, kit.name)
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder / "site")
        tools = folder / "site/shoal/_bundled/bin"
        (tools / "shoal-tools").chmod(0o755)
        for tool in TOOLS:
            (tools / tool).symlink_to("shoal-tools")
        install = ["install", "--quiet", "--no-compile", "--target", folder / "site"]
        pinned = ["--constraint", ROOT / "utils/requirements.txt", "pytest", "pytest-xdist"]
        output_of(ROOT / "utils/venv", "pip", *map(str, install + pinned))
        copy_dependencies(folder / "prefix")
        output_of("tar", "-C", folder, "-I", "xz --x86 --lzma2=preset=9", "-cf", draft, ".")
        if (size := draft.stat().st_size) > MAX_BYTES:
            raise CheckError(f"the kit has {size} bytes, over the limit of {MAX_BYTES}")
        draft.replace(kit)
    print(f"{kit}: {size / 1e6:.1f} MB")


def unpack(kit: Path, folder: Path) -> None:
    if not kit.is_file():
        raise CheckError(f"{kit} is missing; make it with utils/gpu-check --prepare")
    output_of("tar", "-C", folder, "-xf", kit)
