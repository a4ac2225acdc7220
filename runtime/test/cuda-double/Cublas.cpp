// cuBLASLt's column-major, strided-batch matrix product.
#include "Machine.h"
#include "Numbers.h"

#include <array>
#include <cstring>
#include <cublasLt.h>

using namespace cuda_double;

namespace {

struct Layout {
  cudaDataType type;
  int64_t rows, columns, leading;
  int32_t batches = 1;
  int64_t batchStride = 0;

  ElementType element() const {
    return type == CUDA_R_64F   ? ElementType::F64
           : type == CUDA_R_32F ? ElementType::F32
           : type == CUDA_R_16F ? ElementType::F16
                                : ElementType::BF16;
  }
  int64_t elementBytes() const { return shoal::runtime::elementBytes(element()); }
  Access access(const void *start, bool isWrite) const {
    return {start, ((batches - 1) * batchStride + (columns - 1) * leading + rows) * elementBytes(),
            isWrite};
  }
};

struct Operation {
  cublasComputeType_t computeType;
  cudaDataType scaleType;
  std::array<int32_t, 2> transposed{CUBLAS_OP_N, CUBLAS_OP_N};
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void *bias = nullptr;
};

/// Also what an algorithm asks of its caller.
struct Preference {
  uint64_t workspaceBytes = 0;
  std::array<uint32_t, 4> alignments{256, 256, 256, 256};
  uint32_t reductionSchemes = CUBLASLT_REDUCTION_SCHEME_MASK;
};

template <typename T>
cublasStatus_t set(T &attribute, const void *value, size_t bytes) {
  if (bytes != sizeof(T))
    return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(static_cast<void *>(&attribute), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

template <typename T>
T &as(void *handle) {
  return *static_cast<T *>(handle);
}

template <typename T>
cublasStatus_t destroy(void *handle) {
  delete static_cast<T *>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

bool agree(const Operation &operation, const Layout &a, const Layout &b, const Layout &c) {
  auto shape = [&](const Layout &layout, int side) {
    return operation.transposed[side] == CUBLAS_OP_N ? std::pair(layout.rows, layout.columns)
                                                     : std::pair(layout.columns, layout.rows);
  };
  bool isDouble = a.type == CUDA_R_64F;
  return require(shape(a, 0).first == c.rows && shape(b, 1).second == c.columns &&
                     shape(a, 0).second == shape(b, 1).first && a.batches == c.batches &&
                     b.batches == c.batches && (c.batches == 1 || c.batchStride > 0),
                 "the shapes of a matrix product disagree") &&
         require(a.type == b.type && (c.type == a.type || (c.type == CUDA_R_32F && !isDouble)) &&
                     operation.scaleType == (isDouble ? CUDA_R_64F : CUDA_R_32F) &&
                     (operation.computeType == CUBLAS_COMPUTE_32F_FAST_TF32
                          ? a.type == CUDA_R_32F
                          : operation.computeType ==
                                (isDouble ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F)),
                 "the types of a matrix product disagree") &&
         require(operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT ||
                     (operation.epilogue == CUBLASLT_EPILOGUE_BIAS && operation.bias &&
                      c.type == a.type && c.batches == 1),
                 "a matrix product has an epilogue that the double lacks");
}

void multiply(const Operation &operation, double alpha, double beta,
              const std::array<Layout, 3> &layouts, const void *a, const void *b, void *c) {
  const Layout &out = layouts[2];
  int64_t terms = operation.transposed[0] == CUBLAS_OP_N ? layouts[0].columns : layouts[0].rows;
  // The rows of a, or the columns of b, one after another.
  auto linesOf = [&](int side, int64_t batch, int64_t count) {
    const Layout &layout = layouts[side];
    bool termsAreRows = (operation.transposed[side] == CUBLAS_OP_N) == (side == 1);
    std::vector<double> lines(count * terms);
    for (int64_t index = 0; index < count * terms; ++index) {
      int64_t line = index / terms, term = index % terms;
      lines[index] =
          load(layout.element(), side == 0 ? a : b,
               batch * layout.batchStride +
                   (termsAreRows ? line * layout.leading + term : term * layout.leading + line),
               operation.computeType == CUBLAS_COMPUTE_32F_FAST_TF32);
    }
    return lines;
  };
  for (int64_t batch = 0; batch < out.batches; ++batch) {
    std::vector<double> rows = linesOf(0, batch, out.rows),
                        columns = linesOf(1, batch, out.columns);
    for (int64_t index = 0; index < out.rows * out.columns; ++index) {
      int64_t row = index % out.rows, column = index / out.rows;
      int64_t place = batch * out.batchStride + column * out.leading + row;
      double value = alpha * dot(&rows[row * terms], &columns[column * terms], terms);
      if (beta != 0)
        value += beta * load(out.element(), c, place);
      if (operation.bias)
        value += load(out.element(), operation.bias, row);
      store(out.element(), c, place, value);
    }
  }
}

} // namespace

const char *cublasLtGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_NOT_SUPPORTED ? "the requested functionality is not supported"
                                               : machine().fault.c_str();
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  *handle = reinterpret_cast<cublasLtHandle_t>(new int(currentDevice()));
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t computeType, cudaDataType scaleType) {
  *operation = reinterpret_cast<cublasLtMatmulDesc_t>(new Operation{computeType, scaleType});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
  Entry entry;
  if (!require(leading >= static_cast<int64_t>(rows), "a leading dimension is less than the rows"))
    return CUBLAS_STATUS_INVALID_VALUE;
  *layout = reinterpret_cast<cublasLtMatrixLayout_t>(
      new Layout{type, static_cast<int64_t>(rows), static_cast<int64_t>(columns), leading});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
  *preference = reinterpret_cast<cublasLtMatmulPreference_t>(new Preference);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy<int>(handle); }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return destroy<Operation>(operation);
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return destroy<Layout>(layout);
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy<Preference>(preference);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, size_t bytes) {
  if (attribute == CUBLASLT_MATMUL_DESC_EPILOGUE)
    return set(as<Operation>(operation).epilogue, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_BIAS_POINTER)
    return set(as<Operation>(operation).bias, value, bytes);
  if (attribute != CUBLASLT_MATMUL_DESC_TRANSA && attribute != CUBLASLT_MATMUL_DESC_TRANSB)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  return set(as<Operation>(operation).transposed[attribute == CUBLASLT_MATMUL_DESC_TRANSB], value,
             bytes);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void *value, size_t bytes) {
  if (attribute == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)
    return set(as<Layout>(layout).batches, value, bytes);
  return attribute == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET
             ? set(as<Layout>(layout).batchStride, value, bytes)
             : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, size_t bytes) {
  auto &own = as<Preference>(preference);
  if (attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
    return set(own.workspaceBytes, value, bytes);
  if (attribute == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK)
    return set(own.reductionSchemes, value, bytes);
  size_t operand = attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
  return operand < own.alignments.size() ? set(own.alignments[operand], value, bytes)
                                         : CUBLAS_STATUS_NOT_SUPPORTED;
}

/// The algorithm needs all the alignment that it was promised, and some workspace.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t preference, int,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *found) {
  Entry entry;
  *found = 0;
  if (!agree(as<Operation>(operation), as<Layout>(a), as<Layout>(b), as<Layout>(c)))
    return CUBLAS_STATUS_INVALID_VALUE;
  if (settings().trouble == "refuse")
    return CUBLAS_STATUS_NOT_SUPPORTED;
  Preference needs = as<Preference>(preference);
  needs.workspaceBytes = std::min<uint64_t>(needs.workspaceBytes, 1024);
  results[(*found)++] = {.workspaceSize = needs.workspaceBytes, .state = CUBLAS_STATUS_SUCCESS};
  std::memcpy(results[0].algo.data, &needs, sizeof(needs));
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t aLayout,
                              const void *b, cublasLtMatrixLayout_t bLayout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t cLayout, void *d,
                              cublasLtMatrixLayout_t dLayout, const cublasLtMatmulAlgo_t *algorithm,
                              void *workspace, size_t workspaceBytes, cudaStream_t stream) {
  Entry entry;
  auto operation = as<Operation>(description);
  std::array layouts{as<Layout>(aLayout), as<Layout>(bLayout), as<Layout>(cLayout)};
  Preference needs;
  std::memcpy(static_cast<void *>(&needs), algorithm->data, sizeof(needs));
  std::array<const void *, 4> pointers{a, b, c, d};
  for (size_t operand = 0; operand < pointers.size(); ++operand)
    require(reinterpret_cast<uintptr_t>(pointers[operand]) % needs.alignments[operand] == 0,
            "a matrix is less aligned than was promised");
  require(workspaceBytes >= needs.workspaceBytes &&
              reinterpret_cast<uintptr_t>(workspace) % 256 == 0,
          "a matrix product lacks its workspace");
  require(c == d && cLayout == dLayout && as<int>(handle) == currentDevice(),
          "a matrix product has another device's handle, or C is not D");
  std::vector<Access> accesses{layouts[0].access(a, false),
                               layouts[1].access(b, false),
                               layouts[2].access(d, true),
                               {workspace, static_cast<int64_t>(workspaceBytes), true}};
  if (operation.bias)
    accesses.push_back({operation.bias, layouts[2].rows * layouts[2].elementBytes(), false});
  if (!agree(operation, layouts[0], layouts[1], layouts[2]) ||
      !checkLaunch("cublasLtMatmul", stream, accesses))
    return CUBLAS_STATUS_INVALID_VALUE;
  cudaDataType type = layouts[0].type;
  auto scalar = [&](const void *value) {
    return type == CUDA_R_64F ? *static_cast<const double *>(value)
                              : *static_cast<const float *>(value);
  };
  submitWork(stream, "cublasLtMatmul", accesses, [=, x = scalar(alpha), y = scalar(beta)] {
    multiply(operation, x, y, layouts, a, b, d);
  });
  return CUBLAS_STATUS_SUCCESS;
}
