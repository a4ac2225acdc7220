#ifndef SHOAL_LIB_CODEGEN_BUDGET_REPEATING_H
#define SHOAL_LIB_CODEGEN_BUDGET_REPEATING_H

#include "Budget/Eviction.h"
#include "shoal/Codegen/Codegen.h"

namespace shoal::codegen {

/// Writes a plan into the step, which uses the timeline up. Adds to the note of each argument.
void applyRepeats(const Timeline &timeline, const Repeats &repeats,
                  MutableArrayRef<WeightNote> notes);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_BUDGET_REPEATING_H
