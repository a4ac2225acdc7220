// What the tools do to a step's file before MLIR's parser sees it.
#ifndef SHOAL_IMPORT_STEPTEXT_H
#define SHOAL_IMPORT_STEPTEXT_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace shoal {

/// Reads a file or "-", without its byte-order mark. Of a binary file it may read only the start.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readStepFile(llvm::StringRef path);

bool isBytecode(llvm::StringRef text);

/// Refuses other formats, and nesting that would overflow the parser's stack.
llvm::LogicalResult checkStepText(const llvm::MemoryBuffer &buffer, mlir::MLIRContext *context);

} // namespace shoal

#endif // SHOAL_IMPORT_STEPTEXT_H
