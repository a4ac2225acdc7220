// The page is a fixed script that draws one JSON object, so that users' text is only ever data.
#include "shoal/Report/Report.h"

#include "shoal/runtime/Prediction.h"
#include "shoal/runtime/Shapes.h"

#include "llvm/Support/JSON.h"

#include <map>
#include <numeric>

using llvm::json::Array, llvm::json::Object;

namespace shoal {
namespace {

constexpr llvm::StringLiteral page =
#include "Page.html.inc"
    ;

std::string toUtf8(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

Object describe(const StrategyFigures &figures) {
  int64_t collectives = 0;
  for (const runtime::PlannedCollective &collective : figures.plan.collectives)
    collectives += collective.count;
  return Object{{"name", toUtf8(figures.name)},
                {"peakBytes", figures.plan.peakBytes},
                {"sentBytes", figures.plan.sentBytes},
                {"collectives", collectives},
                {"seconds", figures.predictedSeconds}};
}

/// For each role, the bytes taken at the fullest moment of each of a few hundred stretches.
Object describeMemory(llvm::ArrayRef<Tenant> tenants) {
  constexpr int64_t maxSamples = 400;
  int64_t end = 1;
  for (const Tenant &tenant : tenants)
    end = std::max(end, tenant.last + 1);
  std::map<std::string, std::vector<int64_t>> taken;
  std::vector<int64_t> total(end + 1);
  for (const Tenant &tenant : tenants) {
    taken[tenant.role].resize(end + 1);
    for (std::vector<int64_t> *changes : {&taken[tenant.role], &total}) {
      (*changes)[tenant.first] += tenant.sizeBytes;
      (*changes)[tenant.last + 1] -= tenant.sizeBytes;
    }
  }
  std::partial_sum(total.begin(), total.end(), total.begin());
  int64_t samples = std::min(end, maxSamples);
  Object series;
  for (auto &[role, bytes] : taken) {
    std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
    Array values;
    for (int64_t sample : llvm::seq(samples)) {
      auto fullest = std::max_element(total.begin() + sample * end / samples,
                                      total.begin() + (sample + 1) * end / samples);
      values.push_back(bytes[fullest - total.begin()]);
    }
    series[role] = std::move(values);
  }
  return series;
}

Array describePeak(llvm::ArrayRef<Tenant> tenants) {
  constexpr size_t shown = 8;
  Array rows;
  for (const Tenant *tenant : findTenantsAtPeak(tenants))
    if (rows.size() < shown)
      rows.push_back(Array{tenant->sizeBytes, tenant->role, toUtf8(tenant->description)});
  return rows;
}

/// Joins neighbours of one kind that are too short to see.
Array describeTimeline(const runtime::Prediction &prediction) {
  using Kind = runtime::PredictedEvent::Kind;
  constexpr double smallestShare = 1.0 / 2000;
  std::vector<runtime::PredictedEvent> events;
  std::optional<size_t> lastCompute;
  for (const runtime::PredictedEvent &event : prediction.events) {
    bool isCompute = event.kind != Kind::Collective;
    double visible = smallestShare * prediction.seconds;
    if (isCompute && lastCompute && event.seconds < visible) {
      runtime::PredictedEvent &last = events[*lastCompute];
      bool touches = event.startSeconds - last.startSeconds - last.seconds < visible;
      if (touches && (last.kind == event.kind || last.seconds < visible)) {
        last.seconds = event.startSeconds + event.seconds - last.startSeconds;
        continue;
      }
    }
    if (isCompute)
      lastCompute = events.size();
    events.push_back(event);
  }
  Array rows;
  for (const runtime::PredictedEvent &event : events) {
    const auto *collective = std::get_if<runtime::Collective>(&event.instruction->op);
    std::string kind = collective                        ? std::string(nameOf(collective->kind))
                       : event.kind == Kind::Contraction ? "contraction"
                       : event.kind == Kind::Repeat      ? "rest of a loop"
                                                         : "kernel";
    rows.push_back(Array{kind, collective != nullptr, event.startSeconds, event.seconds,
                         toUtf8(event.instruction->location)});
  }
  return rows;
}

Array describeArguments(const Report &report, const runtime::Signature &signature) {
  Array rows;
  for (auto [index, argument, note] : llvm::enumerate(signature.arguments, report.placements)) {
    const runtime::TensorInfo &tensor = argument.tensor;
    bool isNamedByResult = tensor.name.empty() && argument.stateResult;
    rows.push_back(Array{
        int64_t(index),
        toUtf8(isNamedByResult ? signature.results[*argument.stateResult].name : tensor.name),
        runtime::describe(tensor.type, tensor.globalShape), std::string(nameOf(argument.role)),
        note.placement, runtime::localBytes(tensor, signature.mesh), toUtf8(note.reason),
        note.isKeptGathered, note.recomputedBytes, note.recomputedProducts});
  }
  return rows;
}

Array describeTrade(const Report &report) {
  Array points;
  for (auto [peakBytes, seconds] : report.curve)
    points.push_back(Array{peakBytes, seconds});
  return points;
}

/// JSON that cannot end the script element that holds it.
std::string embed(Object object) {
  std::string json, safe;
  llvm::raw_string_ostream(json) << llvm::json::Value(std::move(object));
  for (char character : json)
    safe += character == '<' ? "\\u003c" : std::string(1, character);
  return safe;
}

} // namespace

std::string renderHtml(const Report &report, const runtime::Program &program,
                       std::span<const double> stepSeconds) {
  runtime::Prediction prediction = runtime::predict(program, report.machine);
  runtime::Plan plan = computePlan(program);
  Array strategies{describe({program.strategy, plan, prediction.seconds})};
  Array saved;
  for (auto [axis, exact, sent] :
       llvm::zip(program.signature.mesh, report.exactSentBytesByAxis, plan.sentBytesByAxis))
    saved.push_back(Array{toUtf8(axis.name), exact - sent});
  for (const StrategyFigures &figures : report.alternatives)
    strategies.push_back(describe(figures));
  Array tried;
  for (const StrategyFigures &figures : report.tried)
    tried.push_back(describe(figures));
  Array mesh;
  for (const runtime::MeshAxis &axis : program.signature.mesh)
    mesh.push_back(axis.size);
  auto [before, after] = page.split("@DATA@");
  return before.str() +
         embed(Object{{"source", toUtf8(report.source)},
                      {"machine", toUtf8(report.machine.name)},
                      {"mesh", std::move(mesh)},
                      {"budgetBytes", report.budgetBytes},
                      {"stepSeconds", Array(stepSeconds)},
                      {"savedBytes", std::move(saved)},
                      {"exposedSeconds", prediction.secondsByKind.at("collectives")},
                      {"strategies", std::move(strategies)},
                      {"choice", report.choice},
                      {"microBatches", program.microBatches},
                      {"virtualShards", program.virtualShards},
                      {"tried", std::move(tried)},
                      {"trade", describeTrade(report)},
                      {"memory", describeMemory(report.tenants)},
                      {"peak", describePeak(report.tenants)},
                      {"timeline", describeTimeline(prediction)},
                      {"arguments", describeArguments(report, program.signature)},
                      {"remarks", Array(llvm::map_range(report.remarks, toUtf8))}}) +
         after.str();
}

} // namespace shoal
