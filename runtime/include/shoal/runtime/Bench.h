// All of shoal-bench.
#ifndef SHOAL_RUNTIME_BENCH_H
#define SHOAL_RUNTIME_BENCH_H

namespace shoal::runtime {

/// Returns the exit status.
int benchMain(int argc, const char *const *argv);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_BENCH_H
