"""A system that runs the JAX step. compare.py starts it."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import workloads
from jax.sharding import NamedSharding, PartitionSpec
from jax_models import make_training
from workloads import RANKS


def lower_for_xla(step: Any, state: Any, batch: Any, shards_state: bool) -> tuple[Any, Any, Any]:
    mesh = jax.make_mesh((RANKS,), ("data",), (jax.sharding.AxisType.Auto,))

    def place(x: Any) -> NamedSharding:
        dims = [dim for dim, size in enumerate(x.shape) if shards_state and size % RANKS == 0]
        return NamedSharding(
            mesh, PartitionSpec(*[None] * dims[0], "data") if dims else PartitionSpec()
        )

    placements = jax.tree.map(place, state)
    state = jax.device_put(state, placements)
    batch = jax.device_put(batch, NamedSharding(mesh, PartitionSpec("data")))
    jitted = jax.jit(step, donate_argnums=0, out_shardings=(placements, None))
    return jitted.lower(state, *batch), state, batch


def make_step(workload: str, system: str) -> Callable[[], float]:
    family, mode = system.split("-")[:2]
    step, state, batch = make_training(workload)
    if family == "shoal":
        import shoal
        from shoal import _tools

        step = shoal.parallelize(step, ranks=RANKS, strategy=mode)
        with tempfile.TemporaryDirectory() as folder:
            step.export(Path(folder, "step.mlir"), state, *batch)
            flags = f"--ranks={RANKS} --strategy={mode} --compile-only --emit=step.shoal".split()
            start = time.perf_counter()
            _tools.run("shoal-run", ["step.mlir", *flags], Path(folder))
            print("compiled", time.perf_counter() - start)
    else:
        lowered, state, batch = lower_for_xla(step, state, batch, mode == "fsdp")
        start = time.perf_counter()
        step = lowered.compile()
        print("compiled", time.perf_counter() - start)

    def run() -> float:
        nonlocal state
        state, loss = jax.block_until_ready(step(state, *batch))
        return float(loss)

    return run


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", RANKS)
    workloads.serve(make_step(*sys.argv[1:3]))
