// How long a step will take, worked out from the program and a machine's profile.
#ifndef SHOAL_RUNTIME_PREDICTION_H
#define SHOAL_RUNTIME_PREDICTION_H

#include "shoal/runtime/Machine.h"
#include "shoal/runtime/Program.h"

namespace shoal::runtime {

struct PredictedEvent {
  /// Repeat stands for all runs of a loop's body but the first.
  enum class Kind : uint8_t { Contraction, Kernel, Collective, Repeat };

  Kind kind = Kind::Kernel;
  double startSeconds = 0, seconds = 0;
  /// Points into the program.
  const Instruction *instruction = nullptr;
};

/// The body of a While counts once, and a Case as its slowest branch.
struct Prediction {
  double seconds = 0;
  /// Adds up to `seconds`: "kernels", "collectives" while the rank only communicates or waits, and
  /// each kind of library call.
  std::map<std::string, double> secondsByKind{{"kernels", 0}, {"collectives", 0}, {"matmul", 0}};
  std::vector<PredictedEvent> events;
};

Prediction predict(const Program &program, const Machine &machine);

/// Of one instruction by itself.
double kernelSeconds(double trafficBytes, const Machine &machine);
double callSeconds(const LibraryCall &op, const Machine &machine);
double sendSeconds(const Collective &op, const std::vector<MeshAxis> &mesh, const Machine &machine);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_PREDICTION_H
