// Only a step that needs CUDA's math library asks for it.
// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{compile} = env CUDA_HOME=%t shoal-run --compile-only --target sm_80 --emit %t/step.shoal
// RUN: not %{compile} %t/rare.mlir 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: mkdir -p %t/nvvm/libdevice && cp %s %t/nvvm/libdevice/libdevice.10.bc
// RUN: not %{compile} %t/rare.mlir 2>&1 | FileCheck %s --check-prefix=DAMAGED
// RUN: not ls %t/step.shoal
// RUN: %{compile} %t/common.mlir
// RUN: ls %t/step.shoal

// MISSING: error: the step needs 'cbrt' from CUDA's math library, {{.*}}; set CUDA_HOME
// DAMAGED: error: cannot use {{.*}}libdevice.10.bc: {{.*}}; set CUDA_HOME

//--- rare.mlir
func.func @main(%x: tensor<8xf64>) -> tensor<8xf64> {
  %y = stablehlo.cbrt %x : tensor<8xf64>
  return %y : tensor<8xf64>
}

//--- common.mlir
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = stablehlo.tanh %x : tensor<8xf32>
  return %y : tensor<8xf32>
}
