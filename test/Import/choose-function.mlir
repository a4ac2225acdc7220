// RUN: shoal-opt %s -shoal-import-stablehlo=function=evaluate -mlir-print-debuginfo \
// RUN:   -mlir-print-local-scope | FileCheck %s
// RUN: not shoal-opt %s -shoal-normalize=function=train 2>&1 | FileCheck %s --check-prefix=MISSING

// MISSING: error: the module has no function named 'train'; choose one of 'main', 'evaluate'
func.func @main() { return }

// CHECK-LABEL: func.func @main(%arg0: tensor<f32>
func.func @evaluate(%x: tensor<f32>) {
  // CHECK: math.exp {{.+}}choose-function.mlir":[[@LINE+1]]:8)
  %0 = stablehlo.exponential %x : tensor<f32>
  return
}
