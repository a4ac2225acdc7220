// Attention as a graph of cuDNN's frontend, which knows the form that each release wants.
#include "gpu/kernels/FusedAttention.h"

#define CUDNN_FRONTEND_SKIP_JSON_LIB
#include <cudnn_frontend.h>

namespace shoal::runtime::cuda {
namespace {

namespace fe = cudnn_frontend;
using enum Attention::Tensor;
using Tensor = std::shared_ptr<fe::graph::Tensor_attributes>;

/// Of Philox. The seeds differ and are multiples of 4, so each serves as its own.
constexpr int64_t offsetId = TensorCount + 1;

Status check(fe::error_t error) {
  return error.is_good() ? Status() : makeError("cuDNN: ", error.get_message().substr(0, 200));
}

class AttentionGraph final : public PreparedCall {
public:
  AttentionGraph(Attention op, cudnnHandle_t handle) : op(std::move(op)), handle(handle) {}

  Status plan(int64_t workspaceBytes, const CudnnDevice &device) {
    graph
        .set_io_data_type(op.type == ElementType::F16 ? fe::DataType_t::HALF
                                                      : fe::DataType_t::BFLOAT16)
        .set_intermediate_data_type(fe::DataType_t::FLOAT)
        .set_compute_data_type(fe::DataType_t::FLOAT);
    if (!handle) {
      auto properties = std::make_shared<fe::DeviceProperties>();
      SHOAL_TRY(check(properties->deserialize({device.json.begin(), device.json.end()})));
      graph.set_device_properties(properties).set_sm_version(90);
    }
    op.isBackward() ? addBackward() : addForward();
    SHOAL_TRY(check(graph.validate()));
    SHOAL_TRY(check(handle ? graph.build_operation_graph(handle) : graph.build_operation_graph()));
    SHOAL_TRY(check(graph.create_execution_plans({fe::HeurMode_t::A})));
    graph.deselect_numeric_notes({fe::NumericalNote_t::NONDETERMINISTIC});
    // The frontend adds a number for each query.
    graph.deselect_workspace_greater_than(workspaceBytes -
                                          4 * elementCount(op.shapeOf(Logarithms)));
    SHOAL_TRY(check(graph.check_support()));
    if (!handle)
      return {};
    SHOAL_TRY(check(graph.build_plans()));
    int64_t neededBytes = 0;
    SHOAL_TRY(check(graph.get_workspace_size(neededBytes)));
    return neededBytes <= workspaceBytes ? Status() : makeError("cuDNN needs more workspace");
  }

  Status run(std::span<std::byte *const> operands, std::byte *workspace) const override {
    std::array data = op.bind(operands);
    std::unordered_map<int64_t, void *> pointers;
    for (int64_t tensor = 0; tensor < TensorCount; ++tensor)
      if (data[tensor])
        pointers[tensor + 1] = data[tensor];
    if (data[Seeds])
      pointers[offsetId] = data[Seeds];
    return check(graph.execute(handle, pointers, workspace));
  }

private:
  Tensor describe(Tensor made, Attention::Tensor tensor) const {
    Shape shape = op.shapeOf(tensor), strides = op[tensor].strides;
    shape.resize(4, 1), strides.resize(4, 1);
    for (size_t dim = 3; tensor == Bias && dim-- > 0;)
      if (strides[dim] == 0)
        shape[dim] = 1, strides[dim] = shape[dim + 1] * strides[dim + 1];
    made->set_uid(tensor + 1).set_dim(shape).set_stride(tensor == Seeds ? Shape(4, 1) : strides);
    if (tensor == Seeds)
      made->set_data_type(fe::DataType_t::INT64).set_alignment(8);
    if (tensor == Logarithms)
      made->set_data_type(fe::DataType_t::FLOAT);
    if (op.writes(tensor))
      made->set_output(true);
    return made;
  }

  Tensor input(Attention::Tensor tensor) { return describe(graph.tensor({}), tensor); }

  template <typename Attributes>
  Attributes configure(Attributes attributes) {
    attributes.set_attn_scale(static_cast<float>(op.scale)).set_causal_mask(op.isCausal);
    if (op.window)
      attributes.set_sliding_window_length(static_cast<int>(op.window));
    if (op.tensors[Bias])
      attributes.set_bias(input(Bias));
    if (op.tensors[Seeds]) {
      Tensor offset = input(Seeds);
      offset->set_uid(offsetId);
      attributes.set_dropout(static_cast<float>(op.dropout), input(Seeds), offset);
    }
    return attributes;
  }

  void addForward() {
    auto attributes = configure(fe::graph::SDPA_attributes().set_generate_stats(true));
    auto [output, logarithms] = graph.sdpa(input(Query), input(Key), input(Value), attributes);
    describe(output, Output);
    describe(logarithms, Logarithms);
  }

  void addBackward() {
    auto attributes =
        configure(fe::graph::SDPA_backward_attributes().set_deterministic_algorithm(true));
    auto [query, key, value] =
        graph.sdpa_backward(input(Query), input(Key), input(Value), input(Output),
                            input(OutputGrad), input(Logarithms), attributes);
    describe(query, QueryGrad);
    describe(key, KeyGrad);
    describe(value, ValueGrad);
  }

  Attention op;
  cudnnHandle_t handle;
  fe::graph::Graph graph;
};

} // namespace

Result<std::unique_ptr<PreparedCall>>
planAttentionGraph(const Attention &op, int64_t workspaceBytes, const CudnnDevice &device) {
  auto graph = std::make_unique<AttentionGraph>(op, device.handle);
  try {
    SHOAL_TRY(graph->plan(workspaceBytes, device));
  } catch (const std::exception &error) {
    return makeError("cuDNN: ", error.what());
  }
  return graph;
}

} // namespace shoal::runtime::cuda
