// XXH3 with 64 bits, which finds damage but not forgery.
#ifndef SHOAL_RUNTIME_SUPPORT_CHECKSUM_H
#define SHOAL_RUNTIME_SUPPORT_CHECKSUM_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace shoal::runtime {

uint64_t checksumOf(std::span<const std::byte> bytes);
inline uint64_t checksumOf(const std::string &text) {
  return checksumOf(std::as_bytes(std::span(text)));
}

/// Sixteen digits.
std::string toHex(uint64_t checksum);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SUPPORT_CHECKSUM_H
