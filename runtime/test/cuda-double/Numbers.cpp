#include "Numbers.h"

#include "support/Elements.h"

#include <bit>
#include <cmath>
#include <cstdlib>

using namespace shoal::runtime;

namespace cuda_double {

double load(ElementType type, const void *values, int64_t index, bool usesTf32) {
  static const char *setting = std::getenv("NVIDIA_TF32_OVERRIDE");
  if (type == ElementType::F32 && usesTf32 && !(setting && *setting == '0')) {
    constexpr uint32_t lastKept = 1 << 13;
    uint32_t bits = static_cast<const uint32_t *>(values)[index];
    return std::bit_cast<float>(
        std::isnan(std::bit_cast<float>(bits)) ? bits : (bits + lastKept / 2) & ~(lastKept - 1));
  }
  return withType(type, [&]<typename T>(T) {
    return static_cast<double>(static_cast<Wide<T>>(static_cast<const T *>(values)[index]));
  });
}

std::vector<double> loadAll(ElementType type, const void *values, int64_t count, bool usesTf32) {
  std::vector<double> all(count);
  for (int64_t index = 0; index < count; ++index)
    all[index] = load(type, values, index, usesTf32);
  return all;
}

void store(ElementType type, void *values, int64_t index, double value) {
  withType(type, [&]<typename T>(T) {
    static_cast<T *>(values)[index] = static_cast<T>(static_cast<Wide<T>>(value));
  });
}

double dot(const double *a, const double *b, int64_t count) {
  double sum = 0;
  for (int64_t index = 0; index < count; ++index)
    sum += a[index] * b[index];
  return sum;
}

void addScaled(double *totals, const double *terms, double factor, int64_t count) {
  for (int64_t index = 0; index < count; ++index)
    totals[index] += factor * terms[index];
}

} // namespace cuda_double
