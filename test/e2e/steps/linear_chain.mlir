module @jit_linear_chain attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<5x4xf32>, %arg1: tensor<5x6xf32>) -> (tensor<25xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<5x4xf32>) -> tensor<4x5xf32>
    %1 = stablehlo.dot_general %0, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x5xf32>, tensor<5x6xf32>) -> tensor<4x6xf32>
    %cst = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x6xf32>
    %3 = stablehlo.multiply %2, %1 : tensor<4x6xf32>
    %4 = stablehlo.transpose %3, dims = [1, 0] : (tensor<4x6xf32>) -> tensor<6x4xf32>
    %5 = stablehlo.reshape %4 : (tensor<6x4xf32>) -> tensor<24xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %6 = call @_pad(%5, %c) : (tensor<24xf32>, tensor<i32>) -> tensor<25xf32>
    %7 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<5x6xf32>) -> tensor<6x5xf32>
    %8 = stablehlo.dot_general %7, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x5xf32>, tensor<5x4xf32>) -> tensor<6x4xf32>
    %9 = stablehlo.reshape %8 : (tensor<6x4xf32>) -> tensor<24xf32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %10 = call @_pad_0(%9, %c_0) : (tensor<24xf32>, tensor<i32>) -> tensor<25xf32>
    %11 = stablehlo.subtract %6, %10 : tensor<25xf32>
    return %11 : tensor<25xf32>
  }
  func.func private @_pad(%arg0: tensor<24xf32>, %arg1: tensor<i32>) -> tensor<25xf32> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.pad %arg0, %0, low = [0], high = [1], interior = [0] : (tensor<24xf32>, tensor<f32>) -> tensor<25xf32>
    return %1 : tensor<25xf32>
  }
  func.func private @_pad_0(%arg0: tensor<24xf32>, %arg1: tensor<i32>) -> tensor<25xf32> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.pad %arg0, %0, low = [1], high = [0], interior = [0] : (tensor<24xf32>, tensor<f32>) -> tensor<25xf32>
    return %1 : tensor<25xf32>
  }
}
