#include "gpu/GpuRank.h"

#include "support/Text.h"

#include <cstring>

namespace shoal::runtime::cuda {

/// "matmul at step.mlir:3:8".
static std::string nameAt(std::string_view what, const Instruction &instruction) {
  return instruction.location.empty() ? std::string(what)
                                      : concat(what, " at ", printable(instruction.location));
}

static std::vector<const Instruction *> libraryCallsOf(const Program &program) {
  std::vector<const Instruction *> found;
  walk(program.step, [&](const Instruction &instruction) {
    if (std::holds_alternative<LibraryCall>(instruction.op))
      found.push_back(&instruction);
  });
  return found;
}

GpuProgram::GpuProgram(const Program &program, const ArenaMap &arena, Topology &topology)
    : program(program), arena(arena), table(program, topology), callNames(table.calls.size()),
      ptx(program.code.begin(), program.code.end()) {
  walk(program.step, [&](const Instruction &instruction) {
    if (const auto *op = std::get_if<Collective>(&instruction.op))
      callNames[table.indexOf(*op)] = nameAt(nameOf(op->kind), instruction);
  });
}

Status GpuRank::prepare() {
  SHOAL_TRY(loaded.kernels.preload());
  const std::vector<uint8_t> &values = loaded.program.constants;
  if (!values.empty())
    SHOAL_CUDA(cudaMemcpyAsync(constants.get(), values.data(), values.size(),
                               cudaMemcpyHostToDevice, stream));
  for (const Instruction *instruction : libraryCallsOf(loaded.program)) {
    const auto &call = std::get<LibraryCall>(instruction->op);
    SHOAL_LET(choice, lane.libraries.choose(call));
    choices[&call] = choice;
  }
  return {};
}

Result<std::vector<std::string>> GpuRank::warmUp(const RankMemory &on) {
  memory = &on;
  std::vector<std::string> refusals;
  for (const Instruction *instruction : libraryCallsOf(loaded.program)) {
    const auto &call = std::get<LibraryCall>(instruction->op);
    Libraries::Choice &choice = *choices.at(&call);
    bool writesState = std::ranges::any_of(call.operands, [&](const CallOperand &operand) {
      return operand.isWritten && loaded.arena.isInArguments(operand.address.offsetBytes);
    });
    if (!writesState && !std::exchange(choice.hasRun, true)) {
      buffers.clear();
      for (const CallOperand &operand : call.operands)
        buffers.push_back(baseOf(operand.address));
      if (Status tried = choice.prepared->run(buffers, baseOf(call.workspace)); !tried.ok())
        SHOAL_TRY(lane.libraries.fallBack(choice, call, tried));
    }
    if (!choice.refusal.ok())
      refusals.push_back(concat(nameAt(call.name, *instruction),
                                kindOf(call) == "attention" ? " runs unfused: "
                                                            : " runs on a slow general kernel: ",
                                choice.refusal.message()));
  }
  SHOAL_TRY(lane.await());
  return refusals;
}

Status GpuRank::step(const RankMemory &on) {
  memory = &on;
  recent.clear();
  return graph ? check(cudaGraphLaunch(graph.get(), stream), "cudaGraphLaunch")
               : run(loaded.program.step);
}

Status GpuRank::timeStep(const RankMemory &on) {
  recorded.clear();
  SHOAL_TRY(markTime());
  SHOAL_TRY(step(on));
  SHOAL_TRY(lane.await());
  std::vector<Event> reached = std::exchange(marks, {});
  for (size_t index = 0; index < recorded.size(); ++index) {
    float milliseconds = 0;
    SHOAL_CUDA(cudaEventElapsedTime(&milliseconds, reached[index].get(), reached[index + 1].get()));
    recorded[index].startSeconds = index == 0 ? 0 : recorded[index - 1].endSeconds;
    recorded[index].endSeconds = recorded[index].startSeconds + 1e-3 * milliseconds;
  }
  return {};
}

Status GpuRank::markTime() {
  SHOAL_LET(event, createEvent(/*tellsTime=*/true));
  SHOAL_CUDA(cudaEventRecord(marks.emplace_back(std::move(event)).get(), stream));
  return {};
}

Status GpuRank::capture(const RankMemory &on) {
  memory = &on;
  recent.clear();
  // Relaxed, since NCCL's own threads add to the capture.
  SHOAL_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  isCapturing = true;
  Status walked = run(loaded.program.step);
  isCapturing = false;
  Owned<cudaGraph_t, cudaGraphDestroy> recorded;
  Status ended = check(cudaStreamEndCapture(stream, Into(recorded)), "cudaStreamEndCapture");
  SHOAL_TRY(walked);
  SHOAL_TRY(ended);
  SHOAL_CUDA(
      cudaGraphInstantiate(Into(graph), recorded.get(), cudaGraphInstantiateFlagUseNodePriority));
  return {};
}

/// A launch blocks while the device's queue is full, and no time-out would then be noticed. So the
/// host runs only so far ahead.
Status GpuRank::keepPace() {
  constexpr int64_t stretch = 64;
  if (isCapturing || ++instructionsRun % stretch != 0)
    return {};
  cudaEvent_t milestone = lane.milestones[instructionsRun / stretch % 2].get();
  SHOAL_TRY(lane.link->await(milestone));
  SHOAL_CUDA(cudaEventRecord(milestone, stream));
  return {};
}

std::byte *GpuRank::baseOf(const Address &address) const {
  return address.space == Address::Space::Arena ? loaded.arena.locate(*memory, address.offsetBytes)
                                                : constants.get() + address.offsetBytes;
}

Result<std::byte *> GpuRank::resolve(const Address &address) {
  if (address.indexOffsetBytes < 0)
    return baseOf(address);
  Address place{.offsetBytes = address.indexOffsetBytes};
  auto known = recent.find(baseOf(place));
  if (known == recent.end()) {
    SHOAL_LET(index, valueAt(place, sizeof(int64_t)));
    known = recent.emplace(baseOf(place), index).first;
  }
  return baseOf(address) + known->second * address.indexScaleBytes;
}

Result<int64_t> GpuRank::valueAt(const Address &address, size_t bytes) {
  SHOAL_LET(source, resolve(address));
  if (auto counter = counters.find(source); counter != counters.end() && bytes == sizeof(int64_t))
    return counter->second;
  fetches = true;
  SHOAL_CUDA(cudaMemcpyAsync(lane.fetched.get(), source, bytes, cudaMemcpyDeviceToHost, stream));
  SHOAL_TRY(lane.link->await(stream));
  int64_t value = 0;
  std::memcpy(&value, lane.fetched.get(), bytes);
  return value;
}

Status GpuRank::store(const Address &address, int64_t value) {
  SHOAL_LET(target, resolve(address));
  recent.clear();
  return lane.kernels.store(target, value, stream);
}

Status GpuRank::run(const Block &block) {
  for (const Instruction &instruction : block) {
    SHOAL_TRY(keepPace());
    SHOAL_TRY(runTimed(instruction));
    // Libraries write only floats, so an index outlives their calls.
    if (!std::holds_alternative<LibraryCall>(instruction.op))
      recent.clear();
  }
  return {};
}

Status GpuRank::runTimed(const Instruction &instruction) {
  Status status = std::visit([&](const auto &op) { return run(op); }, instruction.op);
  if (const auto *call = std::get_if<LibraryCall>(&instruction.op); call && !status.ok())
    return status.within(nameAt(call->name, instruction));
  if (!status.ok() || marks.empty() || recorded.size() >= maxTimings || holdsBlocks(instruction))
    return status;
  recorded.push_back({&instruction});
  return markTime();
}

Status GpuRank::run(const Launch &op) {
  buffers.resize(op.buffers.size());
  parameters.resize(op.buffers.size());
  for (size_t index = 0; index < op.buffers.size(); ++index) {
    SHOAL_LET(buffer, resolve(op.buffers[index]));
    buffers[index] = buffer;
    parameters[index] = static_cast<void *>(&buffers[index]);
  }
  const Kernel &kernel = loaded.program.kernels[op.kernel];
  Status status = loaded.kernels.launch(op.kernel, kernel.gridBlocks, kernel.blockThreads,
                                        kernel.sharedBytes, parameters.data(), stream);
  return status.ok() ? status : status.within("kernel ", quote(kernel.symbol));
}

Status GpuRank::run(const Copy &op) {
  SHOAL_LET(source, resolve(op.source));
  SHOAL_LET(target, resolve(op.target));
  if (op.sizeBytes > 0)
    SHOAL_CUDA(cudaMemcpyAsync(target, source, op.sizeBytes, cudaMemcpyDeviceToDevice, stream));
  return {};
}

Status GpuRank::run(const LibraryCall &op) {
  buffers.clear();
  for (const CallOperand &operand : op.operands) {
    SHOAL_LET(buffer, resolve(operand.address));
    buffers.push_back(buffer);
  }
  return choices.at(&op)->prepared->run(buffers, baseOf(op.workspace));
}

Status GpuRank::run(const Collective &op) {
  size_t position = loaded.table.indexOf(op);
  Call &call = calls[position];
  for (size_t index = 0; index < op.transfers.size(); ++index) {
    SHOAL_LET(source, resolve(op.transfers[index].source));
    SHOAL_LET(target, resolve(op.transfers[index].target));
    call.buffers[index].source = source;
    call.buffers[index].target = target;
  }
  SHOAL_TRY(lane.link->start(call, loaded.callNames[position], stream,
                             loaded.arena.packingBuffer(*memory)));
  return op.ticket ? Status() : lane.link->finish(call, stream);
}

Status GpuRank::run(const Wait &op) {
  return lane.link->finish(calls[loaded.table.indexOf(op)], stream);
}

Status GpuRank::run(const RankIndex &op) {
  return store(op.target, indexInGroup(loaded.program.signature.mesh, op.axes, rank));
}

Status GpuRank::run(const For &op) {
  SHOAL_LET(counter, resolve(op.counter));
  for (int64_t trip = 0, trips = tripCount(op); trip < trips; ++trip) {
    int64_t value = op.begin + trip * op.step;
    counters[counter] = value;
    SHOAL_TRY(store(op.counter, value));
    SHOAL_TRY(run(op.body));
  }
  counters.erase(counter);
  return {};
}

Status GpuRank::run(const While &op) {
  while (true) {
    SHOAL_TRY(run(op.condition));
    SHOAL_LET(predicate, valueAt(op.predicate, 1));
    if (predicate == 0)
      return {};
    SHOAL_TRY(run(op.body));
  }
}

Status GpuRank::run(const Case &op) {
  SHOAL_LET(selector, valueAt(op.selector, sizeof(int64_t)));
  // A negative selector reads as a huge one.
  return run(op.branches[std::min<uint64_t>(selector, op.branches.size() - 1)]);
}

} // namespace shoal::runtime::cuda
