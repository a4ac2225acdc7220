// cuDNN's graph API, for graphs of one convolution or one of its gradients, channels last.
#include "Machine.h"
#include "Numbers.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <cudnn.h>

using namespace cuda_double;

// NOLINTNEXTLINE(readability-identifier-naming): cuDNN's headers name it.
struct cudnnContext {
  cudaStream_t stream = nullptr;
};

namespace {

using Numbers = std::vector<int64_t>;

/// Any descriptor. Pointers are kept as numbers, and other descriptors as copies.
struct Node {
  int64_t number(cudnnBackendAttributeName_t name) const { return numbers.at(name).at(0); }
  const Node &part(cudnnBackendAttributeName_t name) const { return *parts.at(name); }

  cudnnBackendDescriptorType_t type;
  std::map<int, Numbers> numbers;
  std::map<int, std::shared_ptr<Node>> parts;
  bool isFinal = false;
};

Node &as(cudnnBackendDescriptor_t descriptor) { return *static_cast<Node *>(descriptor); }

/// Ranked as the real library might: each but the last has a flaw for some callers.
struct Engine {
  std::vector<cudnnBackendNumericalNote_t> notes;
  int64_t workspaceBytes;
};
const std::array engines{Engine{{CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC}, 0},
                         Engine{{}, int64_t{1} << 40},
                         Engine{{CUDNN_NUMERICAL_NOTE_TENSOR_CORE}, 512}, Engine{{}, 0}};
constexpr int64_t unrepeatable = 0, onTensorCores = 2;

enum Role : uint8_t { X, W, Y };

struct Tensor {
  explicit Tensor(const Node &node)
      : shape(node.numbers.at(CUDNN_ATTR_TENSOR_DIMENSIONS)),
        strides(node.numbers.at(CUDNN_ATTR_TENSOR_STRIDES)),
        id(node.number(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
        alignment(node.number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)),
        type(std::map<int64_t, ElementType>{{CUDNN_DATA_HALF, ElementType::F16},
                                            {CUDNN_DATA_BFLOAT16, ElementType::BF16},
                                            {CUDNN_DATA_FLOAT, ElementType::F32},
                                            {CUDNN_DATA_DOUBLE, ElementType::F64}}
                 .at(node.number(CUDNN_ATTR_TENSOR_DATA_TYPE))) {}

  int64_t count() const { return shoal::runtime::elementCount(shape); }
  int64_t places() const { return count() / shape[0] / shape[1]; }
  bool isChannelsLast() const {
    int64_t stride = shape[1];
    for (size_t dim = shape.size(); dim-- > 2; stride *= shape[dim])
      if (strides[dim] != stride)
        return false;
    return strides[1] == 1 && strides[0] == stride;
  }

  Numbers shape, strides;
  int64_t id, alignment;
  ElementType type;
};

#define SHOAL_PARTS(Pass, X, W, Y)                                                                 \
  {CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_##X, CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_##W,   \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_##Y,                                                  \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##Pass##_CONV_DESC}
constexpr cudnnBackendAttributeName_t partNames[3][4] = {SHOAL_PARTS(BWD_DATA, DX, W, DY),
                                                         SHOAL_PARTS(BWD_FILTER, X, DW, DY),
                                                         SHOAL_PARTS(FORWARD, X, W, Y)};
constexpr std::array passNames{"cudnn input gradient", "cudnn filter gradient", "cudnn forward"};

/// y[n, k, p] = the sum of x[n, c, p * stride + r * dilation - padding] * w[k, c in its group, r].
struct Problem {
  explicit Problem(const Node &operation)
      : sought(operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR ? Y
               : operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
                   ? X
                   : W),
        window(operation.part(partNames[sought][3])),
        low(window.numbers.at(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)),
        strides(window.numbers.at(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)),
        dilations(window.numbers.at(CUDNN_ATTR_CONVOLUTION_DILATIONS)) {
    for (Role role : {X, W, Y})
      tensors.emplace_back(operation.part(partNames[sought][role]));
  }

  bool isValid() const {
    const Numbers &x = tensors[X].shape, &w = tensors[W].shape, &y = tensors[Y].shape,
                  &high = window.numbers.at(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
    bool holds = (x.size() == 4 || x.size() == 5) && x.size() == strides.size() + 2 &&
                 w.size() == x.size() && y.size() == x.size() && x[0] == y[0] && w[0] == y[1] &&
                 x[1] % w[1] == 0 && w[0] % (x[1] / w[1]) == 0;
    for (size_t at = 0; holds && at < strides.size(); ++at) {
      int64_t room = x[at + 2] + low[at] + high[at] - ((w[at + 2] - 1) * dilations[at] + 1);
      holds = low[at] >= 0 && high[at] >= 0 && room >= 0 && y[at + 2] == 1 + room / strides[at];
    }
    for (const Tensor &tensor : tensors)
      holds &= tensor.type == tensors[X].type && tensor.isChannelsLast();
    return require(holds, "the shapes, layouts or types of a convolution disagree");
  }

  /// Where output position p and tap r read x, or -1 in the padding.
  int64_t imagePosition(int64_t p, int64_t r) const {
    int64_t position = 0;
    for (size_t dim = tensors[X].shape.size(); dim-- > 2;
         p /= tensors[Y].shape[dim], r /= tensors[W].shape[dim]) {
      int64_t at = p % tensors[Y].shape[dim] * strides[dim - 2] +
                   r % tensors[W].shape[dim] * dilations[dim - 2] - low[dim - 2];
      if (at < 0 || at >= tensors[X].shape[dim])
        return -1;
      position += at * tensors[X].strides[dim];
    }
    return position;
  }

  /// Each term ties one element of x, w and y together; the one that is sought gets the product of
  /// the others.
  void solve(const std::array<void *, 3> &data, bool usesTf32) const {
    std::array<std::vector<double>, 3> values;
    for (Role role : {X, W, Y})
      values[role] = role == sought
                         ? std::vector<double>(tensors[role].count())
                         : loadAll(tensors[role].type, data[role], tensors[role].count(), usesTf32);
    int64_t outputs = tensors[W].shape[0], channels = tensors[W].shape[1];
    int64_t taps = tensors[W].places(), perGroup = outputs / (tensors[X].shape[1] / channels);
    for (int64_t pair = 0; pair < tensors[Y].places() * taps; ++pair) {
      int64_t p = pair / taps, r = pair % taps, position = imagePosition(p, r);
      for (int64_t map = 0; position >= 0 && map < tensors[Y].shape[0] * outputs; ++map) {
        int64_t n = map / outputs, k = map % outputs;
        double *x = &values[X][n * tensors[X].strides[0] + position + k / perGroup * channels];
        double *w = &values[W][k * tensors[W].strides[0] + r * channels];
        double &y = values[Y][n * tensors[Y].strides[0] + p * outputs + k];
        if (sought == Y)
          y += dot(x, w, channels);
        else
          addScaled(sought == X ? x : w, sought == X ? w : x, y, channels);
      }
    }
    for (int64_t index = 0; index < tensors[sought].count(); ++index)
      store(tensors[sought].type, data[sought], index, values[sought][index]);
  }

  Role sought;
  Node window;
  Numbers low, strides, dilations;
  std::vector<Tensor> tensors;
};

const Node &engineOf(const Node &plan) {
  return plan.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).part(CUDNN_ATTR_ENGINECFG_ENGINE);
}

int64_t indexOf(const Node &engine) { return engine.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX); }

cudnnStatus_t result() { return isWell() ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM; }

} // namespace

const char *cudnnGetErrorString(cudnnStatus_t) { return machine().fault.c_str(); }

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t *stream) {
  *stream = handle->stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t *descriptor) {
  *descriptor = new Node{type};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  delete &as(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *values) {
  Entry entry;
  Node &node = as(descriptor);
  require(!node.isFinal, "a cuDNN descriptor is changed after it is finalized");
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    node.parts[name] = std::make_shared<Node>(as(*static_cast<void *const *>(values)));
    require(count == 1 && node.parts[name]->isFinal, "a cuDNN descriptor is used unfinished");
    return result();
  }
  bool isWide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR ||
                type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_DOUBLE;
  size_t width = isWide ? 8 : type == CUDNN_TYPE_CHAR ? 1 : 4;
  Numbers &numbers = node.numbers[name] = Numbers(count);
  for (int64_t index = 0; index < count; ++index)
    std::memcpy(&numbers[index], static_cast<const char *>(values) + index * width, width);
  return result();
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  Entry entry;
  Node &node = as(descriptor);
  node.isFinal = true;
  if (node.type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
    Problem(node.part(CUDNN_ATTR_OPERATIONGRAPH_OPS)).isValid();
  return result();
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t, int64_t room, int64_t *count,
                                       void *values) {
  const Node &node = as(descriptor);
  auto *descriptors = static_cast<cudnnBackendDescriptor_t *>(values);
  *count = 1;
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
    *count = settings().trouble == "refuse" ? 0 : std::ssize(engines);
    for (int64_t index = 0; index < std::min(room, *count); ++index) {
      Node engine{CUDNN_BACKEND_ENGINE_DESCRIPTOR,
                  {{CUDNN_ATTR_ENGINE_GLOBAL_INDEX, {index}}},
                  node.parts,
                  true};
      as(descriptors[index]).parts[CUDNN_ATTR_ENGINECFG_ENGINE] = std::make_shared<Node>(engine);
      as(descriptors[index]).isFinal = true;
    }
  } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE) {
    as(descriptors[0]) = node.part(name);
  } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
    const auto &notes = engines.at(indexOf(node)).notes;
    *count = std::ssize(notes);
    std::ranges::copy(notes, static_cast<cudnnBackendNumericalNote_t *>(values));
  } else if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
    *static_cast<int64_t *>(values) = engines.at(indexOf(engineOf(node))).workspaceBytes;
  } else {
    return CUDNN_STATUS_NOT_SUPPORTED;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t variantPack) {
  Entry entry;
  const Node &engine = engineOf(as(plan)), &pack = as(variantPack);
  Problem problem(
      engine.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).part(CUDNN_ATTR_OPERATIONGRAPH_OPS));
  require(indexOf(engine) != unrepeatable, "a convolution uses atomics");
  const Numbers &ids = pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  std::vector<Access> accesses{
      {reinterpret_cast<void *>(pack.number(CUDNN_ATTR_VARIANT_PACK_WORKSPACE)),
       engines.at(indexOf(engine)).workspaceBytes, true}};
  std::array<void *, 3> data{};
  for (Role role : {X, W, Y}) {
    const Tensor &tensor = problem.tensors[role];
    int64_t address = pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)
                          .at(std::ranges::find(ids, tensor.id) - ids.begin());
    require(address % tensor.alignment == 0, "a tensor is less aligned than was promised");
    data[role] = reinterpret_cast<void *>(address);
    accesses.push_back(
        {data[role], tensor.count() * elementBytes(tensor.type), role == problem.sought});
  }
  bool usesTf32 = indexOf(engine) == onTensorCores;
  if (checkLaunch(passNames[problem.sought], handle->stream, accesses))
    submitWork(handle->stream, passNames[problem.sought], accesses,
               [=] { problem.solve(data, usesTf32); });
  return result();
}
