// One step of gradient descent on |x w|^2 / 2. docs/tour.md follows it through the compiler.
func.func @main(%w: tensor<4x2xf32> {tf.aliasing_output = 0 : i32}, %x: tensor<7x4xf32>) -> tensor<4x2xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<7x4xf32>, tensor<4x2xf32>) -> tensor<7x2xf32>
  %dw = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<7x4xf32>, tensor<7x2xf32>) -> tensor<4x2xf32>
  %new = stablehlo.subtract %w, %dw : tensor<4x2xf32>
  return %new : tensor<4x2xf32>
}
