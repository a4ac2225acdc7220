module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4x3x3xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<6x2x3xf32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<5x3x13xf32>) -> (tensor<4x3x3xf32> {jax.result_info = "result[0][0]"}, tensor<6x2x3xf32> {jax.result_info = "result[0][1]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.convolution(%arg2, %arg0) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[1, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<5x3x13xf32>, tensor<4x3x3xf32>) -> tensor<5x4x13xf32>
    %1 = stablehlo.tanh %0 : tensor<5x4x13xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<5x4x13xf32>
    %3 = stablehlo.subtract %2, %1 : tensor<5x4x13xf32>
    %4 = stablehlo.convolution(%1, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[2, 1]], lhs_dilate = [1], rhs_dilate = [2], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<5x4x13xf32>, tensor<6x2x3xf32>) -> tensor<5x6x6xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<f32>
    %6 = "stablehlo.reduce_window"(%4, %5) <{base_dilations = array<i64: 1, 1, 1>, padding = dense<0> : tensor<3x2xi64>, window_dilations = array<i64: 1, 1, 1>, window_dimensions = array<i64: 1, 1, 2>, window_strides = array<i64: 1, 1, 2>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %34 = stablehlo.add %arg3, %arg4 : tensor<f32>
      stablehlo.return %34 : tensor<f32>
    }) : (tensor<5x6x6xf32>, tensor<f32>) -> tensor<5x6x3xf32>
    %7 = stablehlo.multiply %6, %6 : tensor<5x6x3xf32>
    %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<5x6x3xf32>
    %9 = stablehlo.multiply %8, %6 : tensor<5x6x3xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.reduce(%7 init: %cst_2) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<5x6x3xf32>, tensor<f32>) -> tensor<f32>
    %cst_3 = stablehlo.constant dense<9.000000e+01> : tensor<f32>
    %11 = stablehlo.divide %10, %cst_3 : tensor<f32>
    %cst_4 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_5 = stablehlo.constant dense<9.000000e+01> : tensor<f32>
    %12 = stablehlo.divide %cst_4, %cst_5 : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [] : (tensor<f32>) -> tensor<5x6x3xf32>
    %14 = stablehlo.multiply %13, %9 : tensor<5x6x3xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %15 = stablehlo.pad %14, %cst_6, low = [0, 0, 1], high = [0, 0, 1], interior = [0, 0, 1] : (tensor<5x6x3xf32>, tensor<f32>) -> tensor<5x6x7xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<f32>
    %17 = "stablehlo.reduce_window"(%15, %16) <{base_dilations = array<i64: 1, 1, 1>, padding = dense<0> : tensor<3x2xi64>, window_dilations = array<i64: 1, 1, 1>, window_dimensions = array<i64: 1, 1, 2>, window_strides = array<i64: 1, 1, 1>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %34 = stablehlo.add %arg3, %arg4 : tensor<f32>
      stablehlo.return %34 : tensor<f32>
    }) : (tensor<5x6x7xf32>, tensor<f32>) -> tensor<5x6x6xf32>
    %18 = stablehlo.convolution(%1, %17) dim_numbers = [f, b, 0]x[i, o, 0]->[f, b, 0], window = {stride = [2], pad = [[2, 0]], lhs_dilate = [1], rhs_dilate = [2], reverse = [false]} {batch_group_count = 2 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<5x4x13xf32>, tensor<5x6x6xf32>) -> tensor<6x2x3xf32>
    %19 = stablehlo.reshape %arg1 : (tensor<6x2x3xf32>) -> tensor<2x3x2x3xf32>
    %20 = stablehlo.transpose %19, dims = [1, 0, 2, 3] : (tensor<2x3x2x3xf32>) -> tensor<3x2x2x3xf32>
    %21 = stablehlo.reshape %20 : (tensor<3x2x2x3xf32>) -> tensor<3x4x3xf32>
    %22 = stablehlo.reverse %21, dims = [2] : tensor<3x4x3xf32>
    %23 = stablehlo.convolution(%17, %22) dim_numbers = [b, f, 0]x[i, o, 0]->[b, f, 0], window = {stride = [1], pad = [[2, 4]], lhs_dilate = [2], rhs_dilate = [2], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<5x6x6xf32>, tensor<3x4x3xf32>) -> tensor<5x4x13xf32>
    %24 = stablehlo.multiply %23, %3 : tensor<5x4x13xf32>
    %25 = stablehlo.multiply %24, %1 : tensor<5x4x13xf32>
    %26 = stablehlo.add %24, %25 : tensor<5x4x13xf32>
    %27 = stablehlo.convolution(%arg2, %26) dim_numbers = [f, b, 0]x[i, o, 0]->[f, b, 0], window = {stride = [1], pad = [[1, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<5x3x13xf32>, tensor<5x4x13xf32>) -> tensor<4x3x3xf32>
    %cst_8 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %28 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<4x3x3xf32>
    %29 = stablehlo.multiply %28, %27 : tensor<4x3x3xf32>
    %30 = stablehlo.subtract %arg0, %29 : tensor<4x3x3xf32>
    %cst_9 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %31 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<6x2x3xf32>
    %32 = stablehlo.multiply %31, %18 : tensor<6x2x3xf32>
    %33 = stablehlo.subtract %arg1, %32 : tensor<6x2x3xf32>
    return %30, %33, %11 : tensor<4x3x3xf32>, tensor<6x2x3xf32>, tensor<f32>
  }
}
