// Ops and attributes that JAX does not emit. make_operations.py reads this file and does not write it.
!x = tensor<7x3x4xf32>
!v = tensor<3xf32>
func.func @main(%x: !x, %scale: !v, %w: tensor<2x3x2xf32>)
    -> (!x, !v, !v, !x, !x, !v, !v, tensor<7x2x3xf32>, !v, tensor<2x3xf32>) {
  %y, %mean, %variance = "stablehlo.batch_norm_training"(%x, %scale, %scale)
      {epsilon = 1.0e-2 : f32, feature_index = 1 : i64} : (!x, !v, !v) -> (!x, !v, !v)
  %frozen = "stablehlo.batch_norm_inference"(%y, %scale, %mean, %scale, %variance)
      {epsilon = 1.0e-2 : f32, feature_index = 1 : i64} : (!x, !v, !v, !v, !v) -> !x
  %wave = stablehlo.sine %x : !x
  %gradients:3 = "stablehlo.batch_norm_grad"(%x, %scale, %mean, %variance, %wave)
      {epsilon = 1.0e-2 : f32, feature_index = 1 : i64} : (!x, !v, !v, !v, !x) -> (!x, !v, !v)
  %reversed = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0],
      window = {reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (!x, tensor<2x3x2xf32>) -> tensor<7x2x3xf32>
  %never = stablehlo.constant dense<false> : tensor<i1>
  %mapped = "stablehlo.if"(%never) ({
    stablehlo.return %scale : !v
  }, {
    %0 = "stablehlo.map"(%scale, %mean) ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %1 = stablehlo.subtract %a, %b : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) {dimensions = array<i64: 0>} : (!v, !v) -> !v
    stablehlo.return %0 : !v
  }) : (tensor<i1>) -> !v
  %twice = stablehlo.broadcast %mean, sizes = [2] : (!v) -> tensor<2x3xf32>
  return %y, %mean, %variance, %frozen, %gradients#0, %gradients#1, %gradients#2, %reversed, %mapped,
      %twice : !x, !v, !v, !x, !x, !v, !v, tensor<7x2x3xf32>, !v, tensor<2x3xf32>
}
