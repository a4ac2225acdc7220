// Moves a center halfway to the mean of five points.
func.func @main(%center: tensor<2xf32>, %points: tensor<5x2xf32>) -> tensor<2xf32> {
  %centers = stablehlo.broadcast_in_dim %center, dims = [1] : (tensor<2xf32>) -> tensor<5x2xf32>
  %offsets = stablehlo.subtract %points, %centers : tensor<5x2xf32>
  %pull = "toy.sum_rows"(%offsets) : (tensor<5x2xf32>) -> tensor<2xf32>
  %rate = stablehlo.constant dense<0.1> : tensor<2xf32>
  %move = stablehlo.multiply %pull, %rate : tensor<2xf32>
  %moved = stablehlo.add %center, %move : tensor<2xf32>
  return %moved : tensor<2xf32>
}
