// shoal._native: the runtime, as the package's own modules use it. _native.pyi describes it.
#include "Binding.h"
#include "shoal/runtime/Checkpoint.h"
#include "shoal/runtime/CompileOptions.h"
#include "shoal/runtime/ProgramFile.h"

#include <algorithm>

namespace shoal::runtime::python {

void raiseShoalError(const char *message) {
  nb::object text = nb::bytes(message).attr("decode")("utf-8", "replace");
  nb::object type = nb::module_::import_("shoal._errors").attr("ShoalError");
  PyErr_SetObject(type.ptr(), text.ptr());
}

namespace {

using ConstArray = nb::ndarray<nb::ro, nb::device::cpu>;

void raiseFailure(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure &failure) {
    raiseShoalError(failure.what());
  }
}

View viewOf(const nb::ndarray<nb::ro> &array) {
  bool isOnGpu = array.device_type() == nb::device::cuda::value;
  if (!isOnGpu && array.device_type() != nb::device::cpu::value &&
      array.device_type() != nb::device::cuda_host::value)
    throw Failure("a tensor is neither in host memory nor on an NVIDIA GPU");
  Region region{{Shape(array.ndim()), {}}, static_cast<int64_t>(array.itemsize()), 0, {}};
  for (size_t dim = 0; dim < array.ndim(); ++dim) {
    region.box.size.push_back(array.shape_ptr()[dim]);
    region.strideBytes.push_back(array.stride(dim) * region.elementBytes);
  }
  return {{isOnGpu ? array.device_id() : hostMemory,
           static_cast<std::byte *>(const_cast<void *>(array.data())), std::move(region)},
          std::make_shared<nb::ndarray<nb::ro>>(array)};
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
  nb::class_<View>(module, "View")
      .def(nb::new_(&viewOf), nb::arg("array").noconvert())
      .def_prop_ro("device", [](const View &view) { return view.device; })
      .def("short",
           [](View view) {
             view.isShort = true;
             return view;
           })
      .def("moved", [](View view, const Shape &start) {
        if (start.size() != view.region.box.start.size())
          throw Failure("the array and its start differ in their dimensions");
        view.region.box.start = start;
        return view;
      });
  nb::class_<Source>(module, "Source").def("read", [](const Source &source, const View &target) {
    if (target.device != hostMemory)
      throw Failure("a file is read only into host memory");
    nb::gil_scoped_release released;
    check(source.fill(target.data, target.region));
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
    return std::tuple(whole.position.step, whole.position.objects, whole.position.run,
                      whole.position.virtualShards, std::move(tensors));
  });
}

std::string textOf(const nb::bytes &bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes bytesOf(const std::string &text) { return nb::bytes(text.data(), text.size()); }

void bindJob(nb::module_ &module) {
  module.attr("default_timeout") = defaultTimeoutSeconds;
  module.def("find_launcher",
             []() -> std::optional<std::tuple<std::string, int64_t, int64_t, int64_t>> {
               if (std::optional<Launcher> launcher = take(findLauncher()))
                 return std::tuple(launcher->name, launcher->processIndex, launcher->processCount,
                                   launcher->indexOnHost);
               return std::nullopt;
             });
  module.def("gpu_target", [] { return take(take(loadGpuModule())->nativeTarget()); });
  module.def("gpu_free_bytes",
             [](int64_t device) { return take(take(loadGpuModule())->freeBytes(device)); });
  module.def("plannable_bytes", [](int64_t freeBytes, int64_t ranks) {
    return take(plannableBytes(freeBytes, ranks));
  });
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

/// For each mesh axis, the dimension in memory that it splits, with the factors around it.
using AxisSplits = std::vector<std::optional<std::tuple<int64_t, int64_t, int64_t>>>;

AxisSplits splitsOf(const Program &program, const TensorInfo &tensor) {
  AxisSplits byAxis(program.signature.mesh.size());
  for (const Split &split : tensor.splits) {
    auto place = std::ranges::find(tensor.order, split.dim) - tensor.order.begin();
    for (int64_t axis : split.axes)
      if (program.signature.mesh[axis].size > 1)
        byAxis[axis] = {tensor.order.empty() ? split.dim : place, split.outer, split.inner};
  }
  return byAxis;
}

nb::list listPlanOptions() {
  nb::list all;
  const PlanOptions options;
  forEachOption(options, [&](const OptionFlag &option, const auto &usual, const auto &) {
    using enum OptionFlag::Syntax;
    all.append(
        nb::make_tuple(option.flag, usual, option.syntax == Count || option.syntax == Ranks));
  });
  return all;
}

void bindProgram(nb::module_ &module) {
  module.attr("plan_options") = listPlanOptions();
  nb::class_<TensorInfo>(module, "TensorInfo")
      .def_ro("name", &TensorInfo::name)
      .def_ro("shape", &TensorInfo::globalShape)
      .def_ro("order", &TensorInfo::order)
      .def_prop_ro("type", [](const TensorInfo &tensor) { return nameOf(tensor.type); });
  nb::class_<Argument>(module, "Argument")
      .def_ro("tensor", &Argument::tensor)
      .def_ro("state_result", &Argument::stateResult)
      .def_prop_ro("role", [](const Argument &argument) { return nameOf(argument.role); });
  nb::class_<Program>(module, "Program")
      .def(nb::new_([](const Path &path) { return take(readProgram(path)); }))
      .def_prop_ro("arguments", [](const Program &program) { return program.signature.arguments; })
      .def_prop_ro("results", [](const Program &program) { return program.signature.results; })
      .def_prop_ro("mesh",
                   [](const Program &program) {
                     std::vector<std::pair<std::string, int64_t>> axes;
                     axes.reserve(program.signature.mesh.size());
                     for (const MeshAxis &axis : program.signature.mesh)
                       axes.emplace_back(axis.name, axis.size);
                     return axes;
                   })
      .def_prop_ro("fingerprint", fingerprintOf)
      .def("splits", splitsOf);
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
  bindPool(module);
  bindSave(module);
}
