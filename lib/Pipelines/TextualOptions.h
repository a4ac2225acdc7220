// The compiler's options as members of a pass, or of a pipeline's options.
#ifndef SHOAL_LIB_PIPELINES_TEXTUALOPTIONS_H
#define SHOAL_LIB_PIPELINES_TEXTUALOPTIONS_H

#include "shoal/runtime/CompileOptions.h"

#define SHOAL_TEXTUAL_OPTION(Type, member, usual, name, flag, syntax, valueName, help)             \
  Option<Type> member{*this, name, llvm::cl::desc(help), llvm::cl::init(usual)};

/// For the braces of AnalysisOptions or PlanOptions, where `text` has the members.
#define SHOAL_READ_OPTION(Type, member, ...) text.member,

#endif // SHOAL_LIB_PIPELINES_TEXTUALOPTIONS_H
