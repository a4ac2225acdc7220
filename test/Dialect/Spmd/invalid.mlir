// RUN: shoal-opt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{a mesh needs at least one axis}}
module attributes {spmd.mesh = #spmd.mesh<>} {}

// -----

// expected-error @+1 {{the mesh has two axes named "a"}}
module attributes {spmd.mesh = #spmd.mesh<a = 2, a = 2>} {}

// -----

// expected-error @+1 {{needs at least one rank, not 0}}
module attributes {spmd.mesh = #spmd.mesh<a = 0>} {}

// -----

// expected-error @+1 {{at most 1048576 ranks}}
module attributes {spmd.mesh = #spmd.mesh<a = 4096, b = 4096>} {}

// -----

// expected-error @+1 {{must be a #spmd.mesh on a module}}
module attributes {spmd.mesh = 4} {}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @too_few_placements(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{needs one placement for each axis}}
    %0 = spmd.pin %x <replicate> : tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @no_such_dimension(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{shards dimension 2, but}}
    %0 = spmd.pin %x <shard(2), ?> : tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @negative_dimension(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{a shard needs a dimension of 0 or more}}
    %0 = spmd.pin %x <shard(-1), ?> : tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @factors_do_not_divide(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{is no multiple of outer 2 x inner 2}}
    %0 = spmd.pin %x <shard(0, outer 2, inner 2), ?> : tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @empty_dimension(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    %e = tensor.empty() : tensor<0xf32>
    // expected-error @+1 {{which is empty}}
    %0 = spmd.pin %e <shard(0), ?> : tensor<0xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @two_splits_of_a_dimension(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{splits one dimension in two different ways}}
    %0 = spmd.pin %x <shard(0), shard(0, outer 2)> : tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @two_reductions(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{is partial with two different reductions}}
    %0 = spmd.pin %x <partial(sum), partial(max)> : tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @average_of_integers(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{has a reduction that does not suit}}
    %0 = spmd.pin %n <partial(avg), ?> : tensor<4xi32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @open_redistribution(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{may leave no placement open}}
    %0 = spmd.redistribute %x from <replicate, replicate> to <?, replicate> : tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @wrong_start(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    %0 = spmd.redistribute %x from <replicate, replicate> to <shard(0), replicate> : tensor<6x2xf32>
    // expected-error @+1 {{but its input is in}}
    %1 = spmd.redistribute %0 from <shard(1), replicate> to <replicate, replicate> : tensor<6x2xf32>
    return
  }
}

// -----

func.func @no_mesh() {
  // expected-error @+1 {{needs a mesh}}
  %0 = spmd.rank_index over ["a"]
  return
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @unknown_axis(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{needs one or more axes of}}
    %0 = spmd.rank_index over ["c"]
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @axes_out_of_order(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{in its order}}
    %0 = spmd.rank_index over ["b", "a"]
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @no_axes(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{needs one or more axes of}}
    %0 = spmd.all_reduce sum %x over [] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @missing_result(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{one result for each}}
    %0 = spmd.all_reduce sum %x, %n over ["a"] : tensor<6x2xf32>, tensor<4xi32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @other_type(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{needs each result to have its input's type}}
    %0 = spmd.all_reduce sum %x over ["a"] : tensor<6x2xf32> -> tensor<4xi32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @unsigned_floats(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{cannot take the umax of}}
    %0 = spmd.all_reduce umax %x over ["a"] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @missing_dimension(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{needs one dimension for each input}}
    %0 = spmd.all_gather %x over ["a"] dims [] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @dimension_out_of_range(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{names dimension 2, but}}
    %0 = spmd.all_gather %x over ["a"] dims [2] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @wrong_gathered_shape(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{into 'tensor<12x2xf32>', not}}
    %0 = spmd.all_gather %x over ["a"] dims [0] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @uneven_scatter(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{into 3 equal pieces; pad it first}}
    %0 = spmd.reduce_scatter sum %n over ["b"] dims [0] : tensor<4xi32> -> tensor<2xi32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @uneven_exchange(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{into 3 equal pieces}}
    %0 = spmd.all_to_all %x over ["b"] dims [1] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @wrong_slice(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{into 'tensor<3x2xf32>', not}}
    %0 = spmd.local_slice %x over ["a"] dim 0 : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @broadcast_root(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{has root 2 in a group of 2}}
    %0 = spmd.broadcast %x over ["a"] root 2 : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @reduce_root(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{has root -1 in a group of 2}}
    %0 = spmd.reduce sum %x over ["a"] root -1 : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @scatter_root(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{has root 5}}
    %0 = spmd.scatter %x over ["a"] dims [0] root 5 : tensor<6x2xf32> -> tensor<3x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @gather_root(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{has root 5}}
    %0 = spmd.gather %x over ["a"] dims [0] root 5 : tensor<6x2xf32> -> tensor<12x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @too_few_sources(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{needs a source for each of 3 ranks}}
    %0 = spmd.permute %x over ["b"] sources [0] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @repeated_source(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{repeated or not in the group}}
    %0 = spmd.permute %x over ["a"] sources [1, 1] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @never_awaited(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{its results must go to one 'spmd.wait'}}
    %0 = spmd.all_reduce start sum %x over ["a"] : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @never_started(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    %0 = spmd.all_reduce sum %x over ["a"] : tensor<6x2xf32> -> tensor<6x2xf32>
    // expected-error @+1 {{of a collective started in this block}}
    %1 = spmd.wait %0 : tensor<6x2xf32> -> tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @too_few_layouts(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{needs a layout for each result}}
    %0 = tensor.empty() {spmd.placements = []} : tensor<6x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  // expected-error @+1 {{argument 0: #spmd.layout<shard(1), replicate> shards dimension 1}}
  func.func @bad_pin(%x: tensor<4xf32> {spmd.placement = #spmd.layout<shard(1), replicate>}) {
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  // expected-error @+1 {{has no attribute "spmd.placment"}}
  func.func @misspelt(%x: tensor<4xf32> {spmd.placment = 1}) {
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  // expected-error @+1 {{argument 0: needs a #spmd.layout}}
  func.func @unplaced(%x: tensor<4xf32>) attributes {spmd.partitioned} {
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  // expected-error @+1 {{needs the whole tensor's type}}
  func.func @no_global_type(%x: tensor<4xf32> {spmd.placement = #spmd.layout<replicate, replicate>}) attributes {spmd.partitioned} {
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  // expected-error @+1 {{is 'tensor<2xf32>', not 'tensor<1xf32>'}}
  func.func @unpadded(%x: tensor<1xf32> {spmd.placement = #spmd.layout<replicate, shard(0)>, spmd.global_type = tensor<4xf32>}) attributes {spmd.partitioned} {
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @five_bits(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{attribute 'bits' failed to satisfy}}
    %0 = spmd.quantized_all_gather %x over ["a"] dim 0 bits 5 : tensor<6x2xf32> -> tensor<12x2xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @uneven_quantized_scatter(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{into 3 equal pieces}}
    %0 = spmd.quantized_reduce_scatter %x over ["b"] dim 1 bits 4 : tensor<6x2xf32> -> tensor<6x1xf32>
    return
  }
}

// -----

module attributes {spmd.mesh = #spmd.mesh<a = 2, b = 3>} {
  func.func @quantized_integers(%x: tensor<6x2xf32>, %n: tensor<4xi32>) {
    // expected-error @+1 {{cannot quantize}}
    %0 = spmd.redistribute %n from <shard(0), replicate> to <replicate, replicate> bits 8 : tensor<4xi32>
    return
  }
}
