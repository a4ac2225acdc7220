// All tools in one program, for the Python package. The name that it is started by says which.
#include "shoal/runtime/Bench.h"
#include "shoal/runtime/Driver.h"

#include <filesystem>

#ifdef SHOAL_HOLDS_LINKER
#include <lld/Common/Driver.h>
LLD_HAS_DRIVER(elf)
#endif

// The `main` of each.
int shoalOptMain(int argc, char **argv);
int shoalRunMain(int argc, char **argv);

int main(int argc, char **argv) {
  std::filesystem::path name = std::filesystem::path(argc > 0 ? argv[0] : "").filename();
#ifdef SHOAL_HOLDS_LINKER
  if (name == "ld.lld")
    return !lld::elf::link({argv, argv + argc}, llvm::outs(), llvm::errs(), true, false);
#endif
  if (name == "shoal-opt")
    return shoalOptMain(argc, argv);
  if (name == "shoal-bench")
    return shoal::runtime::benchMain(argc, argv);
  if (name == "shoal-ckpt")
    return shoal::runtime::checkpointMain(argc, argv);
  return shoalRunMain(argc, argv);
}
