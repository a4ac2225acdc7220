module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<8x8xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<8x8xf32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<8x8xf32> {tf.aliasing_output = 2 : i32}, %arg3: tensor<8x8xf32> {tf.aliasing_output = 3 : i32}, %arg4: tensor<8x8x8xf32>, %arg5: tensor<8x8x8xf32>) -> (tensor<8x8xf32> {jax.result_info = "result[0][0]"}, tensor<8x8xf32> {jax.result_info = "result[0][1]"}, tensor<8x8xf32> {jax.result_info = "result[0][2]"}, tensor<8x8xf32> {jax.result_info = "result[0][3]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [1, 2] : (tensor<8x8xf32>) -> tensor<1x8x8xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1, 2] : (tensor<1x8x8xf32>) -> tensor<8x8x8xf32>
    %2 = stablehlo.add %arg4, %1 : tensor<8x8x8xf32>
    %3 = stablehlo.dot_general %2, %arg1, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8xf32>) -> tensor<8x8x8xf32>
    %4 = stablehlo.dot_general %2, %arg2, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8xf32>) -> tensor<8x8x8xf32>
    %5 = stablehlo.dot_general %3, %4, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %6 = stablehlo.reduce(%5 init: %cst) applies stablehlo.maximum across dimensions = [2] : (tensor<8x8x8xf32>, tensor<f32>) -> tensor<8x8xf32>
    %7 = stablehlo.reshape %6 : (tensor<8x8xf32>) -> tensor<8x8x1xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<8x8x1xf32>) -> tensor<8x8x8xf32>
    %9 = stablehlo.compare EQ, %5, %8, FLOAT : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8x8xi1>
    %10 = stablehlo.convert %9 : (tensor<8x8x8xi1>) -> tensor<8x8x8xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %11 = stablehlo.reduce(%10 init: %cst_0) applies stablehlo.add across dimensions = [2] : (tensor<8x8x8xf32>, tensor<f32>) -> tensor<8x8xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %13 = stablehlo.maximum %12, %6 : tensor<8x8xf32>
    %14 = stablehlo.compare EQ, %6, %13, FLOAT : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xi1>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %17 = stablehlo.select %14, %15, %16 : tensor<8x8xi1>, tensor<8x8xf32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %19 = stablehlo.compare EQ, %18, %13, FLOAT : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xi1>
    %cst_5 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %20 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %cst_6 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %22 = stablehlo.select %19, %20, %21 : tensor<8x8xi1>, tensor<8x8xf32>
    %23 = stablehlo.divide %17, %22 : tensor<8x8xf32>
    %24 = stablehlo.broadcast_in_dim %13, dims = [0, 1] : (tensor<8x8xf32>) -> tensor<8x8x1xf32>
    %25 = stablehlo.broadcast_in_dim %24, dims = [0, 1, 2] : (tensor<8x8x1xf32>) -> tensor<8x8x8xf32>
    %26 = stablehlo.subtract %5, %25 : tensor<8x8x8xf32>
    %27 = stablehlo.exponential %26 : tensor<8x8x8xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %28 = stablehlo.reduce(%27 init: %cst_7) applies stablehlo.add across dimensions = [2] : (tensor<8x8x8xf32>, tensor<f32>) -> tensor<8x8xf32>
    %29 = stablehlo.broadcast_in_dim %28, dims = [0, 1] : (tensor<8x8xf32>) -> tensor<8x8x1xf32>
    %30 = stablehlo.broadcast_in_dim %29, dims = [0, 1, 2] : (tensor<8x8x1xf32>) -> tensor<8x8x8xf32>
    %31 = stablehlo.divide %27, %30 : tensor<8x8x8xf32>
    %32 = stablehlo.multiply %29, %29 : tensor<8x8x1xf32>
    %cst_8 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %33 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<8x8x1xf32>
    %34 = stablehlo.divide %33, %32 : tensor<8x8x1xf32>
    %35 = stablehlo.dot_general %2, %arg3, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8xf32>) -> tensor<8x8x8xf32>
    %36 = stablehlo.dot_general %35, %31, batching_dims = [0] x [0], contracting_dims = [1] x [2], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %37 = stablehlo.transpose %36, dims = [2, 0, 1] : (tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %38 = stablehlo.transpose %37, dims = [1, 0, 2] : (tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %39 = stablehlo.subtract %38, %arg5 : tensor<8x8x8xf32>
    %40 = stablehlo.multiply %39, %39 : tensor<8x8x8xf32>
    %cst_9 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %41 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<8x8x8xf32>
    %42 = stablehlo.multiply %41, %39 : tensor<8x8x8xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %43 = stablehlo.reduce(%40 init: %cst_10) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<8x8x8xf32>, tensor<f32>) -> tensor<f32>
    %cst_11 = stablehlo.constant dense<5.120000e+02> : tensor<f32>
    %44 = stablehlo.divide %43, %cst_11 : tensor<f32>
    %cst_12 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_13 = stablehlo.constant dense<5.120000e+02> : tensor<f32>
    %45 = stablehlo.divide %cst_12, %cst_13 : tensor<f32>
    %46 = stablehlo.broadcast_in_dim %45, dims = [] : (tensor<f32>) -> tensor<8x8x8xf32>
    %47 = stablehlo.multiply %46, %42 : tensor<8x8x8xf32>
    %48 = stablehlo.transpose %47, dims = [1, 0, 2] : (tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %49 = stablehlo.transpose %48, dims = [1, 2, 0] : (tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %50 = stablehlo.dot_general %49, %35, batching_dims = [0] x [0], contracting_dims = [1] x [2], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %51 = stablehlo.dot_general %49, %31, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %52 = stablehlo.transpose %51, dims = [0, 2, 1] : (tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %53 = stablehlo.dot_general %52, %2, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8xf32>
    %54 = stablehlo.transpose %53, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
    %55 = stablehlo.dot_general %52, %arg3, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8xf32>) -> tensor<8x8x8xf32>
    %56 = stablehlo.broadcast_in_dim %34, dims = [0, 1, 2] : (tensor<8x8x1xf32>) -> tensor<8x8x8xf32>
    %57 = stablehlo.multiply %50, %56 : tensor<8x8x8xf32>
    %58 = stablehlo.multiply %57, %27 : tensor<8x8x8xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %59 = stablehlo.reduce(%58 init: %cst_14) applies stablehlo.add across dimensions = [2] : (tensor<8x8x8xf32>, tensor<f32>) -> tensor<8x8xf32>
    %60 = stablehlo.reshape %59 : (tensor<8x8xf32>) -> tensor<8x8x1xf32>
    %61 = stablehlo.negate %60 : tensor<8x8x1xf32>
    %62 = stablehlo.broadcast_in_dim %29, dims = [0, 1, 2] : (tensor<8x8x1xf32>) -> tensor<8x8x8xf32>
    %63 = stablehlo.divide %50, %62 : tensor<8x8x8xf32>
    %cst_15 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %64 = stablehlo.reduce(%61 init: %cst_15) applies stablehlo.add across dimensions = [2] : (tensor<8x8x1xf32>, tensor<f32>) -> tensor<8x8xf32>
    %65 = stablehlo.broadcast_in_dim %64, dims = [0, 1] : (tensor<8x8xf32>) -> tensor<8x8x8xf32>
    %66 = stablehlo.add %63, %65 : tensor<8x8x8xf32>
    %67 = stablehlo.multiply %66, %27 : tensor<8x8x8xf32>
    %68 = stablehlo.dot_general %67, %3, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %69 = stablehlo.dot_general %67, %4, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8x8xf32>
    %70 = stablehlo.dot_general %68, %2, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8xf32>
    %71 = stablehlo.transpose %70, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
    %72 = stablehlo.dot_general %68, %arg2, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8xf32>) -> tensor<8x8x8xf32>
    %73 = stablehlo.add %55, %72 : tensor<8x8x8xf32>
    %74 = stablehlo.dot_general %69, %2, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8x8xf32>) -> tensor<8x8xf32>
    %75 = stablehlo.transpose %74, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
    %76 = stablehlo.dot_general %69, %arg1, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x8x8xf32>, tensor<8x8xf32>) -> tensor<8x8x8xf32>
    %77 = stablehlo.add %73, %76 : tensor<8x8x8xf32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %78 = stablehlo.reduce(%77 init: %cst_16) applies stablehlo.add across dimensions = [0] : (tensor<8x8x8xf32>, tensor<f32>) -> tensor<8x8xf32>
    %79 = stablehlo.reshape %78 : (tensor<8x8xf32>) -> tensor<1x8x8xf32>
    %cst_17 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %80 = stablehlo.reduce(%79 init: %cst_17) applies stablehlo.add across dimensions = [0] : (tensor<1x8x8xf32>, tensor<f32>) -> tensor<8x8xf32>
    %cst_18 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %81 = stablehlo.broadcast_in_dim %cst_18, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %82 = stablehlo.multiply %81, %80 : tensor<8x8xf32>
    %83 = stablehlo.subtract %arg0, %82 : tensor<8x8xf32>
    %cst_19 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %84 = stablehlo.broadcast_in_dim %cst_19, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %85 = stablehlo.multiply %84, %75 : tensor<8x8xf32>
    %86 = stablehlo.subtract %arg1, %85 : tensor<8x8xf32>
    %cst_20 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %87 = stablehlo.broadcast_in_dim %cst_20, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %88 = stablehlo.multiply %87, %71 : tensor<8x8xf32>
    %89 = stablehlo.subtract %arg2, %88 : tensor<8x8xf32>
    %cst_21 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %90 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %91 = stablehlo.multiply %90, %54 : tensor<8x8xf32>
    %92 = stablehlo.subtract %arg3, %91 : tensor<8x8xf32>
    return %83, %86, %89, %92, %44 : tensor<8x8xf32>, tensor<8x8xf32>, tensor<8x8xf32>, tensor<8x8xf32>, tensor<f32>
  }
}
