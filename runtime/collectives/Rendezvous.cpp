#include "collectives/Rendezvous.h"

#include "collectives/Moves.h"
#include "support/Text.h"

namespace shoal::runtime {

Rendezvous::Rendezvous(Topology topology, RankRange ranks)
    : topology(std::move(topology)), ranks(ranks), attendance(ranks.count) {
  // More are made if a program ever has more collectives under way.
  constexpr int usualMeetings = 16;
  for (int count = 0; count < usualMeetings; ++count)
    meetings.emplace_back().seats = std::vector<Meeting::Seat>(ranks.count);
  for (Attendance &each : attendance)
    each.meetings.reserve(usualMeetings);
}

Meeting &Rendezvous::open(int64_t sequence, uint64_t signature) {
  Meeting *spare = nullptr;
  for (Meeting &meeting : meetings) {
    if (meeting.sequence == sequence)
      return meeting;
    if (meeting.sequence < 0 && !spare)
      spare = &meeting;
  }
  if (!spare) {
    spare = &meetings.emplace_back();
    spare->seats = std::vector<Meeting::Seat>(ranks.count);
  }
  // Others get to this meeting only through the mutex.
  constexpr auto relaxed = std::memory_order_relaxed;
  spare->sequence.store(sequence, relaxed);
  spare->signature = signature;
  spare->arrived.store(0, relaxed);
  spare->departed.store(0, relaxed);
  spare->tasksDone.store(0, relaxed);
  return *spare;
}

Status Rendezvous::describeMismatch(int64_t rank, const Call &call, const Meeting &meeting) const {
  auto hasArrived = [&](const Attendance &each) { return each.started > meeting.sequence; };
  int64_t other = std::ranges::find_if(attendance, hasArrived) - attendance.begin();
  auto describe = [](const Call &made) {
    int64_t elements = 0;
    for (const Buffer &buffer : made.buffers)
      elements += buffer.rows * buffer.columns;
    return concat(nameOf(made.kind), " of ", countOf(elements, "element"));
  };
  return makeError("the ranks are out of step: rank ", rank, " started ", describe(call),
                   " where rank ", ranks.first + other, " started ",
                   describe(*meeting.seats[other].call));
}

Status Rendezvous::admits(int64_t rank, const Call &call) {
  if (!ranks.contains(rank))
    return fail(makeError("rank ", rank, " is not in this process"));
  if (Status status = checkCall(call, topology); !status.ok())
    return fail(status);
  return {};
}

Status Rendezvous::arrive(int64_t rank, const Call &call) {
  SHOAL_TRY(admits(rank, call));
  uint64_t signature = signatureOf(call);

  Attendance &own = attendance[rank - ranks.first];
  std::unique_lock lock(mutex);
  if (failed)
    return firstFailure;
  Meeting &meeting = open(own.started, signature);
  if (meeting.signature != signature) {
    Status mismatch = describeMismatch(rank, call, meeting);
    lock.unlock();
    return fail(mismatch);
  }
  ++own.started;
  Meeting::Seat &seat = meeting.seats[rank - ranks.first];
  seat.call = &call;
  seat.tasksTaken.store(0, std::memory_order_relaxed);
  bool isLast = ++meeting.arrived == ranks.count;
  lock.unlock();
  own.meetings.push_back(&meeting);
  if (isLast)
    bell.ring();
  return {};
}

Result<Meeting *> Rendezvous::find(int64_t rank, const Call &call) {
  if (ranks.contains(rank) && !failed)
    for (Meeting *meeting : attendance[rank - ranks.first].meetings)
      if (meeting->seats[rank - ranks.first].call == &call)
        return meeting;
  return fail(makeError("rank ", rank, " waits for a collective that it has not started"));
}

void Rendezvous::leave(int64_t rank, Meeting &meeting) {
  std::erase(attendance[rank - ranks.first].meetings, &meeting);
  if (++meeting.departed == ranks.count)
    meeting.sequence = -1;
}

Meeting *Rendezvous::findComplete(int64_t sequence) {
  std::scoped_lock lock(mutex);
  for (Meeting &meeting : meetings)
    if (meeting.sequence == sequence && meeting.isComplete())
      return &meeting;
  return nullptr;
}

Status Rendezvous::awaitComplete(const Meeting &meeting) {
  if (holdsShortly([&] { return meeting.isComplete(); }))
    return failure();
  Patience patience(topology.timeoutSeconds);
  while (!bell.waitAWhile([&] { return meeting.isComplete() || failed; }, 0.1))
    if (patience.expired())
      return fail(makeError("no word from rank ", slowestRank().rank, " for ",
                            formatSeconds(topology.timeoutSeconds)));
  return failure();
}

Rendezvous::Laggard Rendezvous::slowestRank() {
  std::scoped_lock lock(mutex);
  auto fewest = std::ranges::min_element(attendance, {}, &Attendance::started);
  return {ranks.first + (fewest - attendance.begin()), fewest->started};
}

Status Rendezvous::fail(const Status &reason) {
  {
    std::scoped_lock lock(mutex);
    if (!failed) {
      firstFailure = reason.ok() ? makeError("aborted") : reason;
      failed = true;
    }
  }
  bell.ring();
  return firstFailure;
}

} // namespace shoal::runtime
