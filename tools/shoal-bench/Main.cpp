#include "shoal/runtime/Bench.h"

int main(int argc, char **argv) { return shoal::runtime::benchMain(argc, argv); }
