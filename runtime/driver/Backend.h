// What --backend chooses, besides the job.
#ifndef SHOAL_RUNTIME_DRIVER_BACKEND_H
#define SHOAL_RUNTIME_DRIVER_BACKEND_H

#include "driver/RunOptions.h"

namespace shoal::runtime {

/// What to compile for. A GPU run with no GPU fails here, before any time goes into compiling.
Result<std::string> targetFor(const RunOptions &options);

/// What `auto` may plan for on the fullest GPU of the job, or 0. Every process calls this.
Result<int64_t> deviceBytesFor(const RunOptions &options, Job &job);

Result<std::unique_ptr<Executor>> createExecutorFor(const RunOptions &options,
                                                    const Program &program, Job &job,
                                                    const ExecutorOptions &settings);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_BACKEND_H
