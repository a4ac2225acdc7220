module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<13x13xf32>, %arg1: tensor<13x13xf32>) -> (tensor<13x13xi1> {jax.result_info = "result[0]"}, tensor<13x13xi8> {jax.result_info = "result[1]"}, tensor<13x13xui8> {jax.result_info = "result[2]"}, tensor<13x13xi32> {jax.result_info = "result[3]"}, tensor<13x13xui32> {jax.result_info = "result[4]"}, tensor<13x13xi64> {jax.result_info = "result[5]"}, tensor<13x13xui64> {jax.result_info = "result[6]"}, tensor<13x13xf16> {jax.result_info = "result[7]"}, tensor<13x13xf32> {jax.result_info = "result[8]"}, tensor<13x13xf32> {jax.result_info = "result[9]"}, tensor<13x13xi1> {jax.result_info = "result[10]"}, tensor<13x13xi1> {jax.result_info = "result[11]"}, tensor<13x13xf32> {jax.result_info = "result[12]"}, tensor<13x13xf32> {jax.result_info = "result[13]"}, tensor<13x13xf32> {jax.result_info = "result[14]"}, tensor<13x13xf32> {jax.result_info = "result[15]"}, tensor<13x13xf32> {jax.result_info = "result[16]"}, tensor<13x13xi1> {jax.result_info = "result[17]"}, tensor<13x13xf32> {jax.result_info = "result[18]"}, tensor<13x13xf32> {jax.result_info = "result[19]"}, tensor<13x13xf32> {jax.result_info = "result[20]"}, tensor<13x13xf32> {jax.result_info = "result[21]"}, tensor<13x13x4xui8> {jax.result_info = "result[22]"}, tensor<13x13xi32> {jax.result_info = "result[23]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<13x13xf32>
    %1 = stablehlo.compare NE, %arg0, %0, FLOAT : (tensor<13x13xf32>, tensor<13x13xf32>) -> tensor<13x13xi1>
    %2 = stablehlo.convert %1 : tensor<13x13xi1>
    %3 = stablehlo.convert %arg0 : (tensor<13x13xf32>) -> tensor<13x13xi8>
    %4 = stablehlo.convert %arg0 : (tensor<13x13xf32>) -> tensor<13x13xui8>
    %5 = stablehlo.convert %arg0 : (tensor<13x13xf32>) -> tensor<13x13xi32>
    %6 = stablehlo.convert %arg0 : (tensor<13x13xf32>) -> tensor<13x13xui32>
    %7 = stablehlo.convert %arg0 : (tensor<13x13xf32>) -> tensor<13x13xi64>
    %8 = stablehlo.convert %arg0 : (tensor<13x13xf32>) -> tensor<13x13xui64>
    %9 = stablehlo.convert %arg0 : (tensor<13x13xf32>) -> tensor<13x13xf16>
    %10 = stablehlo.maximum %arg0, %arg1 : tensor<13x13xf32>
    %11 = stablehlo.minimum %arg0, %arg1 : tensor<13x13xf32>
    %12 = stablehlo.compare NE, %arg0, %arg1, FLOAT : (tensor<13x13xf32>, tensor<13x13xf32>) -> tensor<13x13xi1>
    %13 = stablehlo.compare LE, %arg0, %arg1, FLOAT : (tensor<13x13xf32>, tensor<13x13xf32>) -> tensor<13x13xi1>
    %14 = stablehlo.remainder %arg0, %arg1 : tensor<13x13xf32>
    %15 = stablehlo.atan2 %arg0, %arg1 : tensor<13x13xf32>
    %16 = stablehlo.sign %arg0 : tensor<13x13xf32>
    %17 = stablehlo.round_nearest_afz %arg0 : tensor<13x13xf32>
    %18 = call @round(%arg0) : (tensor<13x13xf32>) -> tensor<13x13xf32>
    %19 = stablehlo.is_finite %arg0 : (tensor<13x13xf32>) -> tensor<13x13xi1>
    %20 = stablehlo.negate %arg0 : tensor<13x13xf32>
    %21 = stablehlo.exponential %20 : tensor<13x13xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<13x13xf32>
    %23 = stablehlo.add %22, %21 : tensor<13x13xf32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<13x13xf32>
    %25 = stablehlo.divide %24, %23 : tensor<13x13xf32>
    %26 = stablehlo.reduce_precision %arg0, format = e4m3 : tensor<13x13xf32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %27 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<13x13xf32>
    %28 = stablehlo.add %arg0, %27 : tensor<13x13xf32>
    %29 = chlo.next_after %28, %arg1 : tensor<13x13xf32>, tensor<13x13xf32> -> tensor<13x13xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<13x13xf32>
    %31 = stablehlo.add %arg0, %30 : tensor<13x13xf32>
    %32 = stablehlo.subtract %29, %31 : tensor<13x13xf32>
    %cst_4 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %33 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<13x13xf32>
    %34 = stablehlo.divide %arg0, %33 : tensor<13x13xf32>
    %35 = chlo.erf_inv %34 : tensor<13x13xf32> -> tensor<13x13xf32>
    %36 = stablehlo.bitcast_convert %arg0 : (tensor<13x13xf32>) -> tensor<13x13x4xui8>
    %37 = stablehlo.reverse %36, dims = [2] : tensor<13x13x4xui8>
    %38 = stablehlo.bitcast_convert %37 : (tensor<13x13x4xui8>) -> tensor<13x13xi32>
    return %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %25, %26, %32, %35, %36, %38 : tensor<13x13xi1>, tensor<13x13xi8>, tensor<13x13xui8>, tensor<13x13xi32>, tensor<13x13xui32>, tensor<13x13xi64>, tensor<13x13xui64>, tensor<13x13xf16>, tensor<13x13xf32>, tensor<13x13xf32>, tensor<13x13xi1>, tensor<13x13xi1>, tensor<13x13xf32>, tensor<13x13xf32>, tensor<13x13xf32>, tensor<13x13xf32>, tensor<13x13xf32>, tensor<13x13xi1>, tensor<13x13xf32>, tensor<13x13xf32>, tensor<13x13xf32>, tensor<13x13xf32>, tensor<13x13x4xui8>, tensor<13x13xi32>
  }
  func.func private @round(%arg0: tensor<13x13xf32>) -> tensor<13x13xf32> {
    %0 = stablehlo.round_nearest_even %arg0 : tensor<13x13xf32>
    return %0 : tensor<13x13xf32>
  }
}
