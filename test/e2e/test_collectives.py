"""Each collective of the dialect, written by hand, on ranks that hold [1,2,3], [4,5,6], ..."""

import pytest
from driver import Shoal
from tensors import floats

STEP = """
module attributes {{spmd.mesh = #spmd.mesh<data = 3>}} {{
  func.func @main(%x: tensor<3xf32> {{spmd.global_type = tensor<9xf32>, {placement}}})
      -> (tensor<{length}xf32> {{spmd.global_type = tensor<{whole}xf32>, {placement}}})
      attributes {{spmd.partitioned}} {{
    %y = spmd.{op} : tensor<3xf32> -> tensor<{length}xf32>
    return %y : tensor<{length}xf32>
  }}
}}
"""
ALL = [1, 2, 3, 4, 5, 6, 7, 8, 9]
RESULTS = {
    "all_reduce avg %x AXES": [4, 5, 6] * 3,
    "all_reduce prod %x AXES": [28, 80, 162] * 3,
    "all_gather %x AXES dims [0]": ALL * 3,
    "reduce_scatter sum %x AXES dims [0]": [12, 15, 18],
    "all_to_all %x AXES dims [0]": [1, 4, 7, 2, 5, 8, 3, 6, 9],
    "broadcast %x AXES root 1": [4, 5, 6] * 3,
    "reduce min %x AXES root 2": [0] * 6 + [1, 2, 3],
    "scatter %x AXES dims [0] root 2": [7, 8, 9],
    "gather %x AXES dims [0] root 0": ALL + [0] * 18,
    "permute %x AXES sources [2, -1, 1]": [7, 8, 9, 0, 0, 0, 4, 5, 6],
    "local_slice %x AXES dim 0": [1, 5, 9],
}


@pytest.mark.parametrize("op", RESULTS)
def test_collective(shoal: Shoal, op: str) -> None:
    expected = RESULTS[op]
    text = STEP.format(
        op=op.replace("AXES", 'over ["data"]'),
        length=len(expected) // 3,
        whole=len(expected),
        placement="spmd.placement = #spmd.layout<shard(0)>",
    )
    run = shoal.run(shoal.text_file(text), "--inputs", shoal.tensor_file([floats(ALL)]))
    assert run.results[0].tolist() == expected
