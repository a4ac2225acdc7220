#include "shoal/runtime/Job.h"

#include "support/Text.h"

#include <algorithm>

namespace shoal::runtime {

Status Job::agree(const Status &own) {
  SHOAL_LET(messages, gather(own.message()));
  std::string verdict;
  auto first = std::ranges::find_if(messages, [](const std::string &m) { return !m.empty(); });
  if (first != messages.end()) {
    bool isEveryones = std::ranges::count(messages, *first) == processCount();
    verdict = isEveryones ? *first : concat("process ", first - messages.begin(), ": ", *first);
  }
  SHOAL_LET(shared, broadcast(std::move(verdict)));
  if (shared.empty())
    return {};
  agreedToFail = true;
  return Status::error(shared);
}

Status Job::agreeOn(std::string_view subject, const std::string &text) {
  SHOAL_LET(leaders, broadcast(text));
  if (leaders == text)
    return agree({});
  return agree(
      makeError("it has another ", subject, " (", text, ") than process 0 (", leaders, ")"));
}

Status Job::checkRanks(int64_t ranks) const {
  if (ranks < processCount())
    return makeError("the program has ", countOf(ranks, "rank"), ", too few for ", processCount(),
                     " processes");
  return {};
}

RankRange Job::ranksOf(int64_t process, int64_t ranks) const {
  int64_t first = ceilDiv(process * ranks, processCount());
  return {first, ceilDiv((process + 1) * ranks, processCount()) - first};
}

int64_t Job::processOf(int64_t rank, int64_t ranks) const { return rank * processCount() / ranks; }

namespace {

class LocalJob final : public Job {
public:
  int64_t processIndex() const override { return 0; }
  int64_t processCount() const override { return 1; }

  Result<std::vector<std::string>> gather(std::string bytes) override {
    std::vector<std::string> all;
    all.push_back(std::move(bytes));
    return all;
  }
  Result<std::string> broadcast(std::string bytes) override { return bytes; }

  Result<std::unique_ptr<Collectives>> connect(const Topology &topology) override {
    return connectLocal(topology);
  }
  void leave(const Status &) override {}
};

} // namespace

std::unique_ptr<Job> startLocalJob() { return std::make_unique<LocalJob>(); }

} // namespace shoal::runtime
