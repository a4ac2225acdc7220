// shoal-run without the compiler, for machines that have no MLIR.
#include "shoal/runtime/Driver.h"

int main(int argc, char **argv) { return shoal::runtime::runMain(argc, argv, {}); }
