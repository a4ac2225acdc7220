module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x12xf64> {tf.aliasing_output = 0 : i32}, %arg1: tensor<12x3xf64> {tf.aliasing_output = 1 : i32}, %arg2: tensor<10x6xf64>, %arg3: tensor<10x3xf64>) -> (tensor<6x12xf64> {jax.result_info = "result[0][0]"}, tensor<12x3xf64> {jax.result_info = "result[0][1]"}, tensor<f64> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg2, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf64>, tensor<6x12xf64>) -> tensor<10x12xf64>
    %1 = stablehlo.tanh %0 : tensor<10x12xf64>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f64>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<10x12xf64>
    %3 = stablehlo.subtract %2, %1 : tensor<10x12xf64>
    %4 = stablehlo.dot_general %1, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf64>, tensor<12x3xf64>) -> tensor<10x3xf64>
    %5 = stablehlo.subtract %4, %arg3 : tensor<10x3xf64>
    %6 = stablehlo.multiply %5, %5 : tensor<10x3xf64>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f64>
    %7 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f64>) -> tensor<10x3xf64>
    %8 = stablehlo.multiply %7, %5 : tensor<10x3xf64>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %9 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf64>, tensor<f64>) -> tensor<f64>
    %cst_2 = stablehlo.constant dense<3.000000e+01> : tensor<f64>
    %10 = stablehlo.divide %9, %cst_2 : tensor<f64>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f64>
    %cst_4 = stablehlo.constant dense<3.000000e+01> : tensor<f64>
    %11 = stablehlo.divide %cst_3, %cst_4 : tensor<f64>
    %12 = stablehlo.broadcast_in_dim %11, dims = [] : (tensor<f64>) -> tensor<10x3xf64>
    %13 = stablehlo.multiply %12, %8 : tensor<10x3xf64>
    %14 = stablehlo.dot_general %13, %1, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf64>, tensor<10x12xf64>) -> tensor<3x12xf64>
    %15 = stablehlo.transpose %14, dims = [1, 0] : (tensor<3x12xf64>) -> tensor<12x3xf64>
    %16 = stablehlo.dot_general %13, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf64>, tensor<12x3xf64>) -> tensor<10x12xf64>
    %17 = stablehlo.multiply %16, %3 : tensor<10x12xf64>
    %18 = stablehlo.multiply %17, %1 : tensor<10x12xf64>
    %19 = stablehlo.add %17, %18 : tensor<10x12xf64>
    %20 = stablehlo.dot_general %19, %arg2, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf64>, tensor<10x6xf64>) -> tensor<12x6xf64>
    %21 = stablehlo.transpose %20, dims = [1, 0] : (tensor<12x6xf64>) -> tensor<6x12xf64>
    %cst_5 = stablehlo.constant dense<2.500000e-01> : tensor<f64>
    %22 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f64>) -> tensor<6x12xf64>
    %23 = stablehlo.multiply %22, %21 : tensor<6x12xf64>
    %24 = stablehlo.subtract %arg0, %23 : tensor<6x12xf64>
    %cst_6 = stablehlo.constant dense<2.500000e-01> : tensor<f64>
    %25 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f64>) -> tensor<12x3xf64>
    %26 = stablehlo.multiply %25, %15 : tensor<12x3xf64>
    %27 = stablehlo.subtract %arg1, %26 : tensor<12x3xf64>
    return %24, %27, %10 : tensor<6x12xf64>, tensor<12x3xf64>, tensor<f64>
  }
}
