module @jit_batch_norm attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<3x1xf32>, %arg1: tensor<3x1xf32>) -> (tensor<1xf32> {jax.result_info = "result[0]"}, tensor<1xf32> {jax.result_info = "result[1]"}, tensor<1xf32> {jax.result_info = "result[2]"}, tensor<3x1xf32> {jax.result_info = "result[3]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %cst_0 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %2 = stablehlo.divide %0, %1 : tensor<1xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [1] : (tensor<1xf32>) -> tensor<1x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<3x1xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<3x1xf32>
    %6 = stablehlo.multiply %arg1, %5 : tensor<3x1xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %7:6 = call @_std(%arg0, %c) : (tensor<3x1xf32>, tensor<i32>) -> (tensor<1xf32>, tensor<3x1xf32>, tensor<f32>, tensor<i1>, tensor<1xf32>, tensor<1xf32>)
    %8 = stablehlo.broadcast_in_dim %7#0, dims = [1] : (tensor<1xf32>) -> tensor<1x1xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<3x1xf32>
    %10 = stablehlo.divide %6, %9 : tensor<3x1xf32>
    %11 = stablehlo.multiply %8, %8 : tensor<1x1xf32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<1x1xf32>
    %13 = stablehlo.divide %12, %11 : tensor<1x1xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.reduce(%10 init: %cst_2) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x1xf32>, tensor<f32>) -> tensor<f32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<3x1xf32>
    %16 = stablehlo.broadcast_in_dim %13, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<3x1xf32>
    %17 = stablehlo.multiply %15, %16 : tensor<3x1xf32>
    %18 = stablehlo.multiply %17, %6 : tensor<3x1xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %19 = stablehlo.reduce(%18 init: %cst_4) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %20 = stablehlo.reshape %19 : (tensor<1xf32>) -> tensor<1x1xf32>
    %21 = stablehlo.negate %20 : tensor<1x1xf32>
    %22 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<3x1xf32>
    %23 = stablehlo.divide %15, %22 : tensor<3x1xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %24 = stablehlo.reduce(%21 init: %cst_5) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1xf32>, tensor<f32>) -> tensor<f32>
    %25 = stablehlo.broadcast_in_dim %24, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %26 = call @_std_0(%7#1, %7#2, %7#3, %7#4, %7#5, %25) : (tensor<3x1xf32>, tensor<f32>, tensor<i1>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<3x1xf32>
    %27 = stablehlo.multiply %arg1, %23 : tensor<3x1xf32>
    %28 = stablehlo.negate %27 : tensor<3x1xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %29 = stablehlo.reduce(%28 init: %cst_6) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %30 = stablehlo.reshape %29 : (tensor<1xf32>) -> tensor<1x1xf32>
    %31 = stablehlo.add %26, %27 : tensor<3x1xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %32 = stablehlo.reduce(%30 init: %cst_7) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1xf32>, tensor<f32>) -> tensor<f32>
    %33 = stablehlo.broadcast_in_dim %32, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %cst_8 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %35 = stablehlo.divide %33, %34 : tensor<1xf32>
    %36 = stablehlo.broadcast_in_dim %35, dims = [1] : (tensor<1xf32>) -> tensor<3x1xf32>
    %37 = stablehlo.add %31, %36 : tensor<3x1xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %38 = stablehlo.reduce(%arg0 init: %cst_9) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %cst_10 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %39 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %40 = stablehlo.divide %38, %39 : tensor<1xf32>
    %c_11 = stablehlo.constant dense<0> : tensor<i32>
    %41 = call @_var_3(%arg0, %c_11) : (tensor<3x1xf32>, tensor<i32>) -> tensor<1xf32>
    %c_12 = stablehlo.constant dense<1> : tensor<i32>
    %42 = call @_var_3(%arg0, %c_12) : (tensor<3x1xf32>, tensor<i32>) -> tensor<1xf32>
    return %40, %41, %42, %37 : tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<3x1xf32>
  }
  func.func private @_std(%arg0: tensor<3x1xf32>, %arg1: tensor<i32>) -> (tensor<1xf32>, tensor<3x1xf32>, tensor<f32>, tensor<i1>, tensor<1xf32>, tensor<1xf32>) {
    %0:5 = call @_var(%arg0, %arg1) : (tensor<3x1xf32>, tensor<i32>) -> (tensor<1xf32>, tensor<3x1xf32>, tensor<f32>, tensor<i1>, tensor<1xf32>)
    %1 = stablehlo.sqrt %0#0 : tensor<1xf32>
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %3 = stablehlo.divide %2, %1 : tensor<1xf32>
    return %1, %0#1, %0#2, %0#3, %0#4, %3 : tensor<1xf32>, tensor<3x1xf32>, tensor<f32>, tensor<i1>, tensor<1xf32>, tensor<1xf32>
  }
  func.func private @_var(%arg0: tensor<3x1xf32>, %arg1: tensor<i32>) -> (tensor<1xf32>, tensor<3x1xf32>, tensor<f32>, tensor<i1>, tensor<1xf32>) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<1xf32>) -> tensor<1x1xf32>
    %cst_0 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<1x1xf32>
    %3 = stablehlo.divide %1, %2 : tensor<1x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<3x1xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<3x1xf32>
    %6 = chlo.square %5 : tensor<3x1xf32> -> tensor<3x1xf32>
    %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<3x1xf32>
    %8 = stablehlo.multiply %7, %5 : tensor<3x1xf32>
    %9 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %cst_2 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %10 = stablehlo.subtract %cst_2, %9 : tensor<f32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %11 = stablehlo.reduce(%6 init: %cst_3) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %12 = stablehlo.broadcast_in_dim %10, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %13 = stablehlo.divide %11, %12 : tensor<1xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.compare GT, %10, %cst_4, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_5 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %15:2 = call @_where(%14, %13, %cst_5) : (tensor<i1>, tensor<1xf32>, tensor<f32>) -> (tensor<1xf32>, tensor<1xf32>)
    return %15#0, %8, %10, %14, %15#1 : tensor<1xf32>, tensor<3x1xf32>, tensor<f32>, tensor<i1>, tensor<1xf32>
  }
  func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<1xf32>, %arg2: tensor<f32>) -> (tensor<1xf32>, tensor<1xf32>) {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %2 = stablehlo.select %arg0, %arg1, %1 : tensor<i1>, tensor<1xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1xf32>
    return %2, %3 : tensor<1xf32>, tensor<1xf32>
  }
  func.func private @_std_0(%arg0: tensor<3x1xf32>, %arg1: tensor<f32>, %arg2: tensor<i1>, %arg3: tensor<1xf32>, %arg4: tensor<1xf32>, %arg5: tensor<1xf32>) -> tensor<3x1xf32> {
    %0 = stablehlo.multiply %arg5, %arg4 : tensor<1xf32>
    %1 = call @_var_1(%arg0, %arg1, %arg2, %arg3, %0) : (tensor<3x1xf32>, tensor<f32>, tensor<i1>, tensor<1xf32>, tensor<1xf32>) -> tensor<3x1xf32>
    return %1 : tensor<3x1xf32>
  }
  func.func private @_var_1(%arg0: tensor<3x1xf32>, %arg1: tensor<f32>, %arg2: tensor<i1>, %arg3: tensor<1xf32>, %arg4: tensor<1xf32>) -> tensor<3x1xf32> {
    %0 = call @_where_2(%arg2, %arg3, %arg4) : (tensor<i1>, tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
    %1 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %2 = stablehlo.divide %0, %1 : tensor<1xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [1] : (tensor<1xf32>) -> tensor<3x1xf32>
    %4 = stablehlo.multiply %3, %arg0 : tensor<3x1xf32>
    %5 = stablehlo.negate %4 : tensor<3x1xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.reduce(%5 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %7 = stablehlo.reshape %6 : (tensor<1xf32>) -> tensor<1x1xf32>
    %cst_0 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<1x1xf32>
    %9 = stablehlo.divide %7, %8 : tensor<1x1xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.reduce(%9 init: %cst_1) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1xf32>, tensor<f32>) -> tensor<f32>
    %11 = stablehlo.broadcast_in_dim %10, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %12 = stablehlo.broadcast_in_dim %11, dims = [1] : (tensor<1xf32>) -> tensor<3x1xf32>
    %13 = stablehlo.add %4, %12 : tensor<3x1xf32>
    return %13 : tensor<3x1xf32>
  }
  func.func private @_where_2(%arg0: tensor<i1>, %arg1: tensor<1xf32>, %arg2: tensor<1xf32>) -> tensor<1xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %1 = stablehlo.select %arg0, %arg2, %0 : tensor<i1>, tensor<1xf32>
    return %1 : tensor<1xf32>
  }
  func.func private @_var_3(%arg0: tensor<3x1xf32>, %arg1: tensor<i32>) -> tensor<1xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<1xf32>) -> tensor<1x1xf32>
    %cst_0 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<1x1xf32>
    %3 = stablehlo.divide %1, %2 : tensor<1x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<3x1xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<3x1xf32>
    %6 = chlo.square %5 : tensor<3x1xf32> -> tensor<3x1xf32>
    %7 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %cst_1 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %8 = stablehlo.subtract %cst_1, %7 : tensor<f32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%6 init: %cst_2) applies stablehlo.add across dimensions = [0] : (tensor<3x1xf32>, tensor<f32>) -> tensor<1xf32>
    %10 = stablehlo.broadcast_in_dim %8, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %11 = stablehlo.divide %9, %10 : tensor<1xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %12 = stablehlo.compare GT, %8, %cst_3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %13 = call @_where_4(%12, %11, %cst_4) : (tensor<i1>, tensor<1xf32>, tensor<f32>) -> tensor<1xf32>
    return %13 : tensor<1xf32>
  }
  func.func private @_where_4(%arg0: tensor<i1>, %arg1: tensor<1xf32>, %arg2: tensor<f32>) -> tensor<1xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %2 = stablehlo.select %arg0, %arg1, %1 : tensor<i1>, tensor<1xf32>
    return %2 : tensor<1xf32>
  }
}
