module @jit_huge_state attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2147483656xi8> {tf.aliasing_output = 0 : i32}, %arg1: tensor<2xi8>) -> (tensor<2147483656xi8> {jax.result_info = "result"}) {
    %c = stablehlo.constant dense<-128> : tensor<i8>
    %0 = stablehlo.reduce(%arg1 init: %c) applies stablehlo.maximum across dimensions = [0] : (tensor<2xi8>, tensor<i8>) -> tensor<i8>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i8>) -> tensor<2147483656xi8>
    %2 = stablehlo.add %arg0, %1 : tensor<2147483656xi8>
    return %2 : tensor<2147483656xi8>
  }
}
