module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<5x6x3xf32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<10x6xf32>, %arg3: tensor<10x3xf32>) -> (tensor<6x5xf32> {jax.result_info = "result[0][0]"}, tensor<5x6x3xf32> {jax.result_info = "result[0][1]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg2, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf32>, tensor<6x5xf32>) -> tensor<10x5xf32>
    %values, %indices = chlo.top_k(%0, k = 2) : tensor<10x5xf32> -> (tensor<10x2xf32>, tensor<10x2xi32>)
    %1 = stablehlo.reshape %indices : (tensor<10x2xi32>) -> tensor<10x2x1xi32>
    %2 = stablehlo.dot_general %arg2, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf32>, tensor<5x6x3xf32>) -> tensor<10x5x3xf32>
    %3 = stablehlo.broadcast_in_dim %indices, dims = [0, 1] : (tensor<10x2xi32>) -> tensor<10x2x1xi32>
    %4:2 = call @take_along_axis(%2, %3) : (tensor<10x5x3xf32>, tensor<10x2x1xi32>) -> (tensor<10x2x3xf32>, tensor<10x2x1xi32>)
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %5 = stablehlo.reduce(%values init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<10x2xf32>, tensor<f32>) -> tensor<10xf32>
    %6 = stablehlo.reshape %5 : (tensor<10xf32>) -> tensor<10x1xf32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [0, 1] : (tensor<10x1xf32>) -> tensor<10x2xf32>
    %8 = stablehlo.compare EQ, %values, %7, FLOAT : (tensor<10x2xf32>, tensor<10x2xf32>) -> tensor<10x2xi1>
    %9 = stablehlo.convert %8 : (tensor<10x2xi1>) -> tensor<10x2xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.reduce(%9 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<10x2xf32>, tensor<f32>) -> tensor<10xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %12 = stablehlo.maximum %11, %5 : tensor<10xf32>
    %13 = stablehlo.compare EQ, %5, %12, FLOAT : (tensor<10xf32>, tensor<10xf32>) -> tensor<10xi1>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %16 = stablehlo.select %13, %14, %15 : tensor<10xi1>, tensor<10xf32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %18 = stablehlo.compare EQ, %17, %12, FLOAT : (tensor<10xf32>, tensor<10xf32>) -> tensor<10xi1>
    %cst_5 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %cst_6 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %20 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %21 = stablehlo.select %18, %19, %20 : tensor<10xi1>, tensor<10xf32>
    %22 = stablehlo.divide %16, %21 : tensor<10xf32>
    %23 = stablehlo.broadcast_in_dim %12, dims = [0] : (tensor<10xf32>) -> tensor<10x1xf32>
    %24 = stablehlo.broadcast_in_dim %23, dims = [0, 1] : (tensor<10x1xf32>) -> tensor<10x2xf32>
    %25 = stablehlo.subtract %values, %24 : tensor<10x2xf32>
    %26 = stablehlo.exponential %25 : tensor<10x2xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %27 = stablehlo.reduce(%26 init: %cst_7) applies stablehlo.add across dimensions = [1] : (tensor<10x2xf32>, tensor<f32>) -> tensor<10xf32>
    %28 = stablehlo.broadcast_in_dim %27, dims = [0] : (tensor<10xf32>) -> tensor<10x1xf32>
    %29 = stablehlo.broadcast_in_dim %28, dims = [0, 1] : (tensor<10x1xf32>) -> tensor<10x2xf32>
    %30 = stablehlo.divide %26, %29 : tensor<10x2xf32>
    %31 = stablehlo.multiply %28, %28 : tensor<10x1xf32>
    %cst_8 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %32 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<10x1xf32>
    %33 = stablehlo.divide %32, %31 : tensor<10x1xf32>
    %34 = stablehlo.dot_general %30, %4#0, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<10x2xf32>, tensor<10x2x3xf32>) -> tensor<10x3xf32>
    %35 = stablehlo.subtract %34, %arg3 : tensor<10x3xf32>
    %36 = stablehlo.multiply %35, %35 : tensor<10x3xf32>
    %cst_9 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %37 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %38 = stablehlo.multiply %37, %35 : tensor<10x3xf32>
    %39:2 = call @sort(%36) : (tensor<10x3xf32>) -> (tensor<10x3xf32>, tensor<10x3x1xui32>)
    %40 = stablehlo.iota dim = 0 : tensor<3xi32>
    %c = stablehlo.constant dense<1> : tensor<i32>
    %41 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<3xi32>
    %42 = stablehlo.add %41, %40 : tensor<3xi32>
    %43 = stablehlo.convert %42 : (tensor<3xi32>) -> tensor<3xf32>
    %44 = stablehlo.broadcast_in_dim %43, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
    %45 = stablehlo.broadcast_in_dim %44, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<10x3xf32>
    %46 = stablehlo.multiply %39#0, %45 : tensor<10x3xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %47 = stablehlo.reduce(%46 init: %cst_10) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
    %cst_11 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %48 = stablehlo.divide %47, %cst_11 : tensor<f32>
    %cst_12 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_13 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %49 = stablehlo.divide %cst_12, %cst_13 : tensor<f32>
    %50 = stablehlo.broadcast_in_dim %49, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %51 = stablehlo.broadcast_in_dim %44, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<10x3xf32>
    %52 = stablehlo.multiply %50, %51 : tensor<10x3xf32>
    %53 = call @sort_0(%39#1, %52) : (tensor<10x3x1xui32>, tensor<10x3xf32>) -> tensor<10x3xf32>
    %54 = stablehlo.multiply %53, %38 : tensor<10x3xf32>
    %55 = stablehlo.dot_general %54, %30, batching_dims = [0] x [0], contracting_dims = [] x [], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<10x2xf32>) -> tensor<10x3x2xf32>
    %56 = stablehlo.transpose %55, dims = [0, 2, 1] : (tensor<10x3x2xf32>) -> tensor<10x2x3xf32>
    %57 = stablehlo.dot_general %54, %4#0, batching_dims = [0] x [0], contracting_dims = [1] x [2], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<10x2x3xf32>) -> tensor<10x2xf32>
    %58 = stablehlo.broadcast_in_dim %33, dims = [0, 1] : (tensor<10x1xf32>) -> tensor<10x2xf32>
    %59 = stablehlo.multiply %57, %58 : tensor<10x2xf32>
    %60 = stablehlo.multiply %59, %26 : tensor<10x2xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %61 = stablehlo.reduce(%60 init: %cst_14) applies stablehlo.add across dimensions = [1] : (tensor<10x2xf32>, tensor<f32>) -> tensor<10xf32>
    %62 = stablehlo.reshape %61 : (tensor<10xf32>) -> tensor<10x1xf32>
    %63 = stablehlo.negate %62 : tensor<10x1xf32>
    %64 = stablehlo.broadcast_in_dim %28, dims = [0, 1] : (tensor<10x1xf32>) -> tensor<10x2xf32>
    %65 = stablehlo.divide %57, %64 : tensor<10x2xf32>
    %cst_15 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %66 = stablehlo.reduce(%63 init: %cst_15) applies stablehlo.add across dimensions = [1] : (tensor<10x1xf32>, tensor<f32>) -> tensor<10xf32>
    %67 = stablehlo.broadcast_in_dim %66, dims = [0] : (tensor<10xf32>) -> tensor<10x2xf32>
    %68 = stablehlo.add %65, %67 : tensor<10x2xf32>
    %69 = stablehlo.multiply %68, %26 : tensor<10x2xf32>
    %70 = call @take_along_axis_1(%4#1, %56) : (tensor<10x2x1xi32>, tensor<10x2x3xf32>) -> tensor<10x5x3xf32>
    %71 = stablehlo.dot_general %70, %arg2, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x5x3xf32>, tensor<10x6xf32>) -> tensor<5x3x6xf32>
    %72 = stablehlo.transpose %71, dims = [0, 2, 1] : (tensor<5x3x6xf32>) -> tensor<5x6x3xf32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %73 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<10x5xf32>
    %74 = "stablehlo.scatter"(%73, %1, %69) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %83 = stablehlo.add %arg4, %arg5 : tensor<f32>
      stablehlo.return %83 : tensor<f32>
    }) : (tensor<10x5xf32>, tensor<10x2x1xi32>, tensor<10x2xf32>) -> tensor<10x5xf32>
    %75 = stablehlo.dot_general %74, %arg2, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x5xf32>, tensor<10x6xf32>) -> tensor<5x6xf32>
    %76 = stablehlo.transpose %75, dims = [1, 0] : (tensor<5x6xf32>) -> tensor<6x5xf32>
    %cst_17 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %77 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %78 = stablehlo.multiply %77, %76 : tensor<6x5xf32>
    %79 = stablehlo.subtract %arg0, %78 : tensor<6x5xf32>
    %cst_18 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %80 = stablehlo.broadcast_in_dim %cst_18, dims = [] : (tensor<f32>) -> tensor<5x6x3xf32>
    %81 = stablehlo.multiply %80, %72 : tensor<5x6x3xf32>
    %82 = stablehlo.subtract %arg1, %81 : tensor<5x6x3xf32>
    return %79, %82, %48 : tensor<6x5xf32>, tensor<5x6x3xf32>, tensor<f32>
  }
  func.func private @take_along_axis(%arg0: tensor<10x5x3xf32>, %arg1: tensor<10x2x1xi32>) -> (tensor<10x2x3xf32>, tensor<10x2x1xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<10x2x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<10x2x1xi32>, tensor<10x2x1xi32>) -> tensor<10x2x1xi1>
    %c_0 = stablehlo.constant dense<5> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<10x2x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<10x2x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<10x2x1xi1>, tensor<10x2x1xi32>
    %c_1 = stablehlo.constant dense<4> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<10x2x1xi32>
    %6 = stablehlo.compare GE, %4, %5, SIGNED : (tensor<10x2x1xi32>, tensor<10x2x1xi32>) -> tensor<10x2x1xi1>
    %7 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<10x2x1xi32>
    %9 = stablehlo.compare LE, %4, %8, SIGNED : (tensor<10x2x1xi32>, tensor<10x2x1xi32>) -> tensor<10x2x1xi1>
    %10 = stablehlo.and %6, %9 : tensor<10x2x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %11 = stablehlo.reduce(%10 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<10x2x1xi1>, tensor<i1>) -> tensor<10x2xi1>
    %12 = "stablehlo.gather"(%arg0, %4) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 3>}> : (tensor<10x5x3xf32>, tensor<10x2x1xi32>) -> tensor<10x2x3xf32>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<10x2xi1>) -> tensor<10x2x3xi1>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x2x3xf32>
    %15 = stablehlo.select %13, %12, %14 : tensor<10x2x3xi1>, tensor<10x2x3xf32>
    return %15, %4 : tensor<10x2x3xf32>, tensor<10x2x1xi32>
  }
  func.func private @sort(%arg0: tensor<10x3xf32>) -> (tensor<10x3xf32>, tensor<10x3x1xui32>) {
    %0 = stablehlo.iota dim = 1 : tensor<10x3xui32>
    %1:2 = "stablehlo.sort"(%arg0, %0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<ui32>, %arg4: tensor<ui32>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %3 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %4 = stablehlo.select %3, %cst_0, %arg1 : tensor<i1>, tensor<f32>
      %5 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %6 = stablehlo.select %5, %cst_1, %4 : tensor<i1>, tensor<f32>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %7 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %8 = stablehlo.select %7, %cst_3, %arg2 : tensor<i1>, tensor<f32>
      %9 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %10 = stablehlo.select %9, %cst_4, %8 : tensor<i1>, tensor<f32>
      %11 = stablehlo.compare LT, %6, %10, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %11 : tensor<i1>
    }) : (tensor<10x3xf32>, tensor<10x3xui32>) -> (tensor<10x3xf32>, tensor<10x3xui32>)
    %2 = stablehlo.broadcast_in_dim %1#1, dims = [0, 1] : (tensor<10x3xui32>) -> tensor<10x3x1xui32>
    return %1#0, %2 : tensor<10x3xf32>, tensor<10x3x1xui32>
  }
  func.func private @sort_0(%arg0: tensor<10x3x1xui32>, %arg1: tensor<10x3xf32>) -> tensor<10x3xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<10x3xf32>, tensor<10x3x1xui32>, tensor<10x3xf32>) -> tensor<10x3xf32>
    return %1 : tensor<10x3xf32>
  }
  func.func private @take_along_axis_1(%arg0: tensor<10x2x1xi32>, %arg1: tensor<10x2x3xf32>) -> tensor<10x5x3xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x5x3xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<10x5x3xf32>, tensor<10x2x1xi32>, tensor<10x2x3xf32>) -> tensor<10x5x3xf32>
    return %1 : tensor<10x5x3xf32>
  }
}
