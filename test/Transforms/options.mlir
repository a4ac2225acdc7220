// RUN: shoal-opt %s -shoal-parallelize="state=1:0 batch-args=0:1 ranks=2" | FileCheck %s --check-prefix=NAMED
// NAMED: %arg0: tensor<4x2xf32> {shoal.batch = #spmd.shard<1>
// NAMED-SAME: %arg1: tensor<2x4xf32> {{{.*}}shoal.state = 0
// RUN: shoal-opt %s -shoal-parallelize="state=none mesh=2X3 strategy=FSDP" | FileCheck %s --check-prefix=NONE
// NONE: shoal.strategy = "fsdp", spmd.mesh = #spmd.mesh<outer = 2, inner = 3>
// NONE-NOT: shoal.state

// RUN: not shoal-opt %s -shoal-parallelize="ranks=0" 2>&1 | FileCheck %s -DERROR="ranks is '0', but must be a whole number of 1 or more"
// RUN: not shoal-opt %s -shoal-parallelize="mesh=2x" 2>&1 | FileCheck %s -DERROR="mesh: expected OUTERxINNER"
// RUN: not shoal-opt %s -shoal-parallelize="mesh=2x2 ranks=3" 2>&1 | FileCheck %s -DERROR="the mesh has 4 ranks, not 3"
// RUN: not shoal-opt %s -shoal-parallelize="strategy=fastest" 2>&1 | FileCheck %s -DERROR="unknown strategy 'fastest'; the strategies are default, ddp"
// RUN: not shoal-opt %s -shoal-parallelize="batch-args=3:0" 2>&1 | FileCheck %s -DERROR="batch-args names argument 3, but the step has 3"
// RUN: not shoal-opt %s -shoal-parallelize="batch-args=0:2" 2>&1 | FileCheck %s -DERROR="batch-args names dimension 2 of argument 0"
// RUN: not shoal-opt %s -shoal-parallelize="batch-args=0" 2>&1 | FileCheck %s -DERROR="batch-args has '0' where it needs argument:dimension"
// RUN: not shoal-opt %s -shoal-parallelize="batch-args=0:0,0:1" 2>&1 | FileCheck %s -DERROR="batch-args names argument 0 twice"
// RUN: not shoal-opt %s -shoal-parallelize="state=0:1" 2>&1 | FileCheck %s -DERROR="argument 0 is state for result 1"
// RUN: not shoal-opt %s -shoal-parallelize="state=2:0" 2>&1 | FileCheck %s -DERROR="argument 2 is"
// RUN: not shoal-opt %s -shoal-parallelize="state=0:0,1:0" 2>&1 | FileCheck %s -DERROR="argument 1 is state for result 0, which already replaces another"
// RUN: not shoal-opt %s -shoal-parallelize="state=0:0 batch-args=0:0" 2>&1 | FileCheck %s -DERROR="argument 0 is named both as state and as a batch"
// RUN: shoal-opt %s -shoal-parallelize="ranks=2" | not shoal-opt -shoal-parallelize="ranks=3" 2>&1 | FileCheck %s -DERROR="the file is for 2 ranks, not 3"
// RUN: shoal-opt %s -shoal-parallelize="ranks=2" | not shoal-opt -shoal-parallelize="strategy=ddp" 2>&1 | FileCheck %s -DERROR="the file is already partitioned"
// CHECK: error: [[ERROR]]

func.func @main(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>, %s: tensor<f32>) -> tensor<4x4xf32> {
  return %w : tensor<4x4xf32>
}
