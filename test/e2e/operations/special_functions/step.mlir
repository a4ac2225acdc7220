module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<7x16xf64>, %arg1: tensor<7x16xf64>) -> (tensor<7x16xf64> {jax.result_info = "result[0]"}, tensor<7x16xf64> {jax.result_info = "result[1]"}, tensor<7x16xf64> {jax.result_info = "result[2]"}, tensor<7x16xf64> {jax.result_info = "result[3]"}, tensor<7x16xf64> {jax.result_info = "result[4]"}, tensor<7x16xf64> {jax.result_info = "result[5]"}) {
    %0 = chlo.lgamma %arg0 : tensor<7x16xf64> -> tensor<7x16xf64>
    %1 = chlo.digamma %arg0 : tensor<7x16xf64> -> tensor<7x16xf64>
    %2 = chlo.bessel_i1e %arg0 : tensor<7x16xf64> -> tensor<7x16xf64>
    %3 = chlo.erf_inv %arg1 : tensor<7x16xf64> -> tensor<7x16xf64>
    %4 = stablehlo.abs %arg0 : tensor<7x16xf64>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f64>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<7x16xf64>
    %6 = chlo.polygamma %5, %4 : tensor<7x16xf64>, tensor<7x16xf64> -> tensor<7x16xf64>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f64>
    %7 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f64>) -> tensor<7x16xf64>
    %8 = stablehlo.add %7, %arg1 : tensor<7x16xf64>
    %9 = stablehlo.abs %arg0 : tensor<7x16xf64>
    %10 = chlo.zeta %8, %9 : tensor<7x16xf64>, tensor<7x16xf64> -> tensor<7x16xf64>
    return %0, %1, %2, %3, %6, %10 : tensor<7x16xf64>, tensor<7x16xf64>, tensor<7x16xf64>, tensor<7x16xf64>, tensor<7x16xf64>, tensor<7x16xf64>
  }
}
