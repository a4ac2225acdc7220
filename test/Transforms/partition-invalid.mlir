// RUN: shoal-opt %s -split-input-file -verify-diagnostics -shoal-partition

// expected-error @+1 {{the module has no mesh}}
func.func @no_mesh() {
  return
}

// -----

module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  // expected-error @+1 {{argument 0 has no layout}}
  func.func @unplaced_argument(%x: tensor<4xf32>) {
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @unplaced_op(%x: tensor<4xf32> {spmd.placement = #spmd.layout<shard(0)>}) {
    // expected-error @+1 {{has a value with no layout}}
    %y = prim.reverse %x dims [0] : tensor<4xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @against_the_rule(%x: tensor<4xf32> {spmd.placement = #spmd.layout<shard(0)>}) {
    // expected-error @+1 {{cannot run with these placements along axis "data"}}
    %y = prim.reverse %x dims [0] {spmd.placements = [#spmd.layout<shard(0)>]} : tensor<4xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @missing_redistribute(%x: tensor<4xf32> {spmd.placement = #spmd.layout<shard(0)>})
      -> (tensor<4xf32> {spmd.placement = #spmd.layout<replicate>}) {
    // expected-error @+1 {{needs operand 0 in #spmd.layout<replicate>, not #spmd.layout<shard(0)>}}
    return %x : tensor<4xf32>
  }
}
