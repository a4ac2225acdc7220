#include "gpu/kernels/CudnnGraph.h"

#include "support/Text.h"

#include <numeric>

namespace shoal::runtime::cuda {

Status check(cudnnStatus_t result, std::string_view call) {
  return result == CUDNN_STATUS_SUCCESS ? Status() : callFailed(call, cudnnGetErrorString(result));
}

cudnnDataType_t cudnnTypeOf(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return CUDNN_DATA_HALF;
  case ElementType::BF16:
    return CUDNN_DATA_BFLOAT16;
  case ElementType::F64:
    return CUDNN_DATA_DOUBLE;
  default:
    return CUDNN_DATA_FLOAT;
  }
}

CudnnDescriptor::CudnnDescriptor(cudnnBackendDescriptorType_t type) {
  state->problem = check(cudnnBackendCreateDescriptor(type, Into(state->handle)),
                         "cudnnBackendCreateDescriptor");
}

CudnnDescriptor &CudnnDescriptor::set(Name name, cudnnBackendAttributeType_t type, int64_t count,
                                      const void *values) {
  if (status().ok())
    state->problem = check(cudnnBackendSetAttribute(get(), name, type, count, values),
                           "cudnnBackendSetAttribute");
  return *this;
}

CudnnDescriptor &CudnnDescriptor::set(Name name, const CudnnDescriptor &other) {
  if (status().ok())
    state->problem = other.status();
  cudnnBackendDescriptor_t handle = state->parts.emplace_back(other).get();
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, static_cast<const void *>(&handle));
}

CudnnDescriptor &CudnnDescriptor::finalize() {
  if (status().ok())
    state->problem = check(cudnnBackendFinalize(get()), "cudnnBackendFinalize");
  return *this;
}

Result<std::vector<CudnnDescriptor>>
CudnnDescriptor::list(Name name, cudnnBackendDescriptorType_t type) const {
  SHOAL_TRY(status());
  // An engine's configuration has one engine, and cannot be asked how many.
  int64_t count = 1;
  if (name != CUDNN_ATTR_ENGINECFG_ENGINE)
    SHOAL_CUDA(
        cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count, nullptr));
  std::vector<CudnnDescriptor> listed;
  std::vector<cudnnBackendDescriptor_t> handles;
  for (int64_t index = 0; index < count; ++index) {
    SHOAL_TRY(listed.emplace_back(type).status());
    listed.back().state->parts.push_back(*this);
    handles.push_back(listed.back().get());
  }
  if (count > 0)
    SHOAL_CUDA(cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, count, &count,
                                        static_cast<void *>(handles.data())));
  listed.erase(listed.begin() + std::min(count, std::ssize(listed)), listed.end());
  return listed;
}

namespace {

class PlannedGraph final : public PreparedCall {
public:
  PlannedGraph(CudnnDescriptor plan, cudnnHandle_t handle)
      : plan(std::move(plan)), handle(handle) {}

  Status run(std::span<std::byte *const> operands, std::byte *workspace) const override {
    Shape ids(operands.size());
    std::iota(ids.begin(), ids.end(), 0);
    CudnnDescriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(operands),
             static_cast<const void *>(operands.data()))
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1,
             static_cast<const void *>(&workspace));
    SHOAL_TRY(pack.finalize().status());
    SHOAL_CUDA(cudnnBackendExecute(handle, plan.get(), pack.get()));
    return {};
  }

private:
  CudnnDescriptor plan;
  cudnnHandle_t handle;
};

bool isExactEnough(const CudnnDescriptor &configuration, const LibraryCall &call) {
  auto engines = configuration.list(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  // Later releases have more kinds of note than this one's header.
  std::array<cudnnBackendNumericalNote_t, 64> notes{};
  int64_t count = 0;
  if (!engines.ok() || engines->empty() ||
      cudnnBackendGetAttribute(engines->front().get(), CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                               CUDNN_TYPE_NUMERICAL_NOTE, std::ssize(notes), &count,
                               notes.data()) != CUDNN_STATUS_SUCCESS)
    return false;
  bool needsAllOfF32 = call.operands.front().type == ElementType::F32 && !allowsTf32(call);
  return std::ranges::none_of(std::span(notes).first(count), [&](auto note) {
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           note == CUDNN_NUMERICAL_NOTE_FFT || note == CUDNN_NUMERICAL_NOTE_WINOGRAD ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && needsAllOfF32);
  });
}

std::optional<CudnnDescriptor> buildPlan(const CudnnDescriptor &configuration,
                                         int64_t workspaceBytes, const CudnnDevice &device) {
  CudnnDescriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
  if (device.description)
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, *device.description);
  else
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, 1,
             static_cast<const void *>(&device.handle));
  int64_t neededBytes = 0, count = 0;
  if (!plan.finalize().status().ok() ||
      cudnnBackendGetAttribute(plan.get(), CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                               CUDNN_TYPE_INT64, 1, &count, &neededBytes) != CUDNN_STATUS_SUCCESS ||
      neededBytes > workspaceBytes)
    return std::nullopt;
  return plan;
}

} // namespace

Result<std::unique_ptr<PreparedCall>>
planGraph(const CudnnDescriptor &operation, const LibraryCall &call, const CudnnDevice &device) {
  CudnnDescriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
  if (device.handle)
    graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, 1,
              static_cast<const void *>(&device.handle));
  SHOAL_TRY(graph.finalize().status());
  for (cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    // The fallbacks are unranked and slow, so without a device they do not count as acceptance.
    if (device.description && mode == CUDNN_HEUR_MODE_FALLBACK)
      break;
    CudnnDescriptor ranking(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    ranking.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode);
    if (device.description)
      ranking.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, *device.description);
    auto configurations =
        ranking.finalize().list(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    if (!configurations.ok())
      continue;
    for (const CudnnDescriptor &configuration : *configurations)
      if (isExactEnough(configuration, call))
        if (auto plan = buildPlan(configuration, call.workspaceBytes, device))
          return std::make_unique<PlannedGraph>(std::move(*plan), device.handle);
  }
  return makeError("cuDNN has no repeatable engine for it within ",
                   formatBytes(call.workspaceBytes));
}

} // namespace shoal::runtime::cuda
