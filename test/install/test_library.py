"""What `cmake --install` leaves, as a project outside the tree uses it."""

import ctypes
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TRAINED = "step 1: 2 20\nstep 2: 3 30\nstep 3: 3.5 35\n"


@pytest.fixture(scope="module")
def prefix(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def llvm(run):
    return Path(run(shutil.which("llvm-config-22") or "llvm-config", "--bindir").strip())


@pytest.fixture(scope="module")
def example(run, prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    shutil.copytree(ROOT / "examples/embed", folder / "source")
    run("cmake", "-S", folder / "source", "-B", folder, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("ninja", "-C", folder)
    return folder


def compile_example(run, example, ranks):
    program = example / f"{ranks}.shoal"
    return run(example / "toy-compile", example / "source/step.mlir", ranks, program), program


@pytest.mark.parametrize(("ranks", "rows"), [(1, 5), (2, 3), (3, 2)])
def test_a_foreign_op_is_split_by_its_rule_and_runs(run, example, ranks, rows):
    text, program = compile_example(run, example, ranks)
    [line] = [line for line in text.splitlines() if "toy.sum_rows" in line]
    assert f"(tensor<{rows}x2xf32>)" in line
    assert run(example / "toy-train", program) == TRAINED


def test_the_c_api_runs_over_mpi(run, example):
    _, program = compile_example(run, example, 3)
    mpirun = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "btl",
        "self,vader",
        "-n",
        "2",
    ]
    printed = run(
        *mpirun, "--mca", "oob_tcp_if_include", "lo", example / "toy-train", program, "mpi"
    )
    assert sorted(printed.splitlines()) == sorted(2 * TRAINED.splitlines())


class Api:
    """Raises the errors that the C functions return."""

    def __init__(self, prefix):
        self.library = ctypes.CDLL(prefix / "lib/libshoal.so")
        self.library.shoalErrorMessage.restype = ctypes.c_char_p

    def __call__(self, name, *arguments):
        function = getattr(self.library, f"shoal{name}")
        function.restype = ctypes.c_void_p
        if error := ctypes.c_void_p(function(*arguments)):
            message = self.library.shoalErrorMessage(error).decode()
            self.library.shoalErrorFree(error)
            raise RuntimeError(message)

    def start(self, path, backend=b"local"):
        program, run = ctypes.c_void_p(), ctypes.c_void_p()
        self("ProgramLoad", bytes(path), ctypes.byref(program))
        self("RunCreate", program, backend, ctypes.c_int64(1), ctypes.c_double(), ctypes.byref(run))
        self.library.shoalProgramFree(program)
        return run


def test_the_c_api_resumes_on_other_ranks_and_explains_misuse(run, prefix, example, tmp_path):
    api, size = Api(prefix), ctypes.c_size_t
    paths = [compile_example(run, example, ranks)[1] for ranks in (2, 3)]
    first, second = map(api.start, paths)
    center, points = (ctypes.c_float * 2)(), (ctypes.c_float * 10)(*[8, 16] * 5)
    for arguments, message in [
        (("RunGetResult", first, size(0), center, size(8)), "before the first step"),
        (("RunSetArgument", first, size(2), center, size(8)), "no argument 2; the program has 2"),
        (("RunSetArgument", first, size(1), center, size(8)), "takes 40 bytes, but 8"),
        (("RunStep", None), "NULL"),
        (("RunResume", first, bytes(tmp_path / "absent")), "absent"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            api(*arguments)
    with pytest.raises(RuntimeError, match="which the backend nccl does not run"):
        api.start(paths[0], b"nccl")

    for each in (first, second):
        api("RunSetArgument", each, size(1), points, size(40))
    api("RunStep", first)
    api("RunSave", first, bytes(tmp_path / "saved"))
    api("RunResume", second, bytes(tmp_path / "saved"))
    api("RunStep", second)
    api("RunGetResult", second, size(0), center, size(8))
    assert list(center) == [6, 12]
    for each in (first, second):
        api.library.shoalRunFree(each)


class TensorInfo(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_char_p),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("dimensions", ctypes.c_size_t),
        ("size_bytes", ctypes.c_size_t),
        ("state_result", ctypes.c_int64),
    )


def test_the_c_api_describes_a_program_in_memory(run, prefix, example):
    api, size, program = Api(prefix), ctypes.c_size_t, ctypes.c_void_p()
    data = compile_example(run, example, 3)[1].read_bytes()
    with pytest.raises(RuntimeError, match="truncated"):
        api("ProgramDecode", data, size(len(data) - 1), ctypes.byref(program))
    api("ProgramDecode", data, size(len(data)), ctypes.byref(program))
    counts = ["Ranks", "ArgumentCount", "ResultCount"]
    assert [getattr(api.library, f"shoalProgram{name}")(program) for name in counts] == [3, 2, 1]

    def describe(kind, index):
        info = TensorInfo()
        api(f"Program{kind}", program, size(index), ctypes.byref(info))
        return info.type, info.shape[: info.dimensions], info.size_bytes, info.state_result

    assert describe("Argument", 0) == (b"f32", [2], 8, 0)
    assert describe("Argument", 1) == (b"f32", [5, 2], 40, -1)
    assert describe("Result", 0) == (b"f32", [2], 8, -1)
    with pytest.raises(RuntimeError, match="no result 1; the program has 1"):
        describe("Result", 1)
    api.library.shoalProgramFree(program)


def test_the_plugin_gives_stock_mlir_opt_our_passes(run, prefix, llvm):
    plugin, step = prefix / "lib/libShoalPlugin.so", ROOT / "examples/tour.mlir"
    pipeline = "--pass-pipeline=builtin.module(shoal-parallelize{ranks=2 strategy=fsdp})"
    loads = f"--load-dialect-plugin={plugin}", f"--load-pass-plugin={plugin}"
    printed = run(llvm / "mlir-opt", *loads, pipeline, step)
    assert "spmd.all_gather" in printed
    assert printed == run(prefix / "bin/shoal-opt", pipeline, step)


def test_the_runtime_is_found_without_mlir_and_its_headers_are_whole(run, prefix, tmp_path):
    headers = sorted((prefix / "include/shoal/runtime").iterdir())
    includes = "".join(f"#include <shoal/runtime/{header.name}>\n" for header in headers)
    body = "int main() { return !shoal::runtime::joinLaunchedJob(1).ok(); }\n"
    (tmp_path / "main.cpp").write_text(includes + body)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(User CXX)\n"
        "find_package(Shoal REQUIRED COMPONENTS Runtime)\n"
        "add_executable(user main.cpp)\ntarget_link_libraries(user Shoal::Runtime)\n"
    )
    settings = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON"
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GNinja", *settings)
    run("ninja", "-C", tmp_path / "build")
    assert run(tmp_path / "build/user") == ""
