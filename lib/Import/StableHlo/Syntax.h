// No StableHLO library is packaged for a released LLVM. So its dialects are stand-ins with no
// registered ops, whose hooks let MLIR's own parser read the text.
#ifndef SHOAL_IMPORT_STABLEHLO_SYNTAX_H
#define SHOAL_IMPORT_STABLEHLO_SYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace shoal::importer {

void registerSourceDialects(mlir::DialectRegistry &registry);

/// Whether `op` belongs to StableHLO or one of the dialects that come with it.
bool isSourceOp(mlir::Operation *op);

bool isToken(mlir::Type type);

/// Finds an attribute of a source op by its name in the generic form. The fields of structures,
/// such as dimension numbers, count as attributes of the op.
mlir::Attribute findAttribute(mlir::Operation *op, llvm::StringRef name);

/// Parses the pretty form of any source op.
mlir::ParseResult parseSourceOp(mlir::OpAsmParser &parser, mlir::OperationState &state);

/// Parses an integer, a word (as a string), `[values]` (as an array) or `<key = value, ...>` and
/// `{key = value, ...}` (as a dictionary).
mlir::ParseResult parseValue(mlir::AsmParser &parser, mlir::Attribute &value);

/// Parses `key = value, ...`, which may be empty.
mlir::ParseResult parseFields(mlir::AsmParser &parser, mlir::NamedAttrList &fields);

/// Parses `[b, 0, f]x[0, i, o]->[b, 0, f]`, or its raw form, into dimension numbers.
mlir::ParseResult parseConvolutionLayout(mlir::AsmParser &parser, mlir::NamedAttrList &fields);

/// Whether it is a composite that has an op of ours, and so is not inlined.
bool isOwnComposite(mlir::Operation *op);

} // namespace shoal::importer

#endif // SHOAL_IMPORT_STABLEHLO_SYNTAX_H
