#include "gpu/kernels/PreparedCall.h"
#include "kernels/cpu/Product.h"

#include <cublasLt.h>

namespace shoal::runtime::cuda {

static Status check(cublasStatus_t result, std::string_view call) {
  return result == CUBLAS_STATUS_SUCCESS ? Status()
                                         : callFailed(call, cublasLtGetStatusString(result));
}

namespace {

cudaDataType dataTypeOf(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return CUDA_R_16F;
  case ElementType::BF16:
    return CUDA_R_16BF;
  case ElementType::F64:
    return CUDA_R_64F;
  default:
    return CUDA_R_32F;
  }
}

struct View {
  int64_t rows, columns, rowStride, columnStride;

  View transposed() const { return {columns, rows, columnStride, rowStride}; }
  bool isColumnMajor() const {
    return (rows == 1 || rowStride == 1) && (columns == 1 || columnStride >= rows);
  }
  int64_t leadingDimension() const { return columns == 1 ? rows : columnStride; }
};

/// The batch's loops, with those that continue each other merged.
Nest batchLoopsOf(const Matmul &op) {
  Nest loops, merged;
  for (size_t dim = 0; dim < op.batchShape.size(); ++dim)
    if (op.batchShape[dim] != 1)
      loops.push_back(
          {op.batchShape[dim],
           {op.lhs.batchStrides[dim], op.rhs.batchStrides[dim], op.result.batchStrides[dim]}});
  std::ranges::stable_sort(loops, std::greater<>(),
                           [](const Loop &loop) { return loop.strides[Out]; });
  for (Loop loop : loops) {
    auto continues = [&](Operand operand) {
      return merged.back().strides[operand] == loop.strides[operand] * loop.extent;
    };
    if (!merged.empty() && continues(Lhs) && continues(Rhs) && continues(Out)) {
      loop.extent *= merged.back().extent;
      merged.pop_back();
    }
    merged.push_back(loop);
  }
  return merged;
}

/// cuBLASLt is column-major, so a row-major result is computed as its transpose, rhs^T x lhs^T.
/// The library takes one batch loop, and the host runs any others.
class CublasProduct final : public PreparedCall {
public:
  CublasProduct(Matmul described, cublasLtHandle_t handle, cudaStream_t stream)
      : op(std::move(described)), handle(handle), stream(stream), hostLoops(batchLoopsOf(op)) {
    // Batch indices that share a result must take turns.
    auto width = [](const Loop &loop) { return loop.strides[Out] == 0 ? 0 : loop.extent; };
    auto widest = std::ranges::max_element(hostLoops, {}, width);
    if (widest != hostLoops.end() && width(*widest) > 0) {
      batch = *widest;
      hostLoops.erase(widest);
    }
  }

  Status prepare(uint64_t workspaceBytes) {
    auto fits = [](int64_t size) { return size > 0 && size <= INT32_MAX; };
    if (!fits(op.m) || !fits(op.n) || !fits(op.k) || !fits(batch.extent))
      return makeError("a size is zero or too large");
    std::array<View, 3> views{View{op.m, op.k, op.lhs.rowStride, op.lhs.columnStride},
                              View{op.k, op.n, op.rhs.rowStride, op.rhs.columnStride},
                              View{op.m, op.n, op.result.rowStride, op.result.columnStride}};
    // A bias runs along the library's rows.
    if (op.bias || !views[Out].isColumnMajor()) {
      std::swap(a, b);
      for (View &view : views)
        view = view.transposed();
    }
    cublasComputeType_t single = op.allowsTf32 && op.inputType == ElementType::F32
                                     ? CUBLAS_COMPUTE_32F_FAST_TF32
                                     : CUBLAS_COMPUTE_32F;
    SHOAL_CUDA(cublasLtMatmulDescCreate(Into(operation), isDouble() ? CUBLAS_COMPUTE_64F : single,
                                        dataTypeOf(sumTypeOf(op.inputType))));
    for (auto [operand, attribute] :
         {std::pair{a, CUBLASLT_MATMUL_DESC_TRANSA}, std::pair{b, CUBLASLT_MATMUL_DESC_TRANSB}}) {
      int32_t transposition = views[operand].isColumnMajor() ? CUBLAS_OP_N : CUBLAS_OP_T;
      if (transposition == CUBLAS_OP_T)
        views[operand] = views[operand].transposed();
      SHOAL_TRY(set(attribute, transposition));
    }
    if (op.bias) {
      SHOAL_TRY(set(CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t{CUBLASLT_EPILOGUE_BIAS}));
      // The heuristics look only at how this is aligned.
      SHOAL_TRY(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, cuda::alignmentOf(*op.bias)));
    }
    for (Operand operand : {Lhs, Rhs, Out})
      SHOAL_TRY(describeLayout(operand, views[operand]));
    return chooseAlgorithm(workspaceBytes);
  }

  Status run(std::span<std::byte *const> operands, std::byte *workspace) const override {
    if (op.bias)
      SHOAL_TRY(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<void *>(operands.back())));
    const std::array<float, 2> floats{0, 1};
    const std::array<double, 2> doubles{0, 1};
    auto scalar = [&](bool isOne) {
      return isDouble() ? static_cast<const void *>(&doubles[isOne]) : &floats[isOne];
    };
    for (int64_t index = 0, count = extentOf(hostLoops); index < count; ++index) {
      auto shift = [&](Operand operand) {
        return positionAt(hostLoops, operand, index).offset * elementBytes(typeOf(operand));
      };
      std::array inputs{operands[Lhs] + shift(Lhs), operands[Rhs] + shift(Rhs)};
      std::byte *out = operands[Out] + shift(Out);
      SHOAL_CUDA(cublasLtMatmul(handle, operation.get(), scalar(true), inputs[a], layouts[a].get(),
                                inputs[b], layouts[b].get(), scalar(op.accumulate), out,
                                layouts[Out].get(), out, layouts[Out].get(), &choice.algo,
                                workspace, choice.workspaceSize, stream));
    }
    return {};
  }

private:
  bool isDouble() const { return op.inputType == ElementType::F64; }
  ElementType typeOf(Operand operand) const {
    return operand == Out ? op.resultType() : op.inputType;
  }

  template <typename T>
  Status set(cublasLtMatmulDescAttributes_t attribute, T value) const {
    SHOAL_CUDA(cublasLtMatmulDescSetAttribute(operation.get(), attribute,
                                              static_cast<const void *>(&value), sizeof(T)));
    return {};
  }

  Status describeLayout(Operand operand, const View &view) {
    if (!view.isColumnMajor() || view.leadingDimension() > INT32_MAX)
      return makeError("an operand is neither row-major nor column-major");
    auto &layout = layouts[operand];
    SHOAL_CUDA(cublasLtMatrixLayoutCreate(Into(layout), dataTypeOf(typeOf(operand)), view.rows,
                                          view.columns, view.leadingDimension()));
    auto count = static_cast<int32_t>(batch.extent);
    int64_t stride = batch.strides[operand];
    SHOAL_CUDA(cublasLtMatrixLayoutSetAttribute(layout.get(), CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                                &count, sizeof(count)));
    SHOAL_CUDA(cublasLtMatrixLayoutSetAttribute(
        layout.get(), CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof(stride)));
    return {};
  }

  /// The largest power of two, up to 256, that divides the address of each matrix of the operand.
  uint32_t alignmentOf(Operand operand) const {
    const Address &address = (operand == Lhs   ? op.lhs
                              : operand == Rhs ? op.rhs
                                               : op.result)
                                 .address;
    int64_t bytes = elementBytes(typeOf(operand));
    int64_t bits = cuda::alignmentOf(address) | batch.strides[operand] * bytes;
    for (const Loop &loop : hostLoops)
      bits |= loop.strides[operand] * bytes;
    return static_cast<uint32_t>(bits & -bits);
  }

  Status chooseAlgorithm(uint64_t workspaceBytes) {
    Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference;
    SHOAL_CUDA(cublasLtMatmulPreferenceCreate(Into(preference)));
    auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      return check(
          cublasLtMatmulPreferenceSetAttribute(preference.get(), attribute, &value, sizeof(value)),
          "cublasLtMatmulPreferenceSetAttribute");
    };
    SHOAL_TRY(prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspaceBytes));
    SHOAL_TRY(prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                     uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}));
    SHOAL_TRY(prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignmentOf(a)));
    SHOAL_TRY(prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignmentOf(b)));
    SHOAL_TRY(prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignmentOf(Out)));
    SHOAL_TRY(prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignmentOf(Out)));
    int found = 0;
    SHOAL_CUDA(cublasLtMatmulAlgoGetHeuristic(
        handle, operation.get(), layouts[a].get(), layouts[b].get(), layouts[Out].get(),
        layouts[Out].get(), preference.get(), 1, &choice, &found));
    return found > 0 ? check(choice.state, "cublasLtMatmulAlgoGetHeuristic")
                     : makeError("cuBLASLt has no algorithm for it");
  }

  Matmul op;
  cublasLtHandle_t handle;
  cudaStream_t stream;
  Nest hostLoops;
  Loop batch;
  /// Which of the instruction's operands are the library's A and B.
  Operand a = Lhs, b = Rhs;
  Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> operation;
  std::array<Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>, 3> layouts;
  cublasLtMatmulHeuristicResult_t choice{};
};

struct Cublas final : CallLibrary {
  Result<std::unique_ptr<PreparedCall>> prepare(const LibraryCall &call) const override {
    SHOAL_LET(op, Matmul::of(call));
    auto product = std::make_unique<CublasProduct>(std::move(op), handle.get(), stream);
    SHOAL_TRY(product->prepare(call.workspaceBytes));
    return product;
  }

  Owned<cublasLtHandle_t, cublasLtDestroy> handle;
  cudaStream_t stream = nullptr;
};

} // namespace

Result<std::unique_ptr<CallLibrary>> openCublas(cudaStream_t stream) {
  auto library = std::make_unique<Cublas>();
  library->stream = stream;
  SHOAL_CUDA(cublasLtCreate(Into(library->handle)));
  return library;
}

} // namespace shoal::runtime::cuda
