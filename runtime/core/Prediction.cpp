#include "shoal/runtime/Prediction.h"

#include "shoal/runtime/Library.h"
#include "shoal/runtime/Plan.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace shoal::runtime {
namespace {

using Kind = PredictedEvent::Kind;

/// Plays a step on two lanes: the rank's computation, and its network.
class Simulation {
public:
  Simulation(const Program &program, const Machine &machine)
      : program(&program), machine(&machine) {}

  void play(const Block &block) {
    for (const Instruction &instruction : block)
      std::visit([&](const auto &op) { play(op, instruction); }, instruction.op);
  }

  Prediction result;

private:
  void spend(Kind kind, double seconds, const Instruction &instruction) {
    result.events.push_back({kind, result.seconds, seconds, &instruction});
    result.seconds += seconds;
  }

  void compute(Kind kind, std::string_view work, double seconds, const Instruction &instruction) {
    spend(kind, seconds, instruction);
    result.secondsByKind[std::string(work)] += seconds;
  }

  void play(const Launch &op, const Instruction &instruction) {
    compute(Kind::Kernel, "kernels",
            kernelSeconds(program->kernels[op.kernel].trafficBytes, *machine), instruction);
  }

  void play(const Copy &op, const Instruction &instruction) {
    compute(Kind::Kernel, "kernels", kernelSeconds(2.0 * op.sizeBytes, *machine), instruction);
  }

  void play(const RankIndex &, const Instruction &) {}

  void play(const LibraryCall &op, const Instruction &instruction) {
    compute(Kind::Contraction, kindOf(op), callSeconds(op, *machine), instruction);
  }

  void play(const Collective &op, const Instruction &instruction) {
    double start = std::max(result.seconds, networkFreeAt);
    double seconds = sendSeconds(op, program->signature.mesh, *machine);
    result.events.push_back({Kind::Collective, start, seconds, &instruction});
    networkFreeAt = start + seconds;
    if (op.ticket)
      doneAt[*op.ticket] = networkFreeAt;
    if (!op.ticket || !machine->overlaps)
      waitUntil(networkFreeAt);
  }

  void play(const Wait &op, const Instruction &) { waitUntil(doneAt[op.ticket]); }

  void waitUntil(double time) {
    result.secondsByKind["collectives"] += std::max(0.0, time - result.seconds);
    result.seconds = std::max(result.seconds, time);
  }

  void play(const For &op, const Instruction &instruction) {
    int64_t trips = tripCount(op);
    double start = result.seconds;
    std::map<std::string, double> before = result.secondsByKind;
    if (trips > 0)
      play(op.body);
    if (trips > 1) {
      for (auto &[work, seconds] : result.secondsByKind)
        seconds += (trips - 1) * (seconds - before[work]);
      spend(Kind::Repeat, (trips - 1) * (result.seconds - start), instruction);
    }
  }

  void play(const While &op, const Instruction &) {
    play(op.condition);
    play(op.body);
  }

  void play(const Case &op, const Instruction &) {
    const Block *slowest = nullptr;
    double longest = -1;
    for (const Block &branch : op.branches) {
      Simulation trial(*program, *machine);
      trial.play(branch);
      if (trial.result.seconds > longest) {
        longest = trial.result.seconds;
        slowest = &branch;
      }
    }
    if (slowest)
      play(*slowest);
  }

  const Program *program;
  const Machine *machine;
  double networkFreeAt = 0;
  std::map<int64_t, double> doneAt;
};

double rateOf(const LibraryCall &op, const Machine &machine) {
  ElementType type = op.operands.front().type;
  if (elementBytes(type) == 2)
    return machine.halfFlopsPerSecond;
  if (type == ElementType::F64)
    return machine.flopsPerSecond / 2;
  return allowsTf32(op) ? std::max(machine.flopsPerSecond, machine.halfFlopsPerSecond / 2)
                        : machine.flopsPerSecond;
}

/// Of the group that holds rank 0.
int64_t countInFirstHost(const Collective &op, const Mesh &mesh, const Machine &machine) {
  int64_t count = 1, stride = 1;
  for (size_t axis = mesh.size(); axis-- > 0; stride *= mesh[axis].size)
    if (std::ranges::count(op.axes, axis) > 0)
      count *= machine.ranksPerHost == 0
                   ? mesh[axis].size
                   : std::clamp<int64_t>(machine.ranksPerHost / stride, 1, mesh[axis].size);
  return count;
}

} // namespace

double kernelSeconds(double trafficBytes, const Machine &machine) {
  return machine.launchSeconds + trafficBytes / machine.memoryBytesPerSecond;
}

double callSeconds(const LibraryCall &op, const Machine &machine) {
  double bytes = 0;
  for (const CallOperand &operand : op.operands)
    bytes += (int{operand.isRead} + int{operand.isWritten}) *
             std::min(1.0 * spanBytes(operand),
                      1.0 * elementCount(operand.shape) * elementBytes(operand.type));
  return std::max(machine.launchSeconds + op.flops / rateOf(op, machine),
                  kernelSeconds(bytes, machine));
}

double sendSeconds(const Collective &op, const Mesh &mesh, const Machine &machine) {
  int64_t ranks = groupSize(mesh, op.axes), inHost = countInFirstHost(op, mesh, machine);
  Link link = machine.withinHost;
  // NCCL runs a ring through each rank's network port, and each ring leaves a host once.
  if (inHost < ranks)
    link = {machine.betweenHosts.latencySeconds,
            inHost == 1
                ? machine.betweenHosts.bytesPerSecond
                : std::min(link.bytesPerSecond, inHost * machine.betweenHosts.bytesPerSecond)};
  double rounds = std::ceil(std::log2(ranks)) * (op.kind == CollectiveKind::AllReduce ? 2 : 1);
  return rounds * link.latencySeconds + sentBytesOf(op, mesh) / link.bytesPerSecond;
}

Prediction predict(const Program &program, const Machine &machine) {
  Simulation simulation(program, machine);
  simulation.play(program.step);
  return std::move(simulation.result);
}

} // namespace shoal::runtime
