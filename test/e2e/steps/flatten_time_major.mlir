module @jit_flatten_time_major attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4x2xf32>, %arg1: tensor<3x5x4xf32>) -> (tensor<15x2xf32> {jax.result_info = "result[0]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.reshape %arg1 : (tensor<3x5x4xf32>) -> tensor<15x4xf32>
    %1 = stablehlo.dot_general %0, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<15x4xf32>, tensor<4x2xf32>) -> tensor<15x2xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.reduce(%1 init: %cst) applies stablehlo.add across dimensions = [0, 1] : (tensor<15x2xf32>, tensor<f32>) -> tensor<f32>
    return %1, %2 : tensor<15x2xf32>, tensor<f32>
  }
}
