// Carries the double's NCCL between processes, as files.
#ifndef SHOAL_RUNTIME_TEST_CUDA_DOUBLE_MAIL_H
#define SHOAL_RUNTIME_TEST_CUDA_DOUBLE_MAIL_H

#include <optional>
#include <string>

namespace cuda_double {

/// SHOAL_DOUBLE_MAIL: an empty folder that a job's processes share, each of which is one rank.
const char *mailFolder();

void send(const std::string &name, std::string_view bytes);
/// Waits for the sender, but gives up on one that seems to be dead.
std::optional<std::string> receive(const std::string &name);

} // namespace cuda_double

#endif // SHOAL_RUNTIME_TEST_CUDA_DOUBLE_MAIL_H
