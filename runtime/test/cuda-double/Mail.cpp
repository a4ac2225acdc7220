#include "Mail.h"

#include "Machine.h"
#include "shoal/runtime/File.h"
#include "support/Threads.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace cuda_double {

const char *mailFolder() {
  static const char *folder = std::getenv("SHOAL_DOUBLE_MAIL");
  return folder;
}

void send(const std::string &name, std::string_view bytes) {
  std::string path = concat(mailFolder(), "/", name), draft = path + ".draft";
  std::ofstream(draft, std::ios::binary) << bytes;
  std::filesystem::rename(draft, path);
}

std::optional<std::string> receive(const std::string &name) {
  constexpr double longestSeconds = 120;
  for (shoal::runtime::Patience patience(longestSeconds); !patience.expired();) {
    if (auto bytes = shoal::runtime::readFile(concat(mailFolder(), "/", name)); bytes.ok())
      return *bytes;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return std::nullopt;
}

} // namespace cuda_double
