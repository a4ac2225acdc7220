#include "DiagnosticLog.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace shoal {

DiagnosticLog::DiagnosticLog(MLIRContext *context, std::string fileName)
    : fileName(std::move(fileName)),
      handler(context, [this](Diagnostic &diagnostic) { record(diagnostic); }) {}

void DiagnosticLog::record(Diagnostic &diagnostic) {
  DiagnosticSeverity severity = diagnostic.getSeverity();
  if (severity != DiagnosticSeverity::Error) {
    remarks.push_back(
        format(diagnostic, severity == DiagnosticSeverity::Warning ? "warning" : "remark"));
    return;
  }
  if (!error.empty())
    return;
  error = format(diagnostic, "error");
  for (Diagnostic &note : diagnostic.getNotes())
    error += "\n" + format(note, "note");
}

std::string DiagnosticLog::format(Diagnostic &diagnostic, StringRef severity) const {
  std::string place = fileName;
  if (auto location = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>())
    if (location.getLine() > 0)
      place = llvm::formatv("{0}:{1}:{2}", location.getFilename().getValue(), location.getLine(),
                            location.getColumn());
  return llvm::formatv("{0}: {1}: {2}", place, severity, diagnostic.str());
}

} // namespace shoal
