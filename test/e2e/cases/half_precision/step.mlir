module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x12xf16> {tf.aliasing_output = 0 : i32}, %arg1: tensor<12x3xf16> {tf.aliasing_output = 1 : i32}, %arg2: tensor<10x6xf16>, %arg3: tensor<10x3xf16>) -> (tensor<6x12xf16> {jax.result_info = "result[0][0]"}, tensor<12x3xf16> {jax.result_info = "result[0][1]"}, tensor<f16> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg2, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf16>, tensor<6x12xf16>) -> tensor<10x12xf16>
    %1 = stablehlo.tanh %0 : tensor<10x12xf16>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f16>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f16>) -> tensor<10x12xf16>
    %3 = stablehlo.subtract %2, %1 : tensor<10x12xf16>
    %4 = stablehlo.dot_general %1, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf16>, tensor<12x3xf16>) -> tensor<10x3xf16>
    %5 = stablehlo.subtract %4, %arg3 : tensor<10x3xf16>
    %6 = stablehlo.multiply %5, %5 : tensor<10x3xf16>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f16>
    %7 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f16>) -> tensor<10x3xf16>
    %8 = stablehlo.multiply %7, %5 : tensor<10x3xf16>
    %9 = stablehlo.convert %6 : (tensor<10x3xf16>) -> tensor<10x3xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.reduce(%9 init: %cst_1) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
    %cst_2 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %11 = stablehlo.divide %10, %cst_2 : tensor<f32>
    %12 = stablehlo.convert %11 : (tensor<f32>) -> tensor<f16>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_4 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %13 = stablehlo.divide %cst_3, %cst_4 : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %15 = stablehlo.convert %14 : (tensor<10x3xf32>) -> tensor<10x3xf16>
    %16 = stablehlo.multiply %15, %8 : tensor<10x3xf16>
    %17 = stablehlo.dot_general %16, %1, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf16>, tensor<10x12xf16>) -> tensor<3x12xf16>
    %18 = stablehlo.transpose %17, dims = [1, 0] : (tensor<3x12xf16>) -> tensor<12x3xf16>
    %19 = stablehlo.dot_general %16, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf16>, tensor<12x3xf16>) -> tensor<10x12xf16>
    %20 = stablehlo.multiply %19, %3 : tensor<10x12xf16>
    %21 = stablehlo.multiply %20, %1 : tensor<10x12xf16>
    %22 = stablehlo.add %20, %21 : tensor<10x12xf16>
    %23 = stablehlo.dot_general %22, %arg2, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf16>, tensor<10x6xf16>) -> tensor<12x6xf16>
    %24 = stablehlo.transpose %23, dims = [1, 0] : (tensor<12x6xf16>) -> tensor<6x12xf16>
    %cst_5 = stablehlo.constant dense<2.500000e-01> : tensor<f16>
    %25 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f16>) -> tensor<6x12xf16>
    %26 = stablehlo.multiply %25, %24 : tensor<6x12xf16>
    %27 = stablehlo.subtract %arg0, %26 : tensor<6x12xf16>
    %cst_6 = stablehlo.constant dense<2.500000e-01> : tensor<f16>
    %28 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f16>) -> tensor<12x3xf16>
    %29 = stablehlo.multiply %28, %18 : tensor<12x3xf16>
    %30 = stablehlo.subtract %arg1, %29 : tensor<12x3xf16>
    return %27, %30, %12 : tensor<6x12xf16>, tensor<12x3xf16>, tensor<f16>
  }
}
