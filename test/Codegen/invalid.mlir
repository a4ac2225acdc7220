// RUN: shoal-opt %s --shoal-lower --codegen-print-schedule -split-input-file -verify-diagnostics

func.func @not_in_core_form(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{cannot generate code for this 'arith.addf'; lowering needs partitioned IR}}
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @below {{result 0 cannot replace argument 0}}
func.func @state_of_another_type(%x: tensor<4xf32> {shoal.state = 0}, %y: tensor<f32>) -> tensor<f32> {
  return %y : tensor<f32>
}

// -----

func.func @reduce_of_another_shape(%x: tensor<2x3x4xf32>) -> tensor<2x3xf32> {
  // expected-error @below {{must take outer x length x inner to outer x inner}}
  %y = kernel.reduce addf %x : tensor<2x3x4xf32> -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

func.func @too_few_strides(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{needs 2 strides for its rhs}}
  %y = kernel.matmul [2, 2, 2] %x at 0 [2, 1], %x at 0 [1] into [2, 1]
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @matrix_past_the_end(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{reaches outside its lhs}}
  %y = kernel.matmul [2, 2, 2] %x at 1 [2, 1], %x at 0 [2, 1] into [2, 1]
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @addend_of_another_type(%x: tensor<4xf32>) -> tensor<2x2xf32> {
  // expected-error @below {{needs an addend of its result's type}}
  %y = kernel.matmul [2, 2, 2] %x at 0 [2, 1], %x at 0 [2, 1] into [2, 1] plus %x
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

func.func @results_that_feed_each_other(%x: tensor<2x3xf32>, %r: tensor<2xf32>, %c: tensor<3xf32>)
    -> (tensor<2xf32>, tensor<3xf32>) {
  // expected-error @below {{depend on each other but reduce different loops}}
  %y:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>],
      iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<2x3xf32>) outs(%r, %c : tensor<2xf32>, tensor<3xf32>) {
  ^bb0(%e: f32, %a: f32, %b: f32):
    %s = arith.addf %a, %e : f32
    %t = arith.addf %b, %s : f32
    linalg.yield %s, %t : f32, f32
  } -> (tensor<2xf32>, tensor<3xf32>)
  return %y#0, %y#1 : tensor<2xf32>, tensor<3xf32>
}
