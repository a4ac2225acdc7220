"""The wheel, in a clean environment outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def environment(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # The CUDA kernels would take as long as all the rest, which ccache holds.
    quick = "--config-settings=cmake.define.SHOAL_CUDA=OFF"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", quick, "--wheel-dir", folder, ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", folder / "clean")
    [wheel] = folder.glob("shoal-*.whl")
    run(sys.executable, "-m", "pip", "--python", folder / "clean/bin/python", "install", wheel)
    return folder / "clean"


def test_the_package_imports_and_its_tools_run(run, environment):
    version = run(
        environment / "bin/python", "-c", "import shoal; print(shoal.__version__)"
    ).strip()
    assert list(environment.glob(f"lib/*/site-packages/shoal-{version}.dist-info"))
    assert version in run(environment / "bin/shoal-run", "--version")
    for tool in ("shoal-ckpt", "shoal-bench"):
        assert tool in run(environment / "bin" / tool, "--help")
    step = ROOT / "examples/tour.mlir"
    assert "linalg" in run(environment / "bin/shoal-opt", step, "--shoal-import")
    flags = ["--ranks", "2", "--random-inputs", "0", "--check"]
    assert "check" in run(environment / "bin/shoal-run", step, *flags)


def test_the_installed_package_trains(run, environment, tmp_path):
    [package] = environment.glob("lib/*/site-packages/shoal")
    (tmp_path / "shoal").symlink_to(package)
    python = ROOT / "utils/venv", "--frameworks", "python"
    script = ROOT / "examples/flax/train.py"
    assert "step 2" in run(*python, script, "--steps=2", PYTHONPATH=tmp_path, SHOAL_CACHE="")


def test_a_missing_library_is_named_with_its_package(run, environment):
    [tool] = environment.glob("lib/*/site-packages/shoal/_bundled/bin/shoal-tools")
    whole = tool.read_bytes()
    tool.write_bytes(whole.replace(b"libMLIR.so.22.1\0", b"libMLIR.so.99.1\0"))
    try:
        assert subprocess.run([tool], capture_output=True).returncode == 127
        printed = run(environment / "bin/shoal-opt", "--version", expect=127)
    finally:
        tool.write_bytes(whole)
    assert "libMLIR.so.99.1, which is not installed" in printed
    assert "apt-get install libmlir-22" in printed
