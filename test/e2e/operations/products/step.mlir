module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<7x4xf32>, %arg1: tensor<3x4x5xf32>, %arg2: tensor<3xi32>) -> (tensor<7x7xi32> {jax.result_info = "result[0]"}, tensor<7x7xi1> {jax.result_info = "result[1]"}, tensor<4x4xf32> {jax.result_info = "result[2]"}, tensor<7x5xf32> {jax.result_info = "result[3]"}, tensor<7x4xf32> {jax.result_info = "result[4]"}, tensor<3x4x5xf32> {jax.result_info = "result[5]"}) {
    %cst = stablehlo.constant dense<4.000000e+01> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<7x4xf32>
    %1 = stablehlo.multiply %arg0, %0 : tensor<7x4xf32>
    %2 = stablehlo.convert %1 : (tensor<7x4xf32>) -> tensor<7x4xi8>
    %cst_0 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<7x4xf32>
    %4 = stablehlo.multiply %arg0, %3 : tensor<7x4xf32>
    %5 = call @round(%4) : (tensor<7x4xf32>) -> tensor<7x4xf32>
    %6 = stablehlo.convert %5 : (tensor<7x4xf32>) -> tensor<7x4xbf16>
    %7 = stablehlo.transpose %2, dims = [1, 0] : (tensor<7x4xi8>) -> tensor<4x7xi8>
    %8 = stablehlo.dot_general %2, %7, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<7x4xi8>, tensor<4x7xi8>) -> tensor<7x7xi32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<7x4xf32>
    %10 = stablehlo.compare GT, %arg0, %9, FLOAT : (tensor<7x4xf32>, tensor<7x4xf32>) -> tensor<7x4xi1>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<7x4xf32>
    %12 = stablehlo.compare GT, %arg0, %11, FLOAT : (tensor<7x4xf32>, tensor<7x4xf32>) -> tensor<7x4xi1>
    %13 = stablehlo.transpose %12, dims = [1, 0] : (tensor<7x4xi1>) -> tensor<4x7xi1>
    %14 = stablehlo.dot_general %10, %13, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<7x4xi1>, tensor<4x7xi1>) -> tensor<7x7xi1>
    %15 = stablehlo.transpose %6, dims = [1, 0] : (tensor<7x4xbf16>) -> tensor<4x7xbf16>
    %16 = stablehlo.dot_general %15, %6, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x7xbf16>, tensor<7x4xbf16>) -> tensor<4x4xf32>
    %17 = "chlo.ragged_dot"(%arg0, %arg1, %arg2) <{precision_config = [#chlo<precision DEFAULT>, #chlo<precision DEFAULT>], ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<7x4xf32>, tensor<3x4x5xf32>, tensor<3xi32>) -> tensor<7x5xf32>
    %18 = stablehlo.cosine %17 : tensor<7x5xf32>
    %19 = "chlo.ragged_dot"(%arg0, %18, %arg2) <{precision_config = [#chlo<precision DEFAULT>, #chlo<precision DEFAULT>], ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [0]>}> : (tensor<7x4xf32>, tensor<7x5xf32>, tensor<3xi32>) -> tensor<3x4x5xf32>
    %20 = "chlo.ragged_dot"(%18, %arg1, %arg2) <{precision_config = [#chlo<precision DEFAULT>, #chlo<precision DEFAULT>], ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [2], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<7x5xf32>, tensor<3x4x5xf32>, tensor<3xi32>) -> tensor<7x4xf32>
    return %8, %14, %16, %17, %20, %19 : tensor<7x7xi32>, tensor<7x7xi1>, tensor<4x4xf32>, tensor<7x5xf32>, tensor<7x4xf32>, tensor<3x4x5xf32>
  }
  func.func private @round(%arg0: tensor<7x4xf32>) -> tensor<7x4xf32> {
    %0 = stablehlo.round_nearest_even %arg0 : tensor<7x4xf32>
    return %0 : tensor<7x4xf32>
  }
}
