// The arithmetic of the double's libraries, which is in f64 whatever the tensors' type.
#ifndef SHOAL_RUNTIME_TEST_CUDA_DOUBLE_NUMBERS_H
#define SHOAL_RUNTIME_TEST_CUDA_DOUBLE_NUMBERS_H

#include "shoal/runtime/Shapes.h"

namespace cuda_double {

using shoal::runtime::ElementType;

/// With `usesTf32`, an f32 keeps only the digits that tensor cores take, unless the environment
/// forbids that, as it can for the real libraries.
double load(ElementType type, const void *values, int64_t index, bool usesTf32 = false);
std::vector<double> loadAll(ElementType type, const void *values, int64_t count, bool usesTf32);
void store(ElementType type, void *values, int64_t index, double value);

double dot(const double *a, const double *b, int64_t count);
void addScaled(double *totals, const double *terms, double factor, int64_t count);

} // namespace cuda_double

#endif // SHOAL_RUNTIME_TEST_CUDA_DOUBLE_NUMBERS_H
