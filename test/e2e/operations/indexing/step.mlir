module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<7x5xf32>, %arg1: tensor<7xi32>) -> (tensor<7xf32> {jax.result_info = "result[0]"}, tensor<7x5xf32> {jax.result_info = "result[1]"}, tensor<7x5xf32> {jax.result_info = "result[2]"}, tensor<5xf32> {jax.result_info = "result[3]"}, tensor<7x7xf32> {jax.result_info = "result[4]"}, tensor<7x7xf32> {jax.result_info = "result[5]"}, tensor<7x5xf32> {jax.result_info = "result[6]"}, tensor<7x5xf32> {jax.result_info = "result[7]"}, tensor<7x7xf32> {jax.result_info = "result[8]"}, tensor<7x2xf32> {jax.result_info = "result[9]"}, tensor<7x5xf32> {jax.result_info = "result[10]"}, tensor<14x12xf32> {jax.result_info = "result[11]"}, tensor<4x2xf32> {jax.result_info = "result[12]"}) {
    %0 = stablehlo.iota dim = 0 : tensor<7xi64>
    %c = stablehlo.constant dense<5> : tensor<i64>
    %1 = call @remainder(%arg1, %c) : (tensor<7xi32>, tensor<i64>) -> tensor<7xi32>
    %c_0 = stablehlo.constant dense<0> : tensor<i64>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i64>) -> tensor<7xi64>
    %3 = stablehlo.compare LT, %0, %2, SIGNED : (tensor<7xi64>, tensor<7xi64>) -> tensor<7xi1>
    %c_1 = stablehlo.constant dense<7> : tensor<i64>
    %4 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<7xi64>
    %5 = stablehlo.add %0, %4 : tensor<7xi64>
    %6 = stablehlo.select %3, %5, %0 : tensor<7xi1>, tensor<7xi64>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %8 = stablehlo.compare LT, %arg1, %7, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %c_3 = stablehlo.constant dense<5> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %10 = stablehlo.add %arg1, %9 : tensor<7xi32>
    %11 = stablehlo.select %8, %10, %arg1 : tensor<7xi1>, tensor<7xi32>
    %12 = stablehlo.convert %6 : (tensor<7xi64>) -> tensor<7xi32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %14 = stablehlo.broadcast_in_dim %11, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %15 = stablehlo.concatenate %13, %14, dim = 1 : (tensor<7x1xi32>, tensor<7x1xi32>) -> tensor<7x2xi32>
    %16 = "stablehlo.gather"(%arg0, %15) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<7x5xf32>, tensor<7x2xi32>) -> tensor<7xf32>
    %c_4 = stablehlo.constant dense<0> : tensor<i64>
    %17 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i64>) -> tensor<7xi64>
    %18 = stablehlo.compare LT, %0, %17, SIGNED : (tensor<7xi64>, tensor<7xi64>) -> tensor<7xi1>
    %c_5 = stablehlo.constant dense<7> : tensor<i64>
    %19 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i64>) -> tensor<7xi64>
    %20 = stablehlo.add %0, %19 : tensor<7xi64>
    %21 = stablehlo.select %18, %20, %0 : tensor<7xi1>, tensor<7xi64>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %22 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %23 = stablehlo.compare LT, %arg1, %22, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %c_7 = stablehlo.constant dense<5> : tensor<i32>
    %24 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %25 = stablehlo.add %arg1, %24 : tensor<7xi32>
    %26 = stablehlo.select %23, %25, %arg1 : tensor<7xi1>, tensor<7xi32>
    %27 = stablehlo.convert %21 : (tensor<7xi64>) -> tensor<7xi32>
    %28 = stablehlo.broadcast_in_dim %27, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %29 = stablehlo.broadcast_in_dim %26, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %30 = stablehlo.concatenate %28, %29, dim = 1 : (tensor<7x1xi32>, tensor<7x1xi32>) -> tensor<7x2xi32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %31 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<7xf32>
    %32 = "stablehlo.scatter"(%arg0, %30, %31) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %99 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %99 : tensor<f32>
    }) : (tensor<7x5xf32>, tensor<7x2xi32>, tensor<7xf32>) -> tensor<7x5xf32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %33 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %34 = stablehlo.compare LT, %arg1, %33, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %c_9 = stablehlo.constant dense<7> : tensor<i32>
    %35 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %36 = stablehlo.add %arg1, %35 : tensor<7xi32>
    %37 = stablehlo.select %34, %36, %arg1 : tensor<7xi1>, tensor<7xi32>
    %c_10 = stablehlo.constant dense<0> : tensor<i32>
    %38 = stablehlo.broadcast_in_dim %c_10, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %39 = stablehlo.compare LT, %1, %38, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %c_11 = stablehlo.constant dense<5> : tensor<i32>
    %40 = stablehlo.broadcast_in_dim %c_11, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %41 = stablehlo.add %1, %40 : tensor<7xi32>
    %42 = stablehlo.select %39, %41, %1 : tensor<7xi1>, tensor<7xi32>
    %43 = stablehlo.broadcast_in_dim %37, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %44 = stablehlo.broadcast_in_dim %42, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %45 = stablehlo.concatenate %43, %44, dim = 1 : (tensor<7x1xi32>, tensor<7x1xi32>) -> tensor<7x2xi32>
    %cst_12 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %46 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<7xf32>
    %47 = "stablehlo.scatter"(%arg0, %45, %46) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %99 = stablehlo.maximum %arg2, %arg3 : tensor<f32>
      stablehlo.return %99 : tensor<f32>
    }) : (tensor<7x5xf32>, tensor<7x2xi32>, tensor<7xf32>) -> tensor<7x5xf32>
    %48 = stablehlo.slice %arg1 [0:1] : (tensor<7xi32>) -> tensor<1xi32>
    %49 = stablehlo.reshape %48 : (tensor<1xi32>) -> tensor<i32>
    %c_13 = stablehlo.constant dense<0> : tensor<i32>
    %50 = stablehlo.compare LT, %49, %c_13, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_14 = stablehlo.constant dense<7> : tensor<i32>
    %51 = stablehlo.add %49, %c_14 : tensor<i32>
    %52 = stablehlo.select %50, %51, %49 : tensor<i1>, tensor<i32>
    %c_15 = stablehlo.constant dense<0> : tensor<i32>
    %c_16 = stablehlo.constant dense<0> : tensor<i32>
    %53 = stablehlo.compare LT, %c_15, %c_16, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_17 = stablehlo.constant dense<0> : tensor<i32>
    %c_18 = stablehlo.constant dense<5> : tensor<i32>
    %54 = stablehlo.add %c_17, %c_18 : tensor<i32>
    %c_19 = stablehlo.constant dense<0> : tensor<i32>
    %55 = stablehlo.select %53, %54, %c_19 : tensor<i1>, tensor<i32>
    %56 = stablehlo.dynamic_slice %arg0, %52, %55, sizes = [1, 5] : (tensor<7x5xf32>, tensor<i32>, tensor<i32>) -> tensor<1x5xf32>
    %57 = stablehlo.reshape %56 : (tensor<1x5xf32>) -> tensor<5xf32>
    %58 = call @_take(%arg0, %arg1) : (tensor<7x5xf32>, tensor<7xi32>) -> tensor<7x7xf32>
    %59 = call @_take_0(%arg0, %arg1) : (tensor<7x5xf32>, tensor<7xi32>) -> tensor<7x7xf32>
    %c_20 = stablehlo.constant dense<2> : tensor<i32>
    %60 = stablehlo.broadcast_in_dim %c_20, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %c_21 = stablehlo.constant dense<1> : tensor<i32>
    %61 = stablehlo.broadcast_in_dim %c_21, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %62 = stablehlo.concatenate %60, %61, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %cst_22 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %63 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %64 = "stablehlo.scatter"(%arg0, %62, %63) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0, 1]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %99 = stablehlo.multiply %arg2, %arg3 : tensor<f32>
      stablehlo.return %99 : tensor<f32>
    }) : (tensor<7x5xf32>, tensor<2xi32>, tensor<2xf32>) -> tensor<7x5xf32>
    %65 = stablehlo.slice %arg1 [1:2] : (tensor<7xi32>) -> tensor<1xi32>
    %66 = stablehlo.reshape %65 : (tensor<1xi32>) -> tensor<i32>
    %c_23 = stablehlo.constant dense<0> : tensor<i32>
    %67 = stablehlo.compare LT, %66, %c_23, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_24 = stablehlo.constant dense<7> : tensor<i32>
    %68 = stablehlo.add %66, %c_24 : tensor<i32>
    %69 = stablehlo.select %67, %68, %66 : tensor<i1>, tensor<i32>
    %70 = stablehlo.broadcast_in_dim %69, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %cst_25 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %71 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<5xf32>
    %72 = "stablehlo.scatter"(%arg0, %70, %71) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %99 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %99 : tensor<f32>
    }) : (tensor<7x5xf32>, tensor<1xi32>, tensor<5xf32>) -> tensor<7x5xf32>
    %73 = stablehlo.convert %arg1 : (tensor<7xi32>) -> tensor<7xui8>
    %74 = stablehlo.convert %73 : (tensor<7xui8>) -> tensor<7xi32>
    %75 = stablehlo.broadcast_in_dim %74, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %76 = "stablehlo.gather"(%arg0, %75) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 7, 1>}> : (tensor<7x5xf32>, tensor<7x1xi32>) -> tensor<7x7xf32>
    %c_26 = stablehlo.constant dense<0> : tensor<i32>
    %77 = stablehlo.broadcast_in_dim %c_26, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %78 = stablehlo.compare LT, %arg1, %77, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %c_27 = stablehlo.constant dense<5> : tensor<i32>
    %79 = stablehlo.broadcast_in_dim %c_27, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %80 = stablehlo.add %arg1, %79 : tensor<7xi32>
    %81 = stablehlo.select %78, %80, %arg1 : tensor<7xi1>, tensor<7xi32>
    %82 = stablehlo.broadcast_in_dim %81, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %83 = "stablehlo.gather"(%arg0, %82) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = array<i64: 1, 2>}> : (tensor<7x5xf32>, tensor<7x1xi32>) -> tensor<7x2xf32>
    %84 = stablehlo.slice %arg0 [0:2, 0:2] : (tensor<7x5xf32>) -> tensor<2x2xf32>
    %85 = stablehlo.slice %arg1 [2:3] : (tensor<7xi32>) -> tensor<1xi32>
    %86 = stablehlo.reshape %85 : (tensor<1xi32>) -> tensor<i32>
    %87 = stablehlo.slice %arg1 [3:4] : (tensor<7xi32>) -> tensor<1xi32>
    %88 = stablehlo.reshape %87 : (tensor<1xi32>) -> tensor<i32>
    %c_28 = stablehlo.constant dense<0> : tensor<i32>
    %89 = stablehlo.compare LT, %86, %c_28, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_29 = stablehlo.constant dense<7> : tensor<i32>
    %90 = stablehlo.add %86, %c_29 : tensor<i32>
    %91 = stablehlo.select %89, %90, %86 : tensor<i1>, tensor<i32>
    %c_30 = stablehlo.constant dense<0> : tensor<i32>
    %92 = stablehlo.compare LT, %88, %c_30, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_31 = stablehlo.constant dense<5> : tensor<i32>
    %93 = stablehlo.add %88, %c_31 : tensor<i32>
    %94 = stablehlo.select %92, %93, %88 : tensor<i1>, tensor<i32>
    %95 = stablehlo.dynamic_update_slice %arg0, %84, %91, %94 : (tensor<7x5xf32>, tensor<2x2xf32>, tensor<i32>, tensor<i32>) -> tensor<7x5xf32>
    %cst_32 = stablehlo.constant dense<7.000000e+00> : tensor<f32>
    %96 = stablehlo.pad %arg0, %cst_32, low = [-1, 3], high = [2, -4], interior = [1, 2] : (tensor<7x5xf32>, tensor<f32>) -> tensor<14x12xf32>
    %97 = stablehlo.slice %arg0 [0:7:2, 1:5:3] : (tensor<7x5xf32>) -> tensor<4x2xf32>
    %98 = stablehlo.reverse %97, dims = [0] : tensor<4x2xf32>
    return %16, %32, %47, %57, %58, %59, %64, %72, %76, %83, %95, %96, %98 : tensor<7xf32>, tensor<7x5xf32>, tensor<7x5xf32>, tensor<5xf32>, tensor<7x7xf32>, tensor<7x7xf32>, tensor<7x5xf32>, tensor<7x5xf32>, tensor<7x7xf32>, tensor<7x2xf32>, tensor<7x5xf32>, tensor<14x12xf32>, tensor<4x2xf32>
  }
  func.func private @remainder(%arg0: tensor<7xi32>, %arg1: tensor<i64>) -> tensor<7xi32> {
    %0 = stablehlo.convert %arg1 : (tensor<i64>) -> tensor<i32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %2 = call @_where(%1, %c_0, %0) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %4 = stablehlo.remainder %arg0, %3 : tensor<7xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %6 = stablehlo.compare NE, %4, %5, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %8 = stablehlo.compare LT, %4, %7, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<7xi1>
    %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<7xi1>, tensor<7xi1>) -> tensor<7xi1>
    %12 = stablehlo.and %11, %6 : tensor<7xi1>
    %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %14 = stablehlo.add %4, %13 : tensor<7xi32>
    %15 = stablehlo.select %12, %14, %4 : tensor<7xi1>, tensor<7xi32>
    return %15 : tensor<7xi32>
  }
  func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
  func.func private @_take(%arg0: tensor<7x5xf32>, %arg1: tensor<7xi32>) -> tensor<7x7xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %1 = "stablehlo.gather"(%arg0, %0) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 7, 1>}> : (tensor<7x5xf32>, tensor<7x1xi32>) -> tensor<7x7xf32>
    return %1 : tensor<7x7xf32>
  }
  func.func private @_take_0(%arg0: tensor<7x5xf32>, %arg1: tensor<7xi32>) -> tensor<7x7xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %c_0 = stablehlo.constant dense<5> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<7xi32>
    %4 = call @_where_1(%1, %3, %arg1) : (tensor<7xi1>, tensor<7xi32>, tensor<7xi32>) -> tensor<7xi32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<7xi32>) -> tensor<7x1xi32>
    %c_1 = stablehlo.constant dense<4> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<7x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<7x1xi32>, tensor<7x1xi32>) -> tensor<7x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [1] : (tensor<1xi32>) -> tensor<1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<1x1xi32>) -> tensor<7x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<7x1xi32>, tensor<7x1xi32>) -> tensor<7x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<7x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [1] : (tensor<7x1xi1>, tensor<i1>) -> tensor<7xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 7, 1>}> : (tensor<7x5xf32>, tensor<7x1xi32>) -> tensor<7x7xf32>
    %14 = stablehlo.broadcast_in_dim %12, dims = [1] : (tensor<7xi1>) -> tensor<7x7xi1>
    %cst = stablehlo.constant dense<9.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<7x7xf32>
    %16 = stablehlo.select %14, %13, %15 : tensor<7x7xi1>, tensor<7x7xf32>
    return %16 : tensor<7x7xf32>
  }
  func.func private @_where_1(%arg0: tensor<7xi1>, %arg1: tensor<7xi32>, %arg2: tensor<7xi32>) -> tensor<7xi32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<7xi1>, tensor<7xi32>
    return %0 : tensor<7xi32>
  }
}
