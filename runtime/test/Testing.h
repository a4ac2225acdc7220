// What the runtime's tests share.
#ifndef SHOAL_RUNTIME_TEST_TESTING_H
#define SHOAL_RUNTIME_TEST_TESTING_H

#include "shoal/runtime/Status.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <gtest/gtest.h>

namespace shoal::runtime {

template <typename Outcome>
testing::AssertionResult succeeds(const Outcome &outcome) {
  if (outcome.ok())
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << statusOf(outcome).message();
}

/// The outcome is an error whose message holds each of the words.
template <typename Outcome, typename... Words>
testing::AssertionResult failsWith(const Outcome &outcome, const Words &...words) {
  const std::string &message = statusOf(outcome).message();
  if (!outcome.ok() && ((message.find(words) != std::string::npos) && ...))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << (outcome.ok() ? "it succeeded" : message);
}

/// The value of a Result that must have one.
template <typename T>
T take(Result<T> result) {
  if (!result.ok())
    throw std::runtime_error(result.status().message());
  return std::move(*result);
}

class TemporaryFolder {
public:
  TemporaryFolder() : path(testing::TempDir() + "shoal-XXXXXX") {
    if (!mkdtemp(path.data()))
      throw std::runtime_error("cannot make " + path);
  }
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string operator/(std::string_view name) const { return concat(path, "/", name); }

  std::string path;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_TEST_TESTING_H
