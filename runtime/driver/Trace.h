#ifndef SHOAL_RUNTIME_DRIVER_TRACE_H
#define SHOAL_RUNTIME_DRIVER_TRACE_H

#include "shoal/runtime/Executor.h"

namespace shoal::runtime {

/// Writes the last step of every rank as trace events, which Perfetto opens. Every process of the
/// job calls this.
Status writeTrace(const Executor &executor, Job &job, const std::string &path);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_TRACE_H
