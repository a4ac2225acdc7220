"""The folder that utils/gpu-check takes to a GPU, and how results are compared there."""

import json
import math
import shutil
import struct
from pathlib import Path
from typing import Any

from project import BUILD, ROOT, output_of

VERSION = 1
MAX_BYTES = 50 << 20
LAYOUTS = {"one": [], "fsdp-3": ["--ranks", "3", "--strategy", "fsdp"]}
# What the runtime's build needs besides CUDA, as Debian installs it under /usr.
DEPENDENCIES = ["include/nlohmann", "share/cmake/nlohmann_json", "include/xxhash.h"]
DEPENDENCIES += ["include/gtest", "lib/*/libgtest.a", "lib/*/libgtest_main.a"]
CODES = {"F64": "d", "F32": "f", "F16": "e", "I64": "q", "I32": "i", "I16": "h", "I8": "b"}
CODES |= {"U64": "Q", "U32": "I", "U16": "H", "U8": "B", "BOOL": "B"}


class CheckError(Exception):
    """A message for the user."""


def emit(step: Path, program: Path, target: str, *flags: str) -> None:
    compiler = BUILD / "bin/shoal-run"
    output_of(compiler, step, *flags, "--compile-only", "--target", target, "--emit", program)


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


def prepare(kit: Path, target: str, pattern: str, gpt2: Path | None) -> None:
    """Fill the folder; its manifest comes last, so that half a kit is never taken for one."""
    cases = sorted((ROOT / "test/e2e").glob(f"*/{pattern}/case.json"))
    if not cases:
        raise CheckError(f"no case in test/e2e is named like '{pattern}'")
    kit.mkdir(parents=True, exist_ok=True)
    (kit / "kit.json").unlink(missing_ok=True)
    for case in cases:
        folder = kit / "cases" / case.parent.name
        shutil.copytree(case.parent, folder, dirs_exist_ok=True)
        for layout, flags in LAYOUTS.items():
            emit(folder / "step.mlir", folder / f"{layout}.shoal", target, *flags)
    if gpt2:
        emit(gpt2, kit / "gpt2.shoal", target)
    copy_dependencies(kit / "prefix")
    size = sum(path.stat().st_size for path in kit.rglob("*") if path.is_file())
    if size > MAX_BYTES:
        raise CheckError(f"{kit} holds {size >> 20} MiB, over the limit of {MAX_BYTES >> 20}")
    names = [case.parent.name for case in cases]
    (kit / "kit.json").write_text(
        json.dumps({"version": VERSION, "cases": names, "gpt2": bool(gpt2)})
    )
    print(f"{kit}: {len(cases)} cases for {target}, {size / (1 << 20):.1f} MiB")


def read_manifest(kit: Path) -> Any:
    try:
        manifest = json.loads((kit / "kit.json").read_text())
    except (OSError, ValueError):
        manifest = None
    if not isinstance(manifest, dict) or manifest.get("version") != VERSION:
        raise CheckError(
            f"{kit} is no kit of this version; make one with utils/gpu-check --prepare"
        )
    return manifest


def read_tensors(path: Path) -> dict[str, tuple[str, list[int], tuple[float, ...]]]:
    """Each tensor's type, shape and values. A GPU machine may lack the safetensors package."""
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    tensors = {}
    for name, entry in json.loads(content[8:start]).items():
        if name == "__metadata__":
            continue
        begin, end = entry["data_offsets"]
        data = content[start + begin : start + end]
        if entry["dtype"] == "BF16":
            data = b"".join(b"\0\0" + data[at : at + 2] for at in range(0, len(data), 2))
        layout = f"<{math.prod(entry['shape'])}{CODES.get(entry['dtype'], 'f')}"
        tensors[name] = (entry["dtype"], entry["shape"], struct.unpack(layout, data))
    return tensors


def compare(got_file: Path, want_file: Path, rtol: float, atol: float) -> None:
    got, want = read_tensors(got_file), read_tensors(want_file)
    if {n: t[:2] for n, t in got.items()} != {n: t[:2] for n, t in want.items()}:
        raise CheckError("the results have other names, types or shapes than expected")
    for name, (dtype, _, values) in want.items():
        for index, (actual, desired) in enumerate(zip(got[name][2], values, strict=True)):
            is_rounded = "F" in dtype and math.isfinite(desired)
            is_close = is_rounded and abs(actual - desired) <= atol + rtol * abs(desired)
            if not (is_close or actual == desired or (math.isnan(actual) and math.isnan(desired))):
                raise CheckError(f"element {index} of {name} is {actual}, not {desired}")
