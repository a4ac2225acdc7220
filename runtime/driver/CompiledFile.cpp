#include "driver/CompiledFile.h"

#include "shoal/runtime/ProgramFile.h"
#include "shoal/runtime/Shapes.h"
#include "support/Text.h"

namespace shoal::runtime {

static std::string spell(const Shape &mesh) {
  std::vector<std::string> sizes;
  for (int64_t size : mesh)
    sizes.push_back(concat(size));
  return join(sizes, "x");
}

static Status checkRequest(const CompileRequest &request, const Program &program) {
  auto refuse = [](const std::string &actual, const std::string &wanted) {
    return makeError("it is compiled for ", actual, ", not ", wanted, "; compile the step again");
  };
  Shape mesh;
  for (const MeshAxis &axis : program.signature.mesh)
    mesh.push_back(axis.size);
  if (request.oneRank)
    return makeError("--check needs the step's source, to compile it for one rank");
  if (request.ranks && *request.ranks != elementCount(mesh))
    return refuse(countOf(elementCount(mesh), "rank"), concat(*request.ranks));
  if (request.mesh && *request.mesh != mesh)
    return refuse("the mesh " + spell(mesh), spell(*request.mesh));
  if (request.strategy && *request.strategy != program.strategy)
    return refuse("the strategy " + printable(program.strategy), *request.strategy);
  if (request.target.starts_with("sm_") && request.target != program.target)
    return refuse(printable(program.target), request.target);
  for (auto [isGiven, flag] : {std::pair(request.function.has_value(), "--function"),
                               {request.batchArguments.has_value(), "--batch-args"},
                               {request.state.has_value(), "--state"},
                               {request.bucketBytes.has_value(), "--bucket-size"},
                               {!request.overlap, "--no-overlap"},
                               {request.secondaryShards, "--secondary-shards"},
                               {!request.quantize.empty(), "--quantize"},
                               {request.errorFeedback, "--error-feedback"}})
    if (isGiven)
      return makeError(flag, " cannot change a compiled program; give it with --emit");
  return {};
}

Result<Compiled> loadCompiled(const CompileRequest &request) {
  SHOAL_LET(program, readProgram(request.path));
  SHOAL_TRY(checkRequest(request, program).within(printable(request.path)));
  return Compiled{std::move(program)};
}

} // namespace shoal::runtime
