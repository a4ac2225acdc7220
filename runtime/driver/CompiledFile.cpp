#include "driver/CompiledFile.h"

#include "shoal/runtime/ProgramFile.h"
#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Units.h"
#include "support/Text.h"

#include <algorithm>

namespace shoal::runtime {

static std::string spell(const Mesh &mesh) {
  std::vector<std::string> sizes;
  for (const MeshAxis &axis : mesh)
    sizes.push_back(concat(axis.size));
  return join(sizes, "x");
}

static Status checkRequest(const CompileRequest &request, const Program &program) {
  auto refuse = [](const std::string &actual, const std::string &wanted) {
    return makeError("it is compiled for ", actual, ", not ", wanted, "; compile the step again");
  };
  const Mesh &mesh = program.signature.mesh;
  const PlanOptions &plan = request.plan;
  if (request.oneRank)
    return makeError("--check needs the step's source, to compile it for one rank");
  if (!plan.ranks.empty() && plan.ranks != concat(rankCount(mesh)))
    return refuse(countOf(rankCount(mesh), "rank"), plan.ranks);
  if (!plan.mesh.empty() && spell(*parseMesh(plan.mesh)) != spell(mesh))
    return refuse("the mesh " + spell(mesh), plan.mesh);
  if (!plan.strategy.empty() && plan.strategy != program.strategy)
    return refuse("the strategy " + printable(program.strategy), plan.strategy);
  if (plan.target.starts_with("sm_") && plan.target != program.target)
    return refuse(printable(program.target), plan.target);
  if (!plan.reproducible.empty() && plan.reproducible != concat(program.virtualShards))
    return refuse(concat("--reproducible ", program.virtualShards), plan.reproducible);

  constexpr auto allowed = std::to_array<std::string_view>(
      {"--ranks", "--mesh", "--strategy", "--target", "--reproducible", "--memory-budget",
       "--device-memory", "--machine"});
  Status status;
  auto check = [&](const OptionFlag &option, const auto &member, const auto &usual) {
    if (status.ok() && member != usual && std::ranges::count(allowed, option.flag) == 0)
      status = makeError(option.flag, " cannot change a compiled program; give it with --emit");
  };
  forEachOption(request.analysis, check);
  forEachOption(plan, check);
  return status;
}

Result<Compiled> loadCompiled(const CompileRequest &request) {
  SHOAL_LET(program, readProgram(request.path));
  SHOAL_TRY(checkRequest(request, program).within(printable(request.path)));
  return Compiled{std::move(program)};
}

} // namespace shoal::runtime
