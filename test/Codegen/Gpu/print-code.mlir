// RUN: shoal-opt %s --shoal-parallelize --shoal-lower-for-gpu --codegen-gpu-print-code \
// RUN:   -split-input-file -o /dev/null | FileCheck %s

// A thread takes 16 bytes, and what nothing writes goes through the read-only cache.
// CHECK-LABEL: kernel0: 1024 blocks of 256 threads, 0 bytes shared
// CHECK:         .target sm_90
// CHECK:         ld.global.nc.v4.b32
// CHECK:         mul.rn.f32
// CHECK:         add.rn.f32
// CHECK:         st.global.v4.b32
func.func @main(%x: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %square = stablehlo.multiply %x, %x : tensor<1024x1024xf32>
  %y = stablehlo.add %square, %x : tensor<1024x1024xf32>
  return %y : tensor<1024x1024xf32>
}

// -----

// State is updated in place, so it is not read-only.
// CHECK-LABEL: kernel0: 512 blocks of 256 threads
// CHECK:         ld.global.v4.b32
// CHECK:         cvt.rn.bf16{{(x2)?}}.f32
// CHECK:         st.global.v4.b32
func.func @main(%x: tensor<1024x1024xbf16> {tf.aliasing_output = 0 : i32}) -> tensor<1024x1024xbf16> {
  %y = stablehlo.sqrt %x : tensor<1024x1024xbf16>
  return %y : tensor<1024x1024xbf16>
}

// -----

// A load that is not aligned is no vector.
// CHECK-LABEL: kernel0: 256 blocks of 128 threads
// CHECK-NOT:     ld.global.nc.v
// CHECK:         st.global.v4.b32
func.func @main(%x: tensor<131073xf32>) -> tensor<131072xf32> {
  %rest = stablehlo.slice %x [1:131073] : (tensor<131073xf32>) -> tensor<131072xf32>
  %y = stablehlo.negate %rest : tensor<131072xf32>
  return %y : tensor<131072xf32>
}

// -----

// A warp sums a row, in f32 and without shared memory.
// CHECK-LABEL: kernel0: 1000 blocks of 256 threads, 0 bytes shared
// CHECK:         ld.global.nc.v4.b32
// CHECK-COUNT-5: shfl.sync
// CHECK-NOT:     {{bar.sync|shfl.sync|f64}}
func.func @main(%x: tensor<8000x768xf32>) -> tensor<8000xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<8000x768xf32>, tensor<f32>) -> tensor<8000xf32>
  return %y : tensor<8000xf32>
}

// -----

// Positions past 2^31 take 64 bits.
// CHECK-LABEL: kernel0: 8388608 blocks of 256 threads
// CHECK:         mul.wide.u32 %rd{{[0-9]+}}, %r{{[0-9]+}}, {{256|1024|4096}};
// CHECK-NOT:     {{cvt.u32.u64|mul.wide.s32}}
// CHECK:         st.global.v4.b32
func.func @main(%x: tensor<8589934592xf32>) -> tensor<8589934592xf32> {
  %y = stablehlo.negate %x : tensor<8589934592xf32>
  return %y : tensor<8589934592xf32>
}
