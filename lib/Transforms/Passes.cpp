#include "shoal/Transforms/Passes.h"

namespace shoal {
namespace {
#define GEN_PASS_REGISTRATION
#include "shoal/Transforms/Passes.h.inc"
} // namespace

void registerTransformPasses() { registerTransformsPasses(); }

} // namespace shoal
