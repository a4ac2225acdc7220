#include "driver/Check.h"

#include "driver/Report.h"
#include "shoal/runtime/Library.h"
#include "shoal/runtime/Tensors.h"
#include "support/Elements.h"
#include "support/Text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace shoal::runtime {
namespace {

constexpr int64_t slabElements = 1 << 16;

std::set<ElementType> typesUsedBy(const Program &program) {
  std::set<ElementType> types;
  for (const Argument &argument : program.signature.arguments)
    types.insert(argument.tensor.type);
  for (const TensorInfo &result : program.signature.results)
    types.insert(result.type);
  walk(program.step, [&](const Instruction &instruction) {
    // TF32 has the digits of f16.
    if (const auto *call = std::get_if<LibraryCall>(&instruction.op))
      types.insert(allowsTf32(*call) ? ElementType::F16 : call->operands.front().type);
  });
  return types;
}

/// "[2,0]", for an element of a box in row-major order.
std::string describePlace(const Box &box, int64_t index) {
  std::vector<std::string> coordinates(box.size.size());
  for (size_t dim = coordinates.size(); dim-- > 0; index /= box.size[dim])
    coordinates[dim] = concat(box.start[dim] + index % box.size[dim]);
  return coordinates.empty() ? "" : concat("[", join(coordinates, ","), "]");
}

template <typename T>
class Comparison {
public:
  Comparison(Executor &run, Executor &reference, size_t result, const Tolerance &tolerance)
      : run(run), reference(reference), result(result), tolerance(tolerance),
        tensor(run.program().signature.results[result]) {}

  Result<double> compare() {
    if (tolerance.ofLargest > 0)
      SHOAL_TRY(forEachSlab(Box::whole(tensor.globalShape), slabElements,
                            [&](const Box &slab) { return measure(slab); }));
    for (int64_t rank = run.localRanks().first; rank < run.localRanks().end(); ++rank)
      for (const Region &region : regionsOf(tensor, run.program().signature.mesh, rank))
        SHOAL_TRY(forEachSlab(region.box, slabElements,
                              [&](const Box &slab) { return compare(rank, slab); }));
    return largestDifference;
  }

private:
  static double asDouble(T value) { return static_cast<double>(static_cast<Wide<T>>(value)); }

  static std::string show(T value) {
    if constexpr (std::is_integral_v<T>)
      return concat(value);
    else
      return formatNumber(asDouble(value), sizeof(T) == 8 ? 17 : 9);
  }

  Status fetch(Executor &from, int64_t rank, const Box &slab, std::vector<T> &values) const {
    values.resize(elementCount(slab.size));
    return readShard(from, from.program().signature.results[result], rank,
                     reinterpret_cast<std::byte *>(values.data()),
                     Region::dense(slab, tensor.type));
  }

  Status measure(const Box &slab) {
    SHOAL_TRY(fetch(reference, 0, slab, want));
    for (T value : want)
      if (std::isfinite(asDouble(value)))
        largest = std::max(largest, std::abs(asDouble(value)));
    return {};
  }

  bool agrees(T gotten, T wanted) {
    if constexpr (std::is_integral_v<T>)
      return gotten == wanted;
    double x = asDouble(gotten), y = asDouble(wanted);
    if (!std::isfinite(x) || !std::isfinite(y)) {
      bool isSame = x == y || (std::isnan(x) && std::isnan(y));
      largestDifference = isSame ? largestDifference : HUGE_VAL;
      return isSame;
    }
    largestDifference = std::max(largestDifference, std::abs(x - y));
    return std::abs(x - y) <= atol() + tolerance.rtol * std::abs(y);
  }

  double atol() const { return tolerance.atol + tolerance.ofLargest * largest; }

  Status compare(int64_t rank, const Box &slab) {
    SHOAL_TRY(fetch(run, rank, slab, got));
    SHOAL_TRY(fetch(reference, 0, slab, want));
    for (int64_t index = 0; index < std::ssize(got); ++index)
      if (!agrees(got[index], want[index]) && !tolerance.onlyMeasures)
        return makeError(
            "check failed: ", labelOf("result", result, tensor), describePlace(slab, index), " is ",
            show(got[index]), " on rank ", rank, ", but ", show(want[index]), " on one rank",
            std::is_integral_v<T> ? ""
                                  : concat(" (--rtol ", formatNumber(tolerance.rtol, 3), " --atol ",
                                           formatNumber(atol(), 3), ")"));
    return {};
  }

  Executor &run, &reference;
  size_t result;
  Tolerance tolerance;
  const TensorInfo &tensor;
  std::vector<T> got, want;
  double largest = 0, largestDifference = 0;
};

} // namespace

Tolerance toleranceFor(const Program &program, std::optional<double> rtol,
                       std::optional<double> atol) {
  std::set<ElementType> types = typesUsedBy(program);
  Tolerance tolerance{1e-3, 1e-6};
  if (types.contains(ElementType::BF16))
    tolerance = {2e-2, 1e-3};
  else if (types.contains(ElementType::F16))
    tolerance = {5e-3, 1e-4};
  else if (types.contains(ElementType::F64) && !types.contains(ElementType::F32))
    tolerance = {1e-9, 1e-12};
  tolerance.rtol = rtol.value_or(tolerance.rtol);
  // A sum that cancels is small, but its rounding error is that of its terms.
  tolerance.ofLargest = atol ? 0 : tolerance.rtol;
  tolerance.atol = atol.value_or(tolerance.atol);
  return tolerance;
}

Result<double> compareResults(Executor &run, Executor &reference, const Tolerance &tolerance) {
  std::span<const TensorInfo> results = ownResults(run.program().signature);
  double largest = 0;
  for (size_t index = 0; index < results.size(); ++index) {
    SHOAL_LET(difference, withType(results[index].type, [&]<typename T>(T) {
                return Comparison<T>(run, reference, index, tolerance).compare();
              }));
    largest = std::max(largest, difference);
  }
  return largest;
}

} // namespace shoal::runtime
