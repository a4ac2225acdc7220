"""Fusion and index arithmetic at their edges."""

import numpy as np
from driver import Shoal
from tensors import assert_close, floats, ints


def test_a_transpose_in_tiles_covers_its_ragged_edges(shoal: Shoal) -> None:
    x = floats(np.arange(3 * 150 * 37).reshape(3, 150, 37))
    step = shoal.text_file("""func.func @main(%x: tensor<3x150x37xf32>) -> tensor<3x37x150xf32> {
      %y = stablehlo.transpose %x, dims = [0, 2, 1] : (tensor<3x150x37xf32>) -> tensor<3x37x150xf32>
      return %y : tensor<3x37x150xf32>
    }""")
    run = shoal.run(step, "--inputs", shoal.tensor_file([x]), "--threads", 2)
    assert_close(run.results, [x.transpose(0, 2, 1)], rtol=0, atol=0)


def test_a_chain_of_rolls_does_not_double_the_code_at_each_link(shoal: Shoal) -> None:
    vector, twice = "tensor<32xf32>", "tensor<64xf32>"
    links = "".join(
        f"""%both{i} = stablehlo.concatenate %x{i}, %x{i}, dim = 0 : ({vector}, {vector}) -> {twice}
        %x{i + 1} = stablehlo.dynamic_slice %both{i}, %by, sizes = [32]
            : ({twice}, tensor<i32>) -> {vector}
        """
        for i in range(40)
    )
    head = f"func.func @main(%x0: {vector}, %by: tensor<i32>) -> {vector}"
    step = shoal.text_file(f"{head} {{ {links} return %x40 : {vector} }}")
    x = floats(np.arange(32))
    run = shoal.run(step, "--inputs", shoal.tensor_file([x, ints(3)]))
    assert_close(run.results, [np.roll(x, -3 * 40)], rtol=0, atol=0)
