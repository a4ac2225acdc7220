// A compiled program in the place of a step's source.
#ifndef SHOAL_RUNTIME_DRIVER_COMPILEDFILE_H
#define SHOAL_RUNTIME_DRIVER_COMPILEDFILE_H

#include "shoal/runtime/Driver.h"

namespace shoal::runtime {

/// Reads the program, and refuses a request for anything other than what it was compiled for.
Result<Compiled> loadCompiled(const CompileRequest &request);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_COMPILEDFILE_H
