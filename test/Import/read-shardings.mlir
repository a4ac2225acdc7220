// RUN: shoal-opt %s -shoal-read-shardings=mesh=data=4,model=2 | FileCheck %s

// CHECK: %arg0: tensor<8x6xf32> {{.*}}spmd.placement = #spmd.layout<shard(0), replicate>
// CHECK: spmd.pin %arg0 <?, shard(1)>
module {
  sdy.mesh @mesh = <["data"=4, "model"=2]>
  func.func public @main(%x: tensor<8x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}) -> tensor<8x6xf32> {
    %y = sdy.sharding_constraint %x <@mesh, [{?}, {"model"}]> : tensor<8x6xf32>
    return %y : tensor<8x6xf32>
  }
}
