#include "shoal/runtime/Quantized.h"

#include "kernels/CheckQuantization.h"
#include "kernels/GroupArithmetic.h"
#include "support/Text.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace shoal::runtime {

using Tensors = std::vector<DeviceTensor>;

/// A piece holds the groups of one member's share of each quantized tensor, end to end.
class QuantizedExchange {
public:
  QuantizedExchange(const GroupMember &member, const QuantizedOptions &options,
                    ErrorFeedback *feedback = nullptr)
      : member(member), options(options), feedback(feedback) {}

  Result<Tensors> reduce(std::span<const DeviceTensor> tensors) {
    Status status = layOut(tensors, {});
    return finish(status.ok() ? reduceAll() : status,
                  feedback ? "all_to_all_loco_quant_reduce" : "all_to_all_quant_reduce");
  }

  Result<Tensors> gather(std::span<const DeviceTensor> shares, std::span<const Shape> shapes) {
    isGather = true;
    Status status = layOut(shares, shapes);
    return finish(status.ok() ? gatherAll() : status, "all_gather_quantized");
  }

private:
  using Groups = ErrorFeedback::Groups;

  struct Entry {
    /// In the caller's list.
    size_t position = 0;
    DeviceTensor input;
    Shape resultShape;
    int64_t width = 0, firstGroup = 0;
  };

  struct Hop {
    int64_t group = 0, peers = 1;
    /// How many pieces a rank sends.
    int64_t pieces = 1;
  };

  Result<Tensors> finish(const Status &status, std::string_view name) {
    if (status.ok())
      return std::move(results);
    // The other ranks would wait for this one.
    member.collectives.abort(status.within(name));
    return status.within(name);
  }

  Status checkOptions() const {
    SHOAL_TRY(checkFormat(options.format));
    if (!isGather && options.reduction != Reduction::Sum && options.reduction != Reduction::Avg)
      return makeError("the reduction must be sum or avg, not ", nameOf(options.reduction));
    if (!feedback)
      return {};
    auto [decay, resetPeriod] = feedback->options;
    if (std::isnan(decay) || decay < 0 || decay > 1)
      return makeError("the decay must be from 0 to 1, not ", std::to_string(decay));
    if (resetPeriod < 1)
      return makeError("the reset period must be positive, not ", resetPeriod);
    return {};
  }

  Status layOut(std::span<const DeviceTensor> tensors, std::span<const Shape> shapes) {
    const Topology &topology = member.topology;
    if (member.group < 0 || member.group >= std::ssize(topology.groups) ||
        !member.collectives.localRanks().contains(member.rank))
      return makeError("this process has no rank ", member.rank, " in a group ", member.group);
    if (isGather && shapes.size() != tensors.size())
      return makeError("there are ", countOf(std::ssize(tensors), "share"), " but ",
                       countOf(std::ssize(shapes), "shape"));
    SHOAL_TRY(checkOptions());
    members = groupSize(topology.mesh, topology.groups[member.group]);
    index = indexInGroup(topology.mesh, topology.groups[member.group], member.rank);
    results.resize(tensors.size());
    for (size_t at = 0; at < tensors.size(); ++at)
      SHOAL_TRY(
          add(at, tensors[at], isGather ? shapes[at] : tensors[at].shape).within("tensor ", at));
    return {};
  }

  Status add(size_t position, const DeviceTensor &tensor, const Shape &shape) {
    SHOAL_TRY(checkTensor(tensor));
    if (!device)
      device = tensor.device;
    if (tensor.sparse || tensor.device->name() != device->name() ||
        !checkedBytes(tensor.type, shape))
      return makeError("it must be dense, have a valid shape, and lie on ", device->name(),
                       " like tensor 0");
    int64_t elements = elementCount(shape), width = ceilDiv(elements, members);
    int64_t share = std::clamp<int64_t>(elements - index * width, 0, width);
    if (isGather && tensor.elements() != share)
      return makeError("member ", index, "'s share of ", describe(tensor.type, shape), " has ",
                       countOf(share, "element"), ", not ", tensor.elements());
    if (members == 1 || !isQuantizable(tensor.type) || elements == 0 ||
        elements < options.minElements || std::ssize(shape) < options.minDimensions) {
      exactPositions.push_back(position);
      exactInputs.push_back(tensor);
      exactShapes.push_back(shape);
      return {};
    }
    SHOAL_LET(input, tensor.isContiguous() ? tensor : copyTo(device, tensor, /*keepOrder=*/false));
    entries.push_back({position, input, isGather ? shape : Shape{share}, width, pieceGroups});
    pieceGroups += quant::groupsPerPiece(options.format, width);
    return {};
  }

  Result<int64_t> findGroup(const std::vector<int64_t> &axes) const {
    const Topology &topology = member.topology;
    if (auto found = std::ranges::find(topology.groups, axes); found != topology.groups.end())
      return found - topology.groups.begin();
    std::string names;
    for (int64_t axis : axes)
      names += concat(names.empty() ? "" : ", ", quote(topology.mesh[axis].name));
    return makeError("a hop runs along ", names, "; add that to the topology's groups");
  }

  Result<std::vector<Hop>> planHops() const {
    const std::vector<int64_t> &axes = member.topology.groups[member.group];
    int64_t hostRanks = member.topology.mesh[axes.back()].size, hosts = members / hostRanks;
    if (hostRanks == 1 || hosts == 1)
      return std::vector<Hop>{{member.group, members, members}};
    SHOAL_LET(inside, findGroup({axes.back()}));
    SHOAL_LET(across, findGroup({axes.begin(), axes.end() - 1}));
    return std::vector<Hop>{{inside, hostRanks, members}, {across, hosts, hosts}};
  }

  Result<Groups> allocateGroups(int64_t pieces, int32_t bits) const {
    int64_t groups = pieces * pieceGroups;
    SHOAL_LET(codes, DeviceTensor::allocate(
                         device, ElementType::U8,
                         {groups, quant::groupBytes({bits, options.format.groupSize})}));
    SHOAL_LET(peaks, DeviceTensor::allocate(device, ElementType::F32, {groups}));
    return Groups{codes, peaks};
  }

  static CodedGroups addressOf(const Groups &groups) {
    return {reinterpret_cast<uint8_t *>(groups.codes.data.get()),
            reinterpret_cast<float *>(groups.peaks.data.get())};
  }

  /// Kept to the end of the call, since freeing a GPU's memory waits for the GPU.
  Result<CodedGroups> allocateWire(int64_t pieces) {
    SHOAL_LET(groups, allocateGroups(pieces, options.format.bits));
    return addressOf(wires.emplace_back(groups));
  }

  Status prepareFeedback(const std::vector<Hop> &hops) {
    std::vector<int64_t> layout{device->isGpu(), device->index(), options.format.groupSize,
                                members,         index,           hops[0].peers};
    for (const Entry &entry : entries)
      layout.insert(layout.end(), {static_cast<int64_t>(entry.position), entry.input.elements()});
    if (!feedback->hops.empty())
      return layout == feedback->layout
                 ? Status()
                 : makeError("the error feedback belongs to other tensors, ranks or groups; keep "
                             "one for each list, or drop it first");
    std::vector<Groups> errors;
    for (const Hop &hop : hops) {
      SHOAL_LET(groups, allocateGroups(hop.pieces, CodeFormat::errorBits));
      errors.push_back(groups);
    }
    feedback->hops = std::move(errors);
    feedback->layout = std::move(layout);
    feedback->calls = 0;
    return {};
  }

  /// Between the codes and the inputs or results, whichever `how` leaves plain.
  Status runOnTensors(const Quantization &how, int64_t pieces) const {
    std::map<ElementType, std::vector<GroupSegment>> segments;
    for (const Entry &entry : entries) {
      const DeviceTensor &plain = how.target.codes ? entry.input : results[entry.position];
      segments[plain.type].push_back(
          {plain.data.get(), plain.elements(), pieces, entry.width, entry.firstGroup});
    }
    for (const auto &[type, ofType] : segments)
      SHOAL_TRY(device->quantize(how, type, ofType));
    return device->synchronize();
  }

  Status requantize(const Quantization &how, int64_t pieces) const {
    GroupSegment all{.width = pieces * pieceGroups * options.format.groupSize};
    SHOAL_TRY(device->quantize(how, ElementType::F32, {&all, 1}));
    return device->synchronize();
  }

  /// Each peer gets `pieces` of those sent. Returns the kernel that adds what has arrived.
  Result<Quantization> exchange(CollectiveKind kind, const Hop &hop, CodedGroups sent,
                                int64_t pieces) {
    SHOAL_LET(received, allocateWire(hop.peers * pieces));
    int64_t groups = pieces * pieceGroups;
    Call call{.kind = kind,
              .group = hop.group,
              .buffers = {{sent.codes, received.codes, ElementType::U8, 1,
                           groups * quant::groupBytes(options.format)},
                          {sent.peaks, received.peaks, ElementType::F32, 1, groups}}};
    SHOAL_TRY(member.collectives.run(member.rank, call));
    return Quantization{
        .format = options.format, .source = received, .peers = hop.peers, .peerStride = groups};
  }

  /// Views into one new buffer for each type, aligned so that kernels can move whole vectors.
  Status allocateResults() {
    auto roomFor = [](const Entry &entry) { return roundUp(elementCount(entry.resultShape), 16); };
    std::map<ElementType, int64_t> sizes;
    for (const Entry &entry : entries)
      sizes[entry.input.type] += roomFor(entry);
    for (auto [type, size] : sizes) {
      SHOAL_LET(buffer, DeviceTensor::allocate(device, type, {size}));
      int64_t offset = 0;
      for (const Entry &entry : entries) {
        if (entry.input.type != type)
          continue;
        results[entry.position] = buffer.viewAt(offset, entry.resultShape);
        offset += roomFor(entry);
      }
    }
    return {};
  }

  Status reduceQuantized() {
    SHOAL_LET(hops, planHops());
    if (feedback)
      SHOAL_TRY(prepareFeedback(hops));
    SHOAL_TRY(allocateResults());
    Quantization how{
        .format = options.format, .pieceStride = pieceGroups, .hostRanks = hops[0].peers};
    for (size_t at = 0; at < hops.size(); ++at) {
      const Hop &hop = hops[at];
      SHOAL_LET(sent, allocateWire(hop.pieces));
      how.target = sent;
      if (feedback) {
        how.errors = addressOf(feedback->hops[at]);
        how.decay = feedback->options.decay;
        how.errorsAreNew = feedback->calls % feedback->options.resetPeriod == 0;
      }
      SHOAL_TRY(at == 0 ? runOnTensors(how, hop.pieces) : requantize(how, hop.pieces));
      SHOAL_LET(sum, exchange(CollectiveKind::AllToAll, hop, sent, hop.pieces / hop.peers));
      how = sum;
    }
    if (feedback)
      ++feedback->calls;
    how.divisor = options.reduction == Reduction::Avg ? members : 1;
    return runOnTensors(how, 1);
  }

  Status gatherQuantized() {
    SHOAL_TRY(allocateResults());
    SHOAL_LET(sent, allocateWire(1));
    SHOAL_TRY(runOnTensors({.format = options.format, .target = sent}, 1));
    SHOAL_LET(arrived, exchange(CollectiveKind::AllGather, {member.group, members}, sent, 1));
    return runOnTensors(
        {.format = options.format, .source = arrived.source, .pieceStride = pieceGroups}, members);
  }

  Status keepExact(const Result<Tensors> &exact) {
    SHOAL_TRY(exact);
    for (size_t at = 0; at < exactPositions.size(); ++at)
      results[exactPositions[at]] = (*exact)[at];
    return {};
  }

  Status reduceAll() {
    if (!entries.empty())
      SHOAL_TRY(reduceQuantized());
    return exactInputs.empty()
               ? Status()
               : keepExact(reduceScatterCoalesced(member, exactInputs, {options.reduction}));
  }

  Status gatherAll() {
    if (!entries.empty())
      SHOAL_TRY(gatherQuantized());
    return exactInputs.empty() ? Status()
                               : keepExact(allGatherCoalesced(member, exactInputs, exactShapes));
  }

  const GroupMember &member;
  QuantizedOptions options;
  ErrorFeedback *feedback;
  bool isGather = false;
  int64_t members = 1, index = 0, pieceGroups = 0;
  std::shared_ptr<Device> device;
  std::vector<Entry> entries;
  std::vector<Groups> wires;
  std::vector<size_t> exactPositions;
  std::vector<Shape> exactShapes;
  Tensors exactInputs, results;
};

Status ErrorFeedback::rescale(double factor) {
  if (!std::isfinite(factor) || factor <= 0)
    return makeError("errors can be rescaled only by a positive, finite factor, not ",
                     std::to_string(factor));
  for (const Groups &hop : hops) {
    const DeviceTensor &peaks = hop.peaks;
    Segment all{
        .source = peaks.data.get(), .target = peaks.data.get(), .columns = peaks.elements()};
    SHOAL_TRY(peaks.device->transform({.scale = factor}, {&all, 1}));
    SHOAL_TRY(peaks.device->synchronize());
  }
  return {};
}

int64_t ErrorFeedback::sizeBytes() const {
  int64_t bytes = 0;
  for (const Groups &hop : hops)
    bytes += hop.codes.sizeBytes() + hop.peaks.sizeBytes();
  return bytes;
}

Result<Tensors> allToAllQuantReduce(const GroupMember &member,
                                    std::span<const DeviceTensor> tensors,
                                    const QuantizedOptions &options) {
  return QuantizedExchange(member, options).reduce(tensors);
}

Result<Tensors> allToAllLocoQuantReduce(const GroupMember &member,
                                        std::span<const DeviceTensor> tensors,
                                        const QuantizedOptions &options, ErrorFeedback &feedback) {
  return QuantizedExchange(member, options, &feedback).reduce(tensors);
}

Result<Tensors> allGatherQuantized(const GroupMember &member, std::span<const DeviceTensor> shares,
                                   std::span<const Shape> shapes, const QuantizedOptions &options) {
  return QuantizedExchange(member, options).gather(shares, shapes);
}

} // namespace shoal::runtime
