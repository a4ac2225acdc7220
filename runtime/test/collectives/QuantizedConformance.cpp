// The quantized collectives give the same bits on every back end.
#include "test/collectives/Conformance.h"
#include "test/devices/QuantizedModel.h"

#include <thread>

namespace shoal::runtime {
namespace {

using namespace model;

class QuantizedConformance : public testing::Test {
protected:
  void SetUp() override {
    if (!backEnd().whyUnavailable.empty())
      GTEST_SKIP() << backEnd().whyUnavailable;
  }

  static void onMeshes(const std::function<void(const GroupMember &)> &body) {
    for (const Topology &topology : {hostsOf(1, 3), hostsOf(2, 2), hostsOf(2, 3)}) {
      int64_t ranks = rankCount(topology.mesh);
      if (ranks < backEnd().fewestRanks || ranks > backEnd().mostRanks)
        continue;
      std::unique_ptr<Collectives> collectives = take(backEnd().connect(topology));
      RankRange local = collectives->localRanks();
      std::vector<std::jthread> threads;
      for (int64_t rank = local.first; rank < local.end(); ++rank)
        threads.emplace_back(body, GroupMember{*collectives, topology, rank});
    }
  }
};

TEST_F(QuantizedConformance, Reduces) {
  onMeshes([](const GroupMember &member) {
    checkReduce(member, makeHostDevice(), {{8}, Reduction::Sum});
    checkReduce(member, makeHostDevice(), {{4}}, FeedbackOptions());
  });
}

TEST_F(QuantizedConformance, Gathers) {
  onMeshes([](const GroupMember &member) { checkGather(member, makeHostDevice(), {8}); });
}

} // namespace
} // namespace shoal::runtime
