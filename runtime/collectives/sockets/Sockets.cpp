#include "collectives/sockets/Sockets.h"

#include "support/Text.h"
#include "support/Threads.h"

#include <cerrno>
#include <cstring>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

namespace shoal::runtime {
namespace {

constexpr int socketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;

bool becomesReady(const Descriptor &socket, short event) {
  pollfd watched{socket.get(), event, 0};
  return poll(&watched, 1, pollMilliseconds) > 0;
}

/// Sends or receives exactly `size` bytes.
Status transfer(const Descriptor &socket, short event, void *data, size_t size, double seconds) {
  Patience patience(seconds);
  for (size_t done = 0; done < size;) {
    char *next = static_cast<char *>(data) + done;
    ssize_t count = event == POLLIN ? recv(socket.get(), next, size - done, 0)
                                    : send(socket.get(), next, size - done, MSG_NOSIGNAL);
    if (count > 0)
      done += count;
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
      return makeError("it has gone away");
    else if (!becomesReady(socket, event) && patience.expired())
      return makeError("no word from it for ", formatSeconds(seconds));
  }
  return {};
}

void enable(const Descriptor &socket, int level, int option) {
  int on = 1;
  (void)setsockopt(socket.get(), level, option, &on, sizeof(on));
}

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

/// A null host means every address of this machine.
Result<Addresses> resolve(const char *host, int64_t port) {
  addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, *found = nullptr;
  if (int code = getaddrinfo(host, concat(port).c_str(), &hints, &found); code != 0)
    return makeError("cannot find the host: ", gai_strerror(code));
  return Addresses(found, freeaddrinfo);
}

/// While nobody listens, the system may give a socket the very port that it calls.
bool isItsOwnPeer(const Descriptor &link) {
  sockaddr_storage own{}, peer{};
  socklen_t ownSize = sizeof(own), peerSize = sizeof(peer);
  return getsockname(link.get(), reinterpret_cast<sockaddr *>(&own), &ownSize) == 0 &&
         getpeername(link.get(), reinterpret_cast<sockaddr *>(&peer), &peerSize) == 0 &&
         std::memcmp(&own, &peer, ownSize) == 0;
}

std::optional<Descriptor> tryToConnect(const addrinfo &address) {
  Descriptor link(socket(address.ai_family, SOCK_STREAM | socketFlags, 0));
  if (::connect(link.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS)
    return std::nullopt;
  for (Patience patience(2); !becomesReady(link, POLLOUT);)
    if (patience.expired())
      return std::nullopt;
  int error = 0;
  socklen_t size = sizeof(error);
  if (getsockopt(link.get(), SOL_SOCKET, SO_ERROR, &error, &size) != 0 || error != 0 ||
      isItsOwnPeer(link))
    return std::nullopt;
  enable(link, IPPROTO_TCP, TCP_NODELAY);
  return link;
}

} // namespace

Result<Descriptor> listenAt(const Endpoint &endpoint) {
  // A host's own name often leads to its loopback address, where other hosts cannot reach it.
  bool isLoopback =
      endpoint.host == "localhost" || endpoint.host == "::1" || endpoint.host.starts_with("127.");
  SHOAL_LET(addresses, resolve(isLoopback ? endpoint.host.c_str() : nullptr, endpoint.port));
  // Listening at every IPv6 address takes IPv4 too.
  for (int family : {AF_INET6, AF_INET}) {
    for (const addrinfo *address = addresses.get(); address; address = address->ai_next) {
      if (address->ai_family != family)
        continue;
      Descriptor listener(socket(family, SOCK_STREAM | socketFlags, 0));
      enable(listener, SOL_SOCKET, SO_REUSEADDR);
      if (bind(listener.get(), address->ai_addr, address->ai_addrlen) == 0 &&
          listen(listener.get(), SOMAXCONN) == 0)
        return listener;
    }
  }
  return makeError("cannot listen: ", lastSystemError(), "; choose a port with SHOAL_PORT");
}

Descriptor acceptFrom(const Descriptor &listener) {
  Descriptor link(accept4(listener.get(), nullptr, nullptr, socketFlags));
  if (link.isOpen())
    enable(link, IPPROTO_TCP, TCP_NODELAY);
  return link;
}

Result<std::optional<Descriptor>> connectTo(const Endpoint &endpoint, double endSeconds) {
  SHOAL_LET(addresses, resolve(endpoint.host.c_str(), endpoint.port));
  for (; nowSeconds() < endSeconds; poll(nullptr, 0, 20))
    for (const addrinfo *address = addresses.get(); address; address = address->ai_next)
      if (std::optional<Descriptor> link = tryToConnect(*address))
        return link;
  return std::optional<Descriptor>();
}

Status sendAll(const Descriptor &socket, const void *data, size_t size, double seconds) {
  return transfer(socket, POLLOUT, const_cast<void *>(data), size, seconds);
}

Status receiveAll(const Descriptor &socket, void *data, size_t size, double seconds) {
  return transfer(socket, POLLIN, data, size, seconds);
}

} // namespace shoal::runtime
