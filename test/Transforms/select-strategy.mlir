// RUN: shoal-opt %s -shoal-select-strategy="ranks=4 strategy=fsdp" | FileCheck %s --check-prefixes=CHECK,FSDP -DALL="shard(0)"
// RUN: shoal-opt %s -shoal-select-strategy="ranks=4" | FileCheck %s --check-prefixes=CHECK,DEFAULT -DALL="shard(0)"
// RUN: shoal-opt %s -shoal-select-strategy="ranks=4 strategy=ddp" | FileCheck %s --check-prefixes=CHECK,DDP -DALL="shard(0)"
// RUN: shoal-opt %s -shoal-select-strategy="ranks=4 strategy=zero1" | FileCheck %s --check-prefixes=CHECK,STAGE1 -DALL="shard(0)"
// RUN: shoal-opt %s -shoal-select-strategy="mesh=2x4 strategy=hsdp" | FileCheck %s --check-prefixes=CHECK,HSDP -DALL="shard(0), shard(0)"

// CHECK-LABEL: func.func @main(
// FSDP-SAME: %arg0: {{[^#]*}}#spmd.layout<shard(1)>}, %arg1: {{[^#]*}}padded from 7 to 8{{[^#]*}}#spmd.layout<shard(1)>}
// DEFAULT-SAME: %arg0: {{[^#]*}}#spmd.layout<shard(1)>}, %arg1: {{[^#]*}}#spmd.layout<replicate>}
// DDP-SAME: %arg0: {{[^#]*}}#spmd.layout<replicate>}, %arg1: {{[^#]*}}#spmd.layout<replicate>}
// STAGE1-SAME: %arg0: {{[^#]*}}update_placement = #spmd.layout<shard(1)>, spmd.placement = #spmd.layout<replicate>}, %arg1: {{[^#]*}}#spmd.layout<shard(1)>}
// HSDP-SAME: %arg0: {{[^#]*}}#spmd.layout<replicate, shard(1)>}, %arg1: {{[^#]*}}#spmd.layout<replicate, shard(1)>}
// CHECK-SAME: %arg2: {{.*}}spmd.placement = #spmd.layout<[[ALL]]>})
func.func @main(%even: tensor<6x8xf32> {shoal.role = "parameter", shoal.state = 0},
                %odd: tensor<3x7xf32> {shoal.role = "optimizer_state", shoal.state = 1},
                %x: tensor<5xf32> {shoal.batch = #spmd.shard<0>}) -> (tensor<6x8xf32>, tensor<3x7xf32>) {
  return %even, %odd : tensor<6x8xf32>, tensor<3x7xf32>
}
