// Kernels for programs that tests put together by hand.
#include <cstdint>

extern "C" {

/// buffers[0][i] += buffers[1][i], through the thread's scratch.
void addFloats(void *const *buffers, void *scratch, int64_t begin, int64_t end) {
  volatile float &sum = *static_cast<float *>(scratch);
  for (int64_t i = begin; i < end; ++i) {
    sum = static_cast<float *>(buffers[0])[i] + static_cast<float *>(buffers[1])[i];
    static_cast<float *>(buffers[0])[i] = sum;
  }
}

/// *buffers[0] = *buffers[1] < *buffers[2].
void isLess(void *const *buffers, void *, int64_t, int64_t) {
  *static_cast<bool *>(buffers[0]) =
      *static_cast<float *>(buffers[1]) < *static_cast<float *>(buffers[2]);
}
}
