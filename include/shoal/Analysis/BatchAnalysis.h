#ifndef SHOAL_ANALYSIS_BATCHANALYSIS_H
#define SHOAL_ANALYSIS_BATCHANALYSIS_H

#include "shoal/Analysis/DimensionClass.h"

namespace shoal {

/// The classes that carry the batch: usually one, but two towers that never meet row by row have
/// one each. If the user has `named` batch dimensions, it is their classes.
std::vector<DimensionClass> findBatch(mlir::func::FuncOp step, llvm::ArrayRef<ValuePart> named,
                                      RuleCache &rules);

} // namespace shoal

#endif // SHOAL_ANALYSIS_BATCHANALYSIS_H
