// RUN: shoal-opt %s --codegen-gpu-place-rows | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK:         %[[LONG:.+]]:2 = call @long
// CHECK:         %[[SHORT:.+]] = call @short
// CHECK:         return %[[LONG]]#0, %[[SHORT]]
func.func @main(%x: tensor<2x16384x1xf32>, %y: tensor<2x4096x1xf32>) -> (tensor<2x1xf32>, tensor<2x1xf32>) {
  %a = call @long(%x) : (tensor<2x16384x1xf32>) -> tensor<2x1xf32>
  %b = call @short(%y) : (tensor<2x4096x1xf32>) -> tensor<2x1xf32>
  return %a, %b : tensor<2x1xf32>, tensor<2x1xf32>
}

// CHECK: func.func private @long({{.*}}) -> (tensor<2x1xf32>, tensor<2x16384x1xf32>)
func.func private @long(%x: tensor<2x16384x1xf32>) -> tensor<2x1xf32> {
  %row = prim.reverse %x dims [1] {kernel.root} : tensor<2x16384x1xf32>
  %back = prim.reverse %row dims [1] : tensor<2x16384x1xf32>
  %sum = kernel.reduce addf %back {kernel.root} : tensor<2x16384x1xf32> -> tensor<2x1xf32>
  return %sum : tensor<2x1xf32>
}

// CHECK: func.func private @short({{.*}}) -> tensor<2x1xf32> {
func.func private @short(%x: tensor<2x4096x1xf32>) -> tensor<2x1xf32> {
  %row = prim.reverse %x dims [1] {kernel.root} : tensor<2x4096x1xf32>
  %back = prim.reverse %row dims [1] : tensor<2x4096x1xf32>
  %sum = kernel.reduce addf %back {kernel.root} : tensor<2x4096x1xf32> -> tensor<2x1xf32>
  return %sum : tensor<2x1xf32>
}
