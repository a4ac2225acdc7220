module @jit_compute attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<7x4x4xf32>, %arg1: tensor<7x4x2xf32>) -> (tensor<7x2x4xf32> {jax.result_info = "result[0]"}, tensor<7x2x4xf32> {jax.result_info = "result[1]"}, tensor<7x2x4xf32> {jax.result_info = "result[2]"}, tensor<7x2x4xf32> {jax.result_info = "result[3]"}, tensor<7x4x2xf32> {jax.result_info = "result[4]"}, tensor<7x4x2xf32> {jax.result_info = "result[5]"}, tensor<7x4x2xf32> {jax.result_info = "result[6]"}, tensor<7x4x2xf32> {jax.result_info = "result[7]"}, tensor<7x4x2xf32> {jax.result_info = "result[8]"}, tensor<7x4x4xf32> {jax.result_info = "result[9]"}, tensor<7x4x4xf32> {jax.result_info = "result[10]"}) {
    %0 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<7x4x2xf32>) -> tensor<7x2x4xf32>
    %1 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %0) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 82 : ui8, trans_x = 78 : ui8, uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=2, m=4, n=2, o=4}, custom>} : (tensor<7x4x4xf32>, tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
    %2 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<7x4x2xf32>) -> tensor<7x2x4xf32>
    %3 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %2) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 82 : ui8, trans_x = 84 : ui8, uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=2, m=4, n=2, o=4}, custom>} : (tensor<7x4x4xf32>, tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
    %4 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<7x4x2xf32>) -> tensor<7x2x4xf32>
    %5 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %4) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 82 : ui8, trans_x = 78 : ui8, uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=2, m=4, n=2, o=4}, custom>} : (tensor<7x4x4xf32>, tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
    %6 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<7x4x2xf32>) -> tensor<7x2x4xf32>
    %7 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %6) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 82 : ui8, trans_x = 84 : ui8, uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=2, m=4, n=2, o=4}, custom>} : (tensor<7x4x4xf32>, tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
    %8 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %arg1) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 78 : ui8, uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=4, m=2, n=4, o=2}, custom>} : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %9 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %arg1) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 84 : ui8, uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=4, m=2, n=4, o=2}, custom>} : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %10 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %arg1) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 78 : ui8, uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=4, m=2, n=4, o=2}, custom>} : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %11 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %arg1) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 84 : ui8, uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=4, m=2, n=4, o=2}, custom>} : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %12 = stablehlo.custom_call @lapack_strsm_ffi(%arg0, %arg1) {backend_config = "", mhlo.backend_config = {diag = 85 : ui8, side = 76 : ui8, trans_x = 78 : ui8, uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=7, j=4, k=4, l=4, m=2, n=4, o=2}, custom>} : (tensor<7x4x4xf32>, tensor<7x4x2xf32>) -> tensor<7x4x2xf32>
    %13 = stablehlo.transpose %arg0, dims = [0, 2, 1] : (tensor<7x4x4xf32>) -> tensor<7x4x4xf32>
    %14 = stablehlo.add %arg0, %13 : tensor<7x4x4xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %16 = stablehlo.divide %14, %15 : tensor<7x4x4xf32>
    %17:2 = stablehlo.custom_call @lapack_spotrf_ffi(%16) {backend_config = "", mhlo.backend_config = {uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i]) {i=7, j=4, k=4, l=4, m=4}, custom>} : (tensor<7x4x4xf32>) -> (tensor<7x4x4xf32>, tensor<7xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %18 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %19 = stablehlo.compare EQ, %17#1, %18, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0] : (tensor<7xi1>) -> tensor<7x1x1xi1>
    %cst_0 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %22 = stablehlo.broadcast_in_dim %20, dims = [0, 1, 2] : (tensor<7x1x1xi1>) -> tensor<7x4x4xi1>
    %23 = stablehlo.select %22, %17#0, %21 : tensor<7x4x4xi1>, tensor<7x4x4xf32>
    %24 = stablehlo.iota dim = 0 : tensor<4x4xi64>
    %c_1 = stablehlo.constant dense<0> : tensor<i64>
    %25 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<4x4xi64>
    %26 = stablehlo.add %24, %25 : tensor<4x4xi64>
    %27 = stablehlo.iota dim = 1 : tensor<4x4xi64>
    %28 = stablehlo.compare GE, %26, %27, SIGNED : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
    %29 = stablehlo.broadcast_in_dim %28, dims = [1, 2] : (tensor<4x4xi1>) -> tensor<7x4x4xi1>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %31 = stablehlo.select %29, %23, %30 : tensor<7x4x4xi1>, tensor<7x4x4xf32>
    %32 = stablehlo.iota dim = 0 : tensor<4x4xi64>
    %33 = stablehlo.iota dim = 1 : tensor<4x4xi64>
    %c_3 = stablehlo.constant dense<0> : tensor<i64>
    %34 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i64>) -> tensor<4x4xi64>
    %35 = stablehlo.add %32, %34 : tensor<4x4xi64>
    %36 = stablehlo.compare EQ, %35, %33, SIGNED : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
    %37 = stablehlo.convert %36 : (tensor<4x4xi1>) -> tensor<4x4xf32>
    %cst_4 = stablehlo.constant dense<5.000000e+00> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
    %39 = stablehlo.multiply %38, %37 : tensor<4x4xf32>
    %40 = stablehlo.broadcast_in_dim %39, dims = [1, 2] : (tensor<4x4xf32>) -> tensor<1x4x4xf32>
    %41 = stablehlo.broadcast_in_dim %40, dims = [0, 1, 2] : (tensor<1x4x4xf32>) -> tensor<7x4x4xf32>
    %42 = stablehlo.subtract %arg0, %41 : tensor<7x4x4xf32>
    %43 = stablehlo.transpose %42, dims = [0, 2, 1] : (tensor<7x4x4xf32>) -> tensor<7x4x4xf32>
    %44 = stablehlo.add %42, %43 : tensor<7x4x4xf32>
    %cst_5 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %45 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %46 = stablehlo.divide %44, %45 : tensor<7x4x4xf32>
    %47:2 = stablehlo.custom_call @lapack_spotrf_ffi(%46) {backend_config = "", mhlo.backend_config = {uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i]) {i=7, j=4, k=4, l=4, m=4}, custom>} : (tensor<7x4x4xf32>) -> (tensor<7x4x4xf32>, tensor<7xi32>)
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %48 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<7xi32>
    %49 = stablehlo.compare EQ, %47#1, %48, SIGNED : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %50 = stablehlo.broadcast_in_dim %49, dims = [0] : (tensor<7xi1>) -> tensor<7x1x1xi1>
    %cst_7 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %51 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %52 = stablehlo.broadcast_in_dim %50, dims = [0, 1, 2] : (tensor<7x1x1xi1>) -> tensor<7x4x4xi1>
    %53 = stablehlo.select %52, %47#0, %51 : tensor<7x4x4xi1>, tensor<7x4x4xf32>
    %54 = stablehlo.iota dim = 0 : tensor<4x4xi64>
    %c_8 = stablehlo.constant dense<0> : tensor<i64>
    %55 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i64>) -> tensor<4x4xi64>
    %56 = stablehlo.add %54, %55 : tensor<4x4xi64>
    %57 = stablehlo.iota dim = 1 : tensor<4x4xi64>
    %58 = stablehlo.compare GE, %56, %57, SIGNED : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
    %59 = stablehlo.broadcast_in_dim %58, dims = [1, 2] : (tensor<4x4xi1>) -> tensor<7x4x4xi1>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %60 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<7x4x4xf32>
    %61 = stablehlo.select %59, %53, %60 : tensor<7x4x4xi1>, tensor<7x4x4xf32>
    return %1, %3, %5, %7, %8, %9, %10, %11, %12, %31, %61 : tensor<7x2x4xf32>, tensor<7x2x4xf32>, tensor<7x2x4xf32>, tensor<7x2x4xf32>, tensor<7x4x2xf32>, tensor<7x4x2xf32>, tensor<7x4x2xf32>, tensor<7x4x2xf32>, tensor<7x4x2xf32>, tensor<7x4x4xf32>, tensor<7x4x4xf32>
  }
}
