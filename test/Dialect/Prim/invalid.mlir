// RUN: shoal-opt %s -split-input-file -verify-diagnostics

func.func @reshape_count(%x: tensor<4xf32>) {
  // expected-error @below {{turns 4 elements into 6}}
  %0 = prim.reshape %x : tensor<4xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @reverse_dims(%x: tensor<4xf32>) {
  // expected-error @below {{needs distinct dimensions in the range [0, 1), but has [0, 0]}}
  %0 = prim.reverse %x dims [0, 0] : tensor<4xf32>
  return
}

// -----

func.func @pad_value(%x: tensor<4xf32>, %z: tensor<1xf32>) {
  // expected-error @below {{needs its padding value to have shape []}}
  %0 = prim.pad %x, %z low [1] high [1] interior [0] : (tensor<4xf32>, tensor<1xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @pad_length(%x: tensor<4xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs 1 values for low padding, but has 2}}
  %0 = prim.pad %x, %z low [1, 1] high [1] interior [0] : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @pad_interior(%x: tensor<4xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs interior padding of at least 0}}
  %0 = prim.pad %x, %z low [1] high [1] interior [-1] : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @pad_result(%x: tensor<4xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs its result to have shape [9], but it has [6]}}
  %0 = prim.pad %x, %z low [1] high [1] interior [1] : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @gather_float_indices(%x: tensor<4x3xf32>, %i: tensor<5x1xf32>) {
  // expected-error @below {{needs integer indices}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xf32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_vector_length(%x: tensor<4x3xf32>, %i: tensor<5x2xi32>) {
  // expected-error @below {{needs 2 values for the indexed dimensions}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x2xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_indexed_range(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{needs distinct indexed and batching dimensions}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 2>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_collapsed_range(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{needs distinct collapsed and batching dimensions}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0, 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_unpaired_batching(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{needs 1 values for the batching dimensions of the indices}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64: 1>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_batching_on_the_vector(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{needs distinct batching dimensions of the indices}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64: 1>, indices_batching_dims = array<i64: 1>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_batching_sizes(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{pairs batching dimensions of sizes 3 and 5}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64: 1>, indices_batching_dims = array<i64: 0>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_window_count(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{needs 1 values for the window dimensions}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_window_order(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{needs window dimensions in ascending order}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 2, 1>, collapsed_dims = array<i64>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_negative_size(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{needs slice sizes of at least 0}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, -1>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_collapsed_size(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{must take one element of dimension 0}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 2, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_slice_too_large(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{takes 4 elements of dimension 1, which has 3}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 4>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @gather_result(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>) {
  // expected-error @below {{needs its result to have shape [5, 3]}}
  %0 = prim.gather %x[%i] {offset_dims = array<i64: 1>, collapsed_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>, slice_sizes = array<i64: 1, 3>}
      : (tensor<4x3xf32>, tensor<5x1xi32>) -> tensor<3x5xf32>
  return
}

// -----

func.func @scatter_update_element(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>, %u: tensor<5x3xf16>) {
  // expected-error @below {{needs one update for each input, of the same element type}}
  %0 = prim.scatter %x[%i] updates %u attributes {window_dims = array<i64: 1>, inserted_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4x3xf32>), tensor<5x1xi32>, (tensor<5x3xf16>) -> tensor<4x3xf32>
  return
}

// -----

func.func @scatter_result(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>, %u: tensor<5x3xf32>) {
  // expected-error @below {{needs its result to have shape [4, 3]}}
  %0 = prim.scatter %x[%i] updates %u attributes {window_dims = array<i64: 1>, inserted_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4x3xf32>), tensor<5x1xi32>, (tensor<5x3xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @scatter_update_shape(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>, %u: tensor<6x3xf32>) {
  // expected-error @below {{needs its update to have shape [5, 3]}}
  %0 = prim.scatter %x[%i] updates %u attributes {window_dims = array<i64: 1>, inserted_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4x3xf32>), tensor<5x1xi32>, (tensor<6x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @scatter_window_too_large(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>, %u: tensor<5x4xf32>) {
  // expected-error @below {{takes 4 elements of dimension 1}}
  %0 = prim.scatter %x[%i] updates %u attributes {window_dims = array<i64: 1>, inserted_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4x3xf32>), tensor<5x1xi32>, (tensor<5x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @scatter_body(%x: tensor<4x3xf32>, %i: tensor<5x1xi32>, %u: tensor<5x3xf32>) {
  // expected-error @below {{needs a region that takes (f32, f32)}}
  %0 = prim.scatter %x[%i] updates %u attributes {window_dims = array<i64: 1>, inserted_dims = array<i64: 0>, input_batching_dims = array<i64>, indices_batching_dims = array<i64>, indexed_dims = array<i64: 0>} {
  ^bb0(%a: f32):
    prim.yield %a : f32
  } : (tensor<4x3xf32>), tensor<5x1xi32>, (tensor<5x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @convolution_dimension_count(%x: tensor<2x4x8xf32>, %w: tensor<6x4xf32>) {
  // expected-error @below {{with the same number of dimensions}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 1, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, filter_dilations = array<i64: 1>, feature_groups = 1, batch_groups = 1
  } : (tensor<2x4x8xf32>, tensor<6x4xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_layout(%x: tensor<2x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @below {{needs distinct input dimensions}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 0, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, filter_dilations = array<i64: 1>, feature_groups = 1, batch_groups = 1
  } : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_stride(%x: tensor<2x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @below {{needs strides of at least 1}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 1, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 0>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, filter_dilations = array<i64: 1>, feature_groups = 1, batch_groups = 1
  } : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_dilation(%x: tensor<2x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @below {{needs input dilations of at least 1}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 1, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 0>, filter_dilations = array<i64: 1>, feature_groups = 1, batch_groups = 1
  } : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_both_groups(%x: tensor<2x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @below {{needs positive group counts, of which one is 1}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 1, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, filter_dilations = array<i64: 1>, feature_groups = 2, batch_groups = 2
  } : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_features(%x: tensor<2x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @below {{has 4 input features, but its filter takes 4 in each of 2 groups}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 1, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, filter_dilations = array<i64: 1>, feature_groups = 2, batch_groups = 1
  } : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_batch_groups(%x: tensor<2x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @below {{needs group counts that divide the batch}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 1, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, filter_dilations = array<i64: 1>, feature_groups = 1, batch_groups = 3
  } : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_result(%x: tensor<2x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @below {{needs its result to have shape [2, 6, 3]}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 1, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 2>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, filter_dilations = array<i64: 1>, feature_groups = 1, batch_groups = 1
  } : (tensor<2x4x8xf32>, tensor<6x4x3xf32>) -> tensor<2x6x6xf32>
  return
}

// -----

func.func @convolution_accumulator(%x: tensor<2x4x8xbf16>, %w: tensor<6x4x3xbf16>) {
  // expected-error @below {{needs a filter of bf16 and a result of f32}}
  %0 = prim.convolution %x, %w {
      input_dims = array<i64: 0, 1, 2>, filter_dims = array<i64: 0, 1, 2>, result_dims = array<i64: 0, 1, 2>,
      strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>,
      input_dilations = array<i64: 1>, filter_dilations = array<i64: 1>, feature_groups = 1, batch_groups = 1
  } : (tensor<2x4x8xbf16>, tensor<6x4x3xbf16>) -> tensor<2x6x6xbf16>
  return
}

// -----

func.func @reduce_window_size(%x: tensor<4xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs window sizes of at least 1}}
  %0 = prim.reduce_window %x inits %z attributes {window = array<i64: 0>, strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>, input_dilations = array<i64: 1>, window_dilations = array<i64: 1>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>), (tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @reduce_window_dilation(%x: tensor<4xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs window dilations of at least 1}}
  %0 = prim.reduce_window %x inits %z attributes {window = array<i64: 2>, strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>, input_dilations = array<i64: 1>, window_dilations = array<i64: 0>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>), (tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @reduce_window_init_element(%x: tensor<4xf32>, %z: tensor<f16>) {
  // expected-error @below {{needs one initial value for each input}}
  %0 = prim.reduce_window %x inits %z attributes {window = array<i64: 2>, strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>, input_dilations = array<i64: 1>, window_dilations = array<i64: 1>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>), (tensor<f16>) -> tensor<3xf32>
  return
}

// -----

func.func @reduce_window_init_shape(%x: tensor<4xf32>, %z: tensor<1xf32>) {
  // expected-error @below {{needs its initial value to have shape []}}
  %0 = prim.reduce_window %x inits %z attributes {window = array<i64: 2>, strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>, input_dilations = array<i64: 1>, window_dilations = array<i64: 1>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>), (tensor<1xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @reduce_window_result(%x: tensor<4xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs its result to have shape [4]}}
  %0 = prim.reduce_window %x inits %z attributes {window = array<i64: 2>, strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 1>, input_dilations = array<i64: 1>, window_dilations = array<i64: 1>} {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>), (tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @select_and_scatter_source(%x: tensor<4xf32>, %s: tensor<2xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs its source to have shape [3]}}
  %0 = prim.select_and_scatter %x, %s, %z attributes {window = array<i64: 2>, strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} select {
  ^bb0(%a: f32, %b: f32):
    %keep = arith.cmpf oge, %a, %b : f32
    prim.yield %keep : i1
  } scatter {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>, tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @select_and_scatter_elements(%x: tensor<4xf32>, %s: tensor<3xf32>, %z: tensor<f32>) {
  // expected-error @below {{of the same element type}}
  %0 = prim.select_and_scatter %x, %s, %z attributes {window = array<i64: 2>, strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} select {
  ^bb0(%a: f32, %b: f32):
    %keep = arith.cmpf oge, %a, %b : f32
    prim.yield %keep : i1
  } scatter {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>, tensor<3xf32>, tensor<f32>) -> tensor<4xf16>
  return
}

// -----

func.func @select_and_scatter_predicate(%x: tensor<4xf32>, %s: tensor<3xf32>, %z: tensor<f32>) {
  // expected-error @below {{needs a region that yields (i1)}}
  %0 = prim.select_and_scatter %x, %s, %z attributes {window = array<i64: 2>, strides = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>} select {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } scatter {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>, tensor<3xf32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @sort_dim(%x: tensor<4xf32>) {
  // expected-error @below {{needs distinct dimensions in the range [0, 1)}}
  %0 = prim.sort %x dim 1 {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @sort_shapes(%x: tensor<4xf32>, %y: tensor<3xf32>) {
  // expected-error @below {{needs its input to have shape [4]}}
  %0:2 = prim.sort %x, %y dim 0 {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>, tensor<3xf32>) -> (tensor<4xf32>, tensor<3xf32>)
  return
}

// -----

func.func @sort_comparator(%x: tensor<4xf32>) {
  // expected-error @below {{needs a region that yields (i1)}}
  %0 = prim.sort %x dim 0 {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @scan_dim(%x: tensor<4xf32>) {
  // expected-error @below {{needs distinct dimensions in the range [0, 1)}}
  %0 = prim.scan %x dim 1 {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : tensor<4xf32>
  return
}

// -----

func.func @scan_body(%x: tensor<4xi32>) {
  // expected-error @below {{needs a region that takes (i32, i32)}}
  %0 = prim.scan %x dim 0 {
  ^bb0(%a: f32, %b: f32):
    prim.yield %a : f32
  } : tensor<4xi32>
  return
}

// -----

func.func @barrier_types(%x: tensor<4xf32>) {
  // expected-error @below {{needs results of the same types as its operands}}
  %0 = prim.barrier %x : (tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @attention_heads(%q: tensor<1x4x3x8xf32>, %k: tensor<1x3x3x8xf32>, %v: tensor<1x3x3x8xf32>) {
  // expected-error @below {{needs key heads that divide its 4 heads}}
  %0:2 = prim.attention %q, %k, %v {scale = 1.0}
      : (tensor<1x4x3x8xf32>, tensor<1x3x3x8xf32>, tensor<1x3x3x8xf32>) -> (tensor<1x4x3x8xf32>, tensor<1x4x3xf32>)
  return
}

// -----

func.func @attention_shapes(%q: tensor<1x4x3x8xf32>, %k: tensor<1x4x3x8xf32>, %v: tensor<1x4x2x8xf32>) {
  // expected-error @below {{needs its values to have shape}}
  %0:2 = prim.attention %q, %k, %v {scale = 1.0}
      : (tensor<1x4x3x8xf32>, tensor<1x4x3x8xf32>, tensor<1x4x2x8xf32>) -> (tensor<1x4x3x8xf32>, tensor<1x4x3xf32>)
  return
}

// -----

func.func @attention_types(%q: tensor<1x4x3x8xf32>, %k: tensor<1x4x3x8xf16>, %v: tensor<1x4x3x8xf32>) {
  // expected-error @below {{needs its keys to hold}}
  %0:2 = prim.attention %q, %k, %v {scale = 1.0}
      : (tensor<1x4x3x8xf32>, tensor<1x4x3x8xf16>, tensor<1x4x3x8xf32>) -> (tensor<1x4x3x8xf32>, tensor<1x4x3xf32>)
  return
}

// -----

func.func @attention_dropout(%q: tensor<1x4x3x8xf32>, %k: tensor<1x4x3x8xf32>, %v: tensor<1x4x3x8xf32>) {
  // expected-error @below {{needs a dropout from 0 up to 1}}
  %0:2 = prim.attention %q, %k, %v {scale = 1.0, dropout = 1.0}
      : (tensor<1x4x3x8xf32>, tensor<1x4x3x8xf32>, tensor<1x4x3x8xf32>) -> (tensor<1x4x3x8xf32>, tensor<1x4x3xf32>)
  return
}

// -----

func.func @attention_window(%q: tensor<1x4x3x8xf32>, %k: tensor<1x4x3x8xf32>, %v: tensor<1x4x3x8xf32>) {
  // expected-error @below {{needs its window to be causal}}
  %0:2 = prim.attention %q, %k, %v {scale = 1.0, window = 2}
      : (tensor<1x4x3x8xf32>, tensor<1x4x3x8xf32>, tensor<1x4x3x8xf32>) -> (tensor<1x4x3x8xf32>, tensor<1x4x3xf32>)
  return
}
