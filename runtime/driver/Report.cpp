#include "driver/Report.h"

#include "driver/CommandLine.h"
#include "io/Json.h"
#include "shoal/runtime/Tensors.h"
#include "support/Elements.h"
#include "support/Text.h"

#include <algorithm>
#include <set>

namespace shoal::runtime {
namespace {

constexpr size_t mostListed = 4;

std::string describeRanks(const Program &program) {
  const Mesh &mesh = program.signature.mesh;
  bool splitsModel = std::ranges::any_of(mesh, isModelAxis, &MeshAxis::name);
  std::vector<std::string> sizes;
  for (const MeshAxis &axis : mesh)
    sizes.push_back(concat(splitsModel ? printable(axis.name) + "=" : "", axis.size));
  return concat(
      countOf(rankCount(mesh), "rank"),
      splitsModel || mesh.size() > 1 ? concat(" (", join(sizes, splitsModel ? "," : "x"), ")") : "",
      program.strategy.empty() ? "" : ", strategy ", printable(program.strategy));
}

std::string describeBatch(const Signature &signature) {
  std::vector<std::string> parts;
  for (size_t index = 0; index < signature.arguments.size(); ++index)
    if (const Argument &argument = signature.arguments[index]; argument.batchDim)
      parts.push_back(concat(labelOf("arg", index, argument.tensor), " dimension ",
                             *argument.batchDim, " of ",
                             describe(argument.tensor.type, argument.tensor.globalShape)));
  if (size_t count = parts.size(); count > mostListed) {
    parts.resize(mostListed);
    parts.back() = concat("and ", count - mostListed + 1, " more");
  }
  return parts.empty() ? "none" : join(parts, ", ");
}

std::string describeRole(const Signature &signature, Role role) {
  int64_t tensors = 0, sharded = 0, whole = 0, local = 0;
  for (const Argument &argument : signature.arguments) {
    if (argument.role != role)
      continue;
    ++tensors;
    sharded += localBytes(argument.tensor, signature.mesh) < globalBytes(argument.tensor) ? 1 : 0;
    whole += globalBytes(argument.tensor);
    local += localBytes(argument.tensor, signature.mesh);
  }
  if (tensors == 0)
    return "";
  std::string text = concat(formatBytes(whole), " in ", countOf(tensors, "tensor"));
  if (sharded > 0)
    return concat(text, ", ", sharded == tensors ? "all" : concat(sharded), " sharded, ",
                  formatBytes(local), " a rank");
  return rankCount(signature.mesh) > 1 ? text + ", replicated" : text;
}

std::string describeTraffic(const Plan &plan) {
  std::map<CollectiveKind, int64_t> counts;
  for (const PlannedCollective &collective : plan.collectives)
    counts[collective.kind] += collective.count;
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (auto [kind, count] : counts)
    parts.push_back(concat(count, " ", nameOf(kind)));
  if (parts.empty())
    return "";
  return concat(formatBytes(plan.sentBytes), " a rank and step: ", join(parts, ", "));
}

/// What quantization saves along each mesh axis; empty for an exact plan.
std::vector<std::pair<std::string, int64_t>> findSavings(const Compiled &compiled,
                                                         const Plan &plan) {
  std::vector<std::pair<std::string, int64_t>> savings;
  savings.reserve(compiled.exactSentBytesByAxis.size());
  for (size_t axis = 0; axis < compiled.exactSentBytesByAxis.size(); ++axis)
    savings.emplace_back(compiled.program.signature.mesh[axis].name,
                         compiled.exactSentBytesByAxis[axis] - plan.sentBytesByAxis[axis]);
  return savings;
}

std::string formatFlops(int64_t flops) {
  static constexpr std::array prefixes{"", "k", "M", "G", "T", "P", "E"};
  auto amount = static_cast<double>(flops);
  size_t prefix = 0;
  for (; amount >= 999.5; ++prefix)
    amount /= 1000;
  return concat(formatNumber(amount, 3), " ", prefixes[prefix], "FLOP");
}

Result<std::string> readScalar(Executor &executor, const TensorInfo &tensor) {
  return withType(tensor.type, [&]<typename T>(T value) -> Result<std::string> {
    SHOAL_TRY(readTensor(executor, tensor, reinterpret_cast<std::byte *>(&value),
                         Region::dense(Box::whole(tensor.globalShape), tensor.type)));
    if constexpr (std::is_integral_v<T>)
      return concat(value);
    else
      return formatNumber(static_cast<Wide<T>>(value));
  });
}

} // namespace

std::string labelOf(std::string_view prefix, size_t index, const TensorInfo &tensor) {
  return concat(prefix, index, tensor.name.empty() ? "" : concat(" (", quote(tensor.name), ")"));
}

std::string describePlan(const Compiled &compiled, const Plan &plan, const Timings &timings) {
  const Program &program = compiled.program;
  const Signature &signature = program.signature;
  std::string text = concat("plan: ", describeRanks(program));
  auto addLine = [&](std::string heading, const std::string &detail) {
    heading.resize(17, ' ');
    if (!detail.empty())
      text += concat("\n  ", heading, detail);
  };
  addLine("batch", describeBatch(signature));
  addLine("parameters", describeRole(signature, Role::Parameter));
  addLine("frozen weights", describeRole(signature, Role::FrozenWeight));
  addLine("optimizer state", describeRole(signature, Role::OptimizerState));
  addLine("error feedback", describeRole(signature, Role::ErrorFeedback));
  addLine("sent", describeTraffic(plan));
  std::vector<std::string> savings;
  for (const auto &[axis, bytes] : findSavings(compiled, plan))
    savings.push_back(concat(formatBytes(bytes), " along ", printable(axis)));
  addLine("quantizing saves", join(savings, ", "));
  addLine("work", concat(formatFlops(plan.matmulFlops), " of matmul a rank and step, ",
                         countOf(plan.kernels, "kernel")));
  if (program.virtualShards > 0)
    addLine("reproducible", concat(countOf(program.virtualShards, "shard"),
                                   ", of which a rank runs ", program.microBatches));
  else if (program.microBatches > 1)
    addLine("micro-batches", concat(program.microBatches, " a rank"));
  if (program.recomputedFlops > 0)
    addLine("recomputed", concat(formatFlops(program.recomputedFlops), " of that work"));
  addLine("memory", concat(formatBytes(plan.peakBytes), " a rank at the peak"));
  addLine("time", concat(formatSeconds(timings.predicted.seconds), " a step, as predicted for ",
                         printable(timings.machine)));
  return text;
}

std::string reportAsJson(const Compiled &compiled, const Plan &plan, const Timings &timings) {
  const Program &program = compiled.program;
  const Signature &signature = program.signature;
  Json batch = Json::object(), state = Json::object();
  Json arguments = Json::array(), collectives = Json::array(), mesh = Json::array(),
       axes = Json::array();
  for (size_t index = 0; index < signature.arguments.size(); ++index) {
    const Argument &argument = signature.arguments[index];
    if (argument.batchDim)
      batch[concat(index)] = *argument.batchDim;
    if (argument.stateResult)
      state[concat(index)] = *argument.stateResult;
    arguments.push_back({{"name", argument.tensor.name},
                         {"role", nameOf(argument.role)},
                         {"type", nameOf(argument.tensor.type)},
                         {"shape", argument.tensor.globalShape},
                         {"local_shape", localShape(argument.tensor, signature.mesh)}});
  }
  for (const PlannedCollective &collective : plan.collectives)
    collectives.push_back({{"kind", nameOf(collective.kind)},
                           {"bytes", collective.bytes},
                           {"count", collective.count}});
  for (const MeshAxis &axis : signature.mesh) {
    mesh.push_back(axis.size);
    axes.push_back(axis.name);
  }
  Json report{{"version", 1},
              {"ranks", plan.ranks},
              {"mesh", mesh},
              {"mesh_axes", axes},
              {"strategy", program.strategy},
              {"batch", batch},
              {"state", state},
              {"arguments", arguments},
              {"collectives", collectives},
              {"sent_bytes_per_rank", plan.sentBytes},
              {"sent_bytes_by_axis", plan.sentBytesByAxis},
              {"matmul_flops_per_rank", plan.matmulFlops},
              {"recomputed_flops_per_rank", program.recomputedFlops},
              {"micro_batches", program.microBatches},
              {"reproducible", program.virtualShards},
              {"peak_bytes_per_rank", plan.peakBytes},
              {"kernels", plan.kernels},
              {"launches", plan.launches},
              {"library_calls", plan.libraryCalls},
              {"kernel_bytes_per_rank", plan.kernelBytes},
              {"compile_seconds", timings.compileSeconds},
              {"machine", timings.machine},
              {"predicted_step_seconds", timings.predicted.seconds},
              {"predicted_seconds", timings.predicted.secondsByKind},
              {"step_seconds", timings.stepSeconds}};
  for (const auto &[axis, bytes] : findSavings(compiled, plan))
    report["saved_bytes_by_axis"].push_back(bytes);
  return printJson(report, 1) + "\n";
}

Progress::Progress(Executor &executor, int64_t first, int64_t last)
    : executor(executor), first(first), last(last) {
  const Signature &signature = executor.program().signature;
  std::set<size_t> state;
  for (const Argument &argument : signature.arguments)
    if (argument.stateResult)
      state.insert(*argument.stateResult);
  for (size_t index = 0; index < signature.results.size() && scalars.size() < mostListed; ++index)
    if (elementCount(signature.results[index].globalShape) == 1 && !state.contains(index))
      scalars.push_back(index);
}

Status Progress::afterStep(int64_t step, double seconds) {
  constexpr int64_t lines = 20;
  constexpr double longestSilenceSeconds = 10;
  secondsUnshown += seconds;
  ++stepsUnshown;
  if (step != first && step != last && step % ceilDiv(last - first + 1, lines) != 0 &&
      secondsUnshown < longestSilenceSeconds)
    return {};

  std::string line = concat("step ", step, "/", last);
  for (size_t index : scalars) {
    const TensorInfo &tensor = executor.program().signature.results[index];
    SHOAL_LET(value, readScalar(executor, tensor));
    line += concat("  ", tensor.name.empty() ? concat("result", index) : printable(tensor.name),
                   " = ", value);
  }
  say(concat(line, "  (", formatSeconds(secondsUnshown / static_cast<double>(stepsUnshown)), ")"));
  secondsUnshown = 0;
  stepsUnshown = 0;
  return {};
}

} // namespace shoal::runtime
