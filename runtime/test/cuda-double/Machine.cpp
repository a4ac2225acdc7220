#include "Machine.h"

#include <algorithm>
#include <cstdlib>

namespace cuda_double {

static Settings initialSettings() {
  Settings initial;
  if (const char *devices = std::getenv("SHOAL_DOUBLE_DEVICES"))
    initial.devices = static_cast<int>(std::strtol(devices, nullptr, 10));
  if (const char *bytes = std::getenv("SHOAL_DOUBLE_BYTES"))
    initial.deviceBytes = std::stoll(bytes);
  if (const char *trouble = std::getenv("SHOAL_DOUBLE_TROUBLE"))
    initial.trouble = trouble;
  return initial;
}

Settings &settings() {
  static Settings current = initialSettings();
  return current;
}

Machine &machine() {
  static auto *only = new Machine;
  return *only;
}

int &currentDevice() {
  thread_local int device = 0;
  return device;
}

int64_t timesRun(const std::string &name) {
  Entry entry;
  return machine().counts[name];
}

std::string fault() {
  Entry entry;
  return machine().fault;
}

void reset() {
  Entry entry;
  machine().fault.clear();
  machine().counts.clear();
  machine().streams.clear();
  settings() = initialSettings();
}

bool require(bool holds, const std::string &otherwise) {
  if (!holds && isWell())
    machine().fault = "CUDA double: " + otherwise;
  return isWell();
}

void merge(Clock &into, const Clock &other) {
  for (auto [stream, position] : other)
    into[stream] = std::max(into[stream], position);
}

const Allocation *allocationOf(const void *start, int64_t bytes) {
  const auto *first = static_cast<const std::byte *>(start);
  auto next = machine().allocations.upper_bound(first);
  if (next == machine().allocations.begin())
    return nullptr;
  auto &[base, allocation] = *--next;
  return first - base <= allocation.bytes - bytes ? &allocation : nullptr;
}

bool checkLaunch(const std::string &name, cudaStream_t stream,
                 const std::vector<Access> &accesses) {
  if (!require(std::ranges::count(machine().streams, stream) == 1, name + " has no stream") ||
      !require(stream->device == currentDevice(), name + " is on a stream of another device"))
    return false;
  for (const Access &access : accesses) {
    const Allocation *allocation = allocationOf(access.start, access.bytes);
    if (access.bytes > 0 &&
        (!allocation || (allocation->device >= 0 && allocation->device != stream->device)))
      return require(false, name + " reaches outside its device's memory");
  }
  return true;
}

void enqueue(cudaStream_t stream, Task task) {
  task.hostClock = machine().hostClock;
  stream->pending.push_back(std::move(task));
}

void submit(cudaStream_t stream, std::function<void()> issue) {
  if (!stream->capture)
    return issue();
  stream->capture->nodes.push_back(std::move(issue));
  ++stream->captureClock[stream];
}

void submitWork(cudaStream_t stream, const std::string &name, const std::vector<Access> &accesses,
                const std::function<void()> &work) {
  submit(stream, [=] { enqueue(stream, {name, accesses, [work] { return work(), true; }}); });
}

void touch(cudaStream_t stream, const std::string &name, const Access &access) {
  if (access.bytes == 0)
    return;
  auto begin = [](const Access &range) { return reinterpret_cast<intptr_t>(range.start); };
  for (cudaStream_t other : machine().streams) {
    auto known = stream->clock.find(other);
    int64_t ordered = known == stream->clock.end() ? 0 : known->second;
    for (auto seen = other->history.rbegin();
         other != stream && seen != other->history.rend() && seen->position >= ordered; ++seen)
      if ((access.isWrite || seen->access.isWrite) &&
          begin(access) < begin(seen->access) + seen->access.bytes &&
          begin(seen->access) < begin(access) + access.bytes)
        require(false, concat("a missing event: ", name, " and ", seen->name,
                              " use the same memory on two streams, in no order"));
  }
  stream->history.push_back({access, stream->done, name});
}

bool advance(cudaStream_t stream, int64_t position) {
  while (stream->done < position && isWell()) {
    Task &task = stream->pending.front();
    merge(stream->clock, *task.hostClock);
    if (!task.run())
      return false;
    for (const Access &access : task.accesses)
      touch(stream, task.name, access);
    ++machine().counts[task.name];
    ++machine().progress;
    stream->clock[stream] = ++stream->done;
    stream->pending.pop_front();
  }
  return isWell();
}

bool settle(cudaStream_t stream, int64_t position) {
  while (!advance(stream, position)) {
    int64_t before = machine().progress;
    for (cudaStream_t other : machine().streams)
      if (auto next = std::ranges::find(other->pending, true, &Task::needsPeers);
          next != other->pending.end())
        advance(other, other->done + (next - other->pending.begin()) + 1);
    if (machine().progress == before)
      return false;
  }
  return true;
}

void learn(const Clock &clock) {
  auto known = std::make_shared<Clock>(*machine().hostClock);
  merge(*known, clock);
  std::erase_if(*known, [](const auto &entry) {
    return std::ranges::count(machine().streams, entry.first) == 0;
  });
  machine().hostClock = known;
}

} // namespace cuda_double

int64_t cudaDoubleTimesRun(const char *name) { return cuda_double::timesRun(name); }
void cudaDoubleSetTrouble(const char *name) { cuda_double::settings().trouble = name; }
