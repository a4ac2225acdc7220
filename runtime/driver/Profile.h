#ifndef SHOAL_RUNTIME_DRIVER_PROFILE_H
#define SHOAL_RUNTIME_DRIVER_PROFILE_H

#include "shoal/runtime/Executor.h"

namespace shoal::runtime {

/// A table of where the first local rank spent the last step, the costliest work first.
std::string describeProfile(const Executor &executor);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_PROFILE_H
