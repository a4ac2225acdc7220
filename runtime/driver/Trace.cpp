#include "driver/Trace.h"

#include "io/Json.h"
#include "shoal/runtime/File.h"
#include "shoal/runtime/Library.h"
#include "shoal/runtime/Plan.h"
#include "support/Text.h"

#include <map>

namespace shoal::runtime {
namespace {

/// Each rank is one of the viewer's processes, and a collective that overlaps gets a track there.
class RankTrace {
public:
  RankTrace(const Program &program, int64_t rank, std::vector<std::string> &lines)
      : program(program), rank(rank), lines(lines) {
    emit({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", concat("rank ", rank)}}}});
  }

  void add(const Timing &timing) {
    const auto &op = timing.instruction->op;
    if (const auto *launch = std::get_if<Launch>(&op)) {
      const Kernel &kernel = program.kernels[launch->kernel];
      addSlice(timing, "kernel", kernel.symbol, {{"bytes", kernel.trafficBytes}});
    } else if (const auto *copy = std::get_if<Copy>(&op)) {
      addSlice(timing, "kernel", "copy", {{"bytes", 2 * copy->sizeBytes}});
    } else if (const auto *call = std::get_if<LibraryCall>(&op)) {
      addSlice(timing, "contraction", describe(*call), {{"flops", call->flops}});
    } else if (const auto *collective = std::get_if<Collective>(&op)) {
      addCollective(timing, *collective);
    } else if (const auto *wait = std::get_if<Wait>(&op)) {
      addSlice(timing, "collective", concat("wait for ", started[wait->ticket]), Json::object());
      addFlight("e", wait->ticket, timing.endSeconds);
    }
  }

private:
  void addCollective(const Timing &timing, const Collective &op) {
    std::string name(nameOf(op.kind));
    addSlice(timing, "collective", op.ticket ? "start " + name : name,
             {{"sent_bytes", sentBytesOf(op, program.signature.mesh)},
              {"tensors", op.transfers.size()}});
    if (op.ticket) {
      started[*op.ticket] = name;
      addFlight("b", *op.ticket, timing.startSeconds);
    }
  }

  void addSlice(const Timing &timing, const char *category, const std::string &name, Json details) {
    details["source"] = timing.instruction->location;
    emit({{"ph", "X"},
          {"cat", category},
          {"name", name},
          {"ts", timing.startSeconds * 1e6},
          {"dur", (timing.endSeconds - timing.startSeconds) * 1e6},
          {"args", std::move(details)}});
  }

  void addFlight(const char *phase, int64_t ticket, double seconds) {
    emit({{"ph", phase},
          {"cat", "in flight"},
          {"name", started[ticket]},
          {"id2", {{"local", concat(ticket)}}},
          {"ts", seconds * 1e6}});
  }

  void emit(Json event) {
    // The viewer keeps process 0 for the kernel.
    event["pid"] = event["tid"] = rank + 1;
    lines.push_back(printJson(event));
  }

  const Program &program;
  int64_t rank;
  std::vector<std::string> &lines;
  std::map<int64_t, std::string> started;
};

} // namespace

Status writeTrace(const Executor &executor, Job &job, const std::string &path) {
  std::vector<std::string> lines;
  for (int64_t rank = executor.localRanks().first; rank < executor.localRanks().end(); ++rank) {
    RankTrace trace(executor.program(), rank, lines);
    for (const Timing &timing : executor.timings(rank))
      trace.add(timing);
  }
  SHOAL_LET(parts, job.gather(join(lines, ",\n")));
  return job.agree(job.isLeader() ? writeFile(path, concat("{\"traceEvents\": [\n",
                                                           join(parts, ",\n"), "\n]}\n"))
                                  : Status());
}

} // namespace shoal::runtime
