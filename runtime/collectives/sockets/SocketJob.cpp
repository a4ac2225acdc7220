#include "collectives/sockets/SocketJob.h"

#include "support/Text.h"

namespace shoal::runtime {
namespace {

struct Frame {
  uint64_t sizeBytes = 0;
  /// If not 0, the bytes say why the sender is leaving.
  uint64_t isError = 0;
};

class SocketJob final : public Job {
public:
  SocketJob(int64_t index, int64_t count, double timeoutSeconds, std::vector<Descriptor> links)
      : index(index), count(count), timeoutSeconds(timeoutSeconds), links(std::move(links)) {}

  int64_t processIndex() const override { return index; }
  int64_t processCount() const override { return count; }

  Result<std::vector<std::string>> gather(std::string bytes) override {
    std::vector<std::string> all;
    if (!isLeader()) {
      SHOAL_TRY(sendTo(0, bytes));
      return all;
    }
    all.push_back(std::move(bytes));
    for (int64_t process = 1; process < count; ++process) {
      SHOAL_LET(received, receiveFrom(process));
      all.push_back(std::move(received));
    }
    return all;
  }

  Result<std::string> broadcast(std::string bytes) override {
    if (!isLeader())
      return receiveFrom(0);
    for (int64_t process = 1; process < count; ++process)
      SHOAL_TRY(sendTo(process, bytes));
    return bytes;
  }

  Result<std::unique_ptr<Collectives>> connect(const Topology &) override {
    return makeError("collectives on host memory between processes need --backend mpi");
  }

  void leave(const Status &outcome) override {
    timeoutSeconds = 0.1;
    std::string reason = outcome.message();
    if (!outcome.ok() && !hasAgreedToFail())
      for (size_t process = 0; process < links.size(); ++process)
        if (links[process].isOpen())
          (void)sendTo(static_cast<int64_t>(process), reason, true);
    links.clear();
  }

private:
  Status sendTo(int64_t process, std::string &bytes, bool isError = false) {
    Frame frame{bytes.size(), isError ? 1U : 0U};
    SHOAL_TRY(
        sendAll(links[process], &frame, sizeof(frame), timeoutSeconds).within("process ", process));
    return sendAll(links[process], bytes.data(), bytes.size(), timeoutSeconds)
        .within("process ", process);
  }

  Result<std::string> receiveFrom(int64_t process) {
    // The others outwait the leader, which knows better whom to blame.
    double seconds = isLeader() ? timeoutSeconds : timeoutSeconds + 1;
    Frame frame;
    SHOAL_TRY(
        receiveAll(links[process], &frame, sizeof(frame), seconds).within("process ", process));
    if (frame.sizeBytes > uint64_t{1} << 32)
      return makeError("process ", process, " sent a damaged message");
    std::string bytes(frame.sizeBytes, '\0');
    SHOAL_TRY(receiveAll(links[process], bytes.data(), bytes.size(), seconds)
                  .within("process ", process));
    if (frame.isError != 0)
      return makeError("process ", process, " failed: ", bytes);
    return bytes;
  }

  int64_t index, count;
  double timeoutSeconds;
  /// By process.
  std::vector<Descriptor> links;
};

} // namespace

Result<std::unique_ptr<Job>> joinSocketJob(const MeetingPoint &point, int64_t processIndex,
                                           int64_t processCount, double timeoutSeconds) {
  SHOAL_LET(links, meetAt(point, processIndex, processCount, timeoutSeconds));
  return std::make_unique<SocketJob>(processIndex, processCount, timeoutSeconds, std::move(links));
}

} // namespace shoal::runtime
