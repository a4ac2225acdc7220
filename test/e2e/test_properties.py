"""What must hold for any program, tried on programs that nobody chose.

For a long run: SHOAL_SEEDS=1000:6000 utils/venv pytest -n auto test/e2e/test_properties.py
"""

import itertools
import json
import os
import random

import numpy as np
import pytest
from driver import Shoal, collectives
from programs import Program
from random_steps import MESHES, STRATEGIES, RandomStep
from tensors import assert_close, floats
from upstream import run_upstream

SEEDS = range(*map(int, os.environ.get("SHOAL_SEEDS", "0:60").split(":")))


def make_program(seed: int) -> Program:
    return Program(seed, length=8 + seed % 24)


def divide(program: Program, seed: int) -> tuple[str, dict[str, object]]:
    """The program with random pins, and options for a random mesh."""
    draw = random.Random(seed)
    mesh = draw.choice(((1,), *MESHES))
    layouts, batch = {}, []
    for number, argument in enumerate(program.arguments):
        shards = [f"shard({dim})" for dim in range(len(argument.shape))]
        if draw.random() < 0.25:
            layouts[number] = ", ".join(draw.choice(["?", "replicate", *shards]) for _ in mesh)
        if shards and number >= Program.STATE and draw.random() < 0.8:
            batch.append(f"{number}:{draw.randrange(len(shards))}")
    options = {
        "mesh": "x".join(map(str, mesh)),
        "strategy": draw.choice((*STRATEGIES, "auto")),
        "state": ",".join(f"{i}:{i}" for i in range(Program.STATE)),
    }
    return program.pinned(layouts), options | ({"batch-args": ",".join(batch)} if batch else {})


def name_axes(flags, seed):
    """In a third of the meshes, the last axis splits the model. The flags start with the mesh."""
    *sizes, last = flags[1].split("x")
    named = ",".join([*(f"axis{at}={size}" for at, size in enumerate(sizes)), f"model={last}"])
    return [flags[0], named if seed % 3 == 1 else flags[1], *flags[2:]]


def vary(shoal, path, flags, seed):
    """Further flags, for micro-batches or for the least memory that there is a plan for."""
    draw = random.Random(-seed)
    more = ["--micro-batches", draw.randint(2, 4)] if draw.random() < 0.3 else []
    if draw.random() < 0.4:
        flags[3] = draw.choice(("auto", "auto", "auto", flags[3]))
        more += ["--memory-budget", shoal.least_peak(path, *flags, *more)]
    return more


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_step_gives_the_one_device_answer(shoal: Shoal, seed: int) -> None:
    """These are small and full of pins, for the partitioner."""
    step = RandomStep(seed)
    path, flags = shoal.text_file(step.text), [*name_axes(step.layout, seed), *step.flags]
    more = vary(shoal, path, flags, seed)
    run = shoal.run(path, "--inputs", shoal.tensor_file(step.inputs), *flags, *more)
    for result, expected in zip(run.results, step.expected, strict=True):
        np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-4, equal_nan=False)


# In the last, tuning for a hopeless budget comes upon a plan below the least.
@pytest.mark.parametrize("seed", [*SEEDS, 400313])
def test_a_random_program_gives_it_exactly_and_in_step(shoal: Shoal, seed: int) -> None:
    """These are larger and have nested control flow, for fusion and the reuse of buffers."""
    program, trace = make_program(seed), shoal.path("json")
    text, options = divide(program, seed)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    path, flags = shoal.text_file(text), name_axes(flags, seed)
    flags += ["--no-overlap"] * (seed % 5 == 0)
    flags += vary(shoal, path, flags, seed)
    flags += ["--inputs", shoal.tensor_file(program.inputs), "--steps=2", "--trace", trace]
    flags += ["--threads", 1 + seed % 3]
    run = shoal.run(path, *flags)
    assert_close(run.results, program.evaluate(steps=2), rtol=0, atol=0)

    issued = {rank + 1: [] for rank in range(run.report["ranks"])}
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event["ph"] == "X" and "sent_bytes" in event["args"]:
            issued[event["pid"]].append((event["name"], event["args"]))
    assert all(each == issued[1] for each in issued.values())


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_a_random_program_gives_it_on_gpus(gpu: Shoal, seed: int) -> None:
    program = make_program(seed)
    text, options = divide(program, seed)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    path, flags = gpu.text_file(text), [*name_axes(flags, seed), "--target=sm_80"]
    flags += [*vary(gpu, path, flags, seed), "--backend=nccl", "--steps=2"]
    run = gpu.run(path, *flags, "--inputs", gpu.tensor_file(program.inputs))
    assert_close(run.results, program.evaluate(steps=2), rtol=0, atol=0)


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_printed_ir_parses_back_and_runs(shoal: Shoal, seed: int) -> None:
    program = make_program(seed)
    text, options = divide(program, seed)
    pipeline = " ".join(f"{name}={value}" for name, value in options.items())
    printed = shoal.opt(shoal.text_file(text), f"--shoal-parallelize={pipeline}")
    generic = shoal.opt(shoal.text_file(printed), "--mlir-print-op-generic")
    assert shoal.opt(shoal.text_file(generic)) == printed
    run = shoal.run(shoal.text_file(printed), "--inputs", shoal.tensor_file(program.inputs))
    assert_close(run.results, program.evaluate(steps=1), rtol=0, atol=0)


@pytest.mark.parametrize("seed", SEEDS[::10])
def test_one_rank_agrees_with_upstream_lowering(shoal: Shoal, seed: int) -> None:
    for attempt in itertools.count(1000 * seed):
        program = Program(attempt, length=8)
        step = shoal.text_file(program.text)
        if want := run_upstream(shoal, step, program.inputs, program.evaluate(steps=1)):
            break
    run = shoal.run(step, "--inputs", shoal.tensor_file(program.inputs), "--state=none")
    assert_close(run.results, want, rtol=0, atol=0)


PLACEMENTS = ["replicate", "shard(0)", "shard(1, outer 2)", "partial(sum)", "partial(max)"]


@pytest.mark.parametrize("mesh", ["3", "2x2"])
def test_each_redistribution_goes_there_and_back(shoal: Shoal, mesh: str) -> None:
    axes = len(mesh.split("x"))
    layouts = [", ".join(each) for each in itertools.product(PLACEMENTS, repeat=axes)]
    layouts = [layout for layout in layouts if not ("sum" in layout and "max" in layout)]
    pairs, type = list(itertools.combinations(layouts, 2)), "tensor<5x8xf32>"
    lines = []
    for i, (here, there) in enumerate(pairs):
        # The barrier keeps the way there and the way back from cancelling.
        lines += [
            f"%a{i} = spmd.pin %x{i} <{here}> : {type}",
            f"%b{i} = spmd.pin %a{i} <{there}> : {type}",
            f"%c{i} = prim.barrier %b{i} : ({type}) -> {type}",
            f"%y{i} = spmd.pin %c{i} <{here}> : {type}",
        ]
    numbers, types = range(len(pairs)), ", ".join([type] * len(pairs))
    text = f"""func.func @main({", ".join(f"%x{i}: {type}" for i in numbers)}) -> ({types}) {{
      {" ".join(lines)} return {", ".join(f"%y{i}" for i in numbers)} : {types} }}"""
    inputs = [floats(np.arange(40).reshape(5, 8) - 20 + i) for i in numbers]
    flags = ["--mesh", mesh, "--state=none", "--inputs", shoal.tensor_file(inputs)]
    run = shoal.run(shoal.text_file(text), *flags)
    assert_close(run.results, inputs, rtol=0, atol=0)
    for kind in ("all_gather", "all_reduce", "all_to_all", "reduce_scatter"):
        assert collectives(run.report, kind)
