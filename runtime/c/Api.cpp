#include "shoal/runtime/Checkpoint.h"
#include "shoal/runtime/Gpu.h"
#include "shoal/runtime/ProgramFile.h"
#include "shoal/runtime/Tensors.h"
#include "shoal/shoal.h"
#include "support/Text.h"

#include <algorithm>

using namespace shoal::runtime;

struct ShoalError {
  std::string message;
};

struct ShoalProgram {
  std::shared_ptr<const Program> program;
};

struct ShoalRun {
  std::shared_ptr<const Program> program;
  std::unique_ptr<Job> job;
  std::unique_ptr<Executor> executor;
  int64_t stepsDone = 0;
  bool hasResults = false;
  /// Of the step that failed, after which the ranks hold nothing of use.
  Status failure;

  ShoalRun() = default;
  ShoalRun(const ShoalRun &) = delete;
  ~ShoalRun() {
    executor.reset();
    if (job)
      job->leave(failure);
  }
};

namespace {

ShoalError *guarded(std::initializer_list<const void *> pointers,
                    const std::function<Status()> &work) {
  Status status = makeError("a pointer that must not be NULL is NULL");
  try {
    if (std::ranges::count(pointers, nullptr) == 0)
      status = work();
  } catch (const std::bad_alloc &) {
    status = makeError("out of memory");
  }
  return status.ok() ? nullptr : new ShoalError{status.message()};
}

Status adopt(Result<Program> read, ShoalProgram **program) {
  SHOAL_TRY(read);
  *program = new ShoalProgram{std::make_shared<const Program>(std::move(*read))};
  return {};
}

Status checkIndex(std::string_view kind, size_t index, size_t count) {
  if (index >= count)
    return makeError("there is no ", kind, " ", index, "; the program has ", count);
  return {};
}

size_t bytesOf(const TensorInfo &tensor) {
  return elementCount(tensor.globalShape) * elementBytes(tensor.type);
}

Result<Region> wholeOf(const TensorInfo &tensor, const void *data, size_t sizeBytes) {
  if (sizeBytes != bytesOf(tensor) || (!data && sizeBytes > 0))
    return makeError("a ", describe(tensor.type, tensor.globalShape), " takes ", bytesOf(tensor),
                     " bytes, but ", data ? sizeBytes : 0, " were given");
  return Region::dense(Box::whole(tensor.globalShape), tensor.type);
}

ShoalTensorInfo infoOf(const TensorInfo &tensor, int64_t stateResult) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
  return {tensor.name.c_str(),       nameOf(tensor.type).data(),
          tensor.globalShape.data(), tensor.globalShape.size(),
          bytesOf(tensor),           stateResult};
}

Status start(ShoalRun &run, std::string_view backend, const ExecutorOptions &options) {
  if (backend != "local" && backend != "mpi" && backend != "nccl")
    return makeError("there is no backend ", quote(backend), "; use local, mpi or nccl");
  if ((backend == "nccl") == (run.program->target == "cpu"))
    return makeError("the program is compiled for ", quote(run.program->target),
                     ", which the backend ", backend, " does not run");
  SHOAL_LET(job, backend == "local" ? startLocalJob()
                 : backend == "mpi" ? joinMpiJob(options.timeoutSeconds)
                                    : joinLaunchedJob(options.timeoutSeconds));
  run.job = std::move(job);
  SHOAL_TRY(run.job->agreeOn("program", concat(fingerprintOf(*run.program))));
  SHOAL_LET(executor, createExecutor(*run.program, *run.job, options));
  run.executor = std::move(executor);
  return {};
}

/// Each process has filled the parts that it owns, and left zeros elsewhere.
Status mergeParts(Job &job, std::span<char> bytes) {
  constexpr size_t pieceBytes = 64 << 20;
  for (size_t at = 0; at < bytes.size(); at += pieceBytes) {
    std::span piece = bytes.subspan(at, std::min(pieceBytes, bytes.size() - at));
    SHOAL_LET(parts, job.gather({piece.begin(), piece.end()}));
    for (const std::string &part : parts)
      std::ranges::transform(piece, part, piece.begin(), std::bit_or<char>());
    SHOAL_LET(whole, job.broadcast({piece.begin(), piece.end()}));
    std::ranges::copy(whole, piece.begin());
  }
  return {};
}

} // namespace

const char *shoalErrorMessage(const ShoalError *error) {
  return error ? error->message.c_str() : "";
}

void shoalErrorFree(ShoalError *error) { delete error; }

ShoalError *shoalProgramLoad(const char *path, ShoalProgram **program) {
  return guarded({path, static_cast<void *>(program)},
                 [&] { return adopt(readProgram(path), program); });
}

ShoalError *shoalProgramDecode(const void *bytes, size_t size, ShoalProgram **program) {
  return guarded({bytes, static_cast<void *>(program)}, [&] {
    return adopt(decodeProgram({static_cast<const char *>(bytes), size}), program);
  });
}

void shoalProgramFree(ShoalProgram *program) { delete program; }

int64_t shoalProgramRanks(const ShoalProgram *program) {
  return program ? rankCount(program->program->signature.mesh) : 0;
}

size_t shoalProgramArgumentCount(const ShoalProgram *program) {
  return program ? program->program->signature.arguments.size() : 0;
}

size_t shoalProgramResultCount(const ShoalProgram *program) {
  return program ? program->program->signature.results.size() : 0;
}

ShoalError *shoalProgramArgument(const ShoalProgram *program, size_t index, ShoalTensorInfo *info) {
  return guarded({program, info}, [&]() -> Status {
    SHOAL_TRY(checkIndex("argument", index, shoalProgramArgumentCount(program)));
    const Argument &argument = program->program->signature.arguments[index];
    *info = infoOf(argument.tensor, argument.stateResult.value_or(-1));
    return {};
  });
}

ShoalError *shoalProgramResult(const ShoalProgram *program, size_t index, ShoalTensorInfo *info) {
  return guarded({program, info}, [&]() -> Status {
    SHOAL_TRY(checkIndex("result", index, shoalProgramResultCount(program)));
    *info = infoOf(program->program->signature.results[index], -1);
    return {};
  });
}

ShoalError *shoalRunCreate(const ShoalProgram *program, const char *backend, int64_t threads,
                           double timeoutSeconds, ShoalRun **run) {
  return guarded({program, backend, static_cast<void *>(run)}, [&]() -> Status {
    if (threads < 1 || !(timeoutSeconds >= 0))
      return makeError("a run needs at least one thread, and a time-out that is not negative");
    auto made = std::make_unique<ShoalRun>();
    made->program = program->program;
    ExecutorOptions options{threads, timeoutSeconds > 0 ? timeoutSeconds : defaultTimeoutSeconds};
    SHOAL_TRY(made->failure = start(*made, backend, options));
    *run = made.release();
    return {};
  });
}

void shoalRunFree(ShoalRun *run) { delete run; }

ShoalError *shoalRunSetArgument(ShoalRun *run, size_t index, const void *data, size_t sizeBytes) {
  return guarded({run}, [&]() -> Status {
    const std::vector<Argument> &arguments = run->program->signature.arguments;
    SHOAL_TRY(checkIndex("argument", index, arguments.size()));
    SHOAL_LET(whole, wholeOf(arguments[index].tensor, data, sizeBytes));
    std::vector<TensorSource> sources(index + 1);
    sources[index] = [&](std::byte *target, const Region &region) {
      copyShared(static_cast<const std::byte *>(data), whole, target, region);
      return Status();
    };
    return setArguments(*run->executor, sources);
  });
}

ShoalError *shoalRunStep(ShoalRun *run) {
  return guarded({run}, [&]() -> Status {
    SHOAL_TRY(run->failure);
    SHOAL_TRY(run->failure = run->executor->step(++run->stepsDone));
    run->hasResults = true;
    return {};
  });
}

ShoalError *shoalRunGetResult(ShoalRun *run, size_t index, void *data, size_t sizeBytes) {
  return guarded({run}, [&]() -> Status {
    const std::vector<TensorInfo> &results = run->program->signature.results;
    SHOAL_TRY(run->failure);
    SHOAL_TRY(checkIndex("result", index, results.size()));
    SHOAL_LET(whole, wholeOf(results[index], data, sizeBytes));
    if (!run->hasResults)
      return makeError("there are no results before the first step");
    std::span bytes(static_cast<char *>(data), sizeBytes);
    std::ranges::fill(bytes, 0);
    SHOAL_TRY(readTensor(*run->executor, results[index], static_cast<std::byte *>(data), whole));
    return run->job->processCount() > 1 ? mergeParts(*run->job, bytes) : Status();
  });
}

ShoalError *shoalRunSave(ShoalRun *run, const char *folder) {
  return guarded({run, folder}, [&]() -> Status {
    SHOAL_TRY(run->failure);
    SHOAL_LET(saver, CheckpointSaver::open(folder, *run->executor, *run->job));
    return saver->save({run->stepsDone, run->stepsDone});
  });
}

ShoalError *shoalRunResume(ShoalRun *run, const char *folder) {
  return guarded({run, folder}, [&]() -> Status {
    SHOAL_LET(checkpoint, Checkpoint::open(folder));
    SHOAL_LET(matches, checkpoint.match(run->program->signature));
    std::vector<TensorSource> sources;
    sources.reserve(matches.size());
    for (int64_t tensor : matches)
      sources.push_back(tensor < 0 ? TensorSource() : checkpoint.sourceOf(tensor));
    run->stepsDone = checkpoint.index().position.step;
    return setArguments(*run->executor, sources);
  });
}
