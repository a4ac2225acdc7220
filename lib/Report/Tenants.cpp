#include "shoal/Report/Report.h"

#include "llvm/ADT/STLExtras.h"

#include <map>

namespace shoal {

std::vector<const Tenant *> findTenantsAtPeak(std::span<const Tenant> tenants) {
  std::map<int64_t, int64_t> changes;
  for (const Tenant &tenant : tenants) {
    changes[tenant.first] += tenant.sizeBytes;
    changes[tenant.last + 1] -= tenant.sizeBytes;
  }
  int64_t taken = 0, most = 0, peak = 0;
  for (auto [time, change] : changes) {
    taken += change;
    if (taken > most) {
      most = taken;
      peak = time;
    }
  }
  std::vector<const Tenant *> alive;
  for (const Tenant &tenant : tenants)
    if (tenant.first <= peak && peak <= tenant.last)
      alive.push_back(&tenant);
  llvm::stable_sort(alive,
                    [](const Tenant *a, const Tenant *b) { return a->sizeBytes > b->sizeBytes; });
  return alive;
}

} // namespace shoal
