// A program's machine code, loaded into this process.
#ifndef SHOAL_RUNTIME_EXECUTOR_HOSTCODE_H
#define SHOAL_RUNTIME_EXECUTOR_HOSTCODE_H

#include "shoal/runtime/File.h"
#include "shoal/runtime/Program.h"

#include <memory>

namespace shoal::runtime {

class HostCode {
public:
  static Result<HostCode> load(const Program &program);

  KernelFunction kernel(int64_t index) const { return kernels[index]; }

private:
  struct Unload {
    void operator()(void *library) const;
  };

  /// Stays open while the library is loaded: the loader tells libraries apart by their paths, and
  /// this one's holds the descriptor's number.
  Descriptor file;
  std::unique_ptr<void, Unload> library;
  std::vector<KernelFunction> kernels;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_EXECUTOR_HOSTCODE_H
