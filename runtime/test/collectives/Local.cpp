#include "test/collectives/Conformance.h"

namespace shoal::runtime {

const BackEnd &backEnd() {
  static const BackEnd local{.connect = connectLocal};
  return local;
}

} // namespace shoal::runtime
