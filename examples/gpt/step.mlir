module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<16x65xui8>, %arg1: tensor<256x64xf32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<64xf32> {tf.aliasing_output = 2 : i32}, %arg3: tensor<64xf32> {tf.aliasing_output = 3 : i32}, %arg4: tensor<64x64xf32> {tf.aliasing_output = 4 : i32}, %arg5: tensor<64xf32> {tf.aliasing_output = 5 : i32}, %arg6: tensor<64x256xf32> {tf.aliasing_output = 6 : i32}, %arg7: tensor<256x64xf32> {tf.aliasing_output = 7 : i32}, %arg8: tensor<64x192xf32> {tf.aliasing_output = 8 : i32}, %arg9: tensor<64xf32> {tf.aliasing_output = 9 : i32}, %arg10: tensor<64x64xf32> {tf.aliasing_output = 10 : i32}, %arg11: tensor<64xf32> {tf.aliasing_output = 11 : i32}, %arg12: tensor<64x256xf32> {tf.aliasing_output = 12 : i32}, %arg13: tensor<256x64xf32> {tf.aliasing_output = 13 : i32}, %arg14: tensor<64x192xf32> {tf.aliasing_output = 14 : i32}, %arg15: tensor<64x64xf32> {tf.aliasing_output = 15 : i32}, %arg16: tensor<i32> {tf.aliasing_output = 16 : i32}, %arg17: tensor<256x64xf32> {tf.aliasing_output = 17 : i32}, %arg18: tensor<64xf32> {tf.aliasing_output = 18 : i32}, %arg19: tensor<64xf32> {tf.aliasing_output = 19 : i32}, %arg20: tensor<64x64xf32> {tf.aliasing_output = 20 : i32}, %arg21: tensor<64xf32> {tf.aliasing_output = 21 : i32}, %arg22: tensor<64x256xf32> {tf.aliasing_output = 22 : i32}, %arg23: tensor<256x64xf32> {tf.aliasing_output = 23 : i32}, %arg24: tensor<64x192xf32> {tf.aliasing_output = 24 : i32}, %arg25: tensor<64xf32> {tf.aliasing_output = 25 : i32}, %arg26: tensor<64x64xf32> {tf.aliasing_output = 26 : i32}, %arg27: tensor<64xf32> {tf.aliasing_output = 27 : i32}, %arg28: tensor<64x256xf32> {tf.aliasing_output = 28 : i32}, %arg29: tensor<256x64xf32> {tf.aliasing_output = 29 : i32}, %arg30: tensor<64x192xf32> {tf.aliasing_output = 30 : i32}, %arg31: tensor<64x64xf32> {tf.aliasing_output = 31 : i32}, %arg32: tensor<256x64xf32> {tf.aliasing_output = 32 : i32}, %arg33: tensor<64xf32> {tf.aliasing_output = 33 : i32}, %arg34: tensor<64xf32> {tf.aliasing_output = 34 : i32}, %arg35: tensor<64x64xf32> {tf.aliasing_output = 35 : i32}, %arg36: tensor<64xf32> {tf.aliasing_output = 36 : i32}, %arg37: tensor<64x256xf32> {tf.aliasing_output = 37 : i32}, %arg38: tensor<256x64xf32> {tf.aliasing_output = 38 : i32}, %arg39: tensor<64x192xf32> {tf.aliasing_output = 39 : i32}, %arg40: tensor<64xf32> {tf.aliasing_output = 40 : i32}, %arg41: tensor<64x64xf32> {tf.aliasing_output = 41 : i32}, %arg42: tensor<64xf32> {tf.aliasing_output = 42 : i32}, %arg43: tensor<64x256xf32> {tf.aliasing_output = 43 : i32}, %arg44: tensor<256x64xf32> {tf.aliasing_output = 44 : i32}, %arg45: tensor<64x192xf32> {tf.aliasing_output = 45 : i32}, %arg46: tensor<64x64xf32> {tf.aliasing_output = 46 : i32}, %arg47: tensor<i32> {tf.aliasing_output = 47 : i32}) -> (tensor<f32> {jax.result_info = "result['loss']"}, tensor<256x64xf32> {jax.result_info = "result['state'][0]['embedding']"}, tensor<64xf32> {jax.result_info = "result['state'][0]['final_gain']"}, tensor<64xf32> {jax.result_info = "result['state'][0]['layers'][0]['attention_gain']"}, tensor<64x64xf32> {jax.result_info = "result['state'][0]['layers'][0]['attention_out']"}, tensor<64xf32> {jax.result_info = "result['state'][0]['layers'][0]['mlp_gain']"}, tensor<64x256xf32> {jax.result_info = "result['state'][0]['layers'][0]['mlp_in']"}, tensor<256x64xf32> {jax.result_info = "result['state'][0]['layers'][0]['mlp_out']"}, tensor<64x192xf32> {jax.result_info = "result['state'][0]['layers'][0]['qkv']"}, tensor<64xf32> {jax.result_info = "result['state'][0]['layers'][1]['attention_gain']"}, tensor<64x64xf32> {jax.result_info = "result['state'][0]['layers'][1]['attention_out']"}, tensor<64xf32> {jax.result_info = "result['state'][0]['layers'][1]['mlp_gain']"}, tensor<64x256xf32> {jax.result_info = "result['state'][0]['layers'][1]['mlp_in']"}, tensor<256x64xf32> {jax.result_info = "result['state'][0]['layers'][1]['mlp_out']"}, tensor<64x192xf32> {jax.result_info = "result['state'][0]['layers'][1]['qkv']"}, tensor<64x64xf32> {jax.result_info = "result['state'][0]['position']"}, tensor<i32> {jax.result_info = "result['state'][1][1][0].count"}, tensor<256x64xf32> {jax.result_info = "result['state'][1][1][0].mu['embedding']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].mu['final_gain']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][0]['attention_gain']"}, tensor<64x64xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][0]['attention_out']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][0]['mlp_gain']"}, tensor<64x256xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][0]['mlp_in']"}, tensor<256x64xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][0]['mlp_out']"}, tensor<64x192xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][0]['qkv']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][1]['attention_gain']"}, tensor<64x64xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][1]['attention_out']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][1]['mlp_gain']"}, tensor<64x256xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][1]['mlp_in']"}, tensor<256x64xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][1]['mlp_out']"}, tensor<64x192xf32> {jax.result_info = "result['state'][1][1][0].mu['layers'][1]['qkv']"}, tensor<64x64xf32> {jax.result_info = "result['state'][1][1][0].mu['position']"}, tensor<256x64xf32> {jax.result_info = "result['state'][1][1][0].nu['embedding']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].nu['final_gain']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][0]['attention_gain']"}, tensor<64x64xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][0]['attention_out']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][0]['mlp_gain']"}, tensor<64x256xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][0]['mlp_in']"}, tensor<256x64xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][0]['mlp_out']"}, tensor<64x192xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][0]['qkv']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][1]['attention_gain']"}, tensor<64x64xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][1]['attention_out']"}, tensor<64xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][1]['mlp_gain']"}, tensor<64x256xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][1]['mlp_in']"}, tensor<256x64xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][1]['mlp_out']"}, tensor<64x192xf32> {jax.result_info = "result['state'][1][1][0].nu['layers'][1]['qkv']"}, tensor<64x64xf32> {jax.result_info = "result['state'][1][1][0].nu['position']"}, tensor<i32> {jax.result_info = "result['state'][1][1][2].count"}) {
    %0 = stablehlo.convert %arg0 : (tensor<16x65xui8>) -> tensor<16x65xi32>
    %1 = stablehlo.slice %0 [0:16, 0:64] : (tensor<16x65xi32>) -> tensor<16x64xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<16x64xi32>
    %3 = stablehlo.compare LT, %1, %2, SIGNED : (tensor<16x64xi32>, tensor<16x64xi32>) -> tensor<16x64xi1>
    %c_0 = stablehlo.constant dense<256> : tensor<i32>
    %4 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<16x64xi32>
    %5 = stablehlo.add %1, %4 : tensor<16x64xi32>
    %6 = stablehlo.select %3, %5, %1 : tensor<16x64xi1>, tensor<16x64xi32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [0, 1] : (tensor<16x64xi32>) -> tensor<16x64x1xi32>
    %8 = "stablehlo.gather"(%arg1, %7) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 64>}> : (tensor<256x64xf32>, tensor<16x64x1xi32>) -> tensor<16x64x64xf32>
    %9 = stablehlo.broadcast_in_dim %arg15, dims = [1, 2] : (tensor<64x64xf32>) -> tensor<1x64x64xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1, 2] : (tensor<1x64x64xf32>) -> tensor<16x64x64xf32>
    %11 = stablehlo.add %8, %10 : tensor<16x64x64xf32>
    %12 = stablehlo.multiply %11, %11 : tensor<16x64x64xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %13 = stablehlo.reduce(%12 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %cst_1 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %16 = stablehlo.divide %14, %15 : tensor<16x64x1xf32>
    %cst_2 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %18 = stablehlo.add %16, %17 : tensor<16x64x1xf32>
    %19 = stablehlo.rsqrt %18 : tensor<16x64x1xf32>
    %20 = stablehlo.divide %19, %18 : tensor<16x64x1xf32>
    %cst_3 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %22 = stablehlo.multiply %21, %20 : tensor<16x64x1xf32>
    %23 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %24 = stablehlo.multiply %11, %23 : tensor<16x64x64xf32>
    %cst_4 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %25 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %26 = stablehlo.add %25, %arg3 : tensor<64xf32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [2] : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %28 = stablehlo.broadcast_in_dim %27, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %29 = stablehlo.multiply %24, %28 : tensor<16x64x64xf32>
    %30 = stablehlo.dot_general %29, %arg8, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x192xf32>) -> tensor<16x64x192xf32>
    %31 = stablehlo.slice %30 [0:16, 0:64, 0:64] : (tensor<16x64x192xf32>) -> tensor<16x64x64xf32>
    %32 = stablehlo.slice %30 [0:16, 0:64, 64:128] : (tensor<16x64x192xf32>) -> tensor<16x64x64xf32>
    %33 = stablehlo.slice %30 [0:16, 0:64, 128:192] : (tensor<16x64x192xf32>) -> tensor<16x64x64xf32>
    %34 = stablehlo.reshape %31 : (tensor<16x64x64xf32>) -> tensor<16x64x4x16xf32>
    %35 = stablehlo.reshape %32 : (tensor<16x64x64xf32>) -> tensor<16x64x4x16xf32>
    %36 = stablehlo.reshape %33 : (tensor<16x64x64xf32>) -> tensor<16x64x4x16xf32>
    %37 = stablehlo.dot_general %34, %35, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<16x64x4x16xf32>, tensor<16x64x4x16xf32>) -> tensor<16x4x64x64xf32>
    %cst_5 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16x4x64x64xf32>
    %39 = stablehlo.divide %37, %38 : tensor<16x4x64x64xf32>
    %40 = stablehlo.iota dim = 0 : tensor<64x64xi32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %41 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<64x64xi32>
    %42 = stablehlo.add %40, %41 : tensor<64x64xi32>
    %43 = stablehlo.iota dim = 1 : tensor<64x64xi32>
    %44 = stablehlo.compare GE, %42, %43, SIGNED : (tensor<64x64xi32>, tensor<64x64xi32>) -> tensor<64x64xi1>
    %cst_7 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %45:2 = call @_where(%44, %39, %cst_7) : (tensor<64x64xi1>, tensor<16x4x64x64xf32>, tensor<f32>) -> (tensor<16x4x64x64xf32>, tensor<16x4x64x64xi1>)
    %cst_8 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %46 = stablehlo.reduce(%45#0 init: %cst_8) applies stablehlo.maximum across dimensions = [3] : (tensor<16x4x64x64xf32>, tensor<f32>) -> tensor<16x4x64xf32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %47 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<16x4x64xf32>
    %48 = stablehlo.maximum %47, %46 : tensor<16x4x64xf32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [0, 1, 2] : (tensor<16x4x64xf32>) -> tensor<16x4x64x1xf32>
    %50 = stablehlo.broadcast_in_dim %49, dims = [0, 1, 2, 3] : (tensor<16x4x64x1xf32>) -> tensor<16x4x64x64xf32>
    %51 = stablehlo.subtract %45#0, %50 : tensor<16x4x64x64xf32>
    %52 = stablehlo.exponential %51 : tensor<16x4x64x64xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %53 = stablehlo.reduce(%52 init: %cst_10) applies stablehlo.add across dimensions = [3] : (tensor<16x4x64x64xf32>, tensor<f32>) -> tensor<16x4x64xf32>
    %54 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2] : (tensor<16x4x64xf32>) -> tensor<16x4x64x1xf32>
    %55 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2, 3] : (tensor<16x4x64x1xf32>) -> tensor<16x4x64x64xf32>
    %56 = stablehlo.divide %52, %55 : tensor<16x4x64x64xf32>
    %57 = stablehlo.multiply %54, %54 : tensor<16x4x64x1xf32>
    %cst_11 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %58 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<16x4x64x1xf32>
    %59 = stablehlo.divide %58, %57 : tensor<16x4x64x1xf32>
    %60 = stablehlo.dot_general %36, %56, batching_dims = [0, 2] x [0, 1], contracting_dims = [1] x [3], precision = [DEFAULT, DEFAULT] : (tensor<16x64x4x16xf32>, tensor<16x4x64x64xf32>) -> tensor<16x4x16x64xf32>
    %61 = stablehlo.transpose %60, dims = [0, 3, 1, 2] : (tensor<16x4x16x64xf32>) -> tensor<16x64x4x16xf32>
    %62 = stablehlo.reshape %61 : (tensor<16x64x4x16xf32>) -> tensor<16x64x64xf32>
    %63 = stablehlo.dot_general %62, %arg4, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x64xf32>) -> tensor<16x64x64xf32>
    %64 = stablehlo.add %11, %63 : tensor<16x64x64xf32>
    %65 = stablehlo.multiply %64, %64 : tensor<16x64x64xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %66 = stablehlo.reduce(%65 init: %cst_12) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %67 = stablehlo.broadcast_in_dim %66, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %cst_13 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %68 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %69 = stablehlo.divide %67, %68 : tensor<16x64x1xf32>
    %cst_14 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %70 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %71 = stablehlo.add %69, %70 : tensor<16x64x1xf32>
    %72 = stablehlo.rsqrt %71 : tensor<16x64x1xf32>
    %73 = stablehlo.divide %72, %71 : tensor<16x64x1xf32>
    %cst_15 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %74 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %75 = stablehlo.multiply %74, %73 : tensor<16x64x1xf32>
    %76 = stablehlo.broadcast_in_dim %72, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %77 = stablehlo.multiply %64, %76 : tensor<16x64x64xf32>
    %cst_16 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %78 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %79 = stablehlo.add %78, %arg5 : tensor<64xf32>
    %80 = stablehlo.broadcast_in_dim %79, dims = [2] : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %81 = stablehlo.broadcast_in_dim %80, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %82 = stablehlo.multiply %77, %81 : tensor<16x64x64xf32>
    %83 = stablehlo.dot_general %82, %arg6, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x256xf32>) -> tensor<16x64x256xf32>
    %84 = stablehlo.multiply %83, %83 : tensor<16x64x256xf32>
    %85 = stablehlo.multiply %84, %83 : tensor<16x64x256xf32>
    %86 = stablehlo.multiply %83, %83 : tensor<16x64x256xf32>
    %cst_17 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %87 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %88 = stablehlo.multiply %87, %86 : tensor<16x64x256xf32>
    %cst_18 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %89 = stablehlo.broadcast_in_dim %cst_18, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %90 = stablehlo.multiply %89, %85 : tensor<16x64x256xf32>
    %91 = stablehlo.add %83, %90 : tensor<16x64x256xf32>
    %cst_19 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %92 = stablehlo.broadcast_in_dim %cst_19, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %93 = stablehlo.multiply %92, %91 : tensor<16x64x256xf32>
    %94 = stablehlo.tanh %93 : tensor<16x64x256xf32>
    %cst_20 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %95 = stablehlo.broadcast_in_dim %cst_20, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %96 = stablehlo.subtract %95, %94 : tensor<16x64x256xf32>
    %cst_21 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %97 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %98 = stablehlo.add %97, %94 : tensor<16x64x256xf32>
    %cst_22 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %99 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %100 = stablehlo.multiply %99, %98 : tensor<16x64x256xf32>
    %101 = stablehlo.multiply %83, %100 : tensor<16x64x256xf32>
    %102 = stablehlo.dot_general %101, %arg7, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x256xf32>, tensor<256x64xf32>) -> tensor<16x64x64xf32>
    %103 = stablehlo.add %64, %102 : tensor<16x64x64xf32>
    %104 = stablehlo.multiply %103, %103 : tensor<16x64x64xf32>
    %cst_23 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %105 = stablehlo.reduce(%104 init: %cst_23) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %106 = stablehlo.broadcast_in_dim %105, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %cst_24 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %107 = stablehlo.broadcast_in_dim %cst_24, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %108 = stablehlo.divide %106, %107 : tensor<16x64x1xf32>
    %cst_25 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %109 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %110 = stablehlo.add %108, %109 : tensor<16x64x1xf32>
    %111 = stablehlo.rsqrt %110 : tensor<16x64x1xf32>
    %112 = stablehlo.divide %111, %110 : tensor<16x64x1xf32>
    %cst_26 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %113 = stablehlo.broadcast_in_dim %cst_26, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %114 = stablehlo.multiply %113, %112 : tensor<16x64x1xf32>
    %115 = stablehlo.broadcast_in_dim %111, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %116 = stablehlo.multiply %103, %115 : tensor<16x64x64xf32>
    %cst_27 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %117 = stablehlo.broadcast_in_dim %cst_27, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %118 = stablehlo.add %117, %arg9 : tensor<64xf32>
    %119 = stablehlo.broadcast_in_dim %118, dims = [2] : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %120 = stablehlo.broadcast_in_dim %119, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %121 = stablehlo.multiply %116, %120 : tensor<16x64x64xf32>
    %122 = stablehlo.dot_general %121, %arg14, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x192xf32>) -> tensor<16x64x192xf32>
    %123 = stablehlo.slice %122 [0:16, 0:64, 0:64] : (tensor<16x64x192xf32>) -> tensor<16x64x64xf32>
    %124 = stablehlo.slice %122 [0:16, 0:64, 64:128] : (tensor<16x64x192xf32>) -> tensor<16x64x64xf32>
    %125 = stablehlo.slice %122 [0:16, 0:64, 128:192] : (tensor<16x64x192xf32>) -> tensor<16x64x64xf32>
    %126 = stablehlo.reshape %123 : (tensor<16x64x64xf32>) -> tensor<16x64x4x16xf32>
    %127 = stablehlo.reshape %124 : (tensor<16x64x64xf32>) -> tensor<16x64x4x16xf32>
    %128 = stablehlo.reshape %125 : (tensor<16x64x64xf32>) -> tensor<16x64x4x16xf32>
    %129 = stablehlo.dot_general %126, %127, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<16x64x4x16xf32>, tensor<16x64x4x16xf32>) -> tensor<16x4x64x64xf32>
    %cst_28 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %130 = stablehlo.broadcast_in_dim %cst_28, dims = [] : (tensor<f32>) -> tensor<16x4x64x64xf32>
    %131 = stablehlo.divide %129, %130 : tensor<16x4x64x64xf32>
    %132 = stablehlo.iota dim = 0 : tensor<64x64xi32>
    %c_29 = stablehlo.constant dense<0> : tensor<i32>
    %133 = stablehlo.broadcast_in_dim %c_29, dims = [] : (tensor<i32>) -> tensor<64x64xi32>
    %134 = stablehlo.add %132, %133 : tensor<64x64xi32>
    %135 = stablehlo.iota dim = 1 : tensor<64x64xi32>
    %136 = stablehlo.compare GE, %134, %135, SIGNED : (tensor<64x64xi32>, tensor<64x64xi32>) -> tensor<64x64xi1>
    %cst_30 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %137:2 = call @_where(%136, %131, %cst_30) : (tensor<64x64xi1>, tensor<16x4x64x64xf32>, tensor<f32>) -> (tensor<16x4x64x64xf32>, tensor<16x4x64x64xi1>)
    %cst_31 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %138 = stablehlo.reduce(%137#0 init: %cst_31) applies stablehlo.maximum across dimensions = [3] : (tensor<16x4x64x64xf32>, tensor<f32>) -> tensor<16x4x64xf32>
    %cst_32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %139 = stablehlo.broadcast_in_dim %cst_32, dims = [] : (tensor<f32>) -> tensor<16x4x64xf32>
    %140 = stablehlo.maximum %139, %138 : tensor<16x4x64xf32>
    %141 = stablehlo.broadcast_in_dim %140, dims = [0, 1, 2] : (tensor<16x4x64xf32>) -> tensor<16x4x64x1xf32>
    %142 = stablehlo.broadcast_in_dim %141, dims = [0, 1, 2, 3] : (tensor<16x4x64x1xf32>) -> tensor<16x4x64x64xf32>
    %143 = stablehlo.subtract %137#0, %142 : tensor<16x4x64x64xf32>
    %144 = stablehlo.exponential %143 : tensor<16x4x64x64xf32>
    %cst_33 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %145 = stablehlo.reduce(%144 init: %cst_33) applies stablehlo.add across dimensions = [3] : (tensor<16x4x64x64xf32>, tensor<f32>) -> tensor<16x4x64xf32>
    %146 = stablehlo.broadcast_in_dim %145, dims = [0, 1, 2] : (tensor<16x4x64xf32>) -> tensor<16x4x64x1xf32>
    %147 = stablehlo.broadcast_in_dim %146, dims = [0, 1, 2, 3] : (tensor<16x4x64x1xf32>) -> tensor<16x4x64x64xf32>
    %148 = stablehlo.divide %144, %147 : tensor<16x4x64x64xf32>
    %149 = stablehlo.multiply %146, %146 : tensor<16x4x64x1xf32>
    %cst_34 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %150 = stablehlo.broadcast_in_dim %cst_34, dims = [] : (tensor<f32>) -> tensor<16x4x64x1xf32>
    %151 = stablehlo.divide %150, %149 : tensor<16x4x64x1xf32>
    %152 = stablehlo.dot_general %128, %148, batching_dims = [0, 2] x [0, 1], contracting_dims = [1] x [3], precision = [DEFAULT, DEFAULT] : (tensor<16x64x4x16xf32>, tensor<16x4x64x64xf32>) -> tensor<16x4x16x64xf32>
    %153 = stablehlo.transpose %152, dims = [0, 3, 1, 2] : (tensor<16x4x16x64xf32>) -> tensor<16x64x4x16xf32>
    %154 = stablehlo.reshape %153 : (tensor<16x64x4x16xf32>) -> tensor<16x64x64xf32>
    %155 = stablehlo.dot_general %154, %arg10, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x64xf32>) -> tensor<16x64x64xf32>
    %156 = stablehlo.add %103, %155 : tensor<16x64x64xf32>
    %157 = stablehlo.multiply %156, %156 : tensor<16x64x64xf32>
    %cst_35 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %158 = stablehlo.reduce(%157 init: %cst_35) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %159 = stablehlo.broadcast_in_dim %158, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %cst_36 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %160 = stablehlo.broadcast_in_dim %cst_36, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %161 = stablehlo.divide %159, %160 : tensor<16x64x1xf32>
    %cst_37 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %162 = stablehlo.broadcast_in_dim %cst_37, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %163 = stablehlo.add %161, %162 : tensor<16x64x1xf32>
    %164 = stablehlo.rsqrt %163 : tensor<16x64x1xf32>
    %165 = stablehlo.divide %164, %163 : tensor<16x64x1xf32>
    %cst_38 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %166 = stablehlo.broadcast_in_dim %cst_38, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %167 = stablehlo.multiply %166, %165 : tensor<16x64x1xf32>
    %168 = stablehlo.broadcast_in_dim %164, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %169 = stablehlo.multiply %156, %168 : tensor<16x64x64xf32>
    %cst_39 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %170 = stablehlo.broadcast_in_dim %cst_39, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %171 = stablehlo.add %170, %arg11 : tensor<64xf32>
    %172 = stablehlo.broadcast_in_dim %171, dims = [2] : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %173 = stablehlo.broadcast_in_dim %172, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %174 = stablehlo.multiply %169, %173 : tensor<16x64x64xf32>
    %175 = stablehlo.dot_general %174, %arg12, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x256xf32>) -> tensor<16x64x256xf32>
    %176 = stablehlo.multiply %175, %175 : tensor<16x64x256xf32>
    %177 = stablehlo.multiply %176, %175 : tensor<16x64x256xf32>
    %178 = stablehlo.multiply %175, %175 : tensor<16x64x256xf32>
    %cst_40 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %179 = stablehlo.broadcast_in_dim %cst_40, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %180 = stablehlo.multiply %179, %178 : tensor<16x64x256xf32>
    %cst_41 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %181 = stablehlo.broadcast_in_dim %cst_41, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %182 = stablehlo.multiply %181, %177 : tensor<16x64x256xf32>
    %183 = stablehlo.add %175, %182 : tensor<16x64x256xf32>
    %cst_42 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %184 = stablehlo.broadcast_in_dim %cst_42, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %185 = stablehlo.multiply %184, %183 : tensor<16x64x256xf32>
    %186 = stablehlo.tanh %185 : tensor<16x64x256xf32>
    %cst_43 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %187 = stablehlo.broadcast_in_dim %cst_43, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %188 = stablehlo.subtract %187, %186 : tensor<16x64x256xf32>
    %cst_44 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %189 = stablehlo.broadcast_in_dim %cst_44, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %190 = stablehlo.add %189, %186 : tensor<16x64x256xf32>
    %cst_45 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %191 = stablehlo.broadcast_in_dim %cst_45, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %192 = stablehlo.multiply %191, %190 : tensor<16x64x256xf32>
    %193 = stablehlo.multiply %175, %192 : tensor<16x64x256xf32>
    %194 = stablehlo.dot_general %193, %arg13, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x256xf32>, tensor<256x64xf32>) -> tensor<16x64x64xf32>
    %195 = stablehlo.add %156, %194 : tensor<16x64x64xf32>
    %196 = stablehlo.multiply %195, %195 : tensor<16x64x64xf32>
    %cst_46 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %197 = stablehlo.reduce(%196 init: %cst_46) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %198 = stablehlo.broadcast_in_dim %197, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %cst_47 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %199 = stablehlo.broadcast_in_dim %cst_47, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %200 = stablehlo.divide %198, %199 : tensor<16x64x1xf32>
    %cst_48 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %201 = stablehlo.broadcast_in_dim %cst_48, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %202 = stablehlo.add %200, %201 : tensor<16x64x1xf32>
    %203 = stablehlo.rsqrt %202 : tensor<16x64x1xf32>
    %204 = stablehlo.divide %203, %202 : tensor<16x64x1xf32>
    %cst_49 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %205 = stablehlo.broadcast_in_dim %cst_49, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %206 = stablehlo.multiply %205, %204 : tensor<16x64x1xf32>
    %207 = stablehlo.broadcast_in_dim %203, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %208 = stablehlo.multiply %195, %207 : tensor<16x64x64xf32>
    %cst_50 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %209 = stablehlo.broadcast_in_dim %cst_50, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %210 = stablehlo.add %209, %arg2 : tensor<64xf32>
    %211 = stablehlo.broadcast_in_dim %210, dims = [2] : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %212 = stablehlo.broadcast_in_dim %211, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %213 = stablehlo.multiply %208, %212 : tensor<16x64x64xf32>
    %214 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<256x64xf32>) -> tensor<64x256xf32>
    %215 = stablehlo.dot_general %213, %214, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x256xf32>) -> tensor<16x64x256xf32>
    %216 = stablehlo.slice %0 [0:16, 1:65] : (tensor<16x65xi32>) -> tensor<16x64xi32>
    %217 = stablehlo.broadcast_in_dim %216, dims = [0, 1] : (tensor<16x64xi32>) -> tensor<16x64x1xi32>
    %218:2 = call @take_along_axis(%215, %217) : (tensor<16x64x256xf32>, tensor<16x64x1xi32>) -> (tensor<16x64x1xf32>, tensor<16x64x1x1xi32>)
    %c_51 = stablehlo.constant dense<0> : tensor<i32>
    %219:2 = call @_take(%218#0, %c_51) : (tensor<16x64x1xf32>, tensor<i32>) -> (tensor<16x64xf32>, tensor<1xi32>)
    %cst_52 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %220 = stablehlo.reduce(%215 init: %cst_52) applies stablehlo.maximum across dimensions = [2] : (tensor<16x64x256xf32>, tensor<f32>) -> tensor<16x64xf32>
    %cst_53 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %221 = stablehlo.broadcast_in_dim %cst_53, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
    %222 = stablehlo.maximum %221, %220 : tensor<16x64xf32>
    %223 = stablehlo.is_finite %222 : (tensor<16x64xf32>) -> tensor<16x64xi1>
    %cst_54 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %224 = stablehlo.broadcast_in_dim %cst_54, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
    %225 = stablehlo.select %223, %222, %224 : tensor<16x64xi1>, tensor<16x64xf32>
    %226 = stablehlo.broadcast_in_dim %225, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %227 = stablehlo.broadcast_in_dim %226, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x256xf32>
    %228 = stablehlo.subtract %215, %227 : tensor<16x64x256xf32>
    %229 = stablehlo.exponential %228 : tensor<16x64x256xf32>
    %cst_55 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %230 = stablehlo.reduce(%229 init: %cst_55) applies stablehlo.add across dimensions = [2] : (tensor<16x64x256xf32>, tensor<f32>) -> tensor<16x64xf32>
    %231 = stablehlo.abs %230 : tensor<16x64xf32>
    %cst_56 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %232 = stablehlo.broadcast_in_dim %cst_56, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
    %233 = stablehlo.compare GE, %230, %232, FLOAT : (tensor<16x64xf32>, tensor<16x64xf32>) -> tensor<16x64xi1>
    %234 = stablehlo.log %231 : tensor<16x64xf32>
    %235 = stablehlo.add %234, %225 : tensor<16x64xf32>
    %236 = stablehlo.subtract %235, %219#0 : tensor<16x64xf32>
    %cst_57 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %237 = stablehlo.reduce(%236 init: %cst_57) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x64xf32>, tensor<f32>) -> tensor<f32>
    %cst_58 = stablehlo.constant dense<1.024000e+03> : tensor<f32>
    %238 = stablehlo.divide %237, %cst_58 : tensor<f32>
    %cst_59 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_60 = stablehlo.constant dense<1.024000e+03> : tensor<f32>
    %239 = stablehlo.divide %cst_59, %cst_60 : tensor<f32>
    %240 = stablehlo.broadcast_in_dim %239, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
    %241 = stablehlo.negate %240 : tensor<16x64xf32>
    %242 = stablehlo.divide %240, %231 : tensor<16x64xf32>
    %cst_61 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %243 = stablehlo.broadcast_in_dim %cst_61, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
    %244 = stablehlo.select %233, %243, %242 : tensor<16x64xi1>, tensor<16x64xf32>
    %245 = stablehlo.select %233, %242, %243 : tensor<16x64xi1>, tensor<16x64xf32>
    %246 = stablehlo.negate %244 : tensor<16x64xf32>
    %247 = stablehlo.add %245, %246 : tensor<16x64xf32>
    %248 = stablehlo.broadcast_in_dim %247, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x256xf32>
    %249 = stablehlo.multiply %248, %229 : tensor<16x64x256xf32>
    %250 = call @_take_1(%219#1, %241) : (tensor<1xi32>, tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %251 = call @take_along_axis_2(%218#1, %250) : (tensor<16x64x1x1xi32>, tensor<16x64x1xf32>) -> tensor<16x64x256xf32>
    %252 = stablehlo.add %249, %251 : tensor<16x64x256xf32>
    %253 = stablehlo.dot_general %252, %213, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x256xf32>, tensor<16x64x64xf32>) -> tensor<256x64xf32>
    %254 = stablehlo.transpose %253, dims = [1, 0] : (tensor<256x64xf32>) -> tensor<64x256xf32>
    %255 = stablehlo.dot_general %252, %214, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x256xf32>, tensor<64x256xf32>) -> tensor<16x64x64xf32>
    %256 = stablehlo.transpose %254, dims = [1, 0] : (tensor<64x256xf32>) -> tensor<256x64xf32>
    %257 = stablehlo.multiply %208, %255 : tensor<16x64x64xf32>
    %cst_62 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %258 = stablehlo.reduce(%257 init: %cst_62) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<64xf32>
    %259 = stablehlo.reshape %258 : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %260 = stablehlo.broadcast_in_dim %211, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %261 = stablehlo.multiply %255, %260 : tensor<16x64x64xf32>
    %cst_63 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %262 = stablehlo.reduce(%259 init: %cst_63) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1x64xf32>, tensor<f32>) -> tensor<64xf32>
    %263 = stablehlo.multiply %195, %261 : tensor<16x64x64xf32>
    %cst_64 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %264 = stablehlo.reduce(%263 init: %cst_64) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %265 = stablehlo.reshape %264 : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %266 = stablehlo.broadcast_in_dim %203, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %267 = stablehlo.multiply %261, %266 : tensor<16x64x64xf32>
    %268 = stablehlo.multiply %265, %206 : tensor<16x64x1xf32>
    %cst_65 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %269 = stablehlo.broadcast_in_dim %cst_65, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %270 = stablehlo.divide %268, %269 : tensor<16x64x1xf32>
    %cst_66 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %271 = stablehlo.reduce(%270 init: %cst_66) applies stablehlo.add across dimensions = [2] : (tensor<16x64x1xf32>, tensor<f32>) -> tensor<16x64xf32>
    %272 = stablehlo.broadcast_in_dim %271, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x64xf32>
    %273 = stablehlo.multiply %195, %272 : tensor<16x64x64xf32>
    %274 = stablehlo.add %267, %273 : tensor<16x64x64xf32>
    %275 = stablehlo.multiply %272, %195 : tensor<16x64x64xf32>
    %276 = stablehlo.add %274, %275 : tensor<16x64x64xf32>
    %277 = stablehlo.dot_general %276, %193, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<16x64x256xf32>) -> tensor<64x256xf32>
    %278 = stablehlo.transpose %277, dims = [1, 0] : (tensor<64x256xf32>) -> tensor<256x64xf32>
    %279 = stablehlo.dot_general %276, %arg13, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<256x64xf32>) -> tensor<16x64x256xf32>
    %280 = stablehlo.multiply %175, %279 : tensor<16x64x256xf32>
    %281 = stablehlo.multiply %279, %192 : tensor<16x64x256xf32>
    %cst_67 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %282 = stablehlo.broadcast_in_dim %cst_67, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %283 = stablehlo.multiply %282, %280 : tensor<16x64x256xf32>
    %284 = stablehlo.multiply %283, %188 : tensor<16x64x256xf32>
    %285 = stablehlo.multiply %284, %186 : tensor<16x64x256xf32>
    %286 = stablehlo.add %284, %285 : tensor<16x64x256xf32>
    %cst_68 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %287 = stablehlo.broadcast_in_dim %cst_68, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %288 = stablehlo.multiply %287, %286 : tensor<16x64x256xf32>
    %289 = stablehlo.add %281, %288 : tensor<16x64x256xf32>
    %cst_69 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %290 = stablehlo.broadcast_in_dim %cst_69, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %291 = stablehlo.multiply %290, %288 : tensor<16x64x256xf32>
    %292 = stablehlo.multiply %291, %180 : tensor<16x64x256xf32>
    %293 = stablehlo.add %289, %292 : tensor<16x64x256xf32>
    %294 = stablehlo.dot_general %293, %174, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x256xf32>, tensor<16x64x64xf32>) -> tensor<256x64xf32>
    %295 = stablehlo.transpose %294, dims = [1, 0] : (tensor<256x64xf32>) -> tensor<64x256xf32>
    %296 = stablehlo.dot_general %293, %arg12, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x256xf32>, tensor<64x256xf32>) -> tensor<16x64x64xf32>
    %297 = stablehlo.multiply %169, %296 : tensor<16x64x64xf32>
    %cst_70 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %298 = stablehlo.reduce(%297 init: %cst_70) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<64xf32>
    %299 = stablehlo.reshape %298 : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %300 = stablehlo.broadcast_in_dim %172, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %301 = stablehlo.multiply %296, %300 : tensor<16x64x64xf32>
    %cst_71 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %302 = stablehlo.reduce(%299 init: %cst_71) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1x64xf32>, tensor<f32>) -> tensor<64xf32>
    %303 = stablehlo.multiply %156, %301 : tensor<16x64x64xf32>
    %cst_72 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %304 = stablehlo.reduce(%303 init: %cst_72) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %305 = stablehlo.reshape %304 : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %306 = stablehlo.broadcast_in_dim %164, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %307 = stablehlo.multiply %301, %306 : tensor<16x64x64xf32>
    %308 = stablehlo.add %276, %307 : tensor<16x64x64xf32>
    %309 = stablehlo.multiply %305, %167 : tensor<16x64x1xf32>
    %cst_73 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %310 = stablehlo.broadcast_in_dim %cst_73, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %311 = stablehlo.divide %309, %310 : tensor<16x64x1xf32>
    %cst_74 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %312 = stablehlo.reduce(%311 init: %cst_74) applies stablehlo.add across dimensions = [2] : (tensor<16x64x1xf32>, tensor<f32>) -> tensor<16x64xf32>
    %313 = stablehlo.broadcast_in_dim %312, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x64xf32>
    %314 = stablehlo.multiply %156, %313 : tensor<16x64x64xf32>
    %315 = stablehlo.add %308, %314 : tensor<16x64x64xf32>
    %316 = stablehlo.multiply %313, %156 : tensor<16x64x64xf32>
    %317 = stablehlo.add %315, %316 : tensor<16x64x64xf32>
    %318 = stablehlo.dot_general %317, %154, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<16x64x64xf32>) -> tensor<64x64xf32>
    %319 = stablehlo.transpose %318, dims = [1, 0] : (tensor<64x64xf32>) -> tensor<64x64xf32>
    %320 = stablehlo.dot_general %317, %arg10, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x64xf32>) -> tensor<16x64x64xf32>
    %321 = stablehlo.reshape %320 : (tensor<16x64x64xf32>) -> tensor<16x64x4x16xf32>
    %322 = stablehlo.transpose %321, dims = [0, 2, 3, 1] : (tensor<16x64x4x16xf32>) -> tensor<16x4x16x64xf32>
    %323 = stablehlo.dot_general %322, %128, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [3], precision = [DEFAULT, DEFAULT] : (tensor<16x4x16x64xf32>, tensor<16x64x4x16xf32>) -> tensor<16x4x64x64xf32>
    %324 = stablehlo.dot_general %322, %148, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<16x4x16x64xf32>, tensor<16x4x64x64xf32>) -> tensor<16x4x16x64xf32>
    %325 = stablehlo.transpose %324, dims = [0, 3, 1, 2] : (tensor<16x4x16x64xf32>) -> tensor<16x64x4x16xf32>
    %326 = stablehlo.broadcast_in_dim %151, dims = [0, 1, 2, 3] : (tensor<16x4x64x1xf32>) -> tensor<16x4x64x64xf32>
    %327 = stablehlo.multiply %323, %326 : tensor<16x4x64x64xf32>
    %328 = stablehlo.multiply %327, %144 : tensor<16x4x64x64xf32>
    %cst_75 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %329 = stablehlo.reduce(%328 init: %cst_75) applies stablehlo.add across dimensions = [3] : (tensor<16x4x64x64xf32>, tensor<f32>) -> tensor<16x4x64xf32>
    %330 = stablehlo.reshape %329 : (tensor<16x4x64xf32>) -> tensor<16x4x64x1xf32>
    %331 = stablehlo.negate %330 : tensor<16x4x64x1xf32>
    %332 = stablehlo.broadcast_in_dim %146, dims = [0, 1, 2, 3] : (tensor<16x4x64x1xf32>) -> tensor<16x4x64x64xf32>
    %333 = stablehlo.divide %323, %332 : tensor<16x4x64x64xf32>
    %cst_76 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %334 = stablehlo.reduce(%331 init: %cst_76) applies stablehlo.add across dimensions = [3] : (tensor<16x4x64x1xf32>, tensor<f32>) -> tensor<16x4x64xf32>
    %335 = stablehlo.broadcast_in_dim %334, dims = [0, 1, 2] : (tensor<16x4x64xf32>) -> tensor<16x4x64x64xf32>
    %336 = stablehlo.add %333, %335 : tensor<16x4x64x64xf32>
    %337 = stablehlo.multiply %336, %144 : tensor<16x4x64x64xf32>
    %338 = call @_where_3(%137#1, %337) : (tensor<16x4x64x64xi1>, tensor<16x4x64x64xf32>) -> tensor<16x4x64x64xf32>
    %cst_77 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %339 = stablehlo.broadcast_in_dim %cst_77, dims = [] : (tensor<f32>) -> tensor<16x4x64x64xf32>
    %340 = stablehlo.divide %338, %339 : tensor<16x4x64x64xf32>
    %341 = stablehlo.dot_general %340, %126, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x4x64x64xf32>, tensor<16x64x4x16xf32>) -> tensor<16x4x64x16xf32>
    %342 = stablehlo.transpose %341, dims = [0, 2, 1, 3] : (tensor<16x4x64x16xf32>) -> tensor<16x64x4x16xf32>
    %343 = stablehlo.dot_general %340, %127, batching_dims = [0, 1] x [0, 2], contracting_dims = [3] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x4x64x64xf32>, tensor<16x64x4x16xf32>) -> tensor<16x4x64x16xf32>
    %344 = stablehlo.transpose %343, dims = [0, 2, 1, 3] : (tensor<16x4x64x16xf32>) -> tensor<16x64x4x16xf32>
    %345 = stablehlo.reshape %325 : (tensor<16x64x4x16xf32>) -> tensor<16x64x64xf32>
    %346 = stablehlo.reshape %342 : (tensor<16x64x4x16xf32>) -> tensor<16x64x64xf32>
    %347 = stablehlo.reshape %344 : (tensor<16x64x4x16xf32>) -> tensor<16x64x64xf32>
    %348 = stablehlo.concatenate %347, %346, %345, dim = 2 : (tensor<16x64x64xf32>, tensor<16x64x64xf32>, tensor<16x64x64xf32>) -> tensor<16x64x192xf32>
    %349 = stablehlo.dot_general %348, %121, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x192xf32>, tensor<16x64x64xf32>) -> tensor<192x64xf32>
    %350 = stablehlo.transpose %349, dims = [1, 0] : (tensor<192x64xf32>) -> tensor<64x192xf32>
    %351 = stablehlo.dot_general %348, %arg14, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x192xf32>, tensor<64x192xf32>) -> tensor<16x64x64xf32>
    %352 = stablehlo.multiply %116, %351 : tensor<16x64x64xf32>
    %cst_78 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %353 = stablehlo.reduce(%352 init: %cst_78) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<64xf32>
    %354 = stablehlo.reshape %353 : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %355 = stablehlo.broadcast_in_dim %119, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %356 = stablehlo.multiply %351, %355 : tensor<16x64x64xf32>
    %cst_79 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %357 = stablehlo.reduce(%354 init: %cst_79) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1x64xf32>, tensor<f32>) -> tensor<64xf32>
    %358 = stablehlo.multiply %103, %356 : tensor<16x64x64xf32>
    %cst_80 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %359 = stablehlo.reduce(%358 init: %cst_80) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %360 = stablehlo.reshape %359 : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %361 = stablehlo.broadcast_in_dim %111, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %362 = stablehlo.multiply %356, %361 : tensor<16x64x64xf32>
    %363 = stablehlo.add %317, %362 : tensor<16x64x64xf32>
    %364 = stablehlo.multiply %360, %114 : tensor<16x64x1xf32>
    %cst_81 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %365 = stablehlo.broadcast_in_dim %cst_81, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %366 = stablehlo.divide %364, %365 : tensor<16x64x1xf32>
    %cst_82 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %367 = stablehlo.reduce(%366 init: %cst_82) applies stablehlo.add across dimensions = [2] : (tensor<16x64x1xf32>, tensor<f32>) -> tensor<16x64xf32>
    %368 = stablehlo.broadcast_in_dim %367, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x64xf32>
    %369 = stablehlo.multiply %103, %368 : tensor<16x64x64xf32>
    %370 = stablehlo.add %363, %369 : tensor<16x64x64xf32>
    %371 = stablehlo.multiply %368, %103 : tensor<16x64x64xf32>
    %372 = stablehlo.add %370, %371 : tensor<16x64x64xf32>
    %373 = stablehlo.dot_general %372, %101, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<16x64x256xf32>) -> tensor<64x256xf32>
    %374 = stablehlo.transpose %373, dims = [1, 0] : (tensor<64x256xf32>) -> tensor<256x64xf32>
    %375 = stablehlo.dot_general %372, %arg7, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<256x64xf32>) -> tensor<16x64x256xf32>
    %376 = stablehlo.multiply %83, %375 : tensor<16x64x256xf32>
    %377 = stablehlo.multiply %375, %100 : tensor<16x64x256xf32>
    %cst_83 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %378 = stablehlo.broadcast_in_dim %cst_83, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %379 = stablehlo.multiply %378, %376 : tensor<16x64x256xf32>
    %380 = stablehlo.multiply %379, %96 : tensor<16x64x256xf32>
    %381 = stablehlo.multiply %380, %94 : tensor<16x64x256xf32>
    %382 = stablehlo.add %380, %381 : tensor<16x64x256xf32>
    %cst_84 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %383 = stablehlo.broadcast_in_dim %cst_84, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %384 = stablehlo.multiply %383, %382 : tensor<16x64x256xf32>
    %385 = stablehlo.add %377, %384 : tensor<16x64x256xf32>
    %cst_85 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %386 = stablehlo.broadcast_in_dim %cst_85, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %387 = stablehlo.multiply %386, %384 : tensor<16x64x256xf32>
    %388 = stablehlo.multiply %387, %88 : tensor<16x64x256xf32>
    %389 = stablehlo.add %385, %388 : tensor<16x64x256xf32>
    %390 = stablehlo.dot_general %389, %82, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x256xf32>, tensor<16x64x64xf32>) -> tensor<256x64xf32>
    %391 = stablehlo.transpose %390, dims = [1, 0] : (tensor<256x64xf32>) -> tensor<64x256xf32>
    %392 = stablehlo.dot_general %389, %arg6, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x256xf32>, tensor<64x256xf32>) -> tensor<16x64x64xf32>
    %393 = stablehlo.multiply %77, %392 : tensor<16x64x64xf32>
    %cst_86 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %394 = stablehlo.reduce(%393 init: %cst_86) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<64xf32>
    %395 = stablehlo.reshape %394 : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %396 = stablehlo.broadcast_in_dim %80, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %397 = stablehlo.multiply %392, %396 : tensor<16x64x64xf32>
    %cst_87 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %398 = stablehlo.reduce(%395 init: %cst_87) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1x64xf32>, tensor<f32>) -> tensor<64xf32>
    %399 = stablehlo.multiply %64, %397 : tensor<16x64x64xf32>
    %cst_88 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %400 = stablehlo.reduce(%399 init: %cst_88) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %401 = stablehlo.reshape %400 : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %402 = stablehlo.broadcast_in_dim %72, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %403 = stablehlo.multiply %397, %402 : tensor<16x64x64xf32>
    %404 = stablehlo.add %372, %403 : tensor<16x64x64xf32>
    %405 = stablehlo.multiply %401, %75 : tensor<16x64x1xf32>
    %cst_89 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %406 = stablehlo.broadcast_in_dim %cst_89, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %407 = stablehlo.divide %405, %406 : tensor<16x64x1xf32>
    %cst_90 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %408 = stablehlo.reduce(%407 init: %cst_90) applies stablehlo.add across dimensions = [2] : (tensor<16x64x1xf32>, tensor<f32>) -> tensor<16x64xf32>
    %409 = stablehlo.broadcast_in_dim %408, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x64xf32>
    %410 = stablehlo.multiply %64, %409 : tensor<16x64x64xf32>
    %411 = stablehlo.add %404, %410 : tensor<16x64x64xf32>
    %412 = stablehlo.multiply %409, %64 : tensor<16x64x64xf32>
    %413 = stablehlo.add %411, %412 : tensor<16x64x64xf32>
    %414 = stablehlo.dot_general %413, %62, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<16x64x64xf32>) -> tensor<64x64xf32>
    %415 = stablehlo.transpose %414, dims = [1, 0] : (tensor<64x64xf32>) -> tensor<64x64xf32>
    %416 = stablehlo.dot_general %413, %arg4, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x64xf32>, tensor<64x64xf32>) -> tensor<16x64x64xf32>
    %417 = stablehlo.reshape %416 : (tensor<16x64x64xf32>) -> tensor<16x64x4x16xf32>
    %418 = stablehlo.transpose %417, dims = [0, 2, 3, 1] : (tensor<16x64x4x16xf32>) -> tensor<16x4x16x64xf32>
    %419 = stablehlo.dot_general %418, %36, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [3], precision = [DEFAULT, DEFAULT] : (tensor<16x4x16x64xf32>, tensor<16x64x4x16xf32>) -> tensor<16x4x64x64xf32>
    %420 = stablehlo.dot_general %418, %56, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<16x4x16x64xf32>, tensor<16x4x64x64xf32>) -> tensor<16x4x16x64xf32>
    %421 = stablehlo.transpose %420, dims = [0, 3, 1, 2] : (tensor<16x4x16x64xf32>) -> tensor<16x64x4x16xf32>
    %422 = stablehlo.broadcast_in_dim %59, dims = [0, 1, 2, 3] : (tensor<16x4x64x1xf32>) -> tensor<16x4x64x64xf32>
    %423 = stablehlo.multiply %419, %422 : tensor<16x4x64x64xf32>
    %424 = stablehlo.multiply %423, %52 : tensor<16x4x64x64xf32>
    %cst_91 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %425 = stablehlo.reduce(%424 init: %cst_91) applies stablehlo.add across dimensions = [3] : (tensor<16x4x64x64xf32>, tensor<f32>) -> tensor<16x4x64xf32>
    %426 = stablehlo.reshape %425 : (tensor<16x4x64xf32>) -> tensor<16x4x64x1xf32>
    %427 = stablehlo.negate %426 : tensor<16x4x64x1xf32>
    %428 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2, 3] : (tensor<16x4x64x1xf32>) -> tensor<16x4x64x64xf32>
    %429 = stablehlo.divide %419, %428 : tensor<16x4x64x64xf32>
    %cst_92 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %430 = stablehlo.reduce(%427 init: %cst_92) applies stablehlo.add across dimensions = [3] : (tensor<16x4x64x1xf32>, tensor<f32>) -> tensor<16x4x64xf32>
    %431 = stablehlo.broadcast_in_dim %430, dims = [0, 1, 2] : (tensor<16x4x64xf32>) -> tensor<16x4x64x64xf32>
    %432 = stablehlo.add %429, %431 : tensor<16x4x64x64xf32>
    %433 = stablehlo.multiply %432, %52 : tensor<16x4x64x64xf32>
    %434 = call @_where_3(%45#1, %433) : (tensor<16x4x64x64xi1>, tensor<16x4x64x64xf32>) -> tensor<16x4x64x64xf32>
    %cst_93 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %435 = stablehlo.broadcast_in_dim %cst_93, dims = [] : (tensor<f32>) -> tensor<16x4x64x64xf32>
    %436 = stablehlo.divide %434, %435 : tensor<16x4x64x64xf32>
    %437 = stablehlo.dot_general %436, %34, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x4x64x64xf32>, tensor<16x64x4x16xf32>) -> tensor<16x4x64x16xf32>
    %438 = stablehlo.transpose %437, dims = [0, 2, 1, 3] : (tensor<16x4x64x16xf32>) -> tensor<16x64x4x16xf32>
    %439 = stablehlo.dot_general %436, %35, batching_dims = [0, 1] x [0, 2], contracting_dims = [3] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x4x64x64xf32>, tensor<16x64x4x16xf32>) -> tensor<16x4x64x16xf32>
    %440 = stablehlo.transpose %439, dims = [0, 2, 1, 3] : (tensor<16x4x64x16xf32>) -> tensor<16x64x4x16xf32>
    %441 = stablehlo.reshape %421 : (tensor<16x64x4x16xf32>) -> tensor<16x64x64xf32>
    %442 = stablehlo.reshape %438 : (tensor<16x64x4x16xf32>) -> tensor<16x64x64xf32>
    %443 = stablehlo.reshape %440 : (tensor<16x64x4x16xf32>) -> tensor<16x64x64xf32>
    %444 = stablehlo.concatenate %443, %442, %441, dim = 2 : (tensor<16x64x64xf32>, tensor<16x64x64xf32>, tensor<16x64x64xf32>) -> tensor<16x64x192xf32>
    %445 = stablehlo.dot_general %444, %29, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x192xf32>, tensor<16x64x64xf32>) -> tensor<192x64xf32>
    %446 = stablehlo.transpose %445, dims = [1, 0] : (tensor<192x64xf32>) -> tensor<64x192xf32>
    %447 = stablehlo.dot_general %444, %arg8, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<16x64x192xf32>, tensor<64x192xf32>) -> tensor<16x64x64xf32>
    %448 = stablehlo.multiply %24, %447 : tensor<16x64x64xf32>
    %cst_94 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %449 = stablehlo.reduce(%448 init: %cst_94) applies stablehlo.add across dimensions = [0, 1] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<64xf32>
    %450 = stablehlo.reshape %449 : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %451 = stablehlo.broadcast_in_dim %27, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<16x64x64xf32>
    %452 = stablehlo.multiply %447, %451 : tensor<16x64x64xf32>
    %cst_95 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %453 = stablehlo.reduce(%450 init: %cst_95) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1x64xf32>, tensor<f32>) -> tensor<64xf32>
    %454 = stablehlo.multiply %11, %452 : tensor<16x64x64xf32>
    %cst_96 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %455 = stablehlo.reduce(%454 init: %cst_96) applies stablehlo.add across dimensions = [2] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<16x64xf32>
    %456 = stablehlo.reshape %455 : (tensor<16x64xf32>) -> tensor<16x64x1xf32>
    %457 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2] : (tensor<16x64x1xf32>) -> tensor<16x64x64xf32>
    %458 = stablehlo.multiply %452, %457 : tensor<16x64x64xf32>
    %459 = stablehlo.add %413, %458 : tensor<16x64x64xf32>
    %460 = stablehlo.multiply %456, %22 : tensor<16x64x1xf32>
    %cst_97 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %461 = stablehlo.broadcast_in_dim %cst_97, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %462 = stablehlo.divide %460, %461 : tensor<16x64x1xf32>
    %cst_98 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %463 = stablehlo.reduce(%462 init: %cst_98) applies stablehlo.add across dimensions = [2] : (tensor<16x64x1xf32>, tensor<f32>) -> tensor<16x64xf32>
    %464 = stablehlo.broadcast_in_dim %463, dims = [0, 1] : (tensor<16x64xf32>) -> tensor<16x64x64xf32>
    %465 = stablehlo.multiply %11, %464 : tensor<16x64x64xf32>
    %466 = stablehlo.add %459, %465 : tensor<16x64x64xf32>
    %467 = stablehlo.multiply %464, %11 : tensor<16x64x64xf32>
    %468 = stablehlo.add %466, %467 : tensor<16x64x64xf32>
    %cst_99 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %469 = stablehlo.reduce(%468 init: %cst_99) applies stablehlo.add across dimensions = [0] : (tensor<16x64x64xf32>, tensor<f32>) -> tensor<64x64xf32>
    %470 = stablehlo.reshape %469 : (tensor<64x64xf32>) -> tensor<1x64x64xf32>
    %cst_100 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %471 = stablehlo.reduce(%470 init: %cst_100) applies stablehlo.add across dimensions = [0] : (tensor<1x64x64xf32>, tensor<f32>) -> tensor<64x64xf32>
    %cst_101 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %472 = stablehlo.broadcast_in_dim %cst_101, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %473 = "stablehlo.scatter"(%472, %7, %468) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg48: tensor<f32>, %arg49: tensor<f32>):
      %1067 = stablehlo.add %arg48, %arg49 : tensor<f32>
      stablehlo.return %1067 : tensor<f32>
    }) : (tensor<256x64xf32>, tensor<16x64x1xi32>, tensor<16x64x64xf32>) -> tensor<256x64xf32>
    %474 = stablehlo.add %256, %473 : tensor<256x64xf32>
    %475 = chlo.square %474 : tensor<256x64xf32> -> tensor<256x64xf32>
    %cst_102 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %476 = stablehlo.broadcast_in_dim %cst_102, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %477 = chlo.square %476 : tensor<256x64xf32> -> tensor<256x64xf32>
    %478 = stablehlo.add %475, %477 : tensor<256x64xf32>
    %479 = chlo.square %262 : tensor<64xf32> -> tensor<64xf32>
    %cst_103 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %480 = stablehlo.broadcast_in_dim %cst_103, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %481 = chlo.square %480 : tensor<64xf32> -> tensor<64xf32>
    %482 = stablehlo.add %479, %481 : tensor<64xf32>
    %483 = chlo.square %453 : tensor<64xf32> -> tensor<64xf32>
    %cst_104 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %484 = stablehlo.broadcast_in_dim %cst_104, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %485 = chlo.square %484 : tensor<64xf32> -> tensor<64xf32>
    %486 = stablehlo.add %483, %485 : tensor<64xf32>
    %487 = chlo.square %415 : tensor<64x64xf32> -> tensor<64x64xf32>
    %cst_105 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %488 = stablehlo.broadcast_in_dim %cst_105, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %489 = chlo.square %488 : tensor<64x64xf32> -> tensor<64x64xf32>
    %490 = stablehlo.add %487, %489 : tensor<64x64xf32>
    %491 = chlo.square %398 : tensor<64xf32> -> tensor<64xf32>
    %cst_106 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %492 = stablehlo.broadcast_in_dim %cst_106, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %493 = chlo.square %492 : tensor<64xf32> -> tensor<64xf32>
    %494 = stablehlo.add %491, %493 : tensor<64xf32>
    %495 = chlo.square %391 : tensor<64x256xf32> -> tensor<64x256xf32>
    %cst_107 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %496 = stablehlo.broadcast_in_dim %cst_107, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %497 = chlo.square %496 : tensor<64x256xf32> -> tensor<64x256xf32>
    %498 = stablehlo.add %495, %497 : tensor<64x256xf32>
    %499 = chlo.square %374 : tensor<256x64xf32> -> tensor<256x64xf32>
    %cst_108 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %500 = stablehlo.broadcast_in_dim %cst_108, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %501 = chlo.square %500 : tensor<256x64xf32> -> tensor<256x64xf32>
    %502 = stablehlo.add %499, %501 : tensor<256x64xf32>
    %503 = chlo.square %446 : tensor<64x192xf32> -> tensor<64x192xf32>
    %cst_109 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %504 = stablehlo.broadcast_in_dim %cst_109, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %505 = chlo.square %504 : tensor<64x192xf32> -> tensor<64x192xf32>
    %506 = stablehlo.add %503, %505 : tensor<64x192xf32>
    %507 = chlo.square %357 : tensor<64xf32> -> tensor<64xf32>
    %cst_110 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %508 = stablehlo.broadcast_in_dim %cst_110, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %509 = chlo.square %508 : tensor<64xf32> -> tensor<64xf32>
    %510 = stablehlo.add %507, %509 : tensor<64xf32>
    %511 = chlo.square %319 : tensor<64x64xf32> -> tensor<64x64xf32>
    %cst_111 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %512 = stablehlo.broadcast_in_dim %cst_111, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %513 = chlo.square %512 : tensor<64x64xf32> -> tensor<64x64xf32>
    %514 = stablehlo.add %511, %513 : tensor<64x64xf32>
    %515 = chlo.square %302 : tensor<64xf32> -> tensor<64xf32>
    %cst_112 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %516 = stablehlo.broadcast_in_dim %cst_112, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %517 = chlo.square %516 : tensor<64xf32> -> tensor<64xf32>
    %518 = stablehlo.add %515, %517 : tensor<64xf32>
    %519 = chlo.square %295 : tensor<64x256xf32> -> tensor<64x256xf32>
    %cst_113 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %520 = stablehlo.broadcast_in_dim %cst_113, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %521 = chlo.square %520 : tensor<64x256xf32> -> tensor<64x256xf32>
    %522 = stablehlo.add %519, %521 : tensor<64x256xf32>
    %523 = chlo.square %278 : tensor<256x64xf32> -> tensor<256x64xf32>
    %cst_114 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %524 = stablehlo.broadcast_in_dim %cst_114, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %525 = chlo.square %524 : tensor<256x64xf32> -> tensor<256x64xf32>
    %526 = stablehlo.add %523, %525 : tensor<256x64xf32>
    %527 = chlo.square %350 : tensor<64x192xf32> -> tensor<64x192xf32>
    %cst_115 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %528 = stablehlo.broadcast_in_dim %cst_115, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %529 = chlo.square %528 : tensor<64x192xf32> -> tensor<64x192xf32>
    %530 = stablehlo.add %527, %529 : tensor<64x192xf32>
    %531 = chlo.square %471 : tensor<64x64xf32> -> tensor<64x64xf32>
    %cst_116 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %532 = stablehlo.broadcast_in_dim %cst_116, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %533 = chlo.square %532 : tensor<64x64xf32> -> tensor<64x64xf32>
    %534 = stablehlo.add %531, %533 : tensor<64x64xf32>
    %cst_117 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %535 = stablehlo.reduce(%478 init: %cst_117) applies stablehlo.add across dimensions = [0, 1] : (tensor<256x64xf32>, tensor<f32>) -> tensor<f32>
    %cst_118 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %536 = stablehlo.reduce(%482 init: %cst_118) applies stablehlo.add across dimensions = [0] : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %cst_119 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %537 = stablehlo.reduce(%486 init: %cst_119) applies stablehlo.add across dimensions = [0] : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %cst_120 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %538 = stablehlo.reduce(%490 init: %cst_120) applies stablehlo.add across dimensions = [0, 1] : (tensor<64x64xf32>, tensor<f32>) -> tensor<f32>
    %cst_121 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %539 = stablehlo.reduce(%494 init: %cst_121) applies stablehlo.add across dimensions = [0] : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %cst_122 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %540 = stablehlo.reduce(%498 init: %cst_122) applies stablehlo.add across dimensions = [0, 1] : (tensor<64x256xf32>, tensor<f32>) -> tensor<f32>
    %cst_123 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %541 = stablehlo.reduce(%502 init: %cst_123) applies stablehlo.add across dimensions = [0, 1] : (tensor<256x64xf32>, tensor<f32>) -> tensor<f32>
    %cst_124 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %542 = stablehlo.reduce(%506 init: %cst_124) applies stablehlo.add across dimensions = [0, 1] : (tensor<64x192xf32>, tensor<f32>) -> tensor<f32>
    %cst_125 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %543 = stablehlo.reduce(%510 init: %cst_125) applies stablehlo.add across dimensions = [0] : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %cst_126 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %544 = stablehlo.reduce(%514 init: %cst_126) applies stablehlo.add across dimensions = [0, 1] : (tensor<64x64xf32>, tensor<f32>) -> tensor<f32>
    %cst_127 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %545 = stablehlo.reduce(%518 init: %cst_127) applies stablehlo.add across dimensions = [0] : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %cst_128 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %546 = stablehlo.reduce(%522 init: %cst_128) applies stablehlo.add across dimensions = [0, 1] : (tensor<64x256xf32>, tensor<f32>) -> tensor<f32>
    %cst_129 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %547 = stablehlo.reduce(%526 init: %cst_129) applies stablehlo.add across dimensions = [0, 1] : (tensor<256x64xf32>, tensor<f32>) -> tensor<f32>
    %cst_130 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %548 = stablehlo.reduce(%530 init: %cst_130) applies stablehlo.add across dimensions = [0, 1] : (tensor<64x192xf32>, tensor<f32>) -> tensor<f32>
    %cst_131 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %549 = stablehlo.reduce(%534 init: %cst_131) applies stablehlo.add across dimensions = [0, 1] : (tensor<64x64xf32>, tensor<f32>) -> tensor<f32>
    %cst_132 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %550 = stablehlo.add %cst_132, %535 : tensor<f32>
    %551 = stablehlo.add %550, %536 : tensor<f32>
    %552 = stablehlo.add %551, %537 : tensor<f32>
    %553 = stablehlo.add %552, %538 : tensor<f32>
    %554 = stablehlo.add %553, %539 : tensor<f32>
    %555 = stablehlo.add %554, %540 : tensor<f32>
    %556 = stablehlo.add %555, %541 : tensor<f32>
    %557 = stablehlo.add %556, %542 : tensor<f32>
    %558 = stablehlo.add %557, %543 : tensor<f32>
    %559 = stablehlo.add %558, %544 : tensor<f32>
    %560 = stablehlo.add %559, %545 : tensor<f32>
    %561 = stablehlo.add %560, %546 : tensor<f32>
    %562 = stablehlo.add %561, %547 : tensor<f32>
    %563 = stablehlo.add %562, %548 : tensor<f32>
    %564 = stablehlo.add %563, %549 : tensor<f32>
    %565 = stablehlo.sqrt %564 : tensor<f32>
    %cst_133 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %566 = stablehlo.compare LT, %565, %cst_133, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %567 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %568 = stablehlo.divide %474, %567 : tensor<256x64xf32>
    %cst_134 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %569 = stablehlo.broadcast_in_dim %cst_134, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %570 = stablehlo.multiply %568, %569 : tensor<256x64xf32>
    %571 = stablehlo.select %566, %474, %570 : tensor<i1>, tensor<256x64xf32>
    %572 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %573 = stablehlo.divide %262, %572 : tensor<64xf32>
    %cst_135 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %574 = stablehlo.broadcast_in_dim %cst_135, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %575 = stablehlo.multiply %573, %574 : tensor<64xf32>
    %576 = stablehlo.select %566, %262, %575 : tensor<i1>, tensor<64xf32>
    %577 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %578 = stablehlo.divide %453, %577 : tensor<64xf32>
    %cst_136 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %579 = stablehlo.broadcast_in_dim %cst_136, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %580 = stablehlo.multiply %578, %579 : tensor<64xf32>
    %581 = stablehlo.select %566, %453, %580 : tensor<i1>, tensor<64xf32>
    %582 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %583 = stablehlo.divide %415, %582 : tensor<64x64xf32>
    %cst_137 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %584 = stablehlo.broadcast_in_dim %cst_137, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %585 = stablehlo.multiply %583, %584 : tensor<64x64xf32>
    %586 = stablehlo.select %566, %415, %585 : tensor<i1>, tensor<64x64xf32>
    %587 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %588 = stablehlo.divide %398, %587 : tensor<64xf32>
    %cst_138 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %589 = stablehlo.broadcast_in_dim %cst_138, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %590 = stablehlo.multiply %588, %589 : tensor<64xf32>
    %591 = stablehlo.select %566, %398, %590 : tensor<i1>, tensor<64xf32>
    %592 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %593 = stablehlo.divide %391, %592 : tensor<64x256xf32>
    %cst_139 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %594 = stablehlo.broadcast_in_dim %cst_139, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %595 = stablehlo.multiply %593, %594 : tensor<64x256xf32>
    %596 = stablehlo.select %566, %391, %595 : tensor<i1>, tensor<64x256xf32>
    %597 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %598 = stablehlo.divide %374, %597 : tensor<256x64xf32>
    %cst_140 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %599 = stablehlo.broadcast_in_dim %cst_140, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %600 = stablehlo.multiply %598, %599 : tensor<256x64xf32>
    %601 = stablehlo.select %566, %374, %600 : tensor<i1>, tensor<256x64xf32>
    %602 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %603 = stablehlo.divide %446, %602 : tensor<64x192xf32>
    %cst_141 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %604 = stablehlo.broadcast_in_dim %cst_141, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %605 = stablehlo.multiply %603, %604 : tensor<64x192xf32>
    %606 = stablehlo.select %566, %446, %605 : tensor<i1>, tensor<64x192xf32>
    %607 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %608 = stablehlo.divide %357, %607 : tensor<64xf32>
    %cst_142 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %609 = stablehlo.broadcast_in_dim %cst_142, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %610 = stablehlo.multiply %608, %609 : tensor<64xf32>
    %611 = stablehlo.select %566, %357, %610 : tensor<i1>, tensor<64xf32>
    %612 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %613 = stablehlo.divide %319, %612 : tensor<64x64xf32>
    %cst_143 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %614 = stablehlo.broadcast_in_dim %cst_143, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %615 = stablehlo.multiply %613, %614 : tensor<64x64xf32>
    %616 = stablehlo.select %566, %319, %615 : tensor<i1>, tensor<64x64xf32>
    %617 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %618 = stablehlo.divide %302, %617 : tensor<64xf32>
    %cst_144 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %619 = stablehlo.broadcast_in_dim %cst_144, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %620 = stablehlo.multiply %618, %619 : tensor<64xf32>
    %621 = stablehlo.select %566, %302, %620 : tensor<i1>, tensor<64xf32>
    %622 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %623 = stablehlo.divide %295, %622 : tensor<64x256xf32>
    %cst_145 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %624 = stablehlo.broadcast_in_dim %cst_145, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %625 = stablehlo.multiply %623, %624 : tensor<64x256xf32>
    %626 = stablehlo.select %566, %295, %625 : tensor<i1>, tensor<64x256xf32>
    %627 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %628 = stablehlo.divide %278, %627 : tensor<256x64xf32>
    %cst_146 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %629 = stablehlo.broadcast_in_dim %cst_146, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %630 = stablehlo.multiply %628, %629 : tensor<256x64xf32>
    %631 = stablehlo.select %566, %278, %630 : tensor<i1>, tensor<256x64xf32>
    %632 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %633 = stablehlo.divide %350, %632 : tensor<64x192xf32>
    %cst_147 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %634 = stablehlo.broadcast_in_dim %cst_147, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %635 = stablehlo.multiply %633, %634 : tensor<64x192xf32>
    %636 = stablehlo.select %566, %350, %635 : tensor<i1>, tensor<64x192xf32>
    %637 = stablehlo.broadcast_in_dim %565, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %638 = stablehlo.divide %471, %637 : tensor<64x64xf32>
    %cst_148 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %639 = stablehlo.broadcast_in_dim %cst_148, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %640 = stablehlo.multiply %638, %639 : tensor<64x64xf32>
    %641 = stablehlo.select %566, %471, %640 : tensor<i1>, tensor<64x64xf32>
    %cst_149 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %642 = stablehlo.broadcast_in_dim %cst_149, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %643 = stablehlo.multiply %642, %571 : tensor<256x64xf32>
    %cst_150 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %644 = stablehlo.broadcast_in_dim %cst_150, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %645 = stablehlo.multiply %644, %arg17 : tensor<256x64xf32>
    %646 = stablehlo.add %643, %645 : tensor<256x64xf32>
    %cst_151 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %647 = stablehlo.broadcast_in_dim %cst_151, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %648 = stablehlo.multiply %647, %576 : tensor<64xf32>
    %cst_152 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %649 = stablehlo.broadcast_in_dim %cst_152, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %650 = stablehlo.multiply %649, %arg18 : tensor<64xf32>
    %651 = stablehlo.add %648, %650 : tensor<64xf32>
    %cst_153 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %652 = stablehlo.broadcast_in_dim %cst_153, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %653 = stablehlo.multiply %652, %581 : tensor<64xf32>
    %cst_154 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %654 = stablehlo.broadcast_in_dim %cst_154, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %655 = stablehlo.multiply %654, %arg19 : tensor<64xf32>
    %656 = stablehlo.add %653, %655 : tensor<64xf32>
    %cst_155 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %657 = stablehlo.broadcast_in_dim %cst_155, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %658 = stablehlo.multiply %657, %586 : tensor<64x64xf32>
    %cst_156 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %659 = stablehlo.broadcast_in_dim %cst_156, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %660 = stablehlo.multiply %659, %arg20 : tensor<64x64xf32>
    %661 = stablehlo.add %658, %660 : tensor<64x64xf32>
    %cst_157 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %662 = stablehlo.broadcast_in_dim %cst_157, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %663 = stablehlo.multiply %662, %591 : tensor<64xf32>
    %cst_158 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %664 = stablehlo.broadcast_in_dim %cst_158, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %665 = stablehlo.multiply %664, %arg21 : tensor<64xf32>
    %666 = stablehlo.add %663, %665 : tensor<64xf32>
    %cst_159 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %667 = stablehlo.broadcast_in_dim %cst_159, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %668 = stablehlo.multiply %667, %596 : tensor<64x256xf32>
    %cst_160 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %669 = stablehlo.broadcast_in_dim %cst_160, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %670 = stablehlo.multiply %669, %arg22 : tensor<64x256xf32>
    %671 = stablehlo.add %668, %670 : tensor<64x256xf32>
    %cst_161 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %672 = stablehlo.broadcast_in_dim %cst_161, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %673 = stablehlo.multiply %672, %601 : tensor<256x64xf32>
    %cst_162 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %674 = stablehlo.broadcast_in_dim %cst_162, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %675 = stablehlo.multiply %674, %arg23 : tensor<256x64xf32>
    %676 = stablehlo.add %673, %675 : tensor<256x64xf32>
    %cst_163 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %677 = stablehlo.broadcast_in_dim %cst_163, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %678 = stablehlo.multiply %677, %606 : tensor<64x192xf32>
    %cst_164 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %679 = stablehlo.broadcast_in_dim %cst_164, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %680 = stablehlo.multiply %679, %arg24 : tensor<64x192xf32>
    %681 = stablehlo.add %678, %680 : tensor<64x192xf32>
    %cst_165 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %682 = stablehlo.broadcast_in_dim %cst_165, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %683 = stablehlo.multiply %682, %611 : tensor<64xf32>
    %cst_166 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %684 = stablehlo.broadcast_in_dim %cst_166, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %685 = stablehlo.multiply %684, %arg25 : tensor<64xf32>
    %686 = stablehlo.add %683, %685 : tensor<64xf32>
    %cst_167 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %687 = stablehlo.broadcast_in_dim %cst_167, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %688 = stablehlo.multiply %687, %616 : tensor<64x64xf32>
    %cst_168 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %689 = stablehlo.broadcast_in_dim %cst_168, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %690 = stablehlo.multiply %689, %arg26 : tensor<64x64xf32>
    %691 = stablehlo.add %688, %690 : tensor<64x64xf32>
    %cst_169 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %692 = stablehlo.broadcast_in_dim %cst_169, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %693 = stablehlo.multiply %692, %621 : tensor<64xf32>
    %cst_170 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %694 = stablehlo.broadcast_in_dim %cst_170, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %695 = stablehlo.multiply %694, %arg27 : tensor<64xf32>
    %696 = stablehlo.add %693, %695 : tensor<64xf32>
    %cst_171 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %697 = stablehlo.broadcast_in_dim %cst_171, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %698 = stablehlo.multiply %697, %626 : tensor<64x256xf32>
    %cst_172 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %699 = stablehlo.broadcast_in_dim %cst_172, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %700 = stablehlo.multiply %699, %arg28 : tensor<64x256xf32>
    %701 = stablehlo.add %698, %700 : tensor<64x256xf32>
    %cst_173 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %702 = stablehlo.broadcast_in_dim %cst_173, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %703 = stablehlo.multiply %702, %631 : tensor<256x64xf32>
    %cst_174 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %704 = stablehlo.broadcast_in_dim %cst_174, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %705 = stablehlo.multiply %704, %arg29 : tensor<256x64xf32>
    %706 = stablehlo.add %703, %705 : tensor<256x64xf32>
    %cst_175 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %707 = stablehlo.broadcast_in_dim %cst_175, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %708 = stablehlo.multiply %707, %636 : tensor<64x192xf32>
    %cst_176 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %709 = stablehlo.broadcast_in_dim %cst_176, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %710 = stablehlo.multiply %709, %arg30 : tensor<64x192xf32>
    %711 = stablehlo.add %708, %710 : tensor<64x192xf32>
    %cst_177 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %712 = stablehlo.broadcast_in_dim %cst_177, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %713 = stablehlo.multiply %712, %641 : tensor<64x64xf32>
    %cst_178 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %714 = stablehlo.broadcast_in_dim %cst_178, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %715 = stablehlo.multiply %714, %arg31 : tensor<64x64xf32>
    %716 = stablehlo.add %713, %715 : tensor<64x64xf32>
    %717 = stablehlo.multiply %571, %571 : tensor<256x64xf32>
    %cst_179 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %718 = stablehlo.broadcast_in_dim %cst_179, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %719 = stablehlo.multiply %718, %717 : tensor<256x64xf32>
    %cst_180 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %720 = stablehlo.broadcast_in_dim %cst_180, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %721 = stablehlo.multiply %720, %arg32 : tensor<256x64xf32>
    %722 = stablehlo.add %719, %721 : tensor<256x64xf32>
    %723 = stablehlo.multiply %576, %576 : tensor<64xf32>
    %cst_181 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %724 = stablehlo.broadcast_in_dim %cst_181, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %725 = stablehlo.multiply %724, %723 : tensor<64xf32>
    %cst_182 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %726 = stablehlo.broadcast_in_dim %cst_182, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %727 = stablehlo.multiply %726, %arg33 : tensor<64xf32>
    %728 = stablehlo.add %725, %727 : tensor<64xf32>
    %729 = stablehlo.multiply %581, %581 : tensor<64xf32>
    %cst_183 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %730 = stablehlo.broadcast_in_dim %cst_183, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %731 = stablehlo.multiply %730, %729 : tensor<64xf32>
    %cst_184 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %732 = stablehlo.broadcast_in_dim %cst_184, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %733 = stablehlo.multiply %732, %arg34 : tensor<64xf32>
    %734 = stablehlo.add %731, %733 : tensor<64xf32>
    %735 = stablehlo.multiply %586, %586 : tensor<64x64xf32>
    %cst_185 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %736 = stablehlo.broadcast_in_dim %cst_185, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %737 = stablehlo.multiply %736, %735 : tensor<64x64xf32>
    %cst_186 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %738 = stablehlo.broadcast_in_dim %cst_186, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %739 = stablehlo.multiply %738, %arg35 : tensor<64x64xf32>
    %740 = stablehlo.add %737, %739 : tensor<64x64xf32>
    %741 = stablehlo.multiply %591, %591 : tensor<64xf32>
    %cst_187 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %742 = stablehlo.broadcast_in_dim %cst_187, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %743 = stablehlo.multiply %742, %741 : tensor<64xf32>
    %cst_188 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %744 = stablehlo.broadcast_in_dim %cst_188, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %745 = stablehlo.multiply %744, %arg36 : tensor<64xf32>
    %746 = stablehlo.add %743, %745 : tensor<64xf32>
    %747 = stablehlo.multiply %596, %596 : tensor<64x256xf32>
    %cst_189 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %748 = stablehlo.broadcast_in_dim %cst_189, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %749 = stablehlo.multiply %748, %747 : tensor<64x256xf32>
    %cst_190 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %750 = stablehlo.broadcast_in_dim %cst_190, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %751 = stablehlo.multiply %750, %arg37 : tensor<64x256xf32>
    %752 = stablehlo.add %749, %751 : tensor<64x256xf32>
    %753 = stablehlo.multiply %601, %601 : tensor<256x64xf32>
    %cst_191 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %754 = stablehlo.broadcast_in_dim %cst_191, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %755 = stablehlo.multiply %754, %753 : tensor<256x64xf32>
    %cst_192 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %756 = stablehlo.broadcast_in_dim %cst_192, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %757 = stablehlo.multiply %756, %arg38 : tensor<256x64xf32>
    %758 = stablehlo.add %755, %757 : tensor<256x64xf32>
    %759 = stablehlo.multiply %606, %606 : tensor<64x192xf32>
    %cst_193 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %760 = stablehlo.broadcast_in_dim %cst_193, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %761 = stablehlo.multiply %760, %759 : tensor<64x192xf32>
    %cst_194 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %762 = stablehlo.broadcast_in_dim %cst_194, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %763 = stablehlo.multiply %762, %arg39 : tensor<64x192xf32>
    %764 = stablehlo.add %761, %763 : tensor<64x192xf32>
    %765 = stablehlo.multiply %611, %611 : tensor<64xf32>
    %cst_195 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %766 = stablehlo.broadcast_in_dim %cst_195, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %767 = stablehlo.multiply %766, %765 : tensor<64xf32>
    %cst_196 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %768 = stablehlo.broadcast_in_dim %cst_196, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %769 = stablehlo.multiply %768, %arg40 : tensor<64xf32>
    %770 = stablehlo.add %767, %769 : tensor<64xf32>
    %771 = stablehlo.multiply %616, %616 : tensor<64x64xf32>
    %cst_197 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %772 = stablehlo.broadcast_in_dim %cst_197, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %773 = stablehlo.multiply %772, %771 : tensor<64x64xf32>
    %cst_198 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %774 = stablehlo.broadcast_in_dim %cst_198, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %775 = stablehlo.multiply %774, %arg41 : tensor<64x64xf32>
    %776 = stablehlo.add %773, %775 : tensor<64x64xf32>
    %777 = stablehlo.multiply %621, %621 : tensor<64xf32>
    %cst_199 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %778 = stablehlo.broadcast_in_dim %cst_199, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %779 = stablehlo.multiply %778, %777 : tensor<64xf32>
    %cst_200 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %780 = stablehlo.broadcast_in_dim %cst_200, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %781 = stablehlo.multiply %780, %arg42 : tensor<64xf32>
    %782 = stablehlo.add %779, %781 : tensor<64xf32>
    %783 = stablehlo.multiply %626, %626 : tensor<64x256xf32>
    %cst_201 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %784 = stablehlo.broadcast_in_dim %cst_201, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %785 = stablehlo.multiply %784, %783 : tensor<64x256xf32>
    %cst_202 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %786 = stablehlo.broadcast_in_dim %cst_202, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %787 = stablehlo.multiply %786, %arg43 : tensor<64x256xf32>
    %788 = stablehlo.add %785, %787 : tensor<64x256xf32>
    %789 = stablehlo.multiply %631, %631 : tensor<256x64xf32>
    %cst_203 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %790 = stablehlo.broadcast_in_dim %cst_203, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %791 = stablehlo.multiply %790, %789 : tensor<256x64xf32>
    %cst_204 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %792 = stablehlo.broadcast_in_dim %cst_204, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %793 = stablehlo.multiply %792, %arg44 : tensor<256x64xf32>
    %794 = stablehlo.add %791, %793 : tensor<256x64xf32>
    %795 = stablehlo.multiply %636, %636 : tensor<64x192xf32>
    %cst_205 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %796 = stablehlo.broadcast_in_dim %cst_205, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %797 = stablehlo.multiply %796, %795 : tensor<64x192xf32>
    %cst_206 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %798 = stablehlo.broadcast_in_dim %cst_206, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %799 = stablehlo.multiply %798, %arg45 : tensor<64x192xf32>
    %800 = stablehlo.add %797, %799 : tensor<64x192xf32>
    %801 = stablehlo.multiply %641, %641 : tensor<64x64xf32>
    %cst_207 = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %802 = stablehlo.broadcast_in_dim %cst_207, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %803 = stablehlo.multiply %802, %801 : tensor<64x64xf32>
    %cst_208 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %804 = stablehlo.broadcast_in_dim %cst_208, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %805 = stablehlo.multiply %804, %arg46 : tensor<64x64xf32>
    %806 = stablehlo.add %803, %805 : tensor<64x64xf32>
    %c_209 = stablehlo.constant dense<2147483647> : tensor<i32>
    %807 = stablehlo.compare LT, %arg16, %c_209, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_210 = stablehlo.constant dense<1> : tensor<i32>
    %808 = stablehlo.add %arg16, %c_210 : tensor<i32>
    %c_211 = stablehlo.constant dense<2147483647> : tensor<i32>
    %809 = call @_where_4(%807, %808, %c_211) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %cst_212 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %810 = stablehlo.convert %809 : (tensor<i32>) -> tensor<f32>
    %811 = stablehlo.power %cst_212, %810 : tensor<f32>
    %cst_213 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %812 = stablehlo.subtract %cst_213, %811 : tensor<f32>
    %813 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %814 = stablehlo.divide %646, %813 : tensor<256x64xf32>
    %815 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %816 = stablehlo.divide %651, %815 : tensor<64xf32>
    %817 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %818 = stablehlo.divide %656, %817 : tensor<64xf32>
    %819 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %820 = stablehlo.divide %661, %819 : tensor<64x64xf32>
    %821 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %822 = stablehlo.divide %666, %821 : tensor<64xf32>
    %823 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %824 = stablehlo.divide %671, %823 : tensor<64x256xf32>
    %825 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %826 = stablehlo.divide %676, %825 : tensor<256x64xf32>
    %827 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %828 = stablehlo.divide %681, %827 : tensor<64x192xf32>
    %829 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %830 = stablehlo.divide %686, %829 : tensor<64xf32>
    %831 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %832 = stablehlo.divide %691, %831 : tensor<64x64xf32>
    %833 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %834 = stablehlo.divide %696, %833 : tensor<64xf32>
    %835 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %836 = stablehlo.divide %701, %835 : tensor<64x256xf32>
    %837 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %838 = stablehlo.divide %706, %837 : tensor<256x64xf32>
    %839 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %840 = stablehlo.divide %711, %839 : tensor<64x192xf32>
    %841 = stablehlo.broadcast_in_dim %812, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %842 = stablehlo.divide %716, %841 : tensor<64x64xf32>
    %cst_214 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %843 = stablehlo.convert %809 : (tensor<i32>) -> tensor<f32>
    %844 = stablehlo.power %cst_214, %843 : tensor<f32>
    %cst_215 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %845 = stablehlo.subtract %cst_215, %844 : tensor<f32>
    %846 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %847 = stablehlo.divide %722, %846 : tensor<256x64xf32>
    %848 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %849 = stablehlo.divide %728, %848 : tensor<64xf32>
    %850 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %851 = stablehlo.divide %734, %850 : tensor<64xf32>
    %852 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %853 = stablehlo.divide %740, %852 : tensor<64x64xf32>
    %854 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %855 = stablehlo.divide %746, %854 : tensor<64xf32>
    %856 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %857 = stablehlo.divide %752, %856 : tensor<64x256xf32>
    %858 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %859 = stablehlo.divide %758, %858 : tensor<256x64xf32>
    %860 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %861 = stablehlo.divide %764, %860 : tensor<64x192xf32>
    %862 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %863 = stablehlo.divide %770, %862 : tensor<64xf32>
    %864 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %865 = stablehlo.divide %776, %864 : tensor<64x64xf32>
    %866 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %867 = stablehlo.divide %782, %866 : tensor<64xf32>
    %868 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %869 = stablehlo.divide %788, %868 : tensor<64x256xf32>
    %870 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %871 = stablehlo.divide %794, %870 : tensor<256x64xf32>
    %872 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %873 = stablehlo.divide %800, %872 : tensor<64x192xf32>
    %874 = stablehlo.broadcast_in_dim %845, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %875 = stablehlo.divide %806, %874 : tensor<64x64xf32>
    %cst_216 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %876 = stablehlo.broadcast_in_dim %cst_216, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %877 = stablehlo.add %847, %876 : tensor<256x64xf32>
    %878 = stablehlo.sqrt %877 : tensor<256x64xf32>
    %cst_217 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %879 = stablehlo.broadcast_in_dim %cst_217, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %880 = stablehlo.add %878, %879 : tensor<256x64xf32>
    %881 = stablehlo.divide %814, %880 : tensor<256x64xf32>
    %cst_218 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %882 = stablehlo.broadcast_in_dim %cst_218, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %883 = stablehlo.add %849, %882 : tensor<64xf32>
    %884 = stablehlo.sqrt %883 : tensor<64xf32>
    %cst_219 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %885 = stablehlo.broadcast_in_dim %cst_219, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %886 = stablehlo.add %884, %885 : tensor<64xf32>
    %887 = stablehlo.divide %816, %886 : tensor<64xf32>
    %cst_220 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %888 = stablehlo.broadcast_in_dim %cst_220, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %889 = stablehlo.add %851, %888 : tensor<64xf32>
    %890 = stablehlo.sqrt %889 : tensor<64xf32>
    %cst_221 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %891 = stablehlo.broadcast_in_dim %cst_221, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %892 = stablehlo.add %890, %891 : tensor<64xf32>
    %893 = stablehlo.divide %818, %892 : tensor<64xf32>
    %cst_222 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %894 = stablehlo.broadcast_in_dim %cst_222, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %895 = stablehlo.add %853, %894 : tensor<64x64xf32>
    %896 = stablehlo.sqrt %895 : tensor<64x64xf32>
    %cst_223 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %897 = stablehlo.broadcast_in_dim %cst_223, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %898 = stablehlo.add %896, %897 : tensor<64x64xf32>
    %899 = stablehlo.divide %820, %898 : tensor<64x64xf32>
    %cst_224 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %900 = stablehlo.broadcast_in_dim %cst_224, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %901 = stablehlo.add %855, %900 : tensor<64xf32>
    %902 = stablehlo.sqrt %901 : tensor<64xf32>
    %cst_225 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %903 = stablehlo.broadcast_in_dim %cst_225, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %904 = stablehlo.add %902, %903 : tensor<64xf32>
    %905 = stablehlo.divide %822, %904 : tensor<64xf32>
    %cst_226 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %906 = stablehlo.broadcast_in_dim %cst_226, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %907 = stablehlo.add %857, %906 : tensor<64x256xf32>
    %908 = stablehlo.sqrt %907 : tensor<64x256xf32>
    %cst_227 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %909 = stablehlo.broadcast_in_dim %cst_227, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %910 = stablehlo.add %908, %909 : tensor<64x256xf32>
    %911 = stablehlo.divide %824, %910 : tensor<64x256xf32>
    %cst_228 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %912 = stablehlo.broadcast_in_dim %cst_228, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %913 = stablehlo.add %859, %912 : tensor<256x64xf32>
    %914 = stablehlo.sqrt %913 : tensor<256x64xf32>
    %cst_229 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %915 = stablehlo.broadcast_in_dim %cst_229, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %916 = stablehlo.add %914, %915 : tensor<256x64xf32>
    %917 = stablehlo.divide %826, %916 : tensor<256x64xf32>
    %cst_230 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %918 = stablehlo.broadcast_in_dim %cst_230, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %919 = stablehlo.add %861, %918 : tensor<64x192xf32>
    %920 = stablehlo.sqrt %919 : tensor<64x192xf32>
    %cst_231 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %921 = stablehlo.broadcast_in_dim %cst_231, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %922 = stablehlo.add %920, %921 : tensor<64x192xf32>
    %923 = stablehlo.divide %828, %922 : tensor<64x192xf32>
    %cst_232 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %924 = stablehlo.broadcast_in_dim %cst_232, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %925 = stablehlo.add %863, %924 : tensor<64xf32>
    %926 = stablehlo.sqrt %925 : tensor<64xf32>
    %cst_233 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %927 = stablehlo.broadcast_in_dim %cst_233, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %928 = stablehlo.add %926, %927 : tensor<64xf32>
    %929 = stablehlo.divide %830, %928 : tensor<64xf32>
    %cst_234 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %930 = stablehlo.broadcast_in_dim %cst_234, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %931 = stablehlo.add %865, %930 : tensor<64x64xf32>
    %932 = stablehlo.sqrt %931 : tensor<64x64xf32>
    %cst_235 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %933 = stablehlo.broadcast_in_dim %cst_235, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %934 = stablehlo.add %932, %933 : tensor<64x64xf32>
    %935 = stablehlo.divide %832, %934 : tensor<64x64xf32>
    %cst_236 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %936 = stablehlo.broadcast_in_dim %cst_236, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %937 = stablehlo.add %867, %936 : tensor<64xf32>
    %938 = stablehlo.sqrt %937 : tensor<64xf32>
    %cst_237 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %939 = stablehlo.broadcast_in_dim %cst_237, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %940 = stablehlo.add %938, %939 : tensor<64xf32>
    %941 = stablehlo.divide %834, %940 : tensor<64xf32>
    %cst_238 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %942 = stablehlo.broadcast_in_dim %cst_238, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %943 = stablehlo.add %869, %942 : tensor<64x256xf32>
    %944 = stablehlo.sqrt %943 : tensor<64x256xf32>
    %cst_239 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %945 = stablehlo.broadcast_in_dim %cst_239, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %946 = stablehlo.add %944, %945 : tensor<64x256xf32>
    %947 = stablehlo.divide %836, %946 : tensor<64x256xf32>
    %cst_240 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %948 = stablehlo.broadcast_in_dim %cst_240, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %949 = stablehlo.add %871, %948 : tensor<256x64xf32>
    %950 = stablehlo.sqrt %949 : tensor<256x64xf32>
    %cst_241 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %951 = stablehlo.broadcast_in_dim %cst_241, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %952 = stablehlo.add %950, %951 : tensor<256x64xf32>
    %953 = stablehlo.divide %838, %952 : tensor<256x64xf32>
    %cst_242 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %954 = stablehlo.broadcast_in_dim %cst_242, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %955 = stablehlo.add %873, %954 : tensor<64x192xf32>
    %956 = stablehlo.sqrt %955 : tensor<64x192xf32>
    %cst_243 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %957 = stablehlo.broadcast_in_dim %cst_243, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %958 = stablehlo.add %956, %957 : tensor<64x192xf32>
    %959 = stablehlo.divide %840, %958 : tensor<64x192xf32>
    %cst_244 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %960 = stablehlo.broadcast_in_dim %cst_244, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %961 = stablehlo.add %875, %960 : tensor<64x64xf32>
    %962 = stablehlo.sqrt %961 : tensor<64x64xf32>
    %cst_245 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %963 = stablehlo.broadcast_in_dim %cst_245, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %964 = stablehlo.add %962, %963 : tensor<64x64xf32>
    %965 = stablehlo.divide %842, %964 : tensor<64x64xf32>
    %cst_246 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %966 = stablehlo.broadcast_in_dim %cst_246, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %967 = stablehlo.multiply %966, %arg1 : tensor<256x64xf32>
    %968 = stablehlo.add %881, %967 : tensor<256x64xf32>
    %cst_247 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %969 = stablehlo.broadcast_in_dim %cst_247, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %970 = stablehlo.multiply %969, %arg2 : tensor<64xf32>
    %971 = stablehlo.add %887, %970 : tensor<64xf32>
    %cst_248 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %972 = stablehlo.broadcast_in_dim %cst_248, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %973 = stablehlo.multiply %972, %arg3 : tensor<64xf32>
    %974 = stablehlo.add %893, %973 : tensor<64xf32>
    %cst_249 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %975 = stablehlo.broadcast_in_dim %cst_249, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %976 = stablehlo.multiply %975, %arg4 : tensor<64x64xf32>
    %977 = stablehlo.add %899, %976 : tensor<64x64xf32>
    %cst_250 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %978 = stablehlo.broadcast_in_dim %cst_250, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %979 = stablehlo.multiply %978, %arg5 : tensor<64xf32>
    %980 = stablehlo.add %905, %979 : tensor<64xf32>
    %cst_251 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %981 = stablehlo.broadcast_in_dim %cst_251, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %982 = stablehlo.multiply %981, %arg6 : tensor<64x256xf32>
    %983 = stablehlo.add %911, %982 : tensor<64x256xf32>
    %cst_252 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %984 = stablehlo.broadcast_in_dim %cst_252, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %985 = stablehlo.multiply %984, %arg7 : tensor<256x64xf32>
    %986 = stablehlo.add %917, %985 : tensor<256x64xf32>
    %cst_253 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %987 = stablehlo.broadcast_in_dim %cst_253, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %988 = stablehlo.multiply %987, %arg8 : tensor<64x192xf32>
    %989 = stablehlo.add %923, %988 : tensor<64x192xf32>
    %cst_254 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %990 = stablehlo.broadcast_in_dim %cst_254, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %991 = stablehlo.multiply %990, %arg9 : tensor<64xf32>
    %992 = stablehlo.add %929, %991 : tensor<64xf32>
    %cst_255 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %993 = stablehlo.broadcast_in_dim %cst_255, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %994 = stablehlo.multiply %993, %arg10 : tensor<64x64xf32>
    %995 = stablehlo.add %935, %994 : tensor<64x64xf32>
    %cst_256 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %996 = stablehlo.broadcast_in_dim %cst_256, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %997 = stablehlo.multiply %996, %arg11 : tensor<64xf32>
    %998 = stablehlo.add %941, %997 : tensor<64xf32>
    %cst_257 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %999 = stablehlo.broadcast_in_dim %cst_257, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %1000 = stablehlo.multiply %999, %arg12 : tensor<64x256xf32>
    %1001 = stablehlo.add %947, %1000 : tensor<64x256xf32>
    %cst_258 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %1002 = stablehlo.broadcast_in_dim %cst_258, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %1003 = stablehlo.multiply %1002, %arg13 : tensor<256x64xf32>
    %1004 = stablehlo.add %953, %1003 : tensor<256x64xf32>
    %cst_259 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %1005 = stablehlo.broadcast_in_dim %cst_259, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %1006 = stablehlo.multiply %1005, %arg14 : tensor<64x192xf32>
    %1007 = stablehlo.add %959, %1006 : tensor<64x192xf32>
    %cst_260 = stablehlo.constant dense<9.99999974E-5> : tensor<f32>
    %1008 = stablehlo.broadcast_in_dim %cst_260, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %1009 = stablehlo.multiply %1008, %arg15 : tensor<64x64xf32>
    %1010 = stablehlo.add %965, %1009 : tensor<64x64xf32>
    %c_261 = stablehlo.constant dense<0> : tensor<i32>
    %1011 = stablehlo.subtract %arg47, %c_261 : tensor<i32>
    %c_262 = stablehlo.constant dense<0> : tensor<i32>
    %c_263 = stablehlo.constant dense<20> : tensor<i32>
    %1012 = call @clip(%1011, %c_262, %c_263) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %1013 = stablehlo.convert %1012 : (tensor<i32>) -> tensor<f32>
    %cst_264 = stablehlo.constant dense<2.000000e+01> : tensor<f32>
    %1014 = stablehlo.divide %1013, %cst_264 : tensor<f32>
    %cst_265 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %1015 = stablehlo.subtract %cst_265, %1014 : tensor<f32>
    %cst_266 = stablehlo.constant dense<-2.700000e-03> : tensor<f32>
    %1016 = stablehlo.multiply %cst_266, %1015 : tensor<f32>
    %cst_267 = stablehlo.constant dense<3.000000e-03> : tensor<f32>
    %1017 = stablehlo.add %1016, %cst_267 : tensor<f32>
    %cst_268 = stablehlo.constant dense<-1.000000e+00> : tensor<f32>
    %1018 = stablehlo.multiply %cst_268, %1017 : tensor<f32>
    %1019 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %1020 = stablehlo.multiply %1019, %968 : tensor<256x64xf32>
    %1021 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %1022 = stablehlo.multiply %1021, %971 : tensor<64xf32>
    %1023 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %1024 = stablehlo.multiply %1023, %974 : tensor<64xf32>
    %1025 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %1026 = stablehlo.multiply %1025, %977 : tensor<64x64xf32>
    %1027 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %1028 = stablehlo.multiply %1027, %980 : tensor<64xf32>
    %1029 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %1030 = stablehlo.multiply %1029, %983 : tensor<64x256xf32>
    %1031 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %1032 = stablehlo.multiply %1031, %986 : tensor<256x64xf32>
    %1033 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %1034 = stablehlo.multiply %1033, %989 : tensor<64x192xf32>
    %1035 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %1036 = stablehlo.multiply %1035, %992 : tensor<64xf32>
    %1037 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %1038 = stablehlo.multiply %1037, %995 : tensor<64x64xf32>
    %1039 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %1040 = stablehlo.multiply %1039, %998 : tensor<64xf32>
    %1041 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64x256xf32>
    %1042 = stablehlo.multiply %1041, %1001 : tensor<64x256xf32>
    %1043 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<256x64xf32>
    %1044 = stablehlo.multiply %1043, %1004 : tensor<256x64xf32>
    %1045 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64x192xf32>
    %1046 = stablehlo.multiply %1045, %1007 : tensor<64x192xf32>
    %1047 = stablehlo.broadcast_in_dim %1018, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %1048 = stablehlo.multiply %1047, %1010 : tensor<64x64xf32>
    %c_269 = stablehlo.constant dense<2147483647> : tensor<i32>
    %1049 = stablehlo.compare LT, %arg47, %c_269, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_270 = stablehlo.constant dense<1> : tensor<i32>
    %1050 = stablehlo.add %arg47, %c_270 : tensor<i32>
    %c_271 = stablehlo.constant dense<2147483647> : tensor<i32>
    %1051 = call @_where_4(%1049, %1050, %c_271) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %1052 = stablehlo.add %arg1, %1020 : tensor<256x64xf32>
    %1053 = stablehlo.add %arg2, %1022 : tensor<64xf32>
    %1054 = stablehlo.add %arg3, %1024 : tensor<64xf32>
    %1055 = stablehlo.add %arg4, %1026 : tensor<64x64xf32>
    %1056 = stablehlo.add %arg5, %1028 : tensor<64xf32>
    %1057 = stablehlo.add %arg6, %1030 : tensor<64x256xf32>
    %1058 = stablehlo.add %arg7, %1032 : tensor<256x64xf32>
    %1059 = stablehlo.add %arg8, %1034 : tensor<64x192xf32>
    %1060 = stablehlo.add %arg9, %1036 : tensor<64xf32>
    %1061 = stablehlo.add %arg10, %1038 : tensor<64x64xf32>
    %1062 = stablehlo.add %arg11, %1040 : tensor<64xf32>
    %1063 = stablehlo.add %arg12, %1042 : tensor<64x256xf32>
    %1064 = stablehlo.add %arg13, %1044 : tensor<256x64xf32>
    %1065 = stablehlo.add %arg14, %1046 : tensor<64x192xf32>
    %1066 = stablehlo.add %arg15, %1048 : tensor<64x64xf32>
    return %238, %1052, %1053, %1054, %1055, %1056, %1057, %1058, %1059, %1060, %1061, %1062, %1063, %1064, %1065, %1066, %809, %646, %651, %656, %661, %666, %671, %676, %681, %686, %691, %696, %701, %706, %711, %716, %722, %728, %734, %740, %746, %752, %758, %764, %770, %776, %782, %788, %794, %800, %806, %1051 : tensor<f32>, tensor<256x64xf32>, tensor<64xf32>, tensor<64xf32>, tensor<64x64xf32>, tensor<64xf32>, tensor<64x256xf32>, tensor<256x64xf32>, tensor<64x192xf32>, tensor<64xf32>, tensor<64x64xf32>, tensor<64xf32>, tensor<64x256xf32>, tensor<256x64xf32>, tensor<64x192xf32>, tensor<64x64xf32>, tensor<i32>, tensor<256x64xf32>, tensor<64xf32>, tensor<64xf32>, tensor<64x64xf32>, tensor<64xf32>, tensor<64x256xf32>, tensor<256x64xf32>, tensor<64x192xf32>, tensor<64xf32>, tensor<64x64xf32>, tensor<64xf32>, tensor<64x256xf32>, tensor<256x64xf32>, tensor<64x192xf32>, tensor<64x64xf32>, tensor<256x64xf32>, tensor<64xf32>, tensor<64xf32>, tensor<64x64xf32>, tensor<64xf32>, tensor<64x256xf32>, tensor<256x64xf32>, tensor<64x192xf32>, tensor<64xf32>, tensor<64x64xf32>, tensor<64xf32>, tensor<64x256xf32>, tensor<256x64xf32>, tensor<64x192xf32>, tensor<64x64xf32>, tensor<i32>
  }
  func.func private @_where(%arg0: tensor<64x64xi1>, %arg1: tensor<16x4x64x64xf32>, %arg2: tensor<f32>) -> (tensor<16x4x64x64xf32>, tensor<16x4x64x64xi1>) {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [2, 3] : (tensor<64x64xi1>) -> tensor<16x4x64x64xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<16x4x64x64xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<16x4x64x64xi1>, tensor<16x4x64x64xf32>
    return %3, %1 : tensor<16x4x64x64xf32>, tensor<16x4x64x64xi1>
  }
  func.func private @take_along_axis(%arg0: tensor<16x64x256xf32>, %arg1: tensor<16x64x1xi32>) -> (tensor<16x64x1xf32>, tensor<16x64x1x1xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<16x64x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<16x64x1xi32>, tensor<16x64x1xi32>) -> tensor<16x64x1xi1>
    %c_0 = stablehlo.constant dense<256> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<16x64x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<16x64x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<16x64x1xi1>, tensor<16x64x1xi32>
    %5 = stablehlo.reshape %4 : (tensor<16x64x1xi32>) -> tensor<16x64x1x1xi32>
    %c_1 = stablehlo.constant dense<255> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<16x64x1x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<16x64x1x1xi32>, tensor<16x64x1x1xi32>) -> tensor<16x64x1x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [3] : (tensor<1xi32>) -> tensor<1x1x1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xi32>) -> tensor<16x64x1x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<16x64x1x1xi32>, tensor<16x64x1x1xi32>) -> tensor<16x64x1x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<16x64x1x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [3] : (tensor<16x64x1x1xi1>, tensor<i1>) -> tensor<16x64x1xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [2], operand_batching_dims = [0, 1], start_indices_batching_dims = [0, 1], start_index_map = [2], index_vector_dim = 3>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 1>}> : (tensor<16x64x256xf32>, tensor<16x64x1x1xi32>) -> tensor<16x64x1xf32>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %15 = stablehlo.select %12, %13, %14 : tensor<16x64x1xi1>, tensor<16x64x1xf32>
    return %15, %5 : tensor<16x64x1xf32>, tensor<16x64x1x1xi32>
  }
  func.func private @_take(%arg0: tensor<16x64x1xf32>, %arg1: tensor<i32>) -> (tensor<16x64xf32>, tensor<1xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.compare LT, %arg1, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %1 = stablehlo.add %arg1, %c_0 : tensor<i32>
    %2 = call @_where_0(%0, %1, %arg1) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<1xi32>
    %4 = stablehlo.convert %3 : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %6 = stablehlo.compare GE, %4, %5, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %7 = stablehlo.compare LE, %4, %c_1, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %8 = stablehlo.and %6, %7 : tensor<1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %9 = stablehlo.reduce(%8 init: %c_3) applies stablehlo.and across dimensions = [0] : (tensor<1xi1>, tensor<i1>) -> tensor<i1>
    %10 = "stablehlo.gather"(%arg0, %4) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2], start_index_map = [2]>, indices_are_sorted = false, slice_sizes = array<i64: 16, 64, 1>}> : (tensor<16x64x1xf32>, tensor<1xi32>) -> tensor<16x64xf32>
    %11 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<16x64xi1>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x64xf32>
    %13 = stablehlo.select %11, %10, %12 : tensor<16x64xi1>, tensor<16x64xf32>
    return %13, %3 : tensor<16x64xf32>, tensor<1xi32>
  }
  func.func private @_where_0(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
  func.func private @_take_1(%arg0: tensor<1xi32>, %arg1: tensor<16x64xf32>) -> tensor<16x64x1xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x64x1xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], inserted_window_dims = [2], scatter_dims_to_operand_dims = [2]>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<16x64x1xf32>, tensor<1xi32>, tensor<16x64xf32>) -> tensor<16x64x1xf32>
    return %1 : tensor<16x64x1xf32>
  }
  func.func private @take_along_axis_2(%arg0: tensor<16x64x1x1xi32>, %arg1: tensor<16x64x1xf32>) -> tensor<16x64x256xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x64x256xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [2], input_batching_dims = [0, 1], scatter_indices_batching_dims = [0, 1], scatter_dims_to_operand_dims = [2], index_vector_dim = 3>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<16x64x256xf32>, tensor<16x64x1x1xi32>, tensor<16x64x1xf32>) -> tensor<16x64x256xf32>
    return %1 : tensor<16x64x256xf32>
  }
  func.func private @_where_3(%arg0: tensor<16x4x64x64xi1>, %arg1: tensor<16x4x64x64xf32>) -> tensor<16x4x64x64xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<16x4x64x64xf32>
    %1 = stablehlo.select %arg0, %arg1, %0 : tensor<16x4x64x64xi1>, tensor<16x4x64x64xf32>
    return %1 : tensor<16x4x64x64xf32>
  }
  func.func private @_where_4(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
  func.func private @clip(%arg0: tensor<i32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %1 = stablehlo.maximum %0, %arg0 : tensor<i32>
    %2 = stablehlo.convert %arg2 : tensor<i32>
    %3 = stablehlo.minimum %2, %1 : tensor<i32>
    return %3 : tensor<i32>
  }
}
