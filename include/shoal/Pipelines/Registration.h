#ifndef SHOAL_PIPELINES_REGISTRATION_H
#define SHOAL_PIPELINES_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace shoal {

/// Adds every dialect that Shoal reads or writes, with its sharding rules.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes Shoal's passes and pipelines known by name.
void registerPasses();

} // namespace shoal

#endif // SHOAL_PIPELINES_REGISTRATION_H
