// What the parts of the native module share.
#ifndef SHOAL_PYTHON_NATIVE_BINDING_H
#define SHOAL_PYTHON_NATIVE_BINDING_H

#include "Pool.h"

#include <filesystem>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace shoal::runtime::python {

using Path = std::filesystem::path;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// Reaches Python as a ShoalError.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void raiseShoalError(const char *message);

inline void check(const Status &status) {
  if (!status.ok())
    throw Failure(status.message());
}

template <typename T>
T take(Result<T> result) {
  check(result.status());
  return std::move(*result);
}

template <typename Work>
auto withoutGil(const Work &work) {
  nb::gil_scoped_release released;
  return take(work());
}

/// A tensor in a file.
struct Source {
  TensorSource fill;
};

void bindPool(nb::module_ &module);
void bindSave(nb::module_ &module);

} // namespace shoal::runtime::python

#endif // SHOAL_PYTHON_NATIVE_BINDING_H
