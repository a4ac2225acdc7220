#include "support/Checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace shoal::runtime {

uint64_t checksumOf(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string toHex(uint64_t checksum) {
  std::string digits(16, '0');
  for (size_t place = digits.size(); place-- > 0; checksum /= 16)
    digits[place] = "0123456789abcdef"[checksum % 16];
  return digits;
}

} // namespace shoal::runtime
