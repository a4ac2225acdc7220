// What the fuzzers share.
#ifndef SHOAL_TEST_SANITIZED_FUZZING_H
#define SHOAL_TEST_SANITIZED_FUZZING_H

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

namespace shoal {

inline std::string_view asText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// Makes a finding of a promise that does not hold.
inline void expect(bool holds, const char *promise) {
  if (holds)
    return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

} // namespace shoal

#endif // SHOAL_TEST_SANITIZED_FUZZING_H
