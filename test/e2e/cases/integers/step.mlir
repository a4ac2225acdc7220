module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x3xi32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<3xui16> {tf.aliasing_output = 1 : i32}, %arg2: tensor<i64> {tf.aliasing_output = 2 : i32}, %arg3: tensor<11x6xi8>, %arg4: tensor<11xui8>) -> (tensor<6x3xi32> {jax.result_info = "result[0][0]"}, tensor<3xui16> {jax.result_info = "result[0][1]"}, tensor<i64> {jax.result_info = "result[0][2]"}, tensor<11xi64> {jax.result_info = "result[1]"}, tensor<ui32> {jax.result_info = "result[2]"}, tensor<i8> {jax.result_info = "result[3]"}, tensor<ui64> {jax.result_info = "result[4]"}) {
    %0 = stablehlo.convert %arg3 : (tensor<11x6xi8>) -> tensor<11x6xi32>
    %1 = stablehlo.dot_general %0, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<11x6xi32>, tensor<6x3xi32>) -> tensor<11x3xi32>
    %2 = call @argmax(%1) : (tensor<11x3xi32>) -> tensor<11xi64>
    %3 = call @_one_hot(%arg4) : (tensor<11xui8>) -> tensor<11x3xi32>
    %4 = call @_one_hot_0(%2) : (tensor<11xi64>) -> tensor<11x3xi32>
    %5 = stablehlo.transpose %0, dims = [1, 0] : (tensor<11x6xi32>) -> tensor<6x11xi32>
    %6 = stablehlo.subtract %3, %4 : tensor<11x3xi32>
    %7 = stablehlo.dot_general %5, %6, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x11xi32>, tensor<11x3xi32>) -> tensor<6x3xi32>
    %c = stablehlo.constant dense<3> : tensor<i64>
    %8 = call @floor_divide(%7, %c) : (tensor<6x3xi32>, tensor<i64>) -> tensor<6x3xi32>
    %9 = stablehlo.add %arg0, %8 : tensor<6x3xi32>
    %10 = stablehlo.convert %arg4 : (tensor<11xui8>) -> tensor<11xi32>
    %11 = stablehlo.broadcast_in_dim %10, dims = [0] : (tensor<11xi32>) -> tensor<11x1xi32>
    %c_0 = stablehlo.constant dense<20000> : tensor<ui16>
    %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<ui16>) -> tensor<11xui16>
    %13 = "stablehlo.scatter"(%arg1, %11, %12) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg5: tensor<ui16>, %arg6: tensor<ui16>):
      %27 = stablehlo.add %arg5, %arg6 : tensor<ui16>
      stablehlo.return %27 : tensor<ui16>
    }) : (tensor<3xui16>, tensor<11x1xi32>, tensor<11xui16>) -> tensor<3xui16>
    %14 = stablehlo.convert %arg3 : (tensor<11x6xi8>) -> tensor<11x6xi64>
    %c_1 = stablehlo.constant dense<40> : tensor<i64>
    %15 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<11x6xi64>
    %16 = stablehlo.shift_left %14, %15 : tensor<11x6xi64>
    %c_2 = stablehlo.constant dense<0> : tensor<i64>
    %17 = stablehlo.reduce(%16 init: %c_2) applies stablehlo.add across dimensions = [0, 1] : (tensor<11x6xi64>, tensor<i64>) -> tensor<i64>
    %18 = stablehlo.add %arg2, %17 : tensor<i64>
    %19 = stablehlo.convert %arg3 : (tensor<11x6xi8>) -> tensor<11x6xui32>
    %c_3 = stablehlo.constant dense<2654435761> : tensor<ui32>
    %20 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<ui32>) -> tensor<11x6xui32>
    %21 = stablehlo.multiply %19, %20 : tensor<11x6xui32>
    %c_4 = stablehlo.constant dense<0> : tensor<ui32>
    %22 = stablehlo.reduce(%21 init: %c_4) applies stablehlo.maximum across dimensions = [0, 1] : (tensor<11x6xui32>, tensor<ui32>) -> tensor<ui32>
    %c_5 = stablehlo.constant dense<127> : tensor<i8>
    %23 = stablehlo.reduce(%arg3 init: %c_5) applies stablehlo.minimum across dimensions = [0, 1] : (tensor<11x6xi8>, tensor<i8>) -> tensor<i8>
    %c_6 = stablehlo.constant dense<7> : tensor<i64>
    %24 = call @remainder(%21, %c_6) : (tensor<11x6xui32>, tensor<i64>) -> tensor<11x6xui32>
    %25 = stablehlo.convert %24 : (tensor<11x6xui32>) -> tensor<11x6xui64>
    %c_7 = stablehlo.constant dense<0> : tensor<ui64>
    %26 = stablehlo.reduce(%25 init: %c_7) applies stablehlo.add across dimensions = [0, 1] : (tensor<11x6xui64>, tensor<ui64>) -> tensor<ui64>
    return %9, %13, %18, %2, %22, %23, %26 : tensor<6x3xi32>, tensor<3xui16>, tensor<i64>, tensor<11xi64>, tensor<ui32>, tensor<i8>, tensor<ui64>
  }
  func.func private @argmax(%arg0: tensor<11x3xi32>) -> tensor<11xi64> {
    %0 = stablehlo.iota dim = 1 : tensor<11x3xi64>
    %c = stablehlo.constant dense<-2147483648> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i64>
    %1:2 = stablehlo.reduce(%arg0 init: %c), (%0 init: %c_0) across dimensions = [1] : (tensor<11x3xi32>, tensor<11x3xi64>, tensor<i32>, tensor<i64>) -> (tensor<11xi32>, tensor<11xi64>)
     reducer(%arg1: tensor<i32>, %arg3: tensor<i32>) (%arg2: tensor<i64>, %arg4: tensor<i64>)  {
      %2 = stablehlo.compare GT, %arg1, %arg3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<i32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i64>
      stablehlo.return %9, %10 : tensor<i32>, tensor<i64>
    }
    return %1#1 : tensor<11xi64>
  }
  func.func private @_one_hot(%arg0: tensor<11xui8>) -> tensor<11x3xi32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0] : (tensor<11xui8>) -> tensor<11x1xui8>
    %1 = stablehlo.iota dim = 1 : tensor<1x3xui8>
    %2 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<11x1xui8>) -> tensor<11x3xui8>
    %3 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<1x3xui8>) -> tensor<11x3xui8>
    %4 = stablehlo.compare EQ, %2, %3, UNSIGNED : (tensor<11x3xui8>, tensor<11x3xui8>) -> tensor<11x3xi1>
    %5 = stablehlo.convert %4 : (tensor<11x3xi1>) -> tensor<11x3xi32>
    return %5 : tensor<11x3xi32>
  }
  func.func private @_one_hot_0(%arg0: tensor<11xi64>) -> tensor<11x3xi32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0] : (tensor<11xi64>) -> tensor<11x1xi64>
    %1 = stablehlo.iota dim = 1 : tensor<1x3xi64>
    %2 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<11x1xi64>) -> tensor<11x3xi64>
    %3 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<1x3xi64>) -> tensor<11x3xi64>
    %4 = stablehlo.compare EQ, %2, %3, SIGNED : (tensor<11x3xi64>, tensor<11x3xi64>) -> tensor<11x3xi1>
    %5 = stablehlo.convert %4 : (tensor<11x3xi1>) -> tensor<11x3xi32>
    return %5 : tensor<11x3xi32>
  }
  func.func private @floor_divide(%arg0: tensor<6x3xi32>, %arg1: tensor<i64>) -> tensor<6x3xi32> {
    %0 = stablehlo.convert %arg1 : (tensor<i64>) -> tensor<i32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<6x3xi32>
    %2 = stablehlo.divide %arg0, %1 : tensor<6x3xi32>
    %3 = stablehlo.sign %arg0 : tensor<6x3xi32>
    %4 = stablehlo.sign %0 : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<6x3xi32>
    %6 = stablehlo.compare NE, %3, %5, SIGNED : (tensor<6x3xi32>, tensor<6x3xi32>) -> tensor<6x3xi1>
    %7 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<6x3xi32>
    %8 = stablehlo.remainder %arg0, %7 : tensor<6x3xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<6x3xi32>
    %10 = stablehlo.compare NE, %8, %9, SIGNED : (tensor<6x3xi32>, tensor<6x3xi32>) -> tensor<6x3xi1>
    %11 = stablehlo.and %6, %10 : tensor<6x3xi1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<6x3xi32>
    %13 = stablehlo.subtract %2, %12 : tensor<6x3xi32>
    %14 = call @_where(%11, %13, %2) : (tensor<6x3xi1>, tensor<6x3xi32>, tensor<6x3xi32>) -> tensor<6x3xi32>
    return %14 : tensor<6x3xi32>
  }
  func.func private @_where(%arg0: tensor<6x3xi1>, %arg1: tensor<6x3xi32>, %arg2: tensor<6x3xi32>) -> tensor<6x3xi32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<6x3xi1>, tensor<6x3xi32>
    return %0 : tensor<6x3xi32>
  }
  func.func private @remainder(%arg0: tensor<11x6xui32>, %arg1: tensor<i64>) -> tensor<11x6xui32> {
    %0 = stablehlo.convert %arg1 : (tensor<i64>) -> tensor<ui32>
    %c = stablehlo.constant dense<0> : tensor<ui32>
    %1 = stablehlo.compare EQ, %0, %c, UNSIGNED : (tensor<ui32>, tensor<ui32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1> : tensor<ui32>
    %2 = call @_where_1(%1, %c_0, %0) : (tensor<i1>, tensor<ui32>, tensor<ui32>) -> tensor<ui32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<ui32>) -> tensor<11x6xui32>
    %4 = stablehlo.remainder %arg0, %3 : tensor<11x6xui32>
    %c_1 = stablehlo.constant dense<0> : tensor<ui32>
    %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<ui32>) -> tensor<11x6xui32>
    %6 = stablehlo.compare NE, %4, %5, UNSIGNED : (tensor<11x6xui32>, tensor<11x6xui32>) -> tensor<11x6xi1>
    %c_2 = stablehlo.constant dense<0> : tensor<ui32>
    %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<ui32>) -> tensor<11x6xui32>
    %8 = stablehlo.compare LT, %4, %7, UNSIGNED : (tensor<11x6xui32>, tensor<11x6xui32>) -> tensor<11x6xi1>
    %c_3 = stablehlo.constant dense<0> : tensor<ui32>
    %9 = stablehlo.compare LT, %2, %c_3, UNSIGNED : (tensor<ui32>, tensor<ui32>) -> tensor<i1>
    %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<11x6xi1>
    %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<11x6xi1>, tensor<11x6xi1>) -> tensor<11x6xi1>
    %12 = stablehlo.and %11, %6 : tensor<11x6xi1>
    %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<ui32>) -> tensor<11x6xui32>
    %14 = stablehlo.add %4, %13 : tensor<11x6xui32>
    %15 = stablehlo.select %12, %14, %4 : tensor<11x6xi1>, tensor<11x6xui32>
    return %15 : tensor<11x6xui32>
  }
  func.func private @_where_1(%arg0: tensor<i1>, %arg1: tensor<ui32>, %arg2: tensor<ui32>) -> tensor<ui32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<ui32>
    return %0 : tensor<ui32>
  }
}
