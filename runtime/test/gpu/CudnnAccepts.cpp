// Asks the real cuDNN, with no GPU, whether it takes a program's convolutions and attention.
// usage: CudnnAccepts DEVICE.json PROGRAM, where the first describes a GPU in cuDNN's terms.
#include "gpu/kernels/PreparedCall.h"
#include "shoal/runtime/File.h"
#include "shoal/runtime/ProgramFile.h"

#include <iostream>
#include <set>

using namespace shoal::runtime;

static Status ask(const std::string &devicePath, const std::string &programPath) {
  SHOAL_LET(device, readFile(devicePath));
  SHOAL_LET(program, readProgram(programPath));
  SHOAL_LET(cudnn, cuda::openCudnnWithoutDevice(device));
  std::set<std::pair<std::string, std::map<std::string, CallAttribute>>> asked;
  Status outcome;
  walk(program.step, [&](const Instruction &instruction) {
    const auto *call = std::get_if<LibraryCall>(&instruction.op);
    if (outcome.ok() && call && kindOf(*call) != "matmul" &&
        asked.emplace(describe(*call), call->attributes).second)
      outcome = cudnn->prepare(*call).status().within(describe(*call));
  });
  SHOAL_TRY(outcome);
  std::cout << "cuDNN accepts " << asked.size() << " distinct calls\n";
  return {};
}

int main(int count, char **words) {
  Status status = count == 3 ? ask(words[1], words[2]) : makeError("give a device and a program");
  if (!status.ok())
    std::cerr << "CudnnAccepts: error: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
