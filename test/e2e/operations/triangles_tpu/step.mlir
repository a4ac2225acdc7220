module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<7x4x4xf32>, %arg1: tensor<7x4x2xf32>) -> (tensor<7x2x4xf32> {jax.result_info = "result[0]"}, tensor<7x2x4xf32> {jax.result_info = "result[1]"}, tensor<7x2x4xf32> {jax.result_info = "result[2]"}, tensor<7x2x4xf32> {jax.result_info = "result[3]"}, tensor<7x4x2xf32> {jax.result_info = "result[4]"}, tensor<7x4x2xf32> {jax.result_info = "result[5]"}, tensor<7x4x2xf32> {jax.result_info = "result[6]"}, tensor<7x4x2xf32> {jax.result_info = "result[7]"}, tensor<7x4x2xf32> {jax.result_info = "result[8]"}, tensor<7x4x4xf32> {jax.result_info = "result[9]"}, tensor<7x4x4xf32> {jax.result_info = "result[10]"}) {
    %0 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<7x4x2xf32>) -> tensor<7x2x4xf32>
    %1 = "stablehlo.triangular_solve"(%arg0, %0) <{left_side = false, lower = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<7x4x4xf32>, tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
    %2 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<7x4x2xf32>) -> tensor<7x2x4xf32>
    %3 = "stablehlo.triangular_solve"(%arg0, %2) <{left_side = false, lower = false, transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = false}> : (tensor<7x4x4xf32>, tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
    %4 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<7x4x2xf32>) -> tensor<7x2x4xf32>
    %5 = "stablehlo.triangular_solve"(%arg0, %4) <{left_side = false, lower = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<7x4x4xf32>, tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
    %6 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<7x4x2xf32>) -> tensor<7x2x4xf32>
    %7 = "stablehlo.triangular_solve"(%arg0, %6) <{left_side = false, lower = true, transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = false}> : (tensor<7x4x4xf32>, tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
    %8 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %9 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = false, transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = false}> : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %10 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %11 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = false}> : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %12 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = true}> : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %13 = stablehlo.transpose %arg0, dims = [0, 2, 1] : (tensor<7x4x4xf32>) -> tensor<7x4x4xf32>
    %14 = stablehlo.add %arg0, %13 : tensor<7x4x4xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %16 = stablehlo.divide %14, %15 : tensor<7x4x4xf32>
    %17 = stablehlo.cholesky %16, lower = true : tensor<7x4x4xf32>
    %18 = stablehlo.iota dim = 0 : tensor<4x4xi64>
    %c = stablehlo.constant dense<0> : tensor<i64>
    %19 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<4x4xi64>
    %20 = stablehlo.add %18, %19 : tensor<4x4xi64>
    %21 = stablehlo.iota dim = 1 : tensor<4x4xi64>
    %22 = stablehlo.compare GE, %20, %21, SIGNED : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
    %23 = stablehlo.broadcast_in_dim %22, dims = [1, 2] : (tensor<4x4xi1>) -> tensor<7x4x4xi1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %25 = stablehlo.select %23, %17, %24 : tensor<7x4x4xi1>, tensor<7x4x4xf32>
    %26 = stablehlo.iota dim = 0 : tensor<4x4xi64>
    %27 = stablehlo.iota dim = 1 : tensor<4x4xi64>
    %c_1 = stablehlo.constant dense<0> : tensor<i64>
    %28 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<4x4xi64>
    %29 = stablehlo.add %26, %28 : tensor<4x4xi64>
    %30 = stablehlo.compare EQ, %29, %27, SIGNED : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
    %31 = stablehlo.convert %30 : (tensor<4x4xi1>) -> tensor<4x4xf32>
    %cst_2 = stablehlo.constant dense<5.000000e+00> : tensor<f32>
    %32 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
    %33 = stablehlo.multiply %32, %31 : tensor<4x4xf32>
    %34 = stablehlo.broadcast_in_dim %33, dims = [1, 2] : (tensor<4x4xf32>) -> tensor<1x4x4xf32>
    %35 = stablehlo.broadcast_in_dim %34, dims = [0, 1, 2] : (tensor<1x4x4xf32>) -> tensor<7x4x4xf32>
    %36 = stablehlo.subtract %arg0, %35 : tensor<7x4x4xf32>
    %37 = stablehlo.transpose %36, dims = [0, 2, 1] : (tensor<7x4x4xf32>) -> tensor<7x4x4xf32>
    %38 = stablehlo.add %36, %37 : tensor<7x4x4xf32>
    %cst_3 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %39 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %40 = stablehlo.divide %38, %39 : tensor<7x4x4xf32>
    %41 = stablehlo.cholesky %40, lower = true : tensor<7x4x4xf32>
    %42 = stablehlo.iota dim = 0 : tensor<4x4xi64>
    %c_4 = stablehlo.constant dense<0> : tensor<i64>
    %43 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i64>) -> tensor<4x4xi64>
    %44 = stablehlo.add %42, %43 : tensor<4x4xi64>
    %45 = stablehlo.iota dim = 1 : tensor<4x4xi64>
    %46 = stablehlo.compare GE, %44, %45, SIGNED : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
    %47 = stablehlo.broadcast_in_dim %46, dims = [1, 2] : (tensor<4x4xi1>) -> tensor<7x4x4xi1>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %48 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %49 = stablehlo.select %47, %41, %48 : tensor<7x4x4xi1>, tensor<7x4x4xf32>
    return %1, %3, %5, %7, %8, %9, %10, %11, %12, %25, %49 : tensor<7x2x4xf32>, tensor<7x2x4xf32>, tensor<7x2x4xf32>, tensor<7x2x4xf32>, tensor<7x4x2xf32>, tensor<7x4x2xf32>, tensor<7x4x2xf32>, tensor<7x4x2xf32>, tensor<7x4x2xf32>, tensor<7x4x4xf32>, tensor<7x4x4xf32>
  }
}
