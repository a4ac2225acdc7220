// Linear regression with SGD, written by hand in upstream dialects. Nothing marks its state.
func.func private @errors(%w: tensor<4x3xf32>, %x: tensor<10x4xf32>, %y: tensor<10x3xf32>)
    -> tensor<10x3xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<10x3xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<10x3xf32>) -> tensor<10x3xf32>
  %guess = linalg.matmul ins(%x, %w : tensor<10x4xf32>, tensor<4x3xf32>)
      outs(%zeros : tensor<10x3xf32>) -> tensor<10x3xf32>
  %errors = arith.subf %guess, %y : tensor<10x3xf32>
  return %errors : tensor<10x3xf32>
}

func.func @main(%w: tensor<4x3xf32>, %x: tensor<10x4xf32>, %y: tensor<10x3xf32>)
    -> (tensor<4x3xf32>, tensor<f32>) {
  %errors = call @errors(%w, %x, %y)
      : (tensor<4x3xf32>, tensor<10x4xf32>, tensor<10x3xf32>) -> tensor<10x3xf32>

  %flat = tensor.collapse_shape %errors [[0, 1]] : tensor<10x3xf32> into tensor<30xf32>
  %sizes = math.absf %flat : tensor<30xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %total = linalg.reduce { arith.addf } ins(%sizes : tensor<30xf32>) outs(%zero : tensor<f32>)
      dimensions = [0]

  %empty = tensor.empty() : tensor<4x10xf32>
  %xt = linalg.transpose ins(%x : tensor<10x4xf32>) outs(%empty : tensor<4x10xf32>)
      permutation = [1, 0]
  %rate = arith.constant dense<-0.0625> : tensor<10x3xf32>
  %scaled = arith.mulf %errors, %rate : tensor<10x3xf32>
  // The product accumulates onto the weights, which must count once and not once a rank.
  %new = linalg.matmul ins(%xt, %scaled : tensor<4x10xf32>, tensor<10x3xf32>)
      outs(%w : tensor<4x3xf32>) -> tensor<4x3xf32>
  return %new, %total : tensor<4x3xf32>, tensor<f32>
}
