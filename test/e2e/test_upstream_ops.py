"""Named linalg ops, tensor ops and loops on scalars give what NumPy gives."""

import numpy as np
import pytest
from driver import Layout, Shoal
from numpy.lib.stride_tricks import sliding_window_view
from tensors import assert_close, floats

STEP = """
!images = tensor<5x6x5x2xf32>
!maps = tensor<5x2x4x3xf32>
!pooled = tensor<5x1x2x3xf32>
!rows = tensor<5x6xf32>
func.func @step(%x: !images, %w: tensor<3x2x2x3xf32>, %n: index) -> (!rows, tensor<6xf32>, f32) {
  %half = arith.constant 0.5 : f32
  %bias = tensor.splat %half : !maps
  %maps = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>}
      ins(%x, %w : !images, tensor<3x2x2x3xf32>) outs(%bias : !maps) -> !maps
  %empty = tensor.empty() : !pooled
  %floor = linalg.fill ins(%half : f32) outs(%empty : !pooled) -> !pooled
  %window = tensor.empty() : tensor<2x2xf32>
  %pooled = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%maps, %window : !maps, tensor<2x2xf32>) outs(%floor : !pooled) -> !pooled
  %rows = tensor.collapse_shape %pooled [[0], [1, 2, 3]] : !pooled into !rows
  %soft = linalg.softmax dimension(0) ins(%rows : !rows) outs(%rows : !rows) -> !rows

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %row = tensor.extract_slice %soft[%n, 0] [1, 6] [1, 1] : !rows to tensor<6xf32>
  %patched = tensor.insert %half into %row[%c1] : tensor<6xf32>
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %half) -> f32 {
    %element = tensor.extract %soft[%i, %c1] : !rows
    %next = arith.addf %sum, %element : f32
    scf.yield %next : f32
  }
  return %soft, %patched, %total : !rows, tensor<6xf32>, f32
}
"""


@pytest.mark.parametrize("layout", [Layout(1), Layout(3, "ddp")], ids=str)
def test_matches_numpy(shoal: Shoal, layout: Layout) -> None:
    random = np.random.default_rng(0)
    x, w = floats(random.normal(size=(5, 6, 5, 2))), floats(random.normal(size=(3, 2, 2, 3)))
    patches = sliding_window_view(x, (3, 2), axis=(1, 2))[:, ::2]
    maps = 0.5 + np.einsum("nyxcij,ijcf->nyxf", patches, w)
    rows = maps.reshape(5, 2, 2, 2, 3).max(axis=(1, 3), initial=0.5).reshape(5, 6)
    soft = np.exp(rows) / np.exp(rows).sum(axis=0)
    patched = np.where(np.arange(6) == 1, 0.5, soft[3])
    expected = [floats(soft), floats(patched), floats(0.5 + soft[:3, 1].sum())]

    inputs = shoal.tensor_file([x, w, np.array(3, np.int64)])
    flags = ["--inputs", inputs, "--batch-args", "0:0", *layout.flags]
    assert_close(shoal.run(shoal.text_file(STEP), *flags).results, expected, rtol=1e-5, atol=1e-6)
