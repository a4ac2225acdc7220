// How the runtime reports failure: no exception leaves a public function, and nothing exits.
#ifndef SHOAL_RUNTIME_STATUS_H
#define SHOAL_RUNTIME_STATUS_H

#include <cassert>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace shoal::runtime {

/// Joins strings and integers into one string.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&text](const auto &part) {
    using Part = std::decay_t<decltype(part)>;
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

/// Success, which allocates nothing, or a message for the user.
class [[nodiscard]] Status {
public:
  Status() = default;
  static Status error(std::string message) {
    Status status;
    status.text = message.empty() ? "unknown error" : std::move(message);
    return status;
  }

  bool ok() const { return text.empty(); }
  const std::string &message() const { return text; }

  /// Puts what the caller knows before the message of an error: "rank 2 of 4: ...".
  template <typename... Parts>
  Status within(const Parts &...context) const {
    return ok() ? Status() : error(concat(context..., ": ", text));
  }

private:
  std::string text;
};

template <typename... Parts>
Status makeError(const Parts &...parts) {
  return Status::error(concat(parts...));
}

/// A value, or the error that took its place.
template <typename T>
class [[nodiscard]] Result {
public:
  template <typename From = T>
    requires(std::is_convertible_v<From, T> && !std::is_same_v<std::decay_t<From>, Result>)
  Result(From &&from) : value(std::forward<From>(from)) {}
  Result(Status error) : failure(std::move(error)) { assert(!failure.ok()); }

  bool ok() const { return value.has_value(); }
  const Status &status() const { return failure; }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): callers ask ok() first.
  T &operator*() { return *value; }
  const T &operator*() const { return *value; }
  // NOLINTEND(bugprone-unchecked-optional-access)
  T *operator->() { return &**this; }
  const T *operator->() const { return &**this; }

private:
  std::optional<T> value;
  Status failure;
};

inline const Status &statusOf(const Status &status) { return status; } // NOLINT(*-return-const-*)
template <typename T>
const Status &statusOf(const Result<T> &result) {
  return result.status();
}

} // namespace shoal::runtime

/// Returns from the calling function if a Status or Result is an error.
#define SHOAL_TRY(...)                                                                             \
  do {                                                                                             \
    if (::shoal::runtime::Status shoalStatus = ::shoal::runtime::statusOf(__VA_ARGS__);            \
        !shoalStatus.ok())                                                                         \
      return shoalStatus;                                                                          \
  } while (false)

/// Declares `name` as a reference to the value of a Result, or returns its error.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define SHOAL_LET(name, ...)                                                                       \
  auto name##OrError = (__VA_ARGS__);                                                              \
  if (!name##OrError.ok())                                                                         \
    return name##OrError.status();                                                                 \
  auto &name = *name##OrError
// NOLINTEND(bugprone-macro-parentheses)

#endif // SHOAL_RUNTIME_STATUS_H
