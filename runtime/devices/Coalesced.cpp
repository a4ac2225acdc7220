#include "shoal/runtime/Coalesced.h"

#include "collectives/Blocks.h"
#include "core/Batches.h"
#include "support/Text.h"

#include <map>

namespace shoal::runtime {
namespace {

using enum CollectiveKind;

/// Block r of a buffer holds share r of each tensor of one type, padded with zeros to its width.
class Exchange {
public:
  Exchange(CollectiveKind kind, const GroupMember &member, const CoalescedOptions &options)
      : kind(kind), member(member), options(options) {}

  /// `shapes` are those of the whole tensors, if the inputs are shares.
  Result<std::vector<DeviceTensor>> run(std::span<const DeviceTensor> tensors,
                                        std::span<const Shape> shapes) {
    Status status = layOut(tensors, shapes);
    if (status.ok())
      status = exchange();
    if (status.ok())
      return results();
    // The other ranks would wait for this one.
    status = status.within(nameOf(kind), "_coalesced");
    member.collectives.abort(status);
    return status;
  }

private:
  struct Entry {
    DeviceTensor input;
    Shape shape;
    /// Where it starts in a block, and in the results.
    int64_t width = 0, column = 0, resultOffset = 0;
  };

  struct Bucket {
    int64_t columns = 0, resultElements = 0;
    DeviceTensor sent, received, results;
  };

  ElementType wireTypeOf(ElementType type) const {
    return type == ElementType::F32 ? options.wireType.value_or(type) : type;
  }
  int64_t shareOf(const Entry &entry) const {
    return std::clamp<int64_t>(elementCount(entry.shape) - index * entry.width, 0, entry.width);
  }
  Shape resultShape(const Entry &entry) const {
    return kind == ReduceScatter ? Shape{shareOf(entry)} : entry.shape;
  }

  Status layOut(std::span<const DeviceTensor> tensors, std::span<const Shape> shapes) {
    const Topology &topology = member.topology;
    if (member.group < 0 || member.group >= std::ssize(topology.groups) ||
        !member.collectives.localRanks().contains(member.rank))
      return makeError("this process has no rank ", member.rank, " in a group ", member.group);
    if (kind == AllGather && shapes.size() != tensors.size())
      return makeError("there are ", countOf(std::ssize(tensors), "share"), " but ",
                       countOf(std::ssize(shapes), "shape"));
    members = groupSize(topology.mesh, topology.groups[member.group]);
    index = indexInGroup(topology.mesh, topology.groups[member.group], member.rank);
    for (size_t at = 0; at < tensors.size(); ++at)
      SHOAL_TRY(add(tensors[at], kind == AllGather ? shapes[at] : tensors[at].shape)
                    .within("tensor ", at));
    return {};
  }

  Status add(const DeviceTensor &tensor, const Shape &shape) {
    SHOAL_TRY(checkTensor(tensor));
    if (!device)
      device = tensor.device;
    if (tensor.sparse || tensor.device->name() != device->name() ||
        !checkedBytes(tensor.type, shape))
      return makeError("it must be dense, have a valid shape, and lie on ", device->name(),
                       " like tensor 0");
    SHOAL_LET(input, tensor.isContiguous() ? tensor : copyTo(device, tensor, /*keepOrder=*/false));
    Bucket &bucket = buckets[tensor.type];
    Entry entry{input, shape, ceilDiv(elementCount(shape), kind == AllReduce ? 1 : members),
                bucket.columns, bucket.resultElements};
    if (kind == AllGather && input.elements() != shareOf(entry))
      return makeError("member ", index, "'s share of ", describe(tensor.type, shape), " has ",
                       countOf(shareOf(entry), "element"), ", not ", input.elements());
    // Aligned, so that kernels can move whole vectors.
    constexpr int64_t alignment = 16;
    bucket.columns += roundUp(entry.width, alignment);
    bucket.resultElements += roundUp(elementCount(resultShape(entry)), alignment);
    entries.push_back(std::move(entry));
    return {};
  }

  /// A block that needs no cast already is the results.
  bool needsUnpacking(ElementType type) const {
    return kind == AllGather || wireTypeOf(type) != type;
  }

  Status exchange() {
    Call call{.kind = kind,
              .reduction = kind == AllGather ? Reduction::Sum : options.reduction,
              .group = member.group};
    for (auto &[type, bucket] : buckets) {
      ElementType wire = wireTypeOf(type);
      SHOAL_LET(sent, DeviceTensor::allocate(device, wire,
                                             {sourceBlocks(kind, members), bucket.columns}));
      SHOAL_LET(received, kind == AllReduce
                              ? sent
                              : DeviceTensor::allocate(
                                    device, wire, {targetBlocks(kind, members), bucket.columns}));
      SHOAL_LET(results, needsUnpacking(type)
                             ? DeviceTensor::allocate(device, type, {bucket.resultElements})
                             : received);
      bucket.sent = sent, bucket.received = received, bucket.results = results;
      call.buffers.push_back({sent.data.get(), received.data.get(), wire, 1, bucket.columns});
    }
    std::vector<Batch> pack, unpack;
    for (const Entry &entry : entries)
      addSegments(entry, pack, unpack);
    SHOAL_TRY(launch(pack));
    SHOAL_TRY(member.collectives.run(member.rank, call));
    return launch(unpack);
  }

  void addSegments(const Entry &entry, std::vector<Batch> &pack, std::vector<Batch> &unpack) const {
    ElementType type = entry.input.type, wire = wireTypeOf(type);
    const Bucket &bucket = buckets.at(type);
    addSegment(pack, {.sourceType = type, .targetType = wire, .scale = options.scale},
               {.source = entry.input.data.get(),
                .target = bucket.sent.viewAt(entry.column, {}).data.get(),
                .blocks = sourceBlocks(kind, members),
                .columns = entry.width,
                .sourceBlockStride = entry.width,
                .targetBlockStride = bucket.columns,
                .sourceLimit = entry.input.elements()});
    if (needsUnpacking(type))
      addSegment(unpack, {wire, type},
                 {.source = bucket.received.viewAt(entry.column, {}).data.get(),
                  .target = bucket.results.viewAt(entry.resultOffset, {}).data.get(),
                  .blocks = targetBlocks(kind, members),
                  .columns = entry.width,
                  .sourceBlockStride = bucket.columns,
                  .targetBlockStride = entry.width,
                  .targetLimit = elementCount(resultShape(entry))});
  }

  Status launch(const std::vector<Batch> &batches) const {
    for (const Batch &batch : batches)
      SHOAL_TRY(device->transform(batch.how, batch.segments));
    return device ? device->synchronize() : Status();
  }

  std::vector<DeviceTensor> results() const {
    std::vector<DeviceTensor> views;
    for (const Entry &entry : entries) {
      ElementType type = entry.input.type;
      views.push_back(buckets.at(type).results.viewAt(
          needsUnpacking(type) ? entry.resultOffset : entry.column, resultShape(entry)));
    }
    return views;
  }

  CollectiveKind kind;
  const GroupMember &member;
  CoalescedOptions options;
  int64_t members = 1, index = 0;
  std::shared_ptr<Device> device;
  std::vector<Entry> entries;
  std::map<ElementType, Bucket> buckets;
};

} // namespace

Result<std::vector<DeviceTensor>> reduceScatterCoalesced(const GroupMember &member,
                                                         std::span<const DeviceTensor> tensors,
                                                         const CoalescedOptions &options) {
  return Exchange(ReduceScatter, member, options).run(tensors, {});
}

Result<std::vector<DeviceTensor>> allGatherCoalesced(const GroupMember &member,
                                                     std::span<const DeviceTensor> shares,
                                                     std::span<const Shape> shapes) {
  return Exchange(AllGather, member, {}).run(shares, shapes);
}

Result<std::vector<DeviceTensor>> allReduceCoalesced(const GroupMember &member,
                                                     std::span<const DeviceTensor> tensors,
                                                     const CoalescedOptions &options) {
  return Exchange(AllReduce, member, options).run(tensors, {});
}

} // namespace shoal::runtime
