module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<7x4x6x5xf32>, %arg1: tensor<6x2x2x3xf32>) -> (tensor<7x6x3x10xf32> {jax.result_info = "result[0]"}, tensor<7x4x6x5xf32> {jax.result_info = "result[1]"}, tensor<6x2x2x3xf32> {jax.result_info = "result[2]"}, tensor<7x4x13x4xf32> {jax.result_info = "result[3]"}, tensor<7x4x6x5xf32> {jax.result_info = "result[4]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1, 2, 1>, padding = dense<[[0, 0], [0, 0], [2, 1], [-1, 1]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 1, 2, 2>, window_strides = array<i64: 1, 1, 1, 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %22 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %22 : tensor<f32>
    }) : (tensor<7x4x6x5xf32>, tensor<f32>) -> tensor<7x4x13x4xf32>
    %2 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [2, 1], pad = [[2, -1], [0, 3]], lhs_dilate = [1, 2], rhs_dilate = [2, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<7x4x6x5xf32>, tensor<6x2x2x3xf32>) -> tensor<7x6x3x10xf32>
    %3 = stablehlo.cosine %2 : tensor<7x6x3x10xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<7x6x3x10xf32>
    %5 = stablehlo.multiply %4, %3 : tensor<7x6x3x10xf32>
    %6 = stablehlo.convolution(%arg0, %5) dim_numbers = [f, b, 0, 1]x[i, o, 0, 1]->[f, b, 0, 1], window = {stride = [2, 1], pad = [[2, -1], [0, 3]], lhs_dilate = [1, 2], rhs_dilate = [2, 1], reverse = [false, false]} {batch_group_count = 2 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<7x4x6x5xf32>, tensor<7x6x3x10xf32>) -> tensor<6x2x2x3xf32>
    %7 = stablehlo.reshape %arg1 : (tensor<6x2x2x3xf32>) -> tensor<2x3x2x2x3xf32>
    %8 = stablehlo.transpose %7, dims = [1, 0, 2, 3, 4] : (tensor<2x3x2x2x3xf32>) -> tensor<3x2x2x2x3xf32>
    %9 = stablehlo.reshape %8 : (tensor<3x2x2x2x3xf32>) -> tensor<3x4x2x3xf32>
    %10 = stablehlo.reverse %9, dims = [2, 3] : tensor<3x4x2x3xf32>
    %11 = stablehlo.convolution(%5, %10) dim_numbers = [b, f, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 2], pad = [[0, 3], [2, -1]], lhs_dilate = [2, 1], rhs_dilate = [2, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<7x6x3x10xf32>, tensor<3x4x2x3xf32>) -> tensor<7x4x6x5xf32>
    %12 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [2, 1], pad = [[2, -1], [0, 3]], lhs_dilate = [1, 2], rhs_dilate = [2, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<7x4x6x5xf32>, tensor<6x2x2x3xf32>) -> tensor<7x6x3x10xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<f32>
    %14 = "stablehlo.reduce_window"(%arg0, %13) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 1], [0, 0], [0, 1], [0, 1]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 2, 1, 3, 2>, window_strides = array<i64: 1, 1, 2, 2>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %22 = stablehlo.maximum %arg2, %arg3 : tensor<f32>
      stablehlo.return %22 : tensor<f32>
    }) : (tensor<7x4x6x5xf32>, tensor<f32>) -> tensor<7x4x3x3xf32>
    %cst_2 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<7x4x3x3xf32>
    %16 = stablehlo.multiply %15, %14 : tensor<7x4x3x3xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<7x4x3x3xf32>
    %18 = stablehlo.multiply %17, %16 : tensor<7x4x3x3xf32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %19 = stablehlo.pad %arg0, %cst_4, low = [0, 0, 0, 0], high = [1, 0, 1, 1], interior = [0, 0, 0, 0] : (tensor<7x4x6x5xf32>, tensor<f32>) -> tensor<8x4x7x6xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %20 = "stablehlo.select_and_scatter"(%19, %18, %cst_5) <{padding = dense<0> : tensor<4x2xi64>, window_dimensions = array<i64: 2, 1, 3, 2>, window_strides = array<i64: 1, 1, 2, 2>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %22 = stablehlo.compare GE, %arg2, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %22 : tensor<i1>
    }, {
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %22 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %22 : tensor<f32>
    }) : (tensor<8x4x7x6xf32>, tensor<7x4x3x3xf32>, tensor<f32>) -> tensor<8x4x7x6xf32>
    %21 = stablehlo.slice %20 [0:7, 0:4, 0:6, 0:5] : (tensor<8x4x7x6xf32>) -> tensor<7x4x6x5xf32>
    return %12, %11, %6, %1, %21 : tensor<7x6x3x10xf32>, tensor<7x4x6x5xf32>, tensor<6x2x2x3xf32>, tensor<7x4x13x4xf32>, tensor<7x4x6x5xf32>
  }
}
