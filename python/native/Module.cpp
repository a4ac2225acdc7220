// shoal._native: the runtime, as the package's own modules use it. _native.pyi describes it.
#include "Ranks.h"
#include "shoal/runtime/Checkpoint.h"
#include "shoal/runtime/Gpu.h"
#include "shoal/runtime/ProgramFile.h"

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
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace shoal::runtime::python {
namespace {

using Array = nb::ndarray<nb::device::cpu>;
using ConstArray = nb::ndarray<nb::ro, nb::device::cpu>;
using Path = std::filesystem::path;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void check(const Status &status) {
  if (!status.ok())
    throw Failure(status.message());
}

template <typename T>
T take(Result<T> result) {
  check(result.status());
  return std::move(*result);
}

void raiseFailure(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure &failure) {
    nb::object message = nb::bytes(failure.what()).attr("decode")("utf-8", "replace");
    nb::object type = nb::module_::import_("shoal._errors").attr("ShoalError");
    PyErr_SetObject(type.ptr(), message.ptr());
  }
}

/// The array as the part of a tensor that begins at `start`.
template <typename AnyArray>
Region regionOf(const AnyArray &array, const std::optional<Shape> &start) {
  Region region{
      {start.value_or(Shape(array.ndim())), {}}, static_cast<int64_t>(array.itemsize()), 0, {}};
  if (region.box.start.size() != array.ndim())
    throw Failure("the array and its start differ in their dimensions");
  for (size_t dim = 0; dim < array.ndim(); ++dim) {
    region.box.size.push_back(array.shape_ptr()[dim]);
    region.strideBytes.push_back(array.stride(dim) * region.elementBytes);
  }
  return region;
}

struct Source {
  TensorSource fill;
};

Source sourceOf(const ConstArray &array, const std::optional<Shape> &start) {
  return {[array, held = regionOf(array, start)](std::byte *target, const Region &region) {
    if (held.elementBytes != region.elementBytes ||
        held.box.size.size() != region.box.size.size() ||
        (region.sizeBytes() > 0 && intersect(held.box, region.box) != region.box))
      return makeError("an array is not of the type that the step was compiled for");
    copyShared(static_cast<const std::byte *>(array.data()), held, target, region);
    return Status();
  }};
}

auto viewDlpack(const ConstArray &array) {
  using Code = nb::dlpack::dtype_code;
  static const std::map<Code, std::string> prefixes{
      {Code::Int, "i"}, {Code::UInt, "u"}, {Code::Float, "f"}, {Code::Bfloat, "bf"}};
  nb::dlpack::dtype type = array.dtype();
  auto code = static_cast<Code>(type.code);
  if (code != Code::Bool && !prefixes.contains(code))
    throw Failure("a tensor is of a type that Shoal does not run, such as complex or float8");
  std::string name = code == Code::Bool ? "bool" : concat(prefixes.at(code), int{type.bits});
  type.code = static_cast<uint8_t>(Code::UInt);
  std::vector<size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  nb::capsule owner(new ConstArray(array),
                    [](void *held) noexcept { delete static_cast<ConstArray *>(held); });
  return std::pair(nb::ndarray<nb::numpy, nb::ro>(array.data(), shape.size(), shape.data(), owner,
                                                  array.stride_ptr(), type),
                   name);
}

void bindTensors(nb::module_ &module) {
  module.def("view_dlpack", viewDlpack);
  nb::class_<Source>(module, "Source")
      .def(nb::new_(&sourceOf), nb::arg("array"), nb::arg("start") = nb::none())
      .def("read", [](const Source &source, const Array &target) {
        nb::gil_scoped_release released;
        check(source.fill(static_cast<std::byte *>(target.data()), regionOf(target, {})));
      });
  module.def("open_stored", [](const Path &path) {
    std::error_code ignored;
    bool isSafetensors = std::filesystem::is_regular_file(path, ignored) ||
                         std::filesystem::exists(path / "model.safetensors", ignored) ||
                         std::filesystem::exists(path / "model.safetensors.index.json", ignored);
    WholeTensors whole = take(isSafetensors ? WholeTensors::open(path)
                                            : WholeTensors::of(take(Checkpoint::open(path))));
    std::vector<std::tuple<std::string, std::string_view, Shape, std::string_view, Source>> tensors;
    tensors.reserve(whole.tensors.size());
    for (size_t index = 0; index < whole.tensors.size(); ++index) {
      const SavedTensor &tensor = whole.tensors[index];
      tensors.emplace_back(tensor.name, nameOf(tensor.type), tensor.shape, nameOf(tensor.role),
                           Source{whole.sources[index]});
    }
    return std::pair(whole.position.step, std::move(tensors));
  });
}

std::string textOf(const nb::bytes &bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes bytesOf(const std::string &text) { return nb::bytes(text.data(), text.size()); }

template <typename Work>
auto withoutGil(const Work &work) {
  nb::gil_scoped_release released;
  return take(work());
}

void bindJob(nb::module_ &module) {
  module.attr("default_timeout") = defaultTimeoutSeconds;
  module.def("find_launcher", []() -> std::optional<std::tuple<std::string, int64_t, int64_t>> {
    if (std::optional<Launcher> launcher = take(findLauncher()))
      return std::tuple(launcher->name, launcher->processIndex, launcher->processCount);
    return std::nullopt;
  });
  module.def("gpu_target", [] { return take(take(loadGpuModule())->nativeTarget()); });
  nb::class_<Job>(module, "Job")
      .def_static("local", startLocalJob)
      .def_static(
          "over_mpi", [](double timeout) { return take(joinMpiJob(timeout)); }, WithoutGil())
      .def_static(
          "as_launched", [](double timeout) { return take(joinLaunchedJob(timeout)); },
          WithoutGil())
      .def_prop_ro("index", &Job::processIndex)
      .def_prop_ro("count", &Job::processCount)
      .def("gather",
           [](Job &job, const nb::bytes &own) {
             nb::list all;
             for (const std::string &text : withoutGil([&] { return job.gather(textOf(own)); }))
               all.append(bytesOf(text));
             return all;
           })
      .def("broadcast",
           [](Job &job, const nb::bytes &own) {
             return bytesOf(withoutGil([&] { return job.broadcast(textOf(own)); }));
           })
      .def(
          "leave",
          [](Job &job, const std::string &error) {
            job.leave(error.empty() ? Status() : Status::error(error));
          },
          WithoutGil());
}

void bindProgram(nb::module_ &module) {
  nb::class_<TensorInfo>(module, "TensorInfo")
      .def_ro("name", &TensorInfo::name)
      .def_ro("shape", &TensorInfo::globalShape)
      .def_prop_ro("type", [](const TensorInfo &tensor) { return nameOf(tensor.type); });
  nb::class_<Argument>(module, "Argument")
      .def_ro("tensor", &Argument::tensor)
      .def_ro("state_result", &Argument::stateResult)
      .def_prop_ro("role", [](const Argument &argument) { return nameOf(argument.role); });
  nb::class_<Program>(module, "Program")
      .def(nb::new_([](const Path &path) { return take(readProgram(path)); }))
      .def_prop_ro("arguments", [](const Program &program) { return program.signature.arguments; })
      .def_prop_ro("results", [](const Program &program) { return program.signature.results; })
      .def_prop_ro("fingerprint", fingerprintOf);
}

std::unique_ptr<Ranks> createRanks(std::shared_ptr<const Program> program, std::shared_ptr<Job> job,
                                   int64_t threads, double timeoutSeconds, bool poison) {
  ExecutorOptions options;
  options.threads = threads;
  options.timeoutSeconds = timeoutSeconds;
  options.poison = poison;
  return withoutGil([&] { return Ranks::create(std::move(program), std::move(job), options); });
}

void bindRanks(nb::module_ &module) {
  nb::class_<Ranks>(module, "Ranks")
      .def_static("create", createRanks)
      .def("boxes",
           [](const Ranks &ranks, size_t number, int64_t process) {
             std::vector<std::pair<Shape, Shape>> boxes;
             for (Box &box : take(ranks.boxesOf(number, process)))
               boxes.emplace_back(std::move(box.start), std::move(box.size));
             return boxes;
           })
      .def("read",
           [](Ranks &ranks, size_t number, const Array &target, const Shape &start) {
             nb::gil_scoped_release released;
             check(ranks.read(number, static_cast<std::byte *>(target.data()),
                              regionOf(target, start)));
           })
      .def("source",
           [](const std::shared_ptr<Ranks> &ranks, size_t number) {
             return Source{std::bind_front(&Ranks::read, ranks, number)};
           })
      .def("write",
           [](Ranks &ranks, const std::map<size_t, Source> &arguments) {
             std::map<size_t, TensorSource> sources;
             for (const auto &[number, source] : arguments)
               sources.emplace(number, std::cref(source.fill));
             nb::gil_scoped_release released;
             check(ranks.write(sources));
           })
      .def(
          "step", [](Ranks &ranks, int64_t number) { check(ranks.step(number)); }, WithoutGil())
      .def(
          "save",
          [](Ranks &ranks, const Path &folder, int64_t step) { check(ranks.save(folder, step)); },
          WithoutGil())
      .def("discard", [](Ranks &ranks, size_t number) { check(ranks.discard(number)); })
      .def("discard_all_but", [](Ranks &ranks, const std::vector<size_t> &numbers) {
        check(ranks.discardAllBut(numbers));
      });
}

} // namespace
} // namespace shoal::runtime::python

NB_MODULE(_native, module) {
  using namespace shoal::runtime::python;
  // Frameworks' caches hold steps until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raiseFailure);
  bindTensors(module);
  bindJob(module);
  bindProgram(module);
  bindRanks(module);
}
