// Takes a LibraryCall apart, for the struct that says what it means.
#ifndef SHOAL_RUNTIME_LIBRARY_CALLREADER_H
#define SHOAL_RUNTIME_LIBRARY_CALLREADER_H

#include "shoal/runtime/Library.h"

namespace shoal::runtime {

constexpr const char *tf32Attribute = "tf32";

/// After a problem it gives empty values, and `finish` reports the first.
class CallReader {
public:
  explicit CallReader(const LibraryCall &call) : call(call) {}

  bool hasOperand() const { return operandsRead < call.operands.size(); }
  /// The next one, which must have this name.
  const CallOperand &operand(std::string_view name, bool isWritten);

  template <typename T>
  T attribute(const std::string &name, T otherwise = {}) {
    auto found = call.attributes.find(name);
    if (found == call.attributes.end())
      return otherwise;
    ++attributesRead;
    const T *value = std::get_if<T>(&found->second);
    return require(value != nullptr, concat("'", name, "' is of another type")) ? *value : T();
  }

  /// Returns whether all is still well.
  bool require(bool holds, std::string_view otherwise);
  /// Refuses operands and attributes that nobody has read, since they would change the meaning.
  Status finish();

private:
  const LibraryCall &call;
  size_t operandsRead = 0, attributesRead = 0;
  Status problem;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_LIBRARY_CALLREADER_H
