// What Debian's static LLVM takes from glibc 2.36, for a program that must run on 2.28.
#include <stdint.h>
#include <string.h>
#include <sys/random.h>

char __libc_single_threaded = 0;

uint32_t arc4random(void) {
  uint32_t value = 0;
  while (getrandom(&value, sizeof(value), 0) < 0) {
  }
  return value;
}

// Only LLVM's timers read it, and jemalloc would leave it at zero too.
struct mallinfo2 {
  size_t counts[10];
};
struct mallinfo2 mallinfo2(void) { return (struct mallinfo2){{0}}; }
