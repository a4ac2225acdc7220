// Pools and runners, as Python sees them.
#include "Binding.h"
#include "Runner.h"

namespace shoal::runtime::python {
namespace {

using Boxes = std::vector<std::pair<Shape, Shape>>;

/// `allocate` takes a GPU's index and a size, and gives a View. What it raises, such as a
/// framework's own error for lack of memory, reaches the caller as its text.
Allocator allocatorOf(const nb::object &allocate) {
  if (allocate.is_none())
    return {};
  std::shared_ptr<PyObject> held(allocate.inc_ref().ptr(), [](PyObject *object) {
    nb::gil_scoped_acquire acquired;
    nb::handle(object).dec_ref();
  });
  return [held](int64_t device, int64_t sizeBytes) -> Result<Memory> {
    nb::gil_scoped_acquire acquired;
    try {
      View view = nb::cast<View>(nb::handle(held.get())(device, sizeBytes));
      return Memory(view.owner, view.data);
    } catch (const nb::python_error &error) {
      return makeError(nb::str(error.value()).c_str());
    }
  };
}

/// Work that fails between calls leaves results of no use, which the program must not go on with.
void interruptMainThread(const Status &failure) {
  auto raise = [](void *held) {
    std::unique_ptr<std::string> message(static_cast<std::string *>(held));
    raiseShoalError(message->c_str());
    return -1;
  };
  printRemark(failure.message());
  if (Py_IsInitialized())
    Py_AddPendingCall(raise, new std::string(failure.message()));
}

std::shared_ptr<Pool> createPool(std::shared_ptr<Job> job, const Program &program, int64_t threads,
                                 double timeoutSeconds, bool poison,
                                 std::optional<int64_t> firstDevice, const nb::object &allocate) {
  ExecutorOptions options{threads, timeoutSeconds, poison};
  std::optional<GpuTeamOptions> gpuOptions;
  if (program.target != "cpu")
    gpuOptions = {firstDevice, printRemark, interruptMainThread};
  Allocator allocator = allocatorOf(allocate);
  return withoutGil([&] {
    return Pool::create(std::move(job), program.signature.mesh, options, gpuOptions, allocator);
  });
}

std::vector<CallerStream> streamsOf(const std::map<int64_t, uintptr_t> &handles) {
  std::vector<CallerStream> streams;
  streams.reserve(handles.size());
  for (auto [device, handle] : handles)
    streams.push_back({device, std::bit_cast<void *>(handle)});
  return streams;
}

void bindOrdering(nb::class_<Pool> &pools) {
  using Streams = std::map<int64_t, uintptr_t>;
  pools
      .def(
          "follow",
          [](Pool &pool, const Streams &streams) {
            check(pool.checkNotForked());
            check(pool.team->follow(streamsOf(streams)));
          },
          WithoutGil())
      .def(
          "precede",
          [](Pool &pool, const Streams &streams) { check(pool.team->precede(streamsOf(streams))); },
          WithoutGil())
      .def("synchronize", [](Pool &pool) { check(pool.team->synchronize()); }, WithoutGil());
}

void bindMoves(nb::class_<Pool> &pools) {
  pools
      .def("allocate_whole",
           [](Pool &pool, const TensorInfo &layout) {
             return withoutGil([&] { return pool.allocateWhole(layout); });
           })
      .def("allocate_shards",
           [](Pool &pool, const TensorInfo &layout, bool isZero) {
             return withoutGil([&] { return pool.allocateShards(layout, isZero); });
           })
      .def(
          "copy",
          [](Pool &pool, const View &source, const View &target) {
            check(pool.copy(source, target));
          },
          WithoutGil())
      .def(
          "write",
          [](Pool &pool, const Shards &shards, const View &source) {
            check(pool.write(shards, source));
          },
          WithoutGil())
      .def(
          "write",
          [](Pool &pool, const Shards &shards, const Source &source) {
            check(pool.write(shards, source.fill));
          },
          WithoutGil())
      .def(
          "read",
          [](Pool &pool, const Shards &shards, const View &whole) {
            check(pool.read(shards, whole));
          },
          WithoutGil())
      .def(
          "complete",
          [](Pool &pool, const View &whole, const Boxes &parts) {
            std::vector<std::vector<Box>> boxes;
            for (const auto &[start, size] : parts)
              boxes.push_back({{start, size}});
            check(pool.complete(whole, boxes));
          },
          WithoutGil());
}

void bindRunner(nb::module_ &module) {
  nb::class_<Runner>(module, "Runner")
      .def_static("create",
                  [](std::shared_ptr<Pool> pool, std::shared_ptr<const Program> program,
                     const std::vector<size_t> &unchanged) {
                    return withoutGil([&] { return Runner::create(pool, program, unchanged); });
                  })
      .def("updates_in_place", &Runner::updatesInPlace)
      .def(
          "run",
          [](Runner &runner, const std::vector<Operand> &arguments,
             const std::map<size_t, const View *> &results,
             int64_t number) { check(runner.run(arguments, results, number)); },
          WithoutGil());
}

} // namespace

void bindPool(nb::module_ &module) {
  nb::class_<Shards>(module, "Shards"); // NOLINT(bugprone-unused-raii): it registers the type.
  nb::class_<Pool> pools(module, "Pool");
  pools
      .def_static("create", createPool, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                  nb::arg().none(), nb::arg().none())
      .def_prop_ro("devices",
                   [](const Pool &pool) {
                     std::vector<int64_t> devices(pool.team->ranks.count);
                     for (int64_t rank = pool.team->ranks.first; int64_t &device : devices)
                       device = pool.team->deviceOf(rank++);
                     return devices;
                   })
      .def_prop_ro("is_usable",
                   [](const Pool &pool) { return !pool.isForked() && pool.team->failure().ok(); })
      .def("is_local", &Pool::isLocal)
      .def("boxes", [](const Pool &pool, const TensorInfo &layout, int64_t process) {
        Boxes boxes;
        for (Box &box : pool.boxesOf(layout, process))
          boxes.emplace_back(std::move(box.start), std::move(box.size));
        return boxes;
      });
  bindOrdering(pools);
  bindMoves(pools);
  bindRunner(module);
}

} // namespace shoal::runtime::python
