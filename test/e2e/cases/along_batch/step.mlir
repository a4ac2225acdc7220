module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x12xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<12x3xf32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<10x6xf32>, %arg3: tensor<10x3xf32>) -> (tensor<6x12xf32> {jax.result_info = "result[0][0]"}, tensor<12x3xf32> {jax.result_info = "result[0][1]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg2, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x6xf32>, tensor<6x12xf32>) -> tensor<10x12xf32>
    %1 = stablehlo.tanh %0 : tensor<10x12xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10x12xf32>
    %3 = stablehlo.subtract %2, %1 : tensor<10x12xf32>
    %4 = stablehlo.dot_general %1, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<12x3xf32>) -> tensor<10x3xf32>
    %5 = stablehlo.subtract %4, %arg3 : tensor<10x3xf32>
    %6 = stablehlo.multiply %5, %5 : tensor<10x3xf32>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %8 = stablehlo.multiply %7, %5 : tensor<10x3xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<10xf32>
    %10:2 = call @sort(%9) : (tensor<10xf32>) -> (tensor<10xf32>, tensor<10x1xui32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_2 = stablehlo.constant dense<1> : tensor<i32>
    %11 = call @_linspace(%c, %c_2) : (tensor<i32>, tensor<i32>) -> tensor<10xf32>
    %12 = stablehlo.dot_general %10#0, %11, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10xf32>, tensor<10xf32>) -> tensor<f32>
    %values, %indices = chlo.top_k(%9, k = 3) : tensor<10xf32> -> (tensor<3xf32>, tensor<3xi32>)
    %13 = stablehlo.reshape %indices : (tensor<3xi32>) -> tensor<3x1xi32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.reduce(%values init: %cst_3) applies stablehlo.add across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
    %15 = stablehlo.add %12, %14 : tensor<f32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %16 = stablehlo.reduce(%5 init: %cst_4) applies stablehlo.maximum across dimensions = [0] : (tensor<10x3xf32>, tensor<f32>) -> tensor<3xf32>
    %17 = stablehlo.reshape %16 : (tensor<3xf32>) -> tensor<1x3xf32>
    %18 = stablehlo.broadcast_in_dim %17, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<10x3xf32>
    %19 = stablehlo.compare EQ, %5, %18, FLOAT : (tensor<10x3xf32>, tensor<10x3xf32>) -> tensor<10x3xi1>
    %20 = stablehlo.convert %19 : (tensor<10x3xi1>) -> tensor<10x3xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %21 = stablehlo.reduce(%20 init: %cst_5) applies stablehlo.add across dimensions = [0] : (tensor<10x3xf32>, tensor<f32>) -> tensor<3xf32>
    %cst_6 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %23 = stablehlo.maximum %22, %16 : tensor<3xf32>
    %24 = stablehlo.compare EQ, %16, %23, FLOAT : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %cst_7 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %25 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %26 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %27 = stablehlo.select %24, %25, %26 : tensor<3xi1>, tensor<3xf32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %28 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %29 = stablehlo.compare EQ, %28, %23, FLOAT : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %cst_10 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %cst_11 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %31 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %32 = stablehlo.select %29, %30, %31 : tensor<3xi1>, tensor<3xf32>
    %33 = stablehlo.divide %27, %32 : tensor<3xf32>
    %34 = stablehlo.broadcast_in_dim %23, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
    %35 = stablehlo.broadcast_in_dim %34, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<10x3xf32>
    %36 = stablehlo.subtract %5, %35 : tensor<10x3xf32>
    %37 = stablehlo.exponential %36 : tensor<10x3xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %38 = stablehlo.reduce(%37 init: %cst_12) applies stablehlo.add across dimensions = [0] : (tensor<10x3xf32>, tensor<f32>) -> tensor<3xf32>
    %39 = stablehlo.broadcast_in_dim %38, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
    %40 = stablehlo.broadcast_in_dim %39, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<10x3xf32>
    %41 = stablehlo.divide %37, %40 : tensor<10x3xf32>
    %42 = stablehlo.multiply %39, %39 : tensor<1x3xf32>
    %cst_13 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %43 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<1x3xf32>
    %44 = stablehlo.divide %43, %42 : tensor<1x3xf32>
    %45 = stablehlo.multiply %41, %arg3 : tensor<10x3xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %46 = stablehlo.reduce(%45 init: %cst_14) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
    %47 = call @cumsum(%5) : (tensor<10x3xf32>) -> tensor<10x3xf32>
    %48 = stablehlo.multiply %47, %47 : tensor<10x3xf32>
    %cst_15 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %49 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %50 = stablehlo.multiply %49, %47 : tensor<10x3xf32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %51 = stablehlo.reduce(%48 init: %cst_16) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
    %cst_17 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %52 = stablehlo.divide %51, %cst_17 : tensor<f32>
    %53 = stablehlo.add %46, %52 : tensor<f32>
    %54 = stablehlo.reverse %5, dims = [0] : tensor<10x3xf32>
    %55 = stablehlo.multiply %54, %arg3 : tensor<10x3xf32>
    %cst_18 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %56 = stablehlo.reduce(%55 init: %cst_18) applies stablehlo.add across dimensions = [0, 1] : (tensor<10x3xf32>, tensor<f32>) -> tensor<f32>
    %cst_19 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %57 = stablehlo.divide %56, %cst_19 : tensor<f32>
    %58 = stablehlo.slice %5 [1:10, 0:3] : (tensor<10x3xf32>) -> tensor<9x3xf32>
    %59 = stablehlo.slice %5 [0:9, 0:3] : (tensor<10x3xf32>) -> tensor<9x3xf32>
    %60 = stablehlo.multiply %58, %59 : tensor<9x3xf32>
    %cst_20 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %61 = stablehlo.reduce(%60 init: %cst_20) applies stablehlo.add across dimensions = [0, 1] : (tensor<9x3xf32>, tensor<f32>) -> tensor<f32>
    %cst_21 = stablehlo.constant dense<2.700000e+01> : tensor<f32>
    %62 = stablehlo.divide %61, %cst_21 : tensor<f32>
    %63 = stablehlo.add %57, %62 : tensor<f32>
    %64 = stablehlo.add %15, %53 : tensor<f32>
    %65 = stablehlo.add %64, %63 : tensor<f32>
    %cst_22 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %66 = stablehlo.multiply %cst_22, %65 : tensor<f32>
    %cst_23 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %cst_24 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %67 = stablehlo.multiply %cst_23, %cst_24 : tensor<f32>
    %cst_25 = stablehlo.constant dense<2.700000e+01> : tensor<f32>
    %68 = stablehlo.divide %67, %cst_25 : tensor<f32>
    %69 = stablehlo.broadcast_in_dim %68, dims = [] : (tensor<f32>) -> tensor<9x3xf32>
    %70 = stablehlo.multiply %58, %69 : tensor<9x3xf32>
    %71 = stablehlo.multiply %69, %59 : tensor<9x3xf32>
    %cst_26 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %72 = stablehlo.pad %70, %cst_26, low = [0, 0], high = [1, 0], interior = [0, 0] : (tensor<9x3xf32>, tensor<f32>) -> tensor<10x3xf32>
    %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %73 = stablehlo.pad %71, %cst_27, low = [1, 0], high = [0, 0], interior = [0, 0] : (tensor<9x3xf32>, tensor<f32>) -> tensor<10x3xf32>
    %74 = stablehlo.add %72, %73 : tensor<10x3xf32>
    %cst_28 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %75 = stablehlo.divide %67, %cst_28 : tensor<f32>
    %76 = stablehlo.broadcast_in_dim %75, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %77 = stablehlo.multiply %76, %arg3 : tensor<10x3xf32>
    %78 = stablehlo.reverse %77, dims = [0] : tensor<10x3xf32>
    %79 = stablehlo.add %74, %78 : tensor<10x3xf32>
    %cst_29 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %80 = stablehlo.divide %67, %cst_29 : tensor<f32>
    %81 = stablehlo.broadcast_in_dim %80, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %82 = stablehlo.multiply %81, %50 : tensor<10x3xf32>
    %83 = call @cumsum_1(%82) : (tensor<10x3xf32>) -> tensor<10x3xf32>
    %84 = stablehlo.add %79, %83 : tensor<10x3xf32>
    %85 = stablehlo.broadcast_in_dim %67, dims = [] : (tensor<f32>) -> tensor<10x3xf32>
    %86 = stablehlo.multiply %85, %arg3 : tensor<10x3xf32>
    %87 = stablehlo.broadcast_in_dim %44, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<10x3xf32>
    %88 = stablehlo.multiply %86, %87 : tensor<10x3xf32>
    %89 = stablehlo.multiply %88, %37 : tensor<10x3xf32>
    %cst_30 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %90 = stablehlo.reduce(%89 init: %cst_30) applies stablehlo.add across dimensions = [0] : (tensor<10x3xf32>, tensor<f32>) -> tensor<3xf32>
    %91 = stablehlo.reshape %90 : (tensor<3xf32>) -> tensor<1x3xf32>
    %92 = stablehlo.negate %91 : tensor<1x3xf32>
    %93 = stablehlo.broadcast_in_dim %39, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<10x3xf32>
    %94 = stablehlo.divide %86, %93 : tensor<10x3xf32>
    %cst_31 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %95 = stablehlo.reduce(%92 init: %cst_31) applies stablehlo.add across dimensions = [0] : (tensor<1x3xf32>, tensor<f32>) -> tensor<3xf32>
    %96 = stablehlo.broadcast_in_dim %95, dims = [1] : (tensor<3xf32>) -> tensor<10x3xf32>
    %97 = stablehlo.add %94, %96 : tensor<10x3xf32>
    %98 = stablehlo.multiply %97, %37 : tensor<10x3xf32>
    %99 = stablehlo.add %84, %98 : tensor<10x3xf32>
    %100 = stablehlo.broadcast_in_dim %67, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %cst_32 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %101 = stablehlo.broadcast_in_dim %cst_32, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %102 = "stablehlo.scatter"(%101, %13, %100) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %123 = stablehlo.add %arg4, %arg5 : tensor<f32>
      stablehlo.return %123 : tensor<f32>
    }) : (tensor<10xf32>, tensor<3x1xi32>, tensor<3xf32>) -> tensor<10xf32>
    %103 = stablehlo.dot_general %67, %11, contracting_dims = [] x [], precision = [DEFAULT, DEFAULT] : (tensor<f32>, tensor<10xf32>) -> tensor<10xf32>
    %104 = call @sort_3(%10#1, %103) : (tensor<10x1xui32>, tensor<10xf32>) -> tensor<10xf32>
    %105 = stablehlo.add %102, %104 : tensor<10xf32>
    %106 = stablehlo.broadcast_in_dim %105, dims = [0] : (tensor<10xf32>) -> tensor<10x3xf32>
    %107 = stablehlo.multiply %106, %8 : tensor<10x3xf32>
    %108 = stablehlo.add %99, %107 : tensor<10x3xf32>
    %109 = stablehlo.dot_general %108, %1, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<10x12xf32>) -> tensor<3x12xf32>
    %110 = stablehlo.transpose %109, dims = [1, 0] : (tensor<3x12xf32>) -> tensor<12x3xf32>
    %111 = stablehlo.dot_general %108, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<10x3xf32>, tensor<12x3xf32>) -> tensor<10x12xf32>
    %112 = stablehlo.multiply %111, %3 : tensor<10x12xf32>
    %113 = stablehlo.multiply %112, %1 : tensor<10x12xf32>
    %114 = stablehlo.add %112, %113 : tensor<10x12xf32>
    %115 = stablehlo.dot_general %114, %arg2, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<10x12xf32>, tensor<10x6xf32>) -> tensor<12x6xf32>
    %116 = stablehlo.transpose %115, dims = [1, 0] : (tensor<12x6xf32>) -> tensor<6x12xf32>
    %cst_33 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %117 = stablehlo.broadcast_in_dim %cst_33, dims = [] : (tensor<f32>) -> tensor<6x12xf32>
    %118 = stablehlo.multiply %117, %116 : tensor<6x12xf32>
    %119 = stablehlo.subtract %arg0, %118 : tensor<6x12xf32>
    %cst_34 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %120 = stablehlo.broadcast_in_dim %cst_34, dims = [] : (tensor<f32>) -> tensor<12x3xf32>
    %121 = stablehlo.multiply %120, %110 : tensor<12x3xf32>
    %122 = stablehlo.subtract %arg1, %121 : tensor<12x3xf32>
    return %119, %122, %66 : tensor<6x12xf32>, tensor<12x3xf32>, tensor<f32>
  }
  func.func private @sort(%arg0: tensor<10xf32>) -> (tensor<10xf32>, tensor<10x1xui32>) {
    %0 = stablehlo.iota dim = 0 : tensor<10xui32>
    %1:2 = "stablehlo.sort"(%arg0, %0) <{dimension = 0 : i64, is_stable = true}> ({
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
    }) : (tensor<10xf32>, tensor<10xui32>) -> (tensor<10xf32>, tensor<10xui32>)
    %2 = stablehlo.broadcast_in_dim %1#1, dims = [0] : (tensor<10xui32>) -> tensor<10x1xui32>
    return %1#0, %2 : tensor<10xf32>, tensor<10x1xui32>
  }
  func.func private @_linspace(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<10xf32> {
    %0 = stablehlo.convert %arg0 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %2 = stablehlo.subtract %1, %0 : tensor<f32>
    %cst = stablehlo.constant dense<9.000000e+00> : tensor<f32>
    %3 = stablehlo.divide %2, %cst : tensor<f32>
    %4 = stablehlo.iota dim = 0 : tensor<9xf32>
    %cst_0 = stablehlo.constant dense<9.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<9xf32>
    %6 = stablehlo.divide %4, %5 : tensor<9xf32>
    %7 = stablehlo.reshape %0 : (tensor<f32>) -> tensor<1xf32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<9xf32>
    %9 = stablehlo.subtract %8, %6 : tensor<9xf32>
    %10 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<1xf32>) -> tensor<9xf32>
    %11 = stablehlo.multiply %10, %9 : tensor<9xf32>
    %12 = stablehlo.reshape %1 : (tensor<f32>) -> tensor<1xf32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0] : (tensor<1xf32>) -> tensor<9xf32>
    %14 = stablehlo.multiply %13, %6 : tensor<9xf32>
    %15 = stablehlo.add %11, %14 : tensor<9xf32>
    %16 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %17 = stablehlo.concatenate %15, %16, dim = 0 : (tensor<9xf32>, tensor<1xf32>) -> tensor<10xf32>
    return %17 : tensor<10xf32>
  }
  func.func private @cumsum(%arg0: tensor<10x3xf32>) -> tensor<10x3xf32> {
    %0 = call @cumsum_0(%arg0) : (tensor<10x3xf32>) -> tensor<10x3xf32>
    return %0 : tensor<10x3xf32>
  }
  func.func private @cumsum_0(%arg0: tensor<10x3xf32>) -> tensor<10x3xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[9, 0], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 10, 1>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<10x3xf32>, tensor<f32>) -> tensor<10x3xf32>
    return %1 : tensor<10x3xf32>
  }
  func.func private @cumsum_1(%arg0: tensor<10x3xf32>) -> tensor<10x3xf32> {
    %0 = call @cumsum_2(%arg0) : (tensor<10x3xf32>) -> tensor<10x3xf32>
    return %0 : tensor<10x3xf32>
  }
  func.func private @cumsum_2(%arg0: tensor<10x3xf32>) -> tensor<10x3xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 9], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 10, 1>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<10x3xf32>, tensor<f32>) -> tensor<10x3xf32>
    return %1 : tensor<10x3xf32>
  }
  func.func private @sort_3(%arg0: tensor<10x1xui32>, %arg1: tensor<10xf32>) -> tensor<10xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<10xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<10xf32>, tensor<10x1xui32>, tensor<10xf32>) -> tensor<10xf32>
    return %1 : tensor<10xf32>
  }
}
