// What every collectives back end must do. Each rank can work out all ranks' inputs, so it checks
// its own results, in whatever process it is.
#include "test/collectives/Conformance.h"

#include "shoal/runtime/Coalesced.h"
#include "support/Elements.h"
#include "test/Testing.h"

#include <cmath>
#include <cstring>
#include <numeric>
#include <thread>

namespace shoal::runtime {
namespace {

using enum CollectiveKind;
using Values = std::vector<double>;
using Bytes = std::vector<std::byte>;

constexpr std::array allKinds{AllReduce, AllGather, ReduceScatter, AllToAll, Broadcast,
                              Reduce,    Scatter,   Gather,        Permute};

Bytes encode(ElementType type, const Values &values) {
  Bytes bytes(values.size() * elementBytes(type));
  withType(type, [&]<typename T>(T) {
    for (size_t i = 0; i < values.size(); ++i)
      reinterpret_cast<T *>(bytes.data())[i] = static_cast<T>(static_cast<Wide<T>>(values[i]));
  });
  return bytes;
}

Values decode(ElementType type, const Bytes &bytes) {
  Values values(bytes.size() / elementBytes(type));
  withType(type, [&]<typename T>(T) {
    for (size_t i = 0; i < values.size(); ++i)
      values[i] =
          static_cast<double>(static_cast<Wide<T>>(reinterpret_cast<const T *>(bytes.data())[i]));
  });
  return values;
}

struct Tensor {
  ElementType type = ElementType::F32;
  int64_t rows = 1, columns = 1;
};

/// One rank's call, with inputs whose sums and products are exact in every type.
class Trial {
public:
  Trial(const Topology &topology, int64_t rank, Call described, const std::vector<Tensor> &tensors,
        bool inPlace = false)
      : call(std::move(described)),
        group(groupOf(topology.mesh, topology.groups[call.group], rank)),
        own(std::ranges::find(group, rank) - group.begin()), members(std::ssize(group)),
        sources(tensors.size()), targets(tensors.size()) {
    call.root = call.kind == Broadcast || call.kind >= Reduce ? members / 2 : 0;
    for (int64_t member = 0; call.kind == Permute && member < members; ++member)
      call.sources.push_back(member == 1 ? -1 : (member + 2) % members);
    for (size_t index = 0; index < tensors.size(); ++index) {
      auto [type, rows, columns] = tensors[index];
      call.buffers.push_back({nullptr, nullptr, type, rows, columns});
      Values values(rows * columns * (fromWhole() ? members : 1));
      for (int64_t at = 0; at < std::ssize(values); ++at)
        values[at] = input(index, own, at);
      sources[index] = encode(type, values);
      int64_t targetBytes = rows * columns * (toWhole() ? members : 1) * elementBytes(type);
      targets[index] = inPlace ? sources[index] : Bytes(targetBytes, std::byte{0xff});
      call.buffers[index].source = (inPlace ? targets : sources)[index].data();
      call.buffers[index].target = targets[index].data();
    }
  }

  void check() const {
    for (size_t index = 0; index < targets.size(); ++index) {
      const Buffer &buffer = call.buffers[index];
      Values wanted(targets[index].size() / elementBytes(buffer.type));
      for (int64_t at = 0; at < std::ssize(wanted); ++at)
        wanted[at] = expected(index, at);
      wanted = decode(buffer.type, encode(buffer.type, wanted));
      Values got = decode(buffer.type, targets[index]);
      auto [bad, good] = std::ranges::mismatch(got, wanted);
      ASSERT_TRUE(bad == got.end())
          << nameOf(call.kind) << " " << nameOf(call.reduction) << " of " << buffer.rows << "x"
          << buffer.columns << "x" << nameOf(buffer.type) << " on member " << own << " of "
          << members << ": element " << bad - got.begin() << " is " << *bad << ", not " << *good;
    }
  }

  Call call;

private:
  bool fromWhole() const {
    return call.kind == ReduceScatter || call.kind == Scatter || call.kind == AllToAll;
  }
  bool toWhole() const {
    return call.kind == AllGather || call.kind == Gather || call.kind == AllToAll;
  }

  double input(size_t buffer, int64_t member, int64_t at) const {
    uint64_t bits = ((at * 64 + group[member]) * 64 + buffer + 1) * 0x9e3779b97f4a7c15U;
    bits = ((bits ^ (bits >> 32)) * 0xbf58476d1ce4e5b9U) >> 40;
    ElementType type = call.buffers[buffer].type;
    if (type == ElementType::Bool)
      return static_cast<double>(bits % 2);
    bool isSigned = type < ElementType::U8 || isFloat(type);
    uint64_t limit = call.reduction == Reduction::Prod ? 3 : 21;
    return static_cast<double>(bits % limit) * (isSigned && (bits & 1024) ? -1 : 1);
  }

  double reduced(size_t buffer, int64_t at) const {
    double total = input(buffer, 0, at);
    for (int64_t member = 1; member < members; ++member) {
      double value = input(buffer, member, at);
      std::array results{total + value, total + value, std::max(total, value),
                         std::min(total, value), total * value};
      total = results[static_cast<size_t>(call.reduction)];
    }
    if (call.buffers[buffer].type == ElementType::Bool)
      return total != 0 ? 1 : 0;
    return call.reduction == Reduction::Avg ? total / static_cast<double>(members) : total;
  }

  double expected(size_t buffer, int64_t at) const {
    int64_t columns = call.buffers[buffer].columns, column = at % columns;
    int64_t row = at / columns / (toWhole() ? members : 1), block = at / columns % members;
    int64_t inPiece = row * columns + column, inWhole = (row * members + own) * columns + column;
    switch (call.kind) {
    case AllReduce:
      return reduced(buffer, at);
    case AllGather:
      return input(buffer, block, inPiece);
    case ReduceScatter:
      return reduced(buffer, inWhole);
    case AllToAll:
      return input(buffer, block, inWhole);
    case Broadcast:
      return input(buffer, call.root, at);
    case Reduce:
      return own == call.root ? reduced(buffer, at) : 0;
    case Scatter:
      return input(buffer, call.root, inWhole);
    case Gather:
      return own == call.root ? input(buffer, block, inPiece) : 0;
    case Permute:
      break;
    }
    return call.sources[own] < 0 ? 0 : input(buffer, call.sources[own], at);
  }

  std::vector<int64_t> group;
  int64_t own, members;
  std::vector<Bytes> sources, targets;
};

class Conformance : public testing::Test {
protected:
  void SetUp() override {
    if (!backEnd().whyUnavailable.empty())
      GTEST_SKIP() << backEnd().whyUnavailable;
  }

  void onMesh(Topology layout, const std::function<void(int64_t rank)> &body) {
    topology = std::move(layout);
    ranks = rankCount(topology.mesh);
    if (ranks < backEnd().fewestRanks || ranks > backEnd().mostRanks)
      return;
    collectives = take(backEnd().connect(topology));
    std::vector<std::jthread> threads;
    for (RankRange local = collectives->localRanks(); local.count > 0; ++local.first, --local.count)
      threads.emplace_back(body, local.first);
    threads.clear();
    collectives.reset();
  }

  void onRanks(std::initializer_list<int64_t> counts, const std::function<void(int64_t)> &body,
               double timeoutSeconds = 120) {
    for (int64_t count : counts)
      onMesh({{{"data", count}}, {{0}}, timeoutSeconds}, body);
  }

  void run(int64_t rank, Call call, const std::vector<Tensor> &tensors, bool inPlace = false) {
    Trial trial(topology, rank, std::move(call), tensors, inPlace);
    ASSERT_TRUE(succeeds(collectives->run(rank, trial.call)));
    trial.check();
  }

  Values allReduce(int64_t rank, Reduction reduction, ElementType type, const Values &values) {
    Bytes bytes = encode(type, values);
    Call call{AllReduce, reduction, 0, {{bytes.data(), bytes.data(), type, 1, std::ssize(values)}}};
    EXPECT_TRUE(succeeds(collectives->run(rank, call)));
    return decode(type, bytes);
  }

  Topology topology;
  int64_t ranks = 0;
  std::unique_ptr<Collectives> collectives;
};

std::vector<Tensor> oneOfEachType(int64_t rows, int64_t columns, ElementType first) {
  std::vector<Tensor> tensors;
  for (int type = static_cast<int>(first); type <= static_cast<int>(ElementType::F64); ++type)
    tensors.push_back({static_cast<ElementType>(type), rows, columns});
  return tensors;
}

TEST_F(Conformance, EveryKindMovesEveryType) {
  onRanks({1, 2, 3, 4, 5}, [&](int64_t rank) {
    for (CollectiveKind kind : allKinds)
      for (auto [rows, columns] : {std::pair(1, 1), {1, 37}, {3, 5}, {7, 1}})
        run(rank, {kind}, oneOfEachType(rows, columns, ElementType::Bool));
  });
}

TEST_F(Conformance, EveryReductionCombinesEveryType) {
  onRanks({1, 2, 3, 4, 5}, [&](int64_t rank) {
    for (CollectiveKind kind : {AllReduce, ReduceScatter, Reduce})
      for (Reduction reduction : {Reduction::Avg, Reduction::Max, Reduction::Min, Reduction::Prod})
        run(rank, {kind, reduction},
            oneOfEachType(2, 33,
                          reduction == Reduction::Avg ? ElementType::I8 : ElementType::Bool));
  });
}

TEST_F(Conformance, BuffersMayBeEmpty) {
  onRanks({1, 3}, [&](int64_t rank) {
    for (CollectiveKind kind : allKinds) {
      run(rank, {kind}, {});
      run(rank, {kind}, {{.rows = 0}, {.columns = 0}, {.columns = 3}, {.rows = 0, .columns = 0}});
    }
  });
}

TEST_F(Conformance, LargeBuffersOfOddSizes) {
  onRanks({3, 4}, [&](int64_t rank) {
    for (CollectiveKind kind : allKinds)
      run(rank, {kind}, {{ElementType::F64, 1, 70001}, {ElementType::F64, 301, 233}});
  });
}

TEST_F(Conformance, ABucketOfManySmallTensors) {
  onRanks({3, 4}, [&](int64_t rank) {
    for (CollectiveKind kind : {AllReduce, AllGather, ReduceScatter})
      run(rank, {kind}, std::vector<Tensor>(300, {ElementType::BF16, 2, 3}));
  });
}

TEST_F(Conformance, SourceMayBeTarget) {
  onRanks({1, 2, 3, 4}, [&](int64_t rank) {
    for (CollectiveKind kind : {AllReduce, Reduce, Broadcast})
      run(rank, {kind}, {{ElementType::F32, 3, 25013}, {ElementType::F16, 1, 9}}, true);
  });
}

TEST_F(Conformance, GroupsRunAlongMeshAxes) {
  for (auto [outer, inner] : {std::pair(2, 2), {2, 3}, {3, 2}})
    onMesh({{{"outer", outer}, {"inner", inner}}, {{0}, {1}, {0, 1}, {}}}, [&](int64_t rank) {
      for (CollectiveKind kind : allKinds)
        for (int64_t group = 0; group < 4; ++group)
          run(rank, {kind, Reduction::Sum, group}, {{ElementType::BF16, 3, 5}, {.columns = 9}});
    });
}

TEST_F(Conformance, RanksMayWaitInAnyOrder) {
  onMesh({{{"outer", 2}, {"inner", 2}}, {{0}, {1}, {0, 1}}}, [&](int64_t rank) {
    std::vector<Trial> trials;
    for (int64_t index = 0; index < 40; ++index)
      trials.emplace_back(topology, rank,
                          Call{.kind = allKinds[index % 9], .group = index % 3, .overlapped = true},
                          std::vector<Tensor>{{.rows = 2, .columns = 100 + index}});
    for (const Trial &trial : trials)
      ASSERT_TRUE(succeeds(collectives->start(rank, trial.call)));
    for (int64_t index = 0; index < 40; ++index) {
      const Trial &trial = trials[(index * std::array{1, 39, 7, 13}[rank] + rank) % 40];
      ASSERT_TRUE(succeeds(collectives->wait(rank, trial.call)));
      trial.check();
    }
  });
}

TEST_F(Conformance, HalvesAreSummedInSinglePrecision) {
  onRanks({3, 5}, [&](int64_t rank) {
    // Added one at a time in 16 bits, each 1 would be lost.
    auto ones = static_cast<double>(ranks - 1);
    EXPECT_EQ(allReduce(rank, Reduction::Sum, ElementType::BF16, {rank == 0 ? 256. : 1.}),
              Values{256 + ones});
    EXPECT_EQ(allReduce(rank, Reduction::Sum, ElementType::F16, {rank == 0 ? 2048. : 1.}),
              Values{2048 + ones});
    EXPECT_EQ(allReduce(rank, Reduction::Avg, ElementType::F16, {60000}), Values{60000});
  });
}

TEST_F(Conformance, ExtremesKeepNan) {
  onRanks({2, 3, 4}, [&](int64_t rank) {
    Values values(ranks + 1, static_cast<double>(rank));
    values[rank] = NAN;
    for (Tensor tensor : oneOfEachType(1, 1, ElementType::F16)) {
      for (Reduction reduction : {Reduction::Max, Reduction::Min}) {
        Values result = allReduce(rank, reduction, tensor.type, values);
        EXPECT_EQ(std::ranges::count_if(result, [](double x) { return std::isnan(x); }), ranks);
        EXPECT_EQ(result.back(), reduction == Reduction::Max ? ranks - 1 : 0);
      }
    }
  });
}

TEST_F(Conformance, CoalescedSharesJoinToTheMean) {
  onRanks({3, 4}, [&](int64_t rank) {
    std::vector<Shape> shapes{{5}, {1}};
    std::vector<DeviceTensor> tensors;
    for (const Shape &shape : shapes) {
      tensors.push_back(take(DeviceTensor::allocate(makeHostDevice(), ElementType::I64, shape)));
      auto *values = reinterpret_cast<int64_t *>(tensors.back().data.get());
      std::iota(values, values + shape[0], 2 * rank);
    }
    GroupMember member{*collectives, topology, rank};
    std::vector<DeviceTensor> shares = take(reduceScatterCoalesced(member, tensors));
    for (const DeviceTensor &mean : take(allGatherCoalesced(member, shares, shapes)))
      for (int64_t at = 0; at < mean.elements(); ++at)
        EXPECT_EQ(reinterpret_cast<int64_t *>(mean.data.get())[at], ranks - 1 + at);
  });
}

TEST_F(Conformance, IntegersWrap) {
  onRanks({3}, [&](int64_t rank) {
    EXPECT_EQ(allReduce(rank, Reduction::Sum, ElementType::I8, {100}), Values{44});
    EXPECT_EQ(allReduce(rank, Reduction::Prod, ElementType::U16, {65535}), Values{65535});
    EXPECT_EQ(allReduce(rank, Reduction::Sum, ElementType::I32, {1 << 30}), Values{-(1 << 30)});
  });
}

TEST_F(Conformance, RoundedSumsAreTheSameOnAllRanks) {
  onRanks({3, 4, 5}, [&](int64_t rank) {
    auto inputOf = [](int64_t from, size_t at) { return 1.0F / static_cast<float>(3 + from + at); };
    Values values(50001), inOrder(values.size());
    for (size_t at = 0; at < values.size(); ++at) {
      values[at] = inputOf(rank, at);
      for (int64_t from = 0; from < ranks; ++from)
        inOrder[at] = static_cast<float>(inOrder[at]) + inputOf(from, at);
    }
    Values sums = allReduce(rank, Reduction::Sum, ElementType::F32, values);
    EXPECT_TRUE(allReduce(rank, Reduction::Max, ElementType::F32, sums) == sums);
    EXPECT_TRUE(allReduce(rank, Reduction::Min, ElementType::F32, sums) == sums);
    EXPECT_TRUE(!backEnd().sumsInRankOrder(ranks) || sums == inOrder);
  });
}

TEST_F(Conformance, AFailingRankEndsAllWithItsMessage) {
  onRanks({3, 4}, [&](int64_t rank) {
    Trial trial(topology, rank, {AllReduce}, {{.columns = 5}});
    if (rank == 1)
      collectives->abort(makeError("rank 1 is on fire"));
    EXPECT_TRUE(failsWith(collectives->run(rank, trial.call), "rank 1 is on fire"));
    EXPECT_TRUE(failsWith(collectives->run(rank, trial.call), "rank 1 is on fire"));
  });
}

TEST_F(Conformance, AStalledRankIsNamedAtTheTimeOut) {
  onRanks(
      {3},
      [&](int64_t rank) {
        Trial trial(topology, rank, {AllReduce}, {{.columns = 5}});
        if (rank == 2)
          std::this_thread::sleep_for(std::chrono::seconds(1));
        else
          EXPECT_TRUE(failsWith(collectives->run(rank, trial.call), "no word from rank 2"));
      },
      0.2);
}

TEST_F(Conformance, RanksThatDisagreeFail) {
  onRanks(
      {3},
      [&](int64_t rank) {
        Trial trial(topology, rank, {AllGather}, {{.columns = rank == 2 ? 4 : 5}});
        EXPECT_FALSE(collectives->run(rank, trial.call).ok());
      },
      0.2);
}

TEST_F(Conformance, ANonsensicalCallIsRefused) {
  onRanks({3}, [&](int64_t rank) {
    Call call{.kind = Broadcast, .root = 3};
    EXPECT_TRUE(failsWith(collectives->run(rank, call), "root 3"));
  });
}

} // namespace
} // namespace shoal::runtime
