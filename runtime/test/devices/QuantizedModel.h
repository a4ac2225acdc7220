// The quantized collectives as their documentation defines them, sharing no code with the kernels,
// and checks that hold a back end to that bit for bit.
#ifndef SHOAL_RUNTIME_TEST_DEVICES_QUANTIZEDMODEL_H
#define SHOAL_RUNTIME_TEST_DEVICES_QUANTIZEDMODEL_H

#include "shoal/runtime/Quantized.h"
#include "test/devices/TestTensors.h"

#include <cfloat>
#include <cmath>
#include <map>

namespace shoal::runtime::model {

using Floats = std::vector<float>;
using Tensors = std::vector<DeviceTensor>;

inline Values roundedTo(ElementType type, const Values &values) {
  return valuesOf(tensorOn(makeHostDevice(), values, type));
}

/// Differs with the seed, and has runs of large and of small numbers.
inline Values noise(int64_t seed, int64_t count, ElementType type = ElementType::F32) {
  Values values(count);
  for (int64_t at = 0; at < count; ++at) {
    uint64_t bits = (at * 4096 + seed + 1) * 0x9e3779b97f4a7c15U;
    bits = ((bits ^ (bits >> 32)) * 0xbf58476d1ce4e5b9U) >> 40;
    values[at] =
        std::ldexp(static_cast<double>(bits) - 0x1p23, static_cast<int>(-20 - at / 99 % 7));
  }
  return roundedTo(type, values);
}

/// Any NaN counts as equal to any other.
inline testing::AssertionResult areSame(const Values &got, const Values &wanted) {
  if (got.size() != wanted.size())
    return testing::AssertionFailure() << got.size() << " elements, not " << wanted.size();
  for (size_t at = 0; at < got.size(); ++at)
    if (got[at] != wanted[at] && !(std::isnan(got[at]) && std::isnan(wanted[at])))
      return testing::AssertionFailure()
             << "element " << at << " is " << got[at] << ", not " << wanted[at];
  return testing::AssertionSuccess();
}

/// What arrives when these values are sent.
inline Floats roundTrip(Floats values, const CodeFormat &format) {
  auto half = static_cast<float>(1 << (format.bits - 1));
  float levels = format.levels ? static_cast<float>(format.levels) : half - 1;
  for (size_t first = 0; first < values.size(); first += format.groupSize) {
    std::span group(&values[first], std::min<size_t>(format.groupSize, values.size() - first));
    float peak = 0;
    for (float value : group)
      peak = std::isnan(value) || std::abs(value) > peak ? std::abs(value) : peak;
    for (float &value : group) {
      float scaled = value * std::min(levels / peak, FLT_MAX);
      float code = std::isnan(scaled) ? 0 : std::clamp(std::nearbyint(scaled), -half, half - 1);
      value = (code * (1 / levels)) * peak;
    }
  }
  return values;
}

inline Floats roundTrip(Floats values, const CodeFormat &format, float decay, Floats &errors) {
  errors.resize(values.size());
  std::ranges::transform(values, errors, values.begin(), std::plus<>());
  Floats sent = roundTrip(values, format);
  for (size_t at = 0; at < values.size(); ++at)
    if (float next = decay * errors[at] + (1 - decay) * (values[at] - sent[at]);
        std::isfinite(next))
      errors[at] = next;
  errors = roundTrip(errors, {8, format.groupSize});
  return sent;
}

inline Values shareOf(const Values &whole, int64_t index, int64_t members) {
  int64_t size = std::ssize(whole), width = ceilDiv(size, members);
  return {whole.begin() + std::min(index * width, size),
          whole.begin() + std::min((index + 1) * width, size)};
}

inline Floats floatsOf(const Values &values) { return {values.begin(), values.end()}; }

inline Values valuesIn(ElementType type, const Floats &floats) {
  return roundedTo(type, {floats.begin(), floats.end()});
}

inline void addTo(Floats &sum, const Floats &term) {
  sum.resize(term.size());
  std::ranges::transform(sum, term, sum.begin(), std::plus<>());
}

/// The way of one share of one tensor from all members to its owner.
struct Route {
  int64_t hosts = 1, hostRanks = 1;
  QuantizedOptions options;
  std::optional<float> decay;
  /// By hop and sender.
  std::map<std::pair<int, int64_t>, Floats> errors;

  Floats send(int hop, int64_t sender, const Floats &values) {
    return decay ? roundTrip(values, options.format, *decay, errors[{hop, sender}])
                 : roundTrip(values, options.format);
  }

  Floats reduce(const std::function<Values(int64_t member)> &shareFrom) {
    Floats total;
    for (int64_t host = 0; host < hosts; ++host) {
      Floats sum;
      for (int64_t member = host * hostRanks; member < (host + 1) * hostRanks; ++member)
        addTo(sum, send(0, member, floatsOf(shareFrom(member))));
      addTo(total, hosts > 1 && hostRanks > 1 ? send(1, host, sum) : sum);
    }
    for (float &value : total)
      value /= options.reduction == Reduction::Avg ? static_cast<float>(hosts * hostRanks) : 1;
    return total;
  }
};

/// Group 0 is the whole mesh.
inline Topology hostsOf(int64_t hosts, int64_t hostRanks) {
  if (hosts == 1)
    return {{{"data", hostRanks}}, {{0}}, 120};
  return {{{"hosts", hosts}, {"local", hostRanks}}, {{0, 1}, {0}, {1}}, 120};
}

struct Tensor {
  ElementType type;
  Shape shape;

  Values valuesOn(int64_t seed) const { return noise(seed, elementCount(shape), type); }
};

/// Sizes that divide and that do not, down to one that leaves members with nothing.
inline std::vector<Tensor> mixedTensors() {
  using enum ElementType;
  return {{F32, {37, 41}}, {BF16, {3, 5, 73}}, {F16, {48, 32}}, {F32, {1, 2}}, {F16, {7, 11}}};
}

/// With feedback, it makes three calls.
inline void checkReduce(const GroupMember &member, const std::shared_ptr<Device> &device,
                        QuantizedOptions options, std::optional<FeedbackOptions> loco = {}) {
  const Topology &topology = member.topology;
  const std::vector<int64_t> &axes = topology.groups[member.group];
  std::vector<int64_t> group = groupOf(topology.mesh, axes, member.rank);
  int64_t members = std::ssize(group), index = indexInGroup(topology.mesh, axes, member.rank);
  int64_t hostRanks = topology.mesh[axes.back()].size;
  options.minElements = 0;
  std::vector<Tensor> tensors = mixedTensors();
  std::vector<Route> routes(tensors.size(), {members / hostRanks, hostRanks, options,
                                             loco ? std::optional(loco->decay) : std::nullopt});
  ErrorFeedback feedback(loco.value_or(FeedbackOptions()));
  for (int64_t call = 0; call < (loco ? 3 : 1); ++call) {
    auto valuesOn = [&](int64_t at, int64_t rank) {
      return tensors[at].valuesOn((call * 8 + at) * 16 + rank);
    };
    Tensors inputs;
    for (int64_t at = 0; at < std::ssize(tensors); ++at)
      inputs.push_back(
          tensorOn(device, valuesOn(at, member.rank), tensors[at].type, tensors[at].shape));
    Tensors shares = take(loco ? allToAllLocoQuantReduce(member, inputs, options, feedback)
                               : allToAllQuantReduce(member, inputs, options));
    for (int64_t at = 0; at < std::ssize(tensors); ++at) {
      if (loco && call % loco->resetPeriod == 0)
        routes[at].errors.clear();
      Floats wanted = routes[at].reduce(
          [&](int64_t from) { return shareOf(valuesOn(at, group[from]), index, members); });
      EXPECT_EQ(shares[at].type, tensors[at].type);
      EXPECT_TRUE(areSame(valuesOf(shares[at]), valuesIn(tensors[at].type, wanted)))
          << "call " << call << ", tensor " << at << ", member " << index << " of " << members;
      EXPECT_TRUE(areSame(valuesOf(inputs[at]), valuesOn(at, member.rank)));
    }
  }
}

/// Every member is held to the same values, so all have the same.
inline void checkGather(const GroupMember &member, const std::shared_ptr<Device> &device,
                        const CodeFormat &format) {
  int64_t members = rankCount(member.topology.mesh);
  std::vector<Tensor> tensors = mixedTensors();
  tensors.insert(tensors.begin() + 1, {ElementType::F32, {1500}});
  Tensors shares;
  std::vector<Shape> shapes;
  for (const Tensor &tensor : tensors) {
    shares.push_back(
        tensorOn(device, shareOf(tensor.valuesOn(0), member.rank, members), tensor.type));
    shapes.push_back(tensor.shape);
  }
  Tensors wholes =
      take(allGatherQuantized(member, shares, shapes, {.format = format, .minElements = 0}));
  for (size_t at = 0; at < tensors.size(); ++at) {
    Floats wanted;
    for (int64_t from = 0; from < members; ++from) {
      Floats share = floatsOf(shareOf(tensors[at].valuesOn(0), from, members));
      std::ranges::copy(shapes[at].size() > 1 ? roundTrip(share, format) : share,
                        std::back_inserter(wanted));
    }
    EXPECT_EQ(describe(wholes[at].type, wholes[at].shape), describe(tensors[at].type, shapes[at]));
    EXPECT_TRUE(areSame(valuesOf(wholes[at]), valuesIn(tensors[at].type, wanted)))
        << "tensor " << at << " on member " << member.rank << " of " << members;
  }
}

} // namespace shoal::runtime::model

#endif // SHOAL_RUNTIME_TEST_DEVICES_QUANTIZEDMODEL_H
