// RUN: shoal-opt %s -shoal-import-stablehlo -split-input-file -verify-diagnostics

func.func @operand_count(%x: tensor<4x3xf32>) {
  // expected-error @below {{'stablehlo.add' needs 2 operands, but has 1}}
  %0 = "stablehlo.add"(%x) : (tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @result_count(%x: tensor<4x3xf32>) {
  // expected-error @below {{needs 1 result, but has 0}}
  "stablehlo.negate"(%x) : (tensor<4x3xf32>) -> ()
  return
}

// -----

func.func @region_count(%x: tensor<4x3xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs 1 region, but has 0}}
  %0 = "stablehlo.reduce"(%x, %z) : (tensor<4x3xf32>, tensor<f32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @element_kind(%x: tensor<4xi32>) {
  // expected-error @below {{'stablehlo.tanh' does not apply to i32}}
  %0 = stablehlo.tanh %x : tensor<4xi32>
  return
}

// -----

func.func @mixed_elements(%x: tensor<4xi32>, %y: tensor<4xui32>) {
  // expected-error @below {{needs elements of ui32 in operand 0, but has i32}}
  %0 = stablehlo.add %x, %y : (tensor<4xi32>, tensor<4xui32>) -> tensor<4xi32>
  return
}

// -----

func.func @mixed_shapes(%x: tensor<4x3xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs its operand to have shape [4, 3], but it has []}}
  %0 = stablehlo.add %x, %z : (tensor<4x3xf32>, tensor<f32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @result_element(%x: tensor<4x3xf32>) {
  // expected-error @below {{gives elements of i1, but is declared to give f32}}
  %0 = stablehlo.compare LT, %x, %x : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @direction(%x: tensor<4x3xf32>) {
  // expected-error @below {{but has 'LESS'}}
  %0 = stablehlo.compare LESS, %x, %x : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xi1>
  return
}

// -----

func.func @float_format(%x: tensor<4x3xf32>) {
  // expected-error @below {{expected a format such as e5m10}}
  %0 = stablehlo.reduce_precision %x, format = half : tensor<4x3xf32>
  return
}

// -----

func.func @tuple_operand(%x: tuple<tensor<f32>>) {
  // expected-error @below {{takes and gives only tensors}}
  %0 = stablehlo.negate %x : tuple<tensor<f32>>
  return
}

// -----

func.func @tuple_index(%x: tuple<tensor<f32>>) {
  // expected-error @below {{needs a tuple with an element 1}}
  %0 = stablehlo.get_tuple_element %x[1] : (tuple<tensor<f32>>) -> tensor<f32>
  return
}

// -----

func.func @elided_constant() {
  // expected-error @below {{print the module without eliding constants}}
  %0 = stablehlo.constant dense_resource<__elided__> : tensor<4xf32>
  return
}

// -----

func.func @missing_attribute() {
  // expected-error @below {{needs 1 value for 'iota_dimension', but has 0}}
  %0 = "stablehlo.iota"() : () -> tensor<4xf32>
  return
}

// -----

func.func @attribute_kind(%x: tensor<4x3xf32>) {
  // expected-error @below {{needs integers for 'permutation'}}
  %0 = stablehlo.transpose %x, dims = [a, b] : (tensor<4x3xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @permutation(%x: tensor<4x3xf32>) {
  // expected-error @below {{needs distinct dimensions in the range [0, 2), but has [1, 1]}}
  %0 = stablehlo.transpose %x, dims = [1, 1] : (tensor<4x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @declared_result(%x: tensor<4x3xf32>) {
  // expected-error @below {{gives (tensor<3x4xf32>), but is declared to give (tensor<4x3xf32>)}}
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @broadcast_size(%x: tensor<4x3xf32>) {
  // expected-error @below {{cannot broadcast size 3 to 6}}
  %0 = stablehlo.broadcast_in_dim %x, dims = [0, 1] : (tensor<4x3xf32>) -> tensor<4x6xf32>
  return
}

// -----

func.func @names_the_written_op(%x: tensor<4x3xf32>) {
  // expected-error @below {{'stablehlo.reshape' turns 12 elements into 5}}
  %0 = stablehlo.reshape %x : (tensor<4x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @slice_bounds(%x: tensor<4x3xf32>) {
  // expected-error @below {{cannot take 2:5:1 of a dimension of size 4}}
  %0 = stablehlo.slice %x [2:5, 0:3] : (tensor<4x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @concatenate_shapes(%x: tensor<4x3xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs its operand to have shape [4, 3]}}
  %0 = stablehlo.concatenate %x, %z, dim = 0 : (tensor<4x3xf32>, tensor<f32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @bitcast_parts(%x: tensor<4x3xf32>) {
  // expected-error @below {{needs its operand to have shape [4, 2]}}
  %0 = stablehlo.bitcast_convert %x : (tensor<4x3xf32>) -> tensor<4xf64>
  return
}

// -----

func.func @contracted_sizes(%x: tensor<4x3xf32>) {
  // expected-error @below {{pairs contracting dimensions of different sizes}}
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
      : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @convolution_layout(%x: tensor<4x3xf32>) {
  // expected-error @below {{the kernel layout needs 'o', 'i'}}
  %0 = stablehlo.convolution(%x, %x) dim_numbers = [b, f]x[o, o]->[b, f], window = {}
      : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @start_count(%x: tensor<4x3xf32>, %i: tensor<i32>) {
  // expected-error @below {{needs 3 operands, but has 2}}
  %0 = stablehlo.dynamic_slice %x, %i, sizes = [1, 1] : (tensor<4x3xf32>, tensor<i32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @float_start(%x: tensor<4xf32>, %i: tensor<f32>) {
  // expected-error @below {{needs integer indices, but has f32}}
  %0 = stablehlo.dynamic_slice %x, %i, sizes = [1] : (tensor<4xf32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----

func.func @update_size(%x: tensor<4xf32>, %u: tensor<5xf32>, %i: tensor<i32>) {
  // expected-error @below {{takes 5 elements of dimension 0, which has 4}}
  %0 = stablehlo.dynamic_update_slice %x, %u, %i
      : (tensor<4xf32>, tensor<5xf32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @reduced_dimension(%x: tensor<4x3xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs distinct dimensions in the range [0, 2), but has [2]}}
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [2]
      : (tensor<4x3xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @comparator_result(%x: tensor<4xf32>) {
  // expected-error @below {{needs a region that returns (tensor<i1>)}}
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @top_k_count(%x: tensor<4xf32>) {
  // expected-error @below {{needs a last dimension of at least k = 5 elements}}
  %0:2 = chlo.top_k(%x, k = 5) : tensor<4xf32> -> (tensor<5xf32>, tensor<5xi32>)
  return
}

// -----

func.func @loop_condition(%x: tensor<4xf32>) {
  // expected-error @below {{needs a region that returns (tensor<i1>)}}
  %0 = stablehlo.while(%a = %x) : tensor<4xf32> cond {
    stablehlo.return %a : tensor<4xf32>
  } do {
    stablehlo.return %a : tensor<4xf32>
  }
  return
}

// -----

func.func @empty_branch(%i: tensor<i32>) {
  // expected-error @below {{needs regions that end with a return}}
  "stablehlo.case"(%i) ({}, {}) : (tensor<i32>) -> ()
  return
}

// -----

func.func @random_algorithm(%s: tensor<2xui64>) {
  // expected-error @below {{only with the DEFAULT and PHILOX algorithms}}
  %0:2 = stablehlo.rng_bit_generator %s, algorithm = THREE_FRY
      : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
  return
}

// -----

func.func @square_matrices(%x: tensor<4x3xf32>) {
  // expected-error @below {{needs square matrices}}
  %0 = stablehlo.cholesky %x, lower = true : tensor<4x3xf32>
  return
}
