// RUN: shoal-opt %s -shoal-import-stablehlo -shoal-normalize -split-input-file -verify-diagnostics

func.func @all_in_one_error(%x: tensor<4xf32>) {
  // expected-error @below {{Shoal does not support 'stablehlo.complex', tensors of complex<f32>, 'stablehlo.fft' or the custom call 'callback'}}
  // expected-note @below {{first use of tensors of complex<f32>}}
  %0 = stablehlo.complex %x, %x : tensor<4xcomplex<f32>>
  // expected-note @below {{first use of 'stablehlo.fft'}}
  %1 = stablehlo.fft %0, type = FFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  // expected-note @below {{first use of the custom call 'callback'}}
  stablehlo.custom_call @callback(%x) {has_side_effect = true} : (tensor<4xf32>) -> ()
  stablehlo.custom_call @callback(%x) {has_side_effect = true} : (tensor<4xf32>) -> ()
  return
}

// -----

// expected-error @below {{dynamic shapes such as tensor<?x4xf32>; export the step with fixed sizes}}
func.func @dynamic_batch(%x: tensor<?x4xf32>) {
  return
}

// -----

// expected-error @below {{tensors of more than 2^48 elements}}
func.func @size_overflows(%x: tensor<4294967296x4294967296xf32>) {
  return
}

// -----

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @again(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @again(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{'main' calls itself}}
  %0 = call @main(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func private @elsewhere()
func.func @main() {
  // expected-error @below {{'elsewhere' has no body in this module}}
  call @elsewhere() : () -> ()
  return
}

// -----

// expected-error @below {{the module has no function named 'main'; choose one of 'train', 'evaluate'}}
module {
  func.func @train() { return }
  func.func @evaluate() { return }
}

// -----

func.func @use_before_definition(%i: tensor<i32>) {
  "stablehlo.case"(%i) ({
    // expected-error @below {{uses a value before it is defined}}
    %0 = stablehlo.negate %1 : tensor<i32>
    %1 = stablehlo.negate %0 : tensor<i32>
    stablehlo.return
  }) : (tensor<i32>) -> ()
  return
}

// -----

// expected-error @below {{branches between blocks are not supported}}
func.func @unstructured() {
  cf.br ^next
^next:
  return
}

// -----

// expected-error @below {{Shoal does not support memrefs and vectors}}
func.func @buffers(%x: memref<4xf32>) {
  return
}

// -----

func.func @upstream_op(%x: tensor<4xf32>, %i: tensor<2x1xi32>) -> tensor<2x1xf32> {
  // expected-error @below {{Shoal does not support 'tensor.gather'}}
  %0 = tensor.gather %x[%i] gather_dims([0]) : (tensor<4xf32>, tensor<2x1xi32>) -> tensor<2x1xf32>
  return %0 : tensor<2x1xf32>
}

// -----

func.func @integer_softmax(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @below {{Shoal does not support this use of 'linalg.softmax'}}
  %0 = linalg.softmax dimension(0) ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
