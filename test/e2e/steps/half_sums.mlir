module @jit_half_sums attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<7xbf16>, %arg1: tensor<7xf16>) -> (tensor<bf16> {jax.result_info = "result[0]"}, tensor<f16> {jax.result_info = "result[1]"}, tensor<bf16> {jax.result_info = "result[2]"}, tensor<f16> {jax.result_info = "result[3]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<bf16>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<7xbf16>, tensor<bf16>) -> tensor<bf16>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f16>
    %1 = stablehlo.reduce(%arg1 init: %cst_0) applies stablehlo.add across dimensions = [0] : (tensor<7xf16>, tensor<f16>) -> tensor<f16>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<bf16>
    %2 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<bf16>) -> tensor<7xbf16>
    %3 = stablehlo.minimum %arg0, %2 : tensor<7xbf16>
    %4 = stablehlo.dot_general %arg0, %3, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<7xbf16>, tensor<7xbf16>) -> tensor<bf16>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f16>
    %5 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f16>) -> tensor<7xf16>
    %6 = stablehlo.minimum %arg1, %5 : tensor<7xf16>
    %7 = stablehlo.dot_general %arg1, %6, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<7xf16>, tensor<7xf16>) -> tensor<f16>
    return %0, %1, %4, %7 : tensor<bf16>, tensor<f16>, tensor<bf16>, tensor<f16>
  }
}
