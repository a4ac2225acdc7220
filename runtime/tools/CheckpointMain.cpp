#include "shoal/runtime/Driver.h"

int main(int argc, char **argv) { return shoal::runtime::checkpointMain(argc, argv); }
