// A request is one byte and its operands. Numbers are the host's own, and text follows its length.
#include "collectives/sockets/TorchStore.h"

#include "support/Text.h"
#include "support/Threads.h"

#include <poll.h>

namespace shoal::runtime {
namespace {

enum class Query : uint8_t {
  Validate = 0,
  Set = 1,
  Check = 5,
  Wait = 6,
  Delete = 8,
  Get = 10,
  CancelWait = 12
};
constexpr uint32_t password = 0x3C85F7CE;
constexpr uint8_t keysAreThere = 0;

template <typename Number>
std::string encode(Number number) {
  return {reinterpret_cast<const char *>(&number), sizeof(number)};
}

std::string encodeText(std::string_view text) { return encode<uint64_t>(text.size()).append(text); }

std::string encodeKeys(Query query, TorchStore::Keys keys) {
  std::string request = encode(query) + encode<uint64_t>(keys.size());
  for (const std::string &key : keys)
    request += encodeText(key);
  return request;
}

} // namespace

Result<TorchStore> TorchStore::connect(const Endpoint &endpoint, double timeoutSeconds) {
  SHOAL_LET(link, connectTo(endpoint, nowSeconds() + timeoutSeconds));
  if (!link)
    return makeError("no word from torchrun's store for ", formatSeconds(timeoutSeconds));
  TorchStore store;
  store.link = std::move(*link);
  store.timeoutSeconds = timeoutSeconds;
  SHOAL_TRY(store.send(encode(Query::Validate) + encode(password)));
  return store;
}

Status TorchStore::send(const std::string &request) {
  return sendAll(link, request.data(), request.size(), timeoutSeconds).within("torchrun's store");
}

template <typename Number>
Result<Number> TorchStore::receive() {
  Number number{};
  SHOAL_TRY(receiveAll(link, &number, sizeof(number), timeoutSeconds).within("torchrun's store"));
  return number;
}

Status TorchStore::set(const std::string &key, std::string_view value) {
  return send(encode(Query::Set) + encodeText(key) + encodeText(value));
}

Result<bool> TorchStore::has(const std::string &key) {
  SHOAL_TRY(send(encodeKeys(Query::Check, {&key, 1})));
  SHOAL_LET(answer, receive<uint8_t>());
  return answer == keysAreThere;
}

Result<bool> TorchStore::await(Keys keys, double seconds) {
  SHOAL_TRY(send(encodeKeys(Query::Wait, keys)));
  Patience patience(seconds);
  bool isCancelled = false;
  for (pollfd watched{link.get(), POLLIN, 0};
       !isCancelled && poll(&watched, 1, pollMilliseconds) <= 0;)
    isCancelled = patience.expired();
  if (isCancelled)
    SHOAL_TRY(send(encode(Query::CancelWait)));
  SHOAL_LET(answer, receive<uint8_t>());
  // The keys came at the last moment, and the cancellation has an answer of its own.
  if (isCancelled && answer == keysAreThere)
    SHOAL_TRY(receive<uint8_t>().status());
  return answer == keysAreThere;
}

Result<std::vector<std::string>> TorchStore::get(Keys keys) {
  SHOAL_TRY(send(encodeKeys(Query::Get, keys)));
  std::vector<std::string> values(keys.size());
  for (std::string &value : values) {
    SHOAL_LET(size, receive<uint64_t>());
    if (size > mostValueBytes)
      return makeError("torchrun's store sent a damaged message");
    value.resize(size);
    SHOAL_TRY(receiveAll(link, value.data(), size, timeoutSeconds).within("torchrun's store"));
  }
  return values;
}

Status TorchStore::erase(Keys keys) {
  std::string requests;
  for (const std::string &key : keys)
    requests += encode(Query::Delete) + encodeText(key);
  SHOAL_TRY(send(requests));
  std::vector<int64_t> counts(keys.size());
  return receiveAll(link, counts.data(), std::span(counts).size_bytes(), timeoutSeconds)
      .within("torchrun's store");
}

} // namespace shoal::runtime
