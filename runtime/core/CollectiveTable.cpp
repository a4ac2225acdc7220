#include "core/CollectiveTable.h"

#include <algorithm>
#include <numeric>

namespace shoal::runtime {

CollectiveTable::CollectiveTable(const Program &program, Topology &topology) {
  std::unordered_map<int64_t, std::vector<size_t>> startedByTicket;
  walk(program.step, [&](const Instruction &instruction) {
    if (const auto *op = std::get_if<Collective>(&instruction.op)) {
      indices[op] = calls.size();
      if (op->ticket)
        startedByTicket[*op->ticket].push_back(calls.size());
      Call call{op->kind, op->reduction, groupAlong(topology, op->axes), {},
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
  endOfStep.group = groupAlong(topology, {});
}

std::vector<int64_t> allAxes(const Mesh &mesh) {
  std::vector<int64_t> axes(mesh.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Call broadcastInPlace(int64_t group, int64_t root, std::byte *data, int64_t sizeBytes) {
  return {.kind = CollectiveKind::Broadcast,
          .group = group,
          .buffers = {{data, data, ElementType::U8, 1, sizeBytes}},
          .root = root};
}

int64_t groupAlong(Topology &topology, const std::vector<int64_t> &axes) {
  auto known = std::ranges::find(topology.groups, axes);
  if (known == topology.groups.end())
    known = topology.groups.insert(known, axes);
  return known - topology.groups.begin();
}

} // namespace shoal::runtime
