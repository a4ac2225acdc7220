// A client of the key-value store that torchrun's agent serves, PyTorch's TCPStore.
#ifndef SHOAL_RUNTIME_COLLECTIVES_SOCKETS_TORCHSTORE_H
#define SHOAL_RUNTIME_COLLECTIVES_SOCKETS_TORCHSTORE_H

#include "collectives/sockets/Sockets.h"

#include <vector>

namespace shoal::runtime {

class TorchStore {
public:
  using Keys = std::span<const std::string>;

  /// The server drops a client that sends 8 MiB at once.
  static constexpr size_t mostValueBytes = 4 << 20;

  static Result<TorchStore> connect(const Endpoint &endpoint, double timeoutSeconds);

  Status set(const std::string &key, std::string_view value);
  Result<bool> has(const std::string &key);
  /// Whether all keys have come within that time.
  Result<bool> await(Keys keys, double seconds);
  /// The keys must be there.
  Result<std::vector<std::string>> get(Keys keys);
  Status erase(Keys keys);

  double timeoutSeconds = 0;

private:
  Status send(const std::string &request);
  template <typename Number>
  Result<Number> receive();

  Descriptor link;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_SOCKETS_TORCHSTORE_H
