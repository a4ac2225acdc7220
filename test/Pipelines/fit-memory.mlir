// RUN: shoal-opt %s -shoal-analyze -shoal-fit-memory="ranks=4 strategy=fsdp memory-budget=1GiB" | FileCheck %s --check-prefix=ROOM
// RUN: shoal-opt %s -shoal-analyze -shoal-fit-memory="ranks=4 strategy=fsdp" | FileCheck %s --check-prefix=NO-BUDGET
// RUN: shoal-opt %s -shoal-analyze -shoal-fit-memory="ranks=4 strategy=auto machine=ethernet" | FileCheck %s --check-prefix=AUTO
// RUN: not shoal-opt %s -shoal-parallelize="ranks=2 strategy=auto memory-budget=1MiB" 2>&1 | FileCheck %s --check-prefix=TIGHT
// RUN: not shoal-opt %s -shoal-parallelize="ranks=2 strategy=ddp memory-budget=1MiB" 2>&1 | FileCheck %s --check-prefix=DDP
// RUN: not shoal-opt %s -shoal-parallelize="memory-budget=lots" 2>&1 | FileCheck %s --check-prefix=SIZE

// ROOM: shoal.memory_budget = 1073741824
// ROOM-NOT: shoal.recompute
// NO-BUDGET-NOT: shoal.memory_budget
// AUTO: %arg0: tensor<256x256xf32> {{{[^}]*}}shoal.strategy = "ddp"
// TIGHT: error: no plan fits the budget of 1 MiB a rank: on 2 ranks the least is {{.*}} bytes), under fsdp
// TIGHT: note: alive at the peak: {{.*}} of {{gathered weights|activations|inputs}}
// TIGHT: note: {{[0-9]+}} ranks would fit
// DDP: error: no plan fits {{.*}} under ddp
// SIZE: error: memory-budget: expected a size such as 512MiB

func.func @main(%a: tensor<256x256xf32>, %b: tensor<256x256xf32>, %x: tensor<1024x256xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<1024x256xf32> {
  %0 = stablehlo.dot_general %x, %a, contracting_dims = [1] x [0] : (tensor<1024x256xf32>, tensor<256x256xf32>) -> tensor<1024x256xf32>
  %1 = stablehlo.dot_general %0, %b, contracting_dims = [1] x [0] : (tensor<1024x256xf32>, tensor<256x256xf32>) -> tensor<1024x256xf32>
  %2 = stablehlo.dot_general %1, %b, contracting_dims = [1] x [1] : (tensor<1024x256xf32>, tensor<256x256xf32>) -> tensor<1024x256xf32>
  %3 = stablehlo.dot_general %2, %a, contracting_dims = [1] x [1] : (tensor<1024x256xf32>, tensor<256x256xf32>) -> tensor<1024x256xf32>
  return %3 : tensor<1024x256xf32>
}
