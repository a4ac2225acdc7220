// RUN: shoal-opt %s -split-input-file -shoal-schedule-collectives="bucket-bytes=16" | FileCheck %s

// Two sums fill a bucket, which is under way while the rest is computed.
// CHECK-LABEL: func.func @bucket
// CHECK: %[[PENDING:.+]]:2 = spmd.all_reduce start sum %{{.+}}, %{{.+}} over ["data"]
// CHECK-NEXT: math.exp
// CHECK-NEXT: %[[SUMS:.+]]:2 = spmd.wait %[[PENDING]]#0, %[[PENDING]]#1
// CHECK-NEXT: arith.addf %[[SUMS]]#0, %[[SUMS]]#1
module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @bucket() attributes {spmd.partitioned} {
    %x = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
    %a = spmd.all_reduce sum %x over ["data"] : tensor<2xf32> -> tensor<2xf32>
    %y = math.tanh %x : tensor<2xf32>
    %b = spmd.all_reduce sum %y over ["data"] : tensor<2xf32> -> tensor<2xf32>
    %c = arith.addf %a, %b : tensor<2xf32>
    %z = math.exp %y : tensor<2xf32>
    return
  }
}

// -----

// CHECK-LABEL: func.func @unlike_or_dependent
// CHECK-DAG: %[[A:.+]] = spmd.all_reduce sum %cst over
// CHECK-DAG: spmd.all_reduce max %cst over
// CHECK-DAG: spmd.all_reduce sum %{{[a-z_0-9]+}} over ["data"] : tensor<i32>
// CHECK-DAG: spmd.all_reduce sum %[[A]] over
module attributes {spmd.mesh = #spmd.mesh<data = 2>} {
  func.func @unlike_or_dependent() attributes {spmd.partitioned} {
    %x = arith.constant dense<1.0> : tensor<f32>
    %n = arith.constant dense<1> : tensor<i32>
    %a = spmd.all_reduce sum %x over ["data"] : tensor<f32> -> tensor<f32>
    %b = spmd.all_reduce max %x over ["data"] : tensor<f32> -> tensor<f32>
    %c = spmd.all_reduce sum %n over ["data"] : tensor<i32> -> tensor<i32>
    %d = spmd.all_reduce sum %a over ["data"] : tensor<f32> -> tensor<f32>
    return
  }
}
