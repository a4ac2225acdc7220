module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<9x9xi32>, %arg1: tensor<9x9xi32>) -> (tensor<9x9xi8> {jax.result_info = "result[0]"}, tensor<9x9xui8> {jax.result_info = "result[1]"}, tensor<9x9xi32> {jax.result_info = "result[2]"}, tensor<9x9xui32> {jax.result_info = "result[3]"}, tensor<9x9xi64> {jax.result_info = "result[4]"}, tensor<9x9xi8> {jax.result_info = "result[5]"}, tensor<9x9xui8> {jax.result_info = "result[6]"}, tensor<9x9xi32> {jax.result_info = "result[7]"}, tensor<9x9xui32> {jax.result_info = "result[8]"}, tensor<9x9xi64> {jax.result_info = "result[9]"}, tensor<9x9xi8> {jax.result_info = "result[10]"}, tensor<9x9xui8> {jax.result_info = "result[11]"}, tensor<9x9xi32> {jax.result_info = "result[12]"}, tensor<9x9xui32> {jax.result_info = "result[13]"}, tensor<9x9xi64> {jax.result_info = "result[14]"}, tensor<9x9xi8> {jax.result_info = "result[15]"}, tensor<9x9xui8> {jax.result_info = "result[16]"}, tensor<9x9xi32> {jax.result_info = "result[17]"}, tensor<9x9xui32> {jax.result_info = "result[18]"}, tensor<9x9xi64> {jax.result_info = "result[19]"}, tensor<9x9xi8> {jax.result_info = "result[20]"}, tensor<9x9xui8> {jax.result_info = "result[21]"}, tensor<9x9xi32> {jax.result_info = "result[22]"}, tensor<9x9xui32> {jax.result_info = "result[23]"}, tensor<9x9xi64> {jax.result_info = "result[24]"}, tensor<9x9xi1> {jax.result_info = "result[25]"}, tensor<9x9xi1> {jax.result_info = "result[26]"}, tensor<9x9xi1> {jax.result_info = "result[27]"}, tensor<9x9xi1> {jax.result_info = "result[28]"}, tensor<9x9xi1> {jax.result_info = "result[29]"}, tensor<9x9xi8> {jax.result_info = "result[30]"}, tensor<9x9xui8> {jax.result_info = "result[31]"}, tensor<9x9xi32> {jax.result_info = "result[32]"}, tensor<9x9xui32> {jax.result_info = "result[33]"}, tensor<9x9xi64> {jax.result_info = "result[34]"}, tensor<9x9xi32> {jax.result_info = "result[35]"}, tensor<9x9xi32> {jax.result_info = "result[36]"}, tensor<9x9xi32> {jax.result_info = "result[37]"}, tensor<9x9xi32> {jax.result_info = "result[38]"}) {
    %0 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %1 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %2 = stablehlo.divide %0, %1 : tensor<9x9xi8>
    %3 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %4 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %5 = stablehlo.divide %3, %4 : tensor<9x9xui8>
    %6 = stablehlo.divide %arg0, %arg1 : tensor<9x9xi32>
    %7 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %8 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %9 = stablehlo.divide %7, %8 : tensor<9x9xui32>
    %10 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %11 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %12 = stablehlo.divide %10, %11 : tensor<9x9xi64>
    %13 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %14 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %15 = stablehlo.remainder %13, %14 : tensor<9x9xi8>
    %16 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %17 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %18 = stablehlo.remainder %16, %17 : tensor<9x9xui8>
    %19 = stablehlo.remainder %arg0, %arg1 : tensor<9x9xi32>
    %20 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %21 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %22 = stablehlo.remainder %20, %21 : tensor<9x9xui32>
    %23 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %24 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %25 = stablehlo.remainder %23, %24 : tensor<9x9xi64>
    %26 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %27 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %28 = stablehlo.shift_left %26, %27 : tensor<9x9xi8>
    %29 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %30 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %31 = stablehlo.shift_left %29, %30 : tensor<9x9xui8>
    %32 = stablehlo.shift_left %arg0, %arg1 : tensor<9x9xi32>
    %33 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %34 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %35 = stablehlo.shift_left %33, %34 : tensor<9x9xui32>
    %36 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %37 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %38 = stablehlo.shift_left %36, %37 : tensor<9x9xi64>
    %39 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %40 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %41 = stablehlo.shift_right_logical %39, %40 : tensor<9x9xi8>
    %42 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %43 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %44 = stablehlo.shift_right_logical %42, %43 : tensor<9x9xui8>
    %45 = stablehlo.shift_right_logical %arg0, %arg1 : tensor<9x9xi32>
    %46 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %47 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %48 = stablehlo.shift_right_logical %46, %47 : tensor<9x9xui32>
    %49 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %50 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %51 = stablehlo.shift_right_logical %49, %50 : tensor<9x9xi64>
    %52 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %53 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %54 = stablehlo.maximum %52, %53 : tensor<9x9xi8>
    %55 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %56 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %57 = stablehlo.maximum %55, %56 : tensor<9x9xui8>
    %58 = stablehlo.maximum %arg0, %arg1 : tensor<9x9xi32>
    %59 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %60 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %61 = stablehlo.maximum %59, %60 : tensor<9x9xui32>
    %62 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %63 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %64 = stablehlo.maximum %62, %63 : tensor<9x9xi64>
    %65 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %66 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %67 = stablehlo.compare LT, %65, %66, SIGNED : (tensor<9x9xi8>, tensor<9x9xi8>) -> tensor<9x9xi1>
    %68 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %69 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %70 = stablehlo.compare LT, %68, %69, UNSIGNED : (tensor<9x9xui8>, tensor<9x9xui8>) -> tensor<9x9xi1>
    %71 = stablehlo.compare LT, %arg0, %arg1, SIGNED : (tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi1>
    %72 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %73 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %74 = stablehlo.compare LT, %72, %73, UNSIGNED : (tensor<9x9xui32>, tensor<9x9xui32>) -> tensor<9x9xi1>
    %75 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %76 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %77 = stablehlo.compare LT, %75, %76, SIGNED : (tensor<9x9xi64>, tensor<9x9xi64>) -> tensor<9x9xi1>
    %78 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %79 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi8>
    %80 = stablehlo.shift_right_arithmetic %78, %79 : tensor<9x9xi8>
    %81 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %82 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui8>
    %83 = stablehlo.shift_right_arithmetic %81, %82 : tensor<9x9xui8>
    %84 = stablehlo.shift_right_arithmetic %arg0, %arg1 : tensor<9x9xi32>
    %85 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %86 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xui32>
    %87 = stablehlo.shift_right_arithmetic %85, %86 : tensor<9x9xui32>
    %88 = stablehlo.convert %arg0 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %89 = stablehlo.convert %arg1 : (tensor<9x9xi32>) -> tensor<9x9xi64>
    %90 = stablehlo.shift_right_arithmetic %88, %89 : tensor<9x9xi64>
    %91 = stablehlo.count_leading_zeros %arg0 : tensor<9x9xi32>
    %92 = stablehlo.abs %arg0 : tensor<9x9xi32>
    %93 = stablehlo.sign %arg0 : tensor<9x9xi32>
    %c = stablehlo.constant dense<7> : tensor<i32>
    %94 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %95 = stablehlo.and %arg1, %94 : tensor<9x9xi32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %96 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %97 = stablehlo.compare EQ, %arg0, %96, SIGNED : (tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi1>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %98 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %99 = stablehlo.compare NE, %95, %98, SIGNED : (tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi1>
    %100 = stablehlo.and %97, %99 : tensor<9x9xi1>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %c_3 = stablehlo.constant dense<1> : tensor<i32>
    %101 = call @_where(%100, %c_2, %c_3) : (tensor<9x9xi1>, tensor<i32>, tensor<i32>) -> tensor<9x9xi32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %102 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %103 = stablehlo.and %95, %102 : tensor<9x9xi32>
    %104 = stablehlo.multiply %101, %arg0 : tensor<9x9xi32>
    %105 = call @_where_0(%103, %104, %101) : (tensor<9x9xi32>, tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi32>
    %106 = stablehlo.multiply %arg0, %arg0 : tensor<9x9xi32>
    %c_5 = stablehlo.constant dense<1> : tensor<i32>
    %107 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %108 = stablehlo.shift_right_logical %95, %107 : tensor<9x9xi32>
    %c_6 = stablehlo.constant dense<1> : tensor<i32>
    %109 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %110 = stablehlo.and %108, %109 : tensor<9x9xi32>
    %111 = stablehlo.multiply %105, %106 : tensor<9x9xi32>
    %112 = call @_where_0(%110, %111, %105) : (tensor<9x9xi32>, tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi32>
    %113 = stablehlo.multiply %106, %106 : tensor<9x9xi32>
    %c_7 = stablehlo.constant dense<1> : tensor<i32>
    %114 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %115 = stablehlo.shift_right_logical %108, %114 : tensor<9x9xi32>
    %c_8 = stablehlo.constant dense<1> : tensor<i32>
    %116 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %117 = stablehlo.and %115, %116 : tensor<9x9xi32>
    %118 = stablehlo.multiply %112, %113 : tensor<9x9xi32>
    %119 = call @_where_0(%117, %118, %112) : (tensor<9x9xi32>, tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi32>
    %120 = stablehlo.multiply %113, %113 : tensor<9x9xi32>
    %c_9 = stablehlo.constant dense<1> : tensor<i32>
    %121 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %122 = stablehlo.shift_right_logical %115, %121 : tensor<9x9xi32>
    %c_10 = stablehlo.constant dense<1> : tensor<i32>
    %123 = stablehlo.broadcast_in_dim %c_10, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %124 = stablehlo.and %122, %123 : tensor<9x9xi32>
    %125 = stablehlo.multiply %119, %120 : tensor<9x9xi32>
    %126 = call @_where_0(%124, %125, %119) : (tensor<9x9xi32>, tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi32>
    %127 = stablehlo.multiply %120, %120 : tensor<9x9xi32>
    %c_11 = stablehlo.constant dense<1> : tensor<i32>
    %128 = stablehlo.broadcast_in_dim %c_11, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %129 = stablehlo.shift_right_logical %122, %128 : tensor<9x9xi32>
    %c_12 = stablehlo.constant dense<1> : tensor<i32>
    %130 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %131 = stablehlo.and %129, %130 : tensor<9x9xi32>
    %132 = stablehlo.multiply %126, %127 : tensor<9x9xi32>
    %133 = call @_where_0(%131, %132, %126) : (tensor<9x9xi32>, tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi32>
    %134 = stablehlo.multiply %127, %127 : tensor<9x9xi32>
    %c_13 = stablehlo.constant dense<1> : tensor<i32>
    %135 = stablehlo.broadcast_in_dim %c_13, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %136 = stablehlo.shift_right_logical %129, %135 : tensor<9x9xi32>
    %c_14 = stablehlo.constant dense<1> : tensor<i32>
    %137 = stablehlo.broadcast_in_dim %c_14, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %138 = stablehlo.and %136, %137 : tensor<9x9xi32>
    %139 = stablehlo.multiply %133, %134 : tensor<9x9xi32>
    %140 = call @_where_0(%138, %139, %133) : (tensor<9x9xi32>, tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi32>
    return %2, %5, %6, %9, %12, %15, %18, %19, %22, %25, %28, %31, %32, %35, %38, %41, %44, %45, %48, %51, %54, %57, %58, %61, %64, %67, %70, %71, %74, %77, %80, %83, %84, %87, %90, %91, %92, %93, %140 : tensor<9x9xi8>, tensor<9x9xui8>, tensor<9x9xi32>, tensor<9x9xui32>, tensor<9x9xi64>, tensor<9x9xi8>, tensor<9x9xui8>, tensor<9x9xi32>, tensor<9x9xui32>, tensor<9x9xi64>, tensor<9x9xi8>, tensor<9x9xui8>, tensor<9x9xi32>, tensor<9x9xui32>, tensor<9x9xi64>, tensor<9x9xi8>, tensor<9x9xui8>, tensor<9x9xi32>, tensor<9x9xui32>, tensor<9x9xi64>, tensor<9x9xi8>, tensor<9x9xui8>, tensor<9x9xi32>, tensor<9x9xui32>, tensor<9x9xi64>, tensor<9x9xi1>, tensor<9x9xi1>, tensor<9x9xi1>, tensor<9x9xi1>, tensor<9x9xi1>, tensor<9x9xi8>, tensor<9x9xui8>, tensor<9x9xi32>, tensor<9x9xui32>, tensor<9x9xi64>, tensor<9x9xi32>, tensor<9x9xi32>, tensor<9x9xi32>, tensor<9x9xi32>
  }
  func.func private @_where(%arg0: tensor<9x9xi1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<9x9xi32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %1 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %2 = stablehlo.select %arg0, %0, %1 : tensor<9x9xi1>, tensor<9x9xi32>
    return %2 : tensor<9x9xi32>
  }
  func.func private @_where_0(%arg0: tensor<9x9xi32>, %arg1: tensor<9x9xi32>, %arg2: tensor<9x9xi32>) -> tensor<9x9xi32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<9x9xi32>
    %1 = stablehlo.compare NE, %arg0, %0, SIGNED : (tensor<9x9xi32>, tensor<9x9xi32>) -> tensor<9x9xi1>
    %2 = stablehlo.select %1, %arg1, %arg2 : tensor<9x9xi1>, tensor<9x9xi32>
    return %2 : tensor<9x9xi32>
  }
}
