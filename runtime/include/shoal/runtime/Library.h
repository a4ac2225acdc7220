// What each LibraryCall means. `toCall` and `of` go between a struct here and its call.
#ifndef SHOAL_RUNTIME_LIBRARY_H
#define SHOAL_RUNTIME_LIBRARY_H

#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Status.h"

#include <array>
#include <span>

namespace shoal::runtime {

/// Strides count elements. One of a matrix's two strides is 1.
struct Matrix {
  Address address;
  int64_t rowStride = 0, columnStride = 0;
  std::vector<int64_t> batchStrides;
};

/// "matmul": result[m, n] (+)= lhs[m, k] x rhs[k, n] (+ bias[n]) at each batch index, summed in
/// `sumTypeOf(inputType)`. Only GPUs take the last three members.
struct Matmul {
  ElementType inputType = ElementType::F32;
  Shape batchShape;
  int64_t m = 0, n = 0, k = 0;
  Matrix lhs, rhs, result;
  bool accumulate = false;
  /// Contiguous, and of the result's type.
  std::optional<Address> bias;
  /// Whether the result has the inputs' type, and not the sum's.
  bool roundsResult = false;
  bool allowsTf32 = false;

  ElementType resultType() const;
  LibraryCall toCall() const;
  static Result<Matmul> of(const LibraryCall &call);
};

/// Dimensions are in the order (batch, feature, spatial...), or for the filter (output feature,
/// input feature, spatial...). Strides count elements, and may be in any order.
struct StridedTensor {
  Address address;
  Shape shape, strides;
};

/// The most spatial dimensions that a convolution may have.
constexpr int maxWindows = 8;

/// "convolution": StableHLO's, without window reversal. The result has the sum's type.
struct Convolution {
  ElementType inputType = ElementType::F32;
  StridedTensor input, filter, result;
  Shape windowStrides, lowPadding, inputDilations, filterDilations;
  int64_t featureGroups = 1, batchGroups = 1;

  LibraryCall toCall() const;
  static Result<Convolution> of(const LibraryCall &call);
};

/// "convolution.forward", ".input_gradient" and ".filter_gradient", for GPUs. Features are the
/// correlation of an image with a filter; a pass computes one of the three from the other two.
struct ConvolutionPass {
  enum Tensor : uint8_t { Image, Filter, Features };

  Tensor sought = Features;
  /// Of all three.
  ElementType type = ElementType::F32;
  std::array<StridedTensor, 3> tensors;
  Shape strides, lowPadding, highPadding, dilations;
  int64_t groups = 1;
  bool allowsTf32 = false;

  LibraryCall toCall() const;
  static Result<ConvolutionPass> of(const LibraryCall &call);
};

/// "attention.forward" and "attention.backward", as `prim.attention` and `prim.attention_grad`
/// define them. Tensors are (batch, head, token, feature) with contiguous features. Logarithms have
/// no features, seeds only a batch, and the bias is (batch, head, query, key).
struct Attention {
  enum Tensor : uint8_t {
    Query,
    Key,
    Value,
    Bias,
    Seeds,
    Output,
    Logarithms,
    OutputGrad,
    QueryGrad,
    KeyGrad,
    ValueGrad,
    TensorCount
  };

  /// Of all but the seeds, which are I64, and the logarithms, which have the sum's.
  ElementType type = ElementType::F32;
  std::array<std::optional<StridedTensor>, TensorCount> tensors;
  double scale = 1, dropout = 0;
  /// If not 0, a query sees only the last so many of the keys that a causal mask leaves it.
  int64_t window = 0;
  bool isCausal = false, allowsTf32 = false;

  int64_t firstKeyOf(int64_t query) const {
    return window && query >= window ? query - window + 1 : 0;
  }

  bool isBackward() const { return tensors[OutputGrad].has_value(); }
  const Shape &shapeOf(Tensor tensor) const { return (*this)[tensor].shape; }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): callers know which tensors there are.
  const StridedTensor &operator[](Tensor tensor) const { return *tensors[tensor]; }
  ElementType typeOf(Tensor tensor) const;
  bool writes(Tensor tensor) const { return tensor >= (isBackward() ? QueryGrad : Output); }
  /// Each tensor's memory, or null, from that of the call's operands.
  std::array<std::byte *, TensorCount> bind(std::span<std::byte *const> operands) const;

  LibraryCall toCall() const;
  /// Of all tensors, in their order above.
  static std::array<Shape, TensorCount> shapesFor(const Shape &query, int64_t keyHeads,
                                                  int64_t keys, int64_t valueFeatures);
  static Result<Attention> of(const LibraryCall &call);
};

/// F64 for F64, and F32 for the other floats.
ElementType sumTypeOf(ElementType type);

/// "convolution" for "convolution.forward".
std::string_view kindOf(const LibraryCall &call);
/// Its name and the shapes that it reads: "matmul 8x4 4x2".
std::string describe(const LibraryCall &call);
/// Whether tensor cores may round the call's f32 operands to ten binary places.
bool allowsTf32(const LibraryCall &call);
/// From an operand's first byte to its last.
int64_t spanBytes(const CallOperand &operand);

/// Whether the call is one that this release knows, with operands and attributes that agree.
Status checkCall(const LibraryCall &call);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_LIBRARY_H
