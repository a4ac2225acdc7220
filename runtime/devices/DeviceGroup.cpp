// What all of a device group's calls share. The calls are in Broadcast.cpp, ReduceAdd.cpp and
// ScatterGather.cpp.
#include "shoal/runtime/DeviceGroup.h"

#include "shoal/runtime/Gpu.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <map>
#include <set>

namespace shoal::runtime {

/// Communicators are slow to make, so those of each list of GPUs are kept.
class DeviceGroup::Nccl {
public:
  explicit Nccl(const GpuModule &module) : module(module) {}

  const GpuModule &module;

  Status run(const DeviceList &gpus, const std::vector<Call> &calls) {
    auto team = teams.find(gpus);
    if (team == teams.end()) {
      SHOAL_LET(threads, ThreadPool::create(std::ssize(gpus)));
      SHOAL_LET(collectives, module.connect({{{"devices", std::ssize(gpus)}}, {{0}}}, *job, gpus));
      team = teams.emplace(gpus, Team{std::move(threads), std::move(collectives)}).first;
    }
    std::vector<Status> outcomes(gpus.size());
    team->second.threads->runOnAll(
        [&](int64_t rank) { outcomes[rank] = team->second.collectives->run(rank, calls[rank]); });
    auto failed = std::ranges::find(outcomes, false, &Status::ok);
    if (failed == outcomes.end())
      return {};
    teams.erase(team);
    return *failed;
  }

private:
  struct Team {
    std::unique_ptr<ThreadPool> threads;
    std::unique_ptr<GpuCollectives> collectives;
  };

  std::unique_ptr<Job> job = startLocalJob();
  std::map<DeviceList, Team> teams;
};

Result<DeviceGroup> DeviceGroup::openGpus() {
  SHOAL_LET(module, loadGpuModule());
  SHOAL_LET(count, module->deviceCount());
  DeviceGroup group;
  group.host = makeHostDevice();
  group.nccl = std::make_shared<Nccl>(*module);
  for (int64_t index = 0; index < count; ++index) {
    SHOAL_LET(device, module->openDevice(index));
    group.devices.push_back(device);
  }
  return group;
}

Result<DeviceGroup> DeviceGroup::openCpus(int64_t count) {
  constexpr int64_t maxDevices = 1 << 16;
  if (count < 1 || count > maxDevices)
    return makeError("a group has 1 to ", maxDevices, " devices, not ", count);
  DeviceGroup group;
  group.host = makeHostDevice();
  for (int64_t index = 0; index < count; ++index)
    group.devices.push_back(makeHostDevice(index));
  return group;
}

Result<std::shared_ptr<Device>> DeviceGroup::device(int64_t index) const {
  return index == Device::hostIndex ? host : target(index);
}

Result<std::shared_ptr<Device>> DeviceGroup::target(int64_t index) const {
  if (index < 0 || index >= size())
    return makeError("there is no device ", index, "; the group has 0 to ", size() - 1);
  return devices[index];
}

Result<int64_t> DeviceGroup::indexOf(std::string_view name) const {
  if (name == host->name())
    return Device::hostIndex;
  for (const auto &device : devices)
    if (name == device->name() || (nccl && name == concat("cuda:", device->index())))
      return device->index();
  return makeError("there is no device ", quote(name), "; the group has the host and ",
                   devices.front()->name(), " to ", devices.back()->name());
}

Result<int64_t> DeviceGroup::orCurrent(std::optional<int64_t> destination) const {
  return destination || !nccl ? destination.value_or(0) : nccl->module.currentDevice();
}

bool DeviceGroup::holds(const DeviceTensor &tensor) const {
  return std::ranges::count(devices, tensor.device) > 0;
}

Status DeviceGroup::checkSource(const DeviceTensor &source) const {
  SHOAL_TRY(checkTensor(source));
  if (!holds(source) && source.device->index() != Device::hostIndex)
    return makeError("the tensor is on another group's ", source.device->name());
  return {};
}

Status DeviceGroup::checkOnDevices(const DeviceTensors &tensors, std::string_view role) const {
  if (tensors.empty())
    return makeError("at least one ", role, " is needed");
  for (size_t index = 0; index < tensors.size(); ++index) {
    SHOAL_TRY(checkSource(tensors[index]).within(role, " ", index));
    if (!holds(tensors[index]))
      return makeError(role, " ", index, " is on the host; it must be on a device");
  }
  return {};
}

/// Waits even after an error, since the caller is about to free what the devices use.
Status DeviceGroup::finish(Status started) const {
  for (const auto &device : devices)
    if (Status status = device->synchronize(); started.ok())
      started = status;
  return started;
}

bool DeviceGroup::suitsNccl(const DeviceTensors &tensors) const {
  std::set<int64_t> seen;
  return nccl && tensors.size() > 1 &&
         std::ranges::all_of(tensors, [&](const DeviceTensor &tensor) {
           return holds(tensor) && !tensor.sparse && tensor.isContiguous() &&
                  seen.insert(tensor.device->index()).second;
         });
}

/// Entry i of both lists belongs to one GPU; a tensor without memory stands for no buffer.
Status DeviceGroup::runOnNccl(CollectiveKind kind, const DeviceTensors &sources,
                              const DeviceTensors &targets, int64_t root) {
  // Sorted, so that one set of GPUs needs one set of communicators.
  std::map<int64_t, size_t> positions;
  for (size_t index = 0; index < sources.size(); ++index)
    positions[sources[index].device->index()] = index;
  int64_t rootRank =
      std::distance(positions.begin(), positions.find(sources[root].device->index()));
  DeviceList gpus;
  std::vector<Call> calls;
  for (auto [gpu, index] : positions) {
    const DeviceTensor &source = sources[index];
    gpus.push_back(gpu);
    calls.push_back({.kind = kind,
                     .buffers = {{source.data.get(), targets[index].data.get(), source.type, 1,
                                  source.elements()}},
                     .root = rootRank});
  }
  return nccl->run(gpus, calls);
}

} // namespace shoal::runtime
