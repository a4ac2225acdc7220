#include "shoal/Pipelines/StepCompiler.h"
#include "shoal/runtime/Driver.h"

int main(int argc, char **argv) {
  shoal::StepCompiler compiler;
  return shoal::runtime::runMain(argc, argv, [&](const shoal::runtime::CompileRequest &request) {
    return compiler.compile(request);
  });
}
