// A plugin for clang-tidy. Some checks walk every declaration of the system's headers, only for
// their findings there to be dropped. This has them walk the project's declarations alone.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

class Narrower : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> own;
    // What is not yet loaded lies in a precompiled header, and those hold only the system's.
    for (Decl *declaration : context.getTranslationUnitDecl()->noload_decls())
      if (!context.getSourceManager().isInSystemHeader(declaration->getLocation()))
        own.push_back(declaration);
    context.setTraversalScope(own);
  }
};

class Plugin : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override {
    return std::make_unique<Narrower>();
  }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<Plugin> registration("shoal-tidy-scope", "Skip system headers");

} // namespace
