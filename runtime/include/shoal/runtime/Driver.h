// All of shoal-run but the compiler, which its main() supplies.
#ifndef SHOAL_RUNTIME_DRIVER_H
#define SHOAL_RUNTIME_DRIVER_H

#include "shoal/runtime/CompileRequest.h"

namespace shoal::runtime {

/// An error that already reads "place: error: ..." is printed as it is.
using Compiler = std::function<Result<Compiled>(const CompileRequest &)>;

/// Returns the exit status. With an empty `compiler`, only compiled programs run.
int runMain(int argc, const char *const *argv, const Compiler &compiler);

/// All of shoal-ckpt.
int checkpointMain(int argc, const char *const *argv);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_H
