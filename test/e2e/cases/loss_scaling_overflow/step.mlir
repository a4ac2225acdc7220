module @jit_scaled_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x12xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<12x3xf32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<6x12xf32> {tf.aliasing_output = 2 : i32}, %arg3: tensor<12x3xf32> {tf.aliasing_output = 3 : i32}, %arg4: tensor<f32> {tf.aliasing_output = 4 : i32}, %arg5: tensor<i32> {tf.aliasing_output = 5 : i32}, %arg6: tensor<10x6xf32>, %arg7: tensor<10x3xf32>) -> (tensor<6x12xf32> {jax.result_info = "result[0][0][0]"}, tensor<12x3xf32> {jax.result_info = "result[0][0][1]"}, tensor<6x12xf32> {jax.result_info = "result[0][1][0]"}, tensor<12x3xf32> {jax.result_info = "result[0][1][1]"}, tensor<f32> {jax.result_info = "result[0][2]"}, tensor<i32> {jax.result_info = "result[0][3]"}, tensor<i1> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg6, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf32>, tensor<6x12xf32>) -> tensor<10x12xf32>
    %1 = stablehlo.tanh %0 : tensor<10x12xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x12xf32>
    %3 = stablehlo.subtract %2, %1 : tensor<10x12xf32>
    %4 = stablehlo.dot_general %1, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<12x3xf32>) -> tensor<10x3xf32>
    %5 = stablehlo.subtract %4, %arg7 : tensor<10x3xf32>
    %6 = stablehlo.multiply %5, %5 : tensor<10x3xf32>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %8 = stablehlo.multiply %7, %5 : tensor<10x3xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
    %cst_2 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %10 = stablehlo.divide %9, %cst_2 : tensor<f32>
    %11 = stablehlo.multiply %arg4, %10 : tensor<f32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %12 = stablehlo.multiply %arg4, %cst_3 : tensor<f32>
    %cst_4 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %13 = stablehlo.divide %12, %cst_4 : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %15 = stablehlo.multiply %14, %8 : tensor<10x3xf32>
    %16 = stablehlo.dot_general %15, %1, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<10x12xf32>) -> tensor<3x12xf32>
    %17 = stablehlo.transpose %16, dims = [1, 0] : (tensor<3x12xf32>) -> tensor<12x3xf32>
    %18 = stablehlo.dot_general %15, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<12x3xf32>) -> tensor<10x12xf32>
    %19 = stablehlo.multiply %18, %3 : tensor<10x12xf32>
    %20 = stablehlo.multiply %19, %1 : tensor<10x12xf32>
    %21 = stablehlo.add %19, %20 : tensor<10x12xf32>
    %22 = stablehlo.dot_general %21, %arg6, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<10x6xf32>) -> tensor<12x6xf32>
    %23 = stablehlo.transpose %22, dims = [1, 0] : (tensor<12x6xf32>) -> tensor<6x12xf32>
    %24 = stablehlo.is_finite %23 : (tensor<6x12xf32>) -> tensor<6x12xi1>
    %c = stablehlo.constant dense<true> : tensor<i1>
    %25 = stablehlo.reduce(%24 init: %c) applies stablehlo.and across dimensions = [0, 1] : (tensor<6x12xi1>, tensor<i1>) -> tensor<i1>
    %26 = stablehlo.is_finite %17 : (tensor<12x3xf32>) -> tensor<12x3xi1>
    %c_5 = stablehlo.constant dense<true> : tensor<i1>
    %27 = stablehlo.reduce(%26 init: %c_5) applies stablehlo.and across dimensions = [0, 1] : (tensor<12x3xi1>, tensor<i1>) -> tensor<i1>
    %28 = stablehlo.broadcast_in_dim %25, dims = [] : (tensor<i1>) -> tensor<1xi1>
    %29 = stablehlo.broadcast_in_dim %27, dims = [] : (tensor<i1>) -> tensor<1xi1>
    %30 = stablehlo.concatenate %28, %29, dim = 0 : (tensor<1xi1>, tensor<1xi1>) -> tensor<2xi1>
    %c_6 = stablehlo.constant dense<true> : tensor<i1>
    %31 = stablehlo.reduce(%30 init: %c_6) applies stablehlo.and across dimensions = [0] : (tensor<2xi1>, tensor<i1>) -> tensor<i1>
    %32 = stablehlo.convert %31 : (tensor<i1>) -> tensor<i32>
    %33:6 = "stablehlo.case"(%32) ({
      %cst_7 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
      %34 = stablehlo.divide %arg4, %cst_7 : tensor<f32>
      %c_8 = stablehlo.constant dense<1> : tensor<i32>
      %35 = stablehlo.add %arg5, %c_8 : tensor<i32>
      stablehlo.return %arg0, %arg1, %arg2, %arg3, %34, %35 : tensor<6x12xf32>, tensor<12x3xf32>, tensor<6x12xf32>, tensor<12x3xf32>, tensor<f32>, tensor<i32>
    }, {
      %cst_7 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %34 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<6x12xf32>
      %35 = stablehlo.multiply %34, %arg2 : tensor<6x12xf32>
      %36 = stablehlo.broadcast_in_dim %arg4, dims = [] : (tensor<f32>) -> tensor<6x12xf32>
      %37 = stablehlo.divide %23, %36 : tensor<6x12xf32>
      %38 = stablehlo.add %35, %37 : tensor<6x12xf32>
      %cst_8 = stablehlo.constant dense<0.899999976> : tensor<f32>
      %39 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<12x3xf32>
      %40 = stablehlo.multiply %39, %arg3 : tensor<12x3xf32>
      %41 = stablehlo.broadcast_in_dim %arg4, dims = [] : (tensor<f32>) -> tensor<12x3xf32>
      %42 = stablehlo.divide %17, %41 : tensor<12x3xf32>
      %43 = stablehlo.add %40, %42 : tensor<12x3xf32>
      %cst_9 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
      %44 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<6x12xf32>
      %45 = stablehlo.multiply %44, %38 : tensor<6x12xf32>
      %46 = stablehlo.subtract %arg0, %45 : tensor<6x12xf32>
      %cst_10 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
      %47 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<12x3xf32>
      %48 = stablehlo.multiply %47, %43 : tensor<12x3xf32>
      %49 = stablehlo.subtract %arg1, %48 : tensor<12x3xf32>
      %cst_11 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
      %50 = stablehlo.multiply %cst_11, %arg4 : tensor<f32>
      stablehlo.return %46, %49, %38, %43, %50, %arg5 : tensor<6x12xf32>, tensor<12x3xf32>, tensor<6x12xf32>, tensor<12x3xf32>, tensor<f32>, tensor<i32>
    }) : (tensor<i32>) -> (tensor<6x12xf32>, tensor<12x3xf32>, tensor<6x12xf32>, tensor<12x3xf32>, tensor<f32>, tensor<i32>)
    return %33#0, %33#1, %33#2, %33#3, %33#4, %33#5, %31 : tensor<6x12xf32>, tensor<12x3xf32>, tensor<6x12xf32>, tensor<12x3xf32>, tensor<f32>, tensor<i32>, tensor<i1>
  }
}
