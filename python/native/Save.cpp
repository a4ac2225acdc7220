// Saves and hashes tensors that lie in a pool, or whole in the caller's arrays.
#include "Binding.h"
#include "shoal/runtime/Checkpoint.h"

#include <mutex>

namespace shoal::runtime::python {
namespace {

/// Its name, role, element type and values.
using Saved = std::tuple<std::string, std::string, std::string, Operand>;

template <typename Enum>
Enum named(std::string_view name, Enum last) {
  for (uint8_t value = 0; value <= static_cast<uint8_t>(last); ++value)
    if (nameOf(static_cast<Enum>(value)) == name)
      return static_cast<Enum>(value);
  throw Failure(concat("there is no role or type ", name));
}

Argument describe(const Saved &saved) {
  const auto &[name, role, type, values] = saved;
  Argument argument{{}, named(role, Role::ErrorFeedback), std::nullopt, 0, std::nullopt};
  if (const View *array = arrayOf(values))
    argument.tensor.globalShape = array->region.box.size;
  else
    argument.tensor = std::get<const Shards *>(values)->layout;
  argument.tensor.name = name;
  argument.tensor.type = named(type, ElementType::F64);
  return argument;
}

Status read(Pool &pool, const Operand &values, int64_t rank, const Piece &target) {
  if (const View *array = arrayOf(values))
    return pool.copy(*array, target);
  const Shards &shards = *std::get<const Shards *>(values);
  std::vector<PieceCopy> copies;
  SHOAL_TRY(pool.plan(Pool::Direction::FromShard, View{target, nullptr}, shards.layout, rank,
                      shards.blocks[rank - pool.team->ranks.first].get(), copies));
  return pool.team->copy(copies);
}

/// A save, with what it needs until it ends.
struct Saving {
  ~Saving() {
    // A forked child has neither the saver's thread nor its right to the folder.
    if (getpid() != owner)
      abandon(std::move(saver));
  }

  std::shared_ptr<Job> job;
  Program program;
  std::unique_ptr<CheckpointSaver> saver;
  pid_t owner = getpid();
};

Signature describe(const Pool &pool, const std::vector<Saved> &tensors) {
  Signature signature;
  signature.mesh = pool.team->mesh;
  for (const Saved &saved : tensors)
    signature.arguments.push_back(describe(saved));
  return signature;
}

CheckpointSaver::ShardReader readerOf(Pool &pool, const std::vector<Saved> &tensors) {
  check(pool.team->synchronize());
  return [&, mutex = std::make_shared<std::mutex>()](int64_t number, int64_t rank, std::byte *data,
                                                     const Region &region) {
    std::scoped_lock lock(*mutex);
    return read(pool, std::get<Operand>(tensors[number]), rank, {hostMemory, data, region});
  };
}

std::string fingerprint(Pool &pool, const std::vector<Saved> &tensors) {
  Signature signature = describe(pool, tensors);
  for (Argument &argument : signature.arguments) {
    argument.stateResult = std::ssize(signature.results);
    signature.results.push_back(argument.tensor);
  }
  return take(fingerprintState(signature, readerOf(pool, tensors), *pool.job));
}

std::unique_ptr<Saving> save(Pool &pool, const std::vector<Saved> &tensors, const Path &folder,
                             const Program &trained, int64_t step, std::string objects,
                             const Runs &own, bool waits) {
  auto saving = std::make_unique<Saving>();
  saving->job = pool.job;
  saving->program.signature = describe(pool, tensors);
  saving->program.strategy = trained.strategy;
  saving->program.virtualShards = trained.virtualShards;
  // The saver reads nothing after `save` or `start` has returned.
  saving->saver =
      take(CheckpointSaver::open(folder, saving->program, readerOf(pool, tensors), *pool.job, own));
  TrainingPosition position{step, step, std::move(objects), own.front()};
  check(waits ? saving->saver->save(position) : saving->saver->start(position));
  return saving;
}

} // namespace

void bindSave(nb::module_ &module) {
  nb::class_<Saving>(module, "Saving")
      .def(
          "advance",
          [](Saving &saving, bool waits) {
            Status status = waits ? saving.saver->finish() : saving.saver->poll();
            if (!status.ok() || !saving.saver->isBusy())
              saving.saver.reset();
            check(status);
            return saving.saver == nullptr;
          },
          WithoutGil());
  module.def("save", save, WithoutGil());
  module.def("fingerprint", fingerprint, WithoutGil());
}

} // namespace shoal::runtime::python
