#include "gpu/GpuRank.h"

#include "support/Text.h"

#include <cstring>

namespace shoal::runtime::cuda {

GpuProgram::GpuProgram(const Program &program, double timeoutSeconds)
    : program(program), table(program, timeoutSeconds), callNames(table.calls.size()),
      ptx(program.code.begin(), program.code.end()) {
  walk(program.step, [&](const Instruction &instruction) {
    if (const auto *op = std::get_if<Collective>(&instruction.op))
      callNames[table.indexOf(*op)] = nameAt(nameOf(op->kind), instruction);
  });
}

Status GpuRank::allocate(bool poison) {
  const Program &program = loaded.program;
  SHOAL_LET(kernels, BuiltInKernels::get());
  SHOAL_TRY(loaded.kernels.preload());
  SHOAL_LET(arenaMemory, allocateDevice(program.arenaBytes));
  SHOAL_LET(constantMemory, allocateDevice(std::ssize(program.constants)));
  SHOAL_LET(word, allocatePinned(sizeof(int64_t)));
  SHOAL_LET(compute, createStream());
  builtIn = kernels;
  arena = std::move(arenaMemory);
  constants = std::move(constantMemory);
  fetched = std::move(word);
  stream = std::move(compute);
  for (Event &milestone : milestones) {
    SHOAL_LET(event, createEvent());
    milestone = std::move(event);
  }

  if (!program.constants.empty())
    SHOAL_CUDA(cudaMemcpyAsync(constants.get(), program.constants.data(), program.constants.size(),
                               cudaMemcpyHostToDevice, stream.get()));
  SHOAL_TRY(contractions.prepare(program.step, *builtIn, stream.get(),
                                 [&](const Address &address) { return baseOf(address); }));
  SHOAL_CUDA(cudaMemsetAsync(arena.get(), poison ? 0xff : 0, program.arenaBytes, stream.get()));
  SHOAL_CUDA(cudaStreamSynchronize(stream.get()));
  return {};
}

Status GpuRank::attach(Link &own, bool mayCapture) {
  link = &own;
  wantsGraph = mayCapture;
  return link->reserve(calls);
}

Status GpuRank::download(int64_t offsetBytes, std::span<std::byte> bytes) const {
  SHOAL_CUDA(cudaMemcpyAsync(bytes.data(), arena.get() + offsetBytes, bytes.size(),
                             cudaMemcpyDeviceToHost, stream.get()));
  SHOAL_CUDA(cudaStreamSynchronize(stream.get()));
  return {};
}

Status GpuRank::upload(int64_t offsetBytes, std::span<const std::byte> bytes) const {
  SHOAL_CUDA(cudaMemcpyAsync(arena.get() + offsetBytes, bytes.data(), bytes.size(),
                             cudaMemcpyHostToDevice, stream.get()));
  SHOAL_CUDA(cudaStreamSynchronize(stream.get()));
  return {};
}

/// The first step lets NCCL make its connections, and shows whether the host ever needs a value
/// from the device. That is the same on all ranks, so either all capture the second or none does.
Status GpuRank::step() {
  recent.clear();
  if (wantsGraph && stepsRun++ == 1)
    SHOAL_TRY(capture());
  if (graph)
    SHOAL_CUDA(cudaGraphLaunch(graph.get(), stream.get()));
  else
    SHOAL_TRY(run(loaded.program.step));
  return link->await(stream.get());
}

Status GpuRank::capture() {
  // Relaxed, since NCCL's own threads add to the capture.
  SHOAL_CUDA(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed));
  isCapturing = true;
  Status walked = run(loaded.program.step);
  isCapturing = false;
  Owned<cudaGraph_t, cudaGraphDestroy> recorded;
  Status ended = check(cudaStreamEndCapture(stream.get(), Into(recorded)), "cudaStreamEndCapture");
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
  cudaEvent_t milestone = milestones[instructionsRun / stretch % milestones.size()].get();
  SHOAL_TRY(link->await(milestone));
  SHOAL_CUDA(cudaEventRecord(milestone, stream.get()));
  return {};
}

std::byte *GpuRank::baseOf(const Address &address) const {
  return (address.space == Address::Space::Arena ? arena : constants).get() + address.offsetBytes;
}

Result<std::byte *> GpuRank::resolve(const Address &address) {
  if (address.indexOffsetBytes < 0)
    return baseOf(address);
  auto known = recent.find(address.indexOffsetBytes);
  if (known == recent.end()) {
    SHOAL_LET(index, valueAt({.offsetBytes = address.indexOffsetBytes}, sizeof(int64_t)));
    known = recent.emplace(address.indexOffsetBytes, index).first;
  }
  return baseOf(address) + known->second * address.indexScaleBytes;
}

Result<int64_t> GpuRank::valueAt(const Address &address, size_t bytes) {
  SHOAL_LET(source, resolve(address));
  if (address.space == Address::Space::Arena && bytes == sizeof(int64_t))
    if (auto counter = counters.find(source - arena.get()); counter != counters.end())
      return counter->second;
  wantsGraph = false;
  SHOAL_CUDA(cudaMemcpyAsync(fetched.get(), source, bytes, cudaMemcpyDeviceToHost, stream.get()));
  SHOAL_TRY(link->await(stream.get()));
  int64_t value = 0;
  std::memcpy(&value, fetched.get(), bytes);
  return value;
}

Status GpuRank::store(const Address &address, int64_t value) {
  SHOAL_LET(target, resolve(address));
  recent.clear();
  return builtIn->store(target, value, stream.get());
}

Status GpuRank::run(const Block &block) {
  for (const Instruction &instruction : block) {
    SHOAL_TRY(keepPace());
    SHOAL_TRY(std::visit([&](const auto &op) { return run(op); }, instruction.op));
    // Products write only floats, so an index outlives them.
    if (!std::holds_alternative<Matmul>(instruction.op) &&
        !std::holds_alternative<Convolution>(instruction.op))
      recent.clear();
  }
  return {};
}

Status GpuRank::run(const Launch &op) {
  buffers.resize(op.buffers.size());
  parameters.resize(op.buffers.size());
  for (size_t index = 0; index < op.buffers.size(); ++index) {
    SHOAL_LET(buffer, resolve(op.buffers[index]));
    buffers[index] = buffer;
    parameters[index] = &buffers[index];
  }
  const Kernel &kernel = loaded.program.kernels[op.kernel];
  Status status = loaded.kernels.launch(op.kernel, kernel.gridBlocks, kernel.blockThreads,
                                        kernel.sharedBytes, parameters.data(), stream.get());
  return status.ok() ? status : status.within("kernel ", quote(kernel.symbol));
}

Status GpuRank::run(const Copy &op) {
  SHOAL_LET(source, resolve(op.source));
  SHOAL_LET(target, resolve(op.target));
  if (op.sizeBytes > 0)
    SHOAL_CUDA(
        cudaMemcpyAsync(target, source, op.sizeBytes, cudaMemcpyDeviceToDevice, stream.get()));
  return {};
}

Status GpuRank::multiply(const void *op, const Address &lhs, const Address &rhs,
                         const Address &result) {
  SHOAL_LET(left, resolve(lhs));
  SHOAL_LET(right, resolve(rhs));
  SHOAL_LET(out, resolve(result));
  return contractions.run(op, {left, right, out});
}

Status GpuRank::run(const Matmul &op) {
  return multiply(&op, op.lhs.address, op.rhs.address, op.result.address);
}

Status GpuRank::run(const Convolution &op) {
  return multiply(&op, op.input.address, op.filter.address, op.result.address);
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
  SHOAL_TRY(link->start(call, loaded.callNames[position], stream.get()));
  return op.ticket ? Status() : link->finish(call, stream.get());
}

Status GpuRank::run(const Wait &op) {
  return link->finish(calls[loaded.table.indexOf(op)], stream.get());
}

Status GpuRank::run(const RankIndex &op) {
  return store(op.target, indexInGroup(loaded.program.signature.mesh, op.axes, rank));
}

Status GpuRank::run(const For &op) {
  SHOAL_LET(counter, resolve(op.counter));
  for (int64_t trip = 0, trips = tripCount(op); trip < trips; ++trip) {
    int64_t value = op.begin + trip * op.step;
    counters[counter - arena.get()] = value;
    SHOAL_TRY(store(op.counter, value));
    SHOAL_TRY(run(op.body));
  }
  counters.erase(counter - arena.get());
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
