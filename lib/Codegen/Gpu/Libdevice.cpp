#include "Gpu/Libdevice.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace llvm;

constexpr StringLiteral pathInToolkit = "nvvm/libdevice/libdevice.10.bc";

/// A toolkit that the user names is the only one that is tried.
static std::vector<std::string> listToolkits() {
  std::string named = sys::Process::GetEnv("CUDA_HOME").value_or("");
  if (!named.empty())
    return {named};
  std::vector<std::string> toolkits{"/usr/local/cuda", "/usr/lib/cuda"};
  SmallString<128> program;
  if (ErrorOr<std::string> nvcc = sys::findProgramByName("nvcc");
      nvcc && !sys::fs::real_path(*nvcc, program))
    toolkits.insert(toolkits.begin(),
                    sys::path::parent_path(sys::path::parent_path(program)).str());
  // The wheel has its own.
  std::string own = sys::fs::getMainExecutable(nullptr, nullptr);
  own = sys::path::parent_path(sys::path::parent_path(own)).str();
  if (sys::fs::exists(own + "/" + pathInToolkit))
    return {own};
  return toolkits;
}

static Expected<std::string> findLibdevice(StringRef function) {
  std::vector<std::string> toolkits = listToolkits();
  for (const std::string &toolkit : toolkits)
    if (std::string path = (toolkit + "/" + pathInToolkit).str(); sys::fs::exists(path))
      return path;
  return createStringError("the step needs '" + function + "' from CUDA's math library, but " +
                           pathInToolkit + " is not in " + join(toolkits, " or ") +
                           "; set CUDA_HOME to the folder of a CUDA toolkit");
}

static Error linkFile(Module &module, const std::string &path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(path);
  if (!file)
    return errorCodeToError(file.getError());
  auto library = getOwningLazyBitcodeModule(std::move(*file), module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  auto hideLinked = [](Module &linked, const StringSet<> &names) {
    internalizeModule(linked,
                      [&](const GlobalValue &value) { return !names.contains(value.getName()); });
  };
  // Many inlined copies of these long functions would need more registers than a thread has.
  for (Function &called : module)
    if (Function *function = (*library)->getFunction(called.getName());
        function && !function->isIntrinsic()) {
      function->removeFnAttr(Attribute::AlwaysInline);
      function->addFnAttr(Attribute::NoInline);
    }
  if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded, hideLinked))
    return createStringError("it cannot be linked");
  return Error::success();
}

/// The C name of a function of the library that the module calls and lacks, or nothing.
static std::string findMissing(Module &module) {
  for (Function &function : module)
    if (StringRef name = function.getName();
        function.isDeclaration() && name.consume_front(shoal::codegen::gpu::libdevicePrefix))
      return name.str();
  return {};
}

Error shoal::codegen::gpu::linkLibdevice(Module &module) {
  std::string missing = findMissing(module);
  if (missing.empty())
    return Error::success();
  Expected<std::string> path = findLibdevice(missing);
  if (!path)
    return path.takeError();
  std::string problem = toString(linkFile(module, *path));
  if (missing = findMissing(module); problem.empty() && !missing.empty())
    problem = "it lacks '" + missing + "'";
  if (problem.empty())
    return Error::success();
  return createStringError("cannot use " + *path + ": " + problem +
                           "; set CUDA_HOME to the folder of another CUDA toolkit");
}
