#ifndef SHOAL_LIB_PIPELINES_DIAGNOSTICLOG_H
#define SHOAL_LIB_PIPELINES_DIAGNOSTICLOG_H

#include "mlir/IR/Diagnostics.h"

namespace shoal {

/// While it lives, collects a context's diagnostics as lines of "file:line:column: error: ...".
class DiagnosticLog {
public:
  /// `fileName` stands for the place of a diagnostic that has none.
  DiagnosticLog(mlir::MLIRContext *context, std::string fileName);

  /// The first error, with its notes. Later ones mostly follow from it.
  const std::string &getError() const { return error; }
  /// Remarks and warnings.
  const std::vector<std::string> &getRemarks() const { return remarks; }

private:
  void record(mlir::Diagnostic &diagnostic);
  std::string format(mlir::Diagnostic &diagnostic, llvm::StringRef severity) const;

  std::string fileName, error;
  std::vector<std::string> remarks;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace shoal

#endif // SHOAL_LIB_PIPELINES_DIAGNOSTICLOG_H
