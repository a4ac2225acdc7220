module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x12xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<12x3xf32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<10x6xf32>, %arg3: tensor<10x3xf32>) -> (tensor<6x12xf32> {jax.result_info = "result[0][0]"}, tensor<12x3xf32> {jax.result_info = "result[0][1]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg2, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf32>, tensor<6x12xf32>) -> tensor<10x12xf32>
    %1 = stablehlo.tanh %0 : tensor<10x12xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x12xf32>
    %3 = stablehlo.subtract %2, %1 : tensor<10x12xf32>
    %4 = stablehlo.dot_general %1, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<12x3xf32>) -> tensor<10x3xf32>
    %5 = stablehlo.subtract %4, %arg3 : tensor<10x3xf32>
    %6 = stablehlo.multiply %5, %5 : tensor<10x3xf32>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %8 = stablehlo.multiply %7, %5 : tensor<10x3xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
    %cst_2 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %10 = stablehlo.divide %9, %cst_2 : tensor<f32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_4 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %11 = stablehlo.divide %cst_3, %cst_4 : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %11, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %13 = stablehlo.multiply %12, %8 : tensor<10x3xf32>
    %14 = stablehlo.dot_general %13, %1, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<10x12xf32>) -> tensor<3x12xf32>
    %15 = stablehlo.transpose %14, dims = [1, 0] : (tensor<3x12xf32>) -> tensor<12x3xf32>
    %16 = stablehlo.dot_general %13, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<12x3xf32>) -> tensor<10x12xf32>
    %17 = stablehlo.multiply %16, %3 : tensor<10x12xf32>
    %18 = stablehlo.multiply %17, %1 : tensor<10x12xf32>
    %19 = stablehlo.add %17, %18 : tensor<10x12xf32>
    %20 = stablehlo.dot_general %19, %arg2, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<10x6xf32>) -> tensor<12x6xf32>
    %21 = stablehlo.transpose %20, dims = [1, 0] : (tensor<12x6xf32>) -> tensor<6x12xf32>
    %cst_5 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %22:8 = stablehlo.while(%iterArg = %21, %iterArg_6 = %arg0, %iterArg_7 = %15, %iterArg_8 = %arg1, %iterArg_9 = %arg2, %iterArg_10 = %arg3, %iterArg_11 = %10, %iterArg_12 = %cst_5) : tensor<6x12xf32>, tensor<6x12xf32>, tensor<12x3xf32>, tensor<12x3xf32>, tensor<10x6xf32>, tensor<10x3xf32>, tensor<f32>, tensor<f32>
    cond {
      %29 = stablehlo.broadcast_in_dim %iterArg_12, dims = [] : (tensor<f32>) -> tensor<6x12xf32>
      %30 = stablehlo.multiply %29, %iterArg : tensor<6x12xf32>
      %31 = stablehlo.subtract %iterArg_6, %30 : tensor<6x12xf32>
      %32 = stablehlo.broadcast_in_dim %iterArg_12, dims = [] : (tensor<f32>) -> tensor<12x3xf32>
      %33 = stablehlo.multiply %32, %iterArg_7 : tensor<12x3xf32>
      %34 = stablehlo.subtract %iterArg_8, %33 : tensor<12x3xf32>
      %35 = stablehlo.dot_general %iterArg_9, %31, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf32>, tensor<6x12xf32>) -> tensor<10x12xf32>
      %36 = stablehlo.tanh %35 : tensor<10x12xf32>
      %37 = stablehlo.dot_general %36, %34, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<12x3xf32>) -> tensor<10x3xf32>
      %38 = stablehlo.subtract %37, %iterArg_10 : tensor<10x3xf32>
      %39 = stablehlo.multiply %38, %38 : tensor<10x3xf32>
      %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %40 = stablehlo.reduce(%39 init: %cst_13) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
      %cst_14 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
      %41 = stablehlo.divide %40, %cst_14 : tensor<f32>
      %cst_15 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %42 = stablehlo.multiply %cst_15, %iterArg_11 : tensor<f32>
      %43 = stablehlo.compare GT, %41, %42, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %43 : tensor<i1>
    } do {
      %cst_13 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
      %29 = stablehlo.divide %iterArg_12, %cst_13 : tensor<f32>
      stablehlo.return %iterArg, %iterArg_6, %iterArg_7, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11, %29 : tensor<6x12xf32>, tensor<6x12xf32>, tensor<12x3xf32>, tensor<12x3xf32>, tensor<10x6xf32>, tensor<10x3xf32>, tensor<f32>, tensor<f32>
    }
    %23 = stablehlo.broadcast_in_dim %22#7, dims = [] : (tensor<f32>) -> tensor<6x12xf32>
    %24 = stablehlo.multiply %23, %21 : tensor<6x12xf32>
    %25 = stablehlo.subtract %arg0, %24 : tensor<6x12xf32>
    %26 = stablehlo.broadcast_in_dim %22#7, dims = [] : (tensor<f32>) -> tensor<12x3xf32>
    %27 = stablehlo.multiply %26, %15 : tensor<12x3xf32>
    %28 = stablehlo.subtract %arg1, %27 : tensor<12x3xf32>
    return %25, %28, %22#7 : tensor<6x12xf32>, tensor<12x3xf32>, tensor<f32>
  }
}
