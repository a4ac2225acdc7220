#include "executor/CollectiveTable.h"

#include <algorithm>

namespace shoal::runtime {

CollectiveTable::CollectiveTable(const Program &program, double timeoutSeconds)
    : topology{program.signature.mesh, {}, timeoutSeconds} {
  std::unordered_map<int64_t, std::vector<size_t>> startedByTicket;
  walk(program.step, [&](const Instruction &instruction) {
    if (const auto *op = std::get_if<Collective>(&instruction.op)) {
      indices[op] = calls.size();
      if (op->ticket)
        startedByTicket[*op->ticket].push_back(calls.size());
      Call call{op->kind, op->reduction, groupAlong(op->axes),  {},
                op->root, op->sources,   op->ticket.has_value()};
      for (const Transfer &transfer : op->transfers)
        call.buffers.push_back({nullptr, nullptr, transfer.type, transfer.rows, transfer.columns});
      calls.push_back(std::move(call));
    } else if (const auto *wait = std::get_if<Wait>(&instruction.op)) {
      std::vector<size_t> &started = startedByTicket[wait->ticket];
      indices[wait] = started.back();
      started.pop_back();
    }
  });
  endOfStep.group = groupAlong({});
}

int64_t CollectiveTable::groupAlong(const std::vector<int64_t> &axes) {
  auto known = std::ranges::find(topology.groups, axes);
  if (known == topology.groups.end())
    known = topology.groups.insert(known, axes);
  return known - topology.groups.begin();
}

} // namespace shoal::runtime
