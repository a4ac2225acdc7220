// TCP connections on which no call waits longer than it is told to.
#ifndef SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETS_H
#define SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETS_H

#include "shoal/runtime/File.h"

#include <optional>

namespace shoal::runtime {

struct Endpoint {
  std::string host;
  int64_t port = 0;
};

constexpr int pollMilliseconds = 100;

Result<Descriptor> listenAt(const Endpoint &endpoint);
/// Not open, with `errno` set, if nobody calls.
Descriptor acceptFrom(const Descriptor &listener);
/// Tries until `endSeconds` on the clock of `nowSeconds`, and then gives nothing.
Result<std::optional<Descriptor>> connectTo(const Endpoint &endpoint, double endSeconds);

Status sendAll(const Descriptor &socket, const void *data, size_t size, double seconds);
Status receiveAll(const Descriptor &socket, void *data, size_t size, double seconds);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_SOCKETS_SOCKETS_H
