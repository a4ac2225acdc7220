module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func @top_k_lt_f32_comparator(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> tensor<i1> {
    %0 = stablehlo.compare LT, %arg0, %arg1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %0 : tensor<i1>
  }
  func.func public @main(%arg0: tensor<7x6xf32>) -> (tensor<7x3xf32> {jax.result_info = "result[0]"}, tensor<7x3xi32> {jax.result_info = "result[1]"}, tensor<6x2xui8> {jax.result_info = "result[2]"}, tensor<6x2xi32> {jax.result_info = "result[3]"}, tensor<2x6xf32> {jax.result_info = "result[4]"}, tensor<2x6xi32> {jax.result_info = "result[5]"}, tensor<7x6xi64> {jax.result_info = "result[6]"}, tensor<7x6xf32> {jax.result_info = "result[7]"}, tensor<7x6xf32> {jax.result_info = "result[8]"}, tensor<7x6xf32> {jax.result_info = "result[9]"}, tensor<6xi64> {jax.result_info = "result[10]"}, tensor<7x6xf32> {jax.result_info = "result[11]"}, tensor<7x6xf32> {jax.result_info = "result[12]"}) {
    %0 = call @round(%arg0) : (tensor<7x6xf32>) -> tensor<7x6xf32>
    %values, %indices = chlo.top_k(%0, k = 3) : tensor<7x6xf32> -> (tensor<7x3xf32>, tensor<7x3xi32>)
    %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<7x6xf32>) -> tensor<6x7xf32>
    %2 = stablehlo.convert %1 : (tensor<6x7xf32>) -> tensor<6x7xi8>
    %3 = stablehlo.bitcast_convert %2 : (tensor<6x7xi8>) -> tensor<6x7xui8>
    %values_0, %indices_1 = chlo.top_k(%3, k = 2) : tensor<6x7xui8> -> (tensor<6x2xui8>, tensor<6x2xi32>)
    %4 = stablehlo.iota dim = 0 : tensor<7x6xi32>
    %c = stablehlo.constant dense<-1> : tensor<i32>
    %cst = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %5:2 = stablehlo.custom_call @ApproxTopK(%arg0, %4, %cst, %c) {backend_config = "", called_computations = [@top_k_lt_f32_comparator], mhlo.backend_config = {aggregate_to_topk = true, is_fallback = true, recall_target = 0.949999988 : f32, reduction_dim = 0 : i64, reduction_input_size_override = -1 : i64, top_k = 2 : i64}} : (tensor<7x6xf32>, tensor<7x6xi32>, tensor<f32>, tensor<i32>) -> (tensor<2x6xf32>, tensor<2x6xi32>)
    %6 = call @argsort(%0) : (tensor<7x6xf32>) -> tensor<7x6xi64>
    %7 = call @cumsum(%arg0) : (tensor<7x6xf32>) -> tensor<7x6xf32>
    %8 = call @cummax(%arg0) : (tensor<7x6xf32>) -> tensor<7x6xf32>
    %9 = call @cumlogsumexp(%arg0) : (tensor<7x6xf32>) -> tensor<7x6xf32>
    %10 = call @argmax(%0) : (tensor<7x6xf32>) -> tensor<6xi64>
    %11:2 = "stablehlo.sort"(%0, %arg0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<f32>, %arg4: tensor<f32>):
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %12 = stablehlo.compare EQ, %arg1, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %13 = stablehlo.select %12, %cst_3, %arg1 : tensor<i1>, tensor<f32>
      %14 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %15 = stablehlo.select %14, %cst_4, %13 : tensor<i1>, tensor<f32>
      %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %16 = stablehlo.compare EQ, %arg2, %cst_5, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %17 = stablehlo.select %16, %cst_6, %arg2 : tensor<i1>, tensor<f32>
      %18 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_7 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %19 = stablehlo.select %18, %cst_7, %17 : tensor<i1>, tensor<f32>
      %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %20 = stablehlo.compare EQ, %arg3, %cst_8, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %21 = stablehlo.select %20, %cst_9, %arg3 : tensor<i1>, tensor<f32>
      %22 = stablehlo.compare NE, %arg3, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_10 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %23 = stablehlo.select %22, %cst_10, %21 : tensor<i1>, tensor<f32>
      %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %24 = stablehlo.compare EQ, %arg4, %cst_11, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %25 = stablehlo.select %24, %cst_12, %arg4 : tensor<i1>, tensor<f32>
      %26 = stablehlo.compare NE, %arg4, %arg4, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_13 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %27 = stablehlo.select %26, %cst_13, %25 : tensor<i1>, tensor<f32>
      %28 = stablehlo.compare LT, %23, %27, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %29 = stablehlo.compare LT, %15, %19, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %30 = stablehlo.compare EQ, %15, %19, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %31 = stablehlo.and %30, %28 : tensor<i1>
      %32 = stablehlo.or %29, %31 : tensor<i1>
      stablehlo.return %32 : tensor<i1>
    }) : (tensor<7x6xf32>, tensor<7x6xf32>) -> (tensor<7x6xf32>, tensor<7x6xf32>)
    return %values, %indices, %values_0, %indices_1, %5#0, %5#1, %6, %7, %8, %9, %10, %11#0, %11#1 : tensor<7x3xf32>, tensor<7x3xi32>, tensor<6x2xui8>, tensor<6x2xi32>, tensor<2x6xf32>, tensor<2x6xi32>, tensor<7x6xi64>, tensor<7x6xf32>, tensor<7x6xf32>, tensor<7x6xf32>, tensor<6xi64>, tensor<7x6xf32>, tensor<7x6xf32>
  }
  func.func private @round(%arg0: tensor<7x6xf32>) -> tensor<7x6xf32> {
    %0 = stablehlo.round_nearest_even %arg0 : tensor<7x6xf32>
    return %0 : tensor<7x6xf32>
  }
  func.func private @argsort(%arg0: tensor<7x6xf32>) -> tensor<7x6xi64> {
    %0 = stablehlo.iota dim = 0 : tensor<7x6xi64>
    %1:2 = "stablehlo.sort"(%arg0, %0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<i64>, %arg4: tensor<i64>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %2 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %3 = stablehlo.select %2, %cst_0, %arg1 : tensor<i1>, tensor<f32>
      %4 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %5 = stablehlo.select %4, %cst_1, %3 : tensor<i1>, tensor<f32>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %6 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %7 = stablehlo.select %6, %cst_3, %arg2 : tensor<i1>, tensor<f32>
      %8 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %9 = stablehlo.select %8, %cst_4, %7 : tensor<i1>, tensor<f32>
      %10 = stablehlo.compare LT, %5, %9, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %10 : tensor<i1>
    }) : (tensor<7x6xf32>, tensor<7x6xi64>) -> (tensor<7x6xf32>, tensor<7x6xi64>)
    return %1#1 : tensor<7x6xi64>
  }
  func.func private @cumsum(%arg0: tensor<7x6xf32>) -> tensor<7x6xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 6], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 7, 1>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<7x6xf32>, tensor<f32>) -> tensor<7x6xf32>
    return %1 : tensor<7x6xf32>
  }
  func.func private @cummax(%arg0: tensor<7x6xf32>) -> tensor<7x6xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [5, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 6>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<7x6xf32>, tensor<f32>) -> tensor<7x6xf32>
    return %1 : tensor<7x6xf32>
  }
  func.func private @cumlogsumexp(%arg0: tensor<7x6xf32>) -> tensor<7x6xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = "stablehlo.reduce_window"(%arg0, %cst) <{base_dilations = array<i64: 1, 1>, padding = dense<[[6, 0], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 7, 1>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %1 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
      %2 = stablehlo.subtract %arg1, %arg2 : tensor<f32>
      %3 = stablehlo.compare NE, %2, %2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.add %arg1, %arg2 : tensor<f32>
      %5 = stablehlo.abs %2 : tensor<f32>
      %6 = stablehlo.negate %5 : tensor<f32>
      %7 = stablehlo.exponential %6 : tensor<f32>
      %8 = stablehlo.log_plus_one %7 : tensor<f32>
      %9 = stablehlo.add %1, %8 : tensor<f32>
      %10 = stablehlo.select %3, %4, %9 : tensor<i1>, tensor<f32>
      stablehlo.return %10 : tensor<f32>
    }) : (tensor<7x6xf32>, tensor<f32>) -> tensor<7x6xf32>
    return %0 : tensor<7x6xf32>
  }
  func.func private @argmax(%arg0: tensor<7x6xf32>) -> tensor<6xi64> {
    %0 = stablehlo.iota dim = 0 : tensor<7x6xi64>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %c = stablehlo.constant dense<0> : tensor<i64>
    %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [0] : (tensor<7x6xf32>, tensor<7x6xi64>, tensor<f32>, tensor<i64>) -> (tensor<6xf32>, tensor<6xi64>)
     reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i64>, %arg4: tensor<i64>)  {
      %2 = stablehlo.compare GT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i64>
      stablehlo.return %9, %10 : tensor<f32>, tensor<i64>
    }
    return %1#1 : tensor<6xi64>
  }
}
