// The CUDA runtime's libraries and launches.
#include "Kernels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace cuda_double;

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's headers name it.
struct CUlib_st {
  /// One of the two is set.
  std::string_view fatBinary, ptx;
  int twinFile = -1;
  void *twin = nullptr;
  std::deque<CUkern_st> kernels;
};

namespace {

struct FatBinaryHeader {
  uint32_t magic;
  uint16_t version, headerBytes;
  uint64_t bodyBytes;
};

int64_t numberAfter(std::string_view text, std::string_view word, int64_t otherwise) {
  size_t at = text.find(word);
  return at == text.npos ? otherwise : std::strtol(text.data() + at + word.size(), nullptr, 10);
}

void loadTwin(CUlib_st &library) {
  std::string_view marker = shoal::runtime::hostTwinMarker;
  size_t at = library.ptx.rfind(marker);
  if (!require(at != library.ptx.npos, concat("the program has no host twin; compile it with ",
                                              shoal::runtime::hostTwinVariable, "=1")))
    return;
  std::string_view hex = library.ptx.substr(at + marker.size());
  auto digit = [&](size_t index) {
    return hex[index] <= '9' ? hex[index] - '0' : hex[index] - 'a' + 10;
  };
  std::string bytes;
  for (size_t index = 0; index + 1 < hex.size(); index += 2)
    bytes += static_cast<char>(digit(index) << 4 | digit(index + 1));
  library.ptx = library.ptx.substr(0, at);
  library.twinFile = memfd_create("host-twin", MFD_CLOEXEC);
  if (require(write(library.twinFile, bytes.data(), bytes.size()) == std::ssize(bytes),
              "cannot hold the host twin"))
    library.twin =
        dlopen(concat("/proc/self/fd/", library.twinFile).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (isWell() && !library.twin)
    require(false, concat("cannot load the host twin: ", dlerror()));
}

/// The PTX says how many parameters there are, and how large a block may be.
std::optional<CUkern_st> findTwin(const CUlib_st &library, const std::string &name) {
  auto twin = reinterpret_cast<shoal::runtime::TwinKernel>(dlsym(library.twin, name.c_str()));
  size_t at = library.ptx.find(".entry " + name + "(");
  if (!twin || at == library.ptx.npos)
    return {};
  std::string_view head = library.ptx.substr(at, library.ptx.find('{', at) - at);
  size_t count = 0;
  for (size_t next = head.find(".param "); next != head.npos; next = head.find(".param ", next + 1))
    ++count;
  auto bind = [=](void **parameters) {
    std::vector<void *> buffers(count);
    for (size_t index = 0; index < count; ++index)
      buffers[index] = *static_cast<void **>(parameters[index]);
    return BoundKernel{[=](TwinThread *thread) { twin(buffers.data(), thread); }, {}, buffers};
  };
  return CUkern_st{
      name, bind,
      static_cast<int>(numberAfter(head, ".maxntid ", numberAfter(head, ".reqntid ", 1024)))};
}

/// Of an opaque buffer, the kernel is taken to read the first byte, and to write whichever of the
/// first few it changes.
void run(const BoundKernel &bound, const std::string &name, dim3 grid, dim3 block,
         size_t sharedBytes, cudaStream_t stream) {
  constexpr int64_t watchedBytes = 32;
  std::vector<std::string> before;
  for (void *buffer : bound.opaqueBuffers) {
    int64_t bytes = watchedBytes;
    while (bytes > 0 && !allocationOf(buffer, bytes))
      --bytes;
    before.emplace_back(static_cast<char *>(buffer), bytes);
  }
  runGrid(grid.x, static_cast<int>(block.x), static_cast<int64_t>(sharedBytes), bound.body);
  for (size_t index = 0; index < before.size(); ++index) {
    char *buffer = static_cast<char *>(bound.opaqueBuffers[index]);
    auto [old, changed] = std::mismatch(before[index].begin(), before[index].end(), buffer);
    touch(stream, name,
          old == before[index].end() ? Access{buffer, 1, false} : Access{changed, 1, true});
  }
}

} // namespace

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code, cudaJitOption *, void **,
                                unsigned, cudaLibraryOption *, void **, unsigned) {
  Entry entry;
  *library = new CUlib_st;
  const auto *text = static_cast<const char *>(code);
  if (std::strncmp(text, "\x50\xed\x55\xba", 4) == 0) {
    const auto *header = static_cast<const FatBinaryHeader *>(code);
    (*library)->fatBinary = {text, header->headerBytes + header->bodyBytes};
    return cudaSuccess;
  }
  (*library)->ptx = text;
  require(numberAfter(text, ".target sm_", INT64_MAX) <= settings().architecture,
          "the PTX is not for this GPU");
  loadTwin(**library);
  return outcome();
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  if (library->twin)
    dlclose(library->twin);
  if (library->twinFile >= 0)
    close(library->twinFile);
  delete library;
  return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
  Entry entry;
  static const std::vector<CUkern_st> builtIn = builtInKernels();
  std::optional<CUkern_st> found;
  if (library->twin)
    found = findTwin(*library, name);
  else if (auto own = std::ranges::find(builtIn, name, &CUkern_st::name);
           own != builtIn.end() && library->fatBinary.find(name) != std::string_view::npos)
    found = *own;
  if (!found)
    return cudaErrorSymbolNotFound;
  *kernel = &library->kernels.emplace_back(*found);
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
  attributes->maxThreadsPerBlock = static_cast<const CUkern_st *>(kernel)->maxThreads;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **parameters,
                             size_t sharedBytes, cudaStream_t stream) {
  Entry entry;
  const auto &kernel = *static_cast<const CUkern_st *>(function);
  if (!require(grid.x > 0 && block.x > 0 && block.x <= static_cast<unsigned>(kernel.maxThreads) &&
                   grid.y * grid.z * block.y * block.z == 1 && sharedBytes <= 48 << 10,
               kernel.name + " is launched with a bad shape"))
    return outcome();
  auto bound = std::make_shared<BoundKernel>(kernel.bind(parameters));
  std::vector<Access> reached = bound->accesses;
  for (void *buffer : bound->opaqueBuffers)
    reached.push_back({buffer, 1, false});
  if (checkLaunch(kernel.name, stream, reached))
    submitWork(stream, kernel.name, bound->accesses,
               [=, name = kernel.name] { run(*bound, name, grid, block, sharedBytes, stream); });
  return outcome();
}
