// A back end joins the conformance suite by linking Conformance.cpp and defining `backEnd`.
#ifndef SHOAL_RUNTIME_TEST_COLLECTIVES_CONFORMANCE_H
#define SHOAL_RUNTIME_TEST_COLLECTIVES_CONFORMANCE_H

#include "shoal/runtime/Collectives.h"

#include <functional>

namespace shoal::runtime {

struct BackEnd {
  /// If this is not empty, every test is skipped for this reason.
  std::string whyUnavailable;
  /// The collectives take host memory. Only one of them exists at a time.
  std::function<Result<std::unique_ptr<Collectives>>(const Topology &)> connect;
  /// Meshes of other sizes are left out.
  int64_t fewestRanks = 1, mostRanks = 6;
  /// Whether, on `fewestRanks` or more, float sums are a left fold in rank order.
  std::function<bool(int64_t ranks)> sumsInRankOrder = [](int64_t) { return true; };
};

const BackEnd &backEnd();

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_TEST_COLLECTIVES_CONFORMANCE_H
