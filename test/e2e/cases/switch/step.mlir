module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x12xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<12x3xf32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<i32> {tf.aliasing_output = 2 : i32}, %arg3: tensor<10x6xf32>, %arg4: tensor<10x3xf32>) -> (tensor<6x12xf32> {jax.result_info = "result[0][0][0]"}, tensor<12x3xf32> {jax.result_info = "result[0][0][1]"}, tensor<i32> {jax.result_info = "result[0][1]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg3, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf32>, tensor<6x12xf32>) -> tensor<10x12xf32>
    %1 = stablehlo.tanh %0 : tensor<10x12xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x12xf32>
    %3 = stablehlo.subtract %2, %1 : tensor<10x12xf32>
    %4 = stablehlo.dot_general %1, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<12x3xf32>) -> tensor<10x3xf32>
    %5 = stablehlo.subtract %4, %arg4 : tensor<10x3xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<2> : tensor<i32>
    %6 = stablehlo.clamp %c, %arg2, %c_0 : tensor<i32>
    %7:4 = "stablehlo.case"(%6) ({
      %24 = stablehlo.multiply %5, %5 : tensor<10x3xf32>
      %cst_5 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
      %25 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %26 = stablehlo.multiply %25, %5 : tensor<10x3xf32>
      %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %27 = stablehlo.reduce(%24 init: %cst_6) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
      %cst_7 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
      %28 = stablehlo.divide %27, %cst_7 : tensor<f32>
      %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %29 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %c_9 = stablehlo.constant dense<false> : tensor<i1>
      %30 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i1>) -> tensor<10x3xi1>
      %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      stablehlo.return %28, %26, %30, %cst_10 : tensor<f32>, tensor<10x3xf32>, tensor<10x3xi1>, tensor<f32>
    }, {
      %24 = stablehlo.abs %5 : tensor<10x3xf32>
      %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %25 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %26 = stablehlo.compare GE, %5, %25, FLOAT : (tensor<10x3xf32>, tensor<10x3xf32>) -> tensor<10x3xi1>
      %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %27 = stablehlo.reduce(%24 init: %cst_6) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
      %cst_7 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
      %28 = stablehlo.divide %27, %cst_7 : tensor<f32>
      %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %29 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %c_9 = stablehlo.constant dense<false> : tensor<i1>
      %30 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i1>) -> tensor<10x3xi1>
      %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      stablehlo.return %28, %29, %26, %cst_10 : tensor<f32>, tensor<10x3xf32>, tensor<10x3xi1>, tensor<f32>
    }, {
      %cst_5 = stablehlo.constant dense<0xFF800000> : tensor<f32>
      %24 = stablehlo.reduce(%5 init: %cst_5) applies stablehlo.maximum across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
      %25 = stablehlo.reshape %24 : (tensor<f32>) -> tensor<1x1xf32>
      %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<10x3xf32>
      %27 = stablehlo.compare EQ, %5, %26, FLOAT : (tensor<10x3xf32>, tensor<10x3xf32>) -> tensor<10x3xi1>
      %28 = stablehlo.convert %27 : (tensor<10x3xi1>) -> tensor<10x3xf32>
      %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %29 = stablehlo.reduce(%28 init: %cst_6) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
      %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %30 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %c_8 = stablehlo.constant dense<false> : tensor<i1>
      %31 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i1>) -> tensor<10x3xi1>
      %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      stablehlo.return %24, %28, %31, %29 : tensor<f32>, tensor<10x3xf32>, tensor<10x3xi1>, tensor<f32>
    }) : (tensor<i32>) -> (tensor<f32>, tensor<10x3xf32>, tensor<10x3xi1>, tensor<f32>)
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %8 = "stablehlo.case"(%6) ({
      %cst_5 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
      %24 = stablehlo.divide %cst_1, %cst_5 : tensor<f32>
      %25 = stablehlo.broadcast_in_dim %24, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %26 = stablehlo.multiply %25, %7#1 : tensor<10x3xf32>
      stablehlo.return %26 : tensor<10x3xf32>
    }, {
      %cst_5 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
      %24 = stablehlo.divide %cst_1, %cst_5 : tensor<f32>
      %25 = stablehlo.broadcast_in_dim %24, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %26 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %27 = stablehlo.select %7#2, %26, %25 : tensor<10x3xi1>, tensor<10x3xf32>
      %28 = stablehlo.select %7#2, %25, %26 : tensor<10x3xi1>, tensor<10x3xf32>
      %29 = stablehlo.negate %27 : tensor<10x3xf32>
      %30 = stablehlo.add %28, %29 : tensor<10x3xf32>
      stablehlo.return %30 : tensor<10x3xf32>
    }, {
      %24 = stablehlo.divide %cst_1, %7#3 : tensor<f32>
      %25 = stablehlo.broadcast_in_dim %24, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
      %26 = stablehlo.multiply %25, %7#1 : tensor<10x3xf32>
      stablehlo.return %26 : tensor<10x3xf32>
    }) : (tensor<i32>) -> tensor<10x3xf32>
    %9 = stablehlo.dot_general %8, %1, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<10x12xf32>) -> tensor<3x12xf32>
    %10 = stablehlo.transpose %9, dims = [1, 0] : (tensor<3x12xf32>) -> tensor<12x3xf32>
    %11 = stablehlo.dot_general %8, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<12x3xf32>) -> tensor<10x12xf32>
    %12 = stablehlo.multiply %11, %3 : tensor<10x12xf32>
    %13 = stablehlo.multiply %12, %1 : tensor<10x12xf32>
    %14 = stablehlo.add %12, %13 : tensor<10x12xf32>
    %15 = stablehlo.dot_general %14, %arg3, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<10x6xf32>) -> tensor<12x6xf32>
    %16 = stablehlo.transpose %15, dims = [1, 0] : (tensor<12x6xf32>) -> tensor<6x12xf32>
    %cst_2 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<6x12xf32>
    %18 = stablehlo.multiply %17, %16 : tensor<6x12xf32>
    %19 = stablehlo.subtract %arg0, %18 : tensor<6x12xf32>
    %cst_3 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %20 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<12x3xf32>
    %21 = stablehlo.multiply %20, %10 : tensor<12x3xf32>
    %22 = stablehlo.subtract %arg1, %21 : tensor<12x3xf32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %23 = stablehlo.add %arg2, %c_4 : tensor<i32>
    return %19, %22, %23, %7#0 : tensor<6x12xf32>, tensor<12x3xf32>, tensor<i32>, tensor<f32>
  }
}
