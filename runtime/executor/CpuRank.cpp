#include "executor/CpuRank.h"

#include "kernels/cpu/Gemm.h"
#include "kernels/cpu/Product.h"
#include "support/Text.h"

#include <cstring>

namespace shoal::runtime {
namespace {

/// Waking a thread takes about as long as moving this much.
constexpr int64_t minBytesPerThread = 64 << 10;
/// Several parts a thread even out the work of threads that are not equally fast.
constexpr int64_t partsPerThread = 4;

template <typename T>
T load(const std::byte *from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

void store(std::byte *to, int64_t value) { std::memcpy(to, &value, sizeof(value)); }

/// Calls `work(begin, end, member)` on ranges that cover [0, items).
template <typename Work>
void shareItems(ThreadPool &pool, int64_t items, int64_t trafficBytes, const Work &work) {
  int64_t parts = std::min({items, trafficBytes / minBytesPerThread, pool.size() * partsPerThread});
  if (pool.size() == 1 || parts <= 1) {
    if (items > 0)
      work(0, items, 0);
    return;
  }
  auto boundary = [&](int64_t part) {
    return items / parts * part + std::min(part, items % parts);
  };
  pool.forEach(parts, [&](int64_t part, int64_t member) {
    work(boundary(part), boundary(part + 1), member);
  });
}

} // namespace

Status CpuWorkers::reserve(int64_t bytesPerThread, bool poison) {
  if (bytesPerThread <= scratch.bytesPerThread)
    return {};
  SHOAL_LET(larger, Pages::allocate(bytesPerThread * pool->size()));
  pages = std::move(larger);
  scratch = {pages.data(), bytesPerThread};
  if (poison)
    std::memset(pages.data(), 0xff, bytesPerThread * pool->size());
  return {};
}

Status LoadedProgram::prepare() {
  std::vector<const LibraryCall *> calls;
  walk(program.step, [&](const Instruction &instruction) {
    if (const auto *launch = std::get_if<Launch>(&instruction.op))
      mostBuffers = std::max(mostBuffers, launch->buffers.size());
    else if (const auto *call = std::get_if<LibraryCall>(&instruction.op))
      calls.push_back(call);
  });
  // A product's bits depend on its tiles, so a reproducible run has the same for any thread count.
  constexpr int64_t fixedTiles = 4;
  for (const LibraryCall *call : calls) {
    SHOAL_LET(found, methodsFor(*call, program.virtualShards > 0 ? fixedTiles : options.threads));
    for (const auto &method : methods[call] = std::move(found))
      scratchBytes = std::max(scratchBytes, method->workspaceBytes());
  }
  for (const Kernel &kernel : program.kernels)
    scratchBytes = std::max(scratchBytes, kernel.scratchBytes);
  scratchBytes = roundUp(scratchBytes, 64);

  SHOAL_LET(library, HostCode::load(program));
  SHOAL_LET(pages, Pages::allocate(std::ssize(program.constants)));
  std::ranges::copy(program.constants, reinterpret_cast<uint8_t *>(pages.data()));
  code = std::move(library);
  constants = std::move(pages);
  return {};
}

Status CpuRank::step(const RankMemory &on) {
  memory = &on;
  recorded.clear();
  prepareThreadForGemm();
  SHOAL_TRY(run(loaded.program.step));
  return loaded.collectives->run(rank, loaded.table.endOfStep).within("at the end of the step");
}

std::byte *CpuRank::resolve(const Address &address) const {
  std::byte *start = address.space == Address::Space::Arena
                         ? loaded.arena.locate(*memory, address.offsetBytes)
                         : loaded.constants.data() + address.offsetBytes;
  if (address.indexOffsetBytes < 0)
    return start;
  return start + load<int64_t>(loaded.arena.locate(*memory, address.indexOffsetBytes)) *
                     address.indexScaleBytes;
}

/// Empty for an instruction whose errors come from those inside it.
std::string CpuRank::describe(const Instruction &instruction) const {
  std::string_view name;
  if (const auto *collective = std::get_if<Collective>(&instruction.op))
    name = nameOf(collective->kind);
  else if (const auto *wait = std::get_if<Wait>(&instruction.op))
    name = nameOf(calls[loaded.table.indexOf(*wait)].kind);
  else if (const auto *call = std::get_if<LibraryCall>(&instruction.op))
    name = call->name;
  if (name.empty() || instruction.location.empty())
    return std::string(name);
  return concat(name, " at ", printable(instruction.location));
}

Status CpuRank::run(const Block &block) {
  if (loaded.hasFailed)
    return makeError("another rank has failed");
  for (const Instruction &instruction : block) {
    bool isTimed =
        loaded.options.recordsTimings && recorded.size() < maxTimings && !holdsBlocks(instruction);
    double start = isTimed ? nowSeconds() - loaded.stepStartSeconds : 0;
    Status status = std::visit([&](const auto &op) { return run(op); }, instruction.op);
    if (isTimed)
      recorded.push_back({&instruction, start, nowSeconds() - loaded.stepStartSeconds});
    if (!status.ok()) {
      std::string place = describe(instruction);
      return place.empty() ? status : status.within(place);
    }
  }
  return {};
}

Status CpuRank::run(const Launch &op) {
  const Kernel &kernel = loaded.program.kernels[op.kernel];
  KernelFunction function = loaded.code.kernel(op.kernel);
  for (size_t index = 0; index < op.buffers.size(); ++index)
    buffers[index] = resolve(op.buffers[index]);
  shareItems(*workers.pool, kernel.workItems, kernel.trafficBytes,
             [&](int64_t begin, int64_t end, int64_t member) {
               function(buffers.data(), workers.scratch.of(member), begin, end);
             });
  return {};
}

Status CpuRank::run(const Copy &op) {
  std::byte *source = resolve(op.source), *target = resolve(op.target);
  shareItems(*workers.pool, op.sizeBytes, op.sizeBytes, [&](int64_t begin, int64_t end, int64_t) {
    std::memcpy(target + begin, source + begin, end - begin);
  });
  return {};
}

Status CpuRank::run(const LibraryCall &op) {
  // No call has more.
  std::array<std::byte *, Attention::TensorCount> all{};
  for (size_t index = 0; index < op.operands.size(); ++index)
    all[index] = resolve(op.operands[index].address);
  Operands operands{all[Lhs], all[Rhs], all[Out], all};
  for (const auto &method : loaded.methods.at(&op))
    SHOAL_TRY(method->run(operands, *workers.pool, workers.scratch));
  return {};
}

Status CpuRank::run(const Collective &op) {
  Call &call = calls[loaded.table.indexOf(op)];
  for (size_t index = 0; index < op.transfers.size(); ++index) {
    call.buffers[index].source = resolve(op.transfers[index].source);
    call.buffers[index].target = resolve(op.transfers[index].target);
  }
  return op.ticket ? loaded.collectives->start(rank, call) : loaded.collectives->run(rank, call);
}

Status CpuRank::run(const Wait &op) {
  return loaded.collectives->wait(rank, calls[loaded.table.indexOf(op)]);
}

Status CpuRank::run(const RankIndex &op) {
  store(resolve(op.target), indexInGroup(loaded.program.signature.mesh, op.axes, rank));
  return {};
}

Status CpuRank::run(const For &op) {
  for (int64_t trip = 0, trips = tripCount(op); trip < trips; ++trip) {
    store(resolve(op.counter), op.begin + trip * op.step);
    SHOAL_TRY(run(op.body));
  }
  return {};
}

Status CpuRank::run(const While &op) {
  SHOAL_TRY(run(op.condition));
  while (load<uint8_t>(resolve(op.predicate)) != 0) {
    SHOAL_TRY(run(op.body));
    SHOAL_TRY(run(op.condition));
  }
  return {};
}

Status CpuRank::run(const Case &op) {
  // A negative selector reads as a huge one.
  return run(op.branches[std::min(load<uint64_t>(resolve(op.selector)), op.branches.size() - 1)]);
}

} // namespace shoal::runtime
