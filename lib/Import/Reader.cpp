#include "shoal/Import/Import.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

namespace {

/// MLIR's parser recurses once for each open bracket.
constexpr int maxNesting = 200;

constexpr StringLiteral byteOrderMark = "\xEF\xBB\xBF";

/// Names what `text` is, if it is a format that people mistake for MLIR text.
std::optional<StringRef> foreignFormat(StringRef text) {
  if (text.starts_with("ML\xEFR"))
    return "MLIR bytecode";
  if (text.ltrim().starts_with("HloModule"))
    return "an HLO dump";
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return "UTF-16 text";
  if (text.contains('\0'))
    return "a binary file";
  return std::nullopt;
}

/// The position of the quote that closes the string opened at `start`.
size_t endOfString(StringRef text, size_t start) {
  size_t i = start + 1;
  while (i < text.size() && text[i] != '"')
    i += text[i] == '\\' ? 2 : 1;
  return i;
}

/// The position of the first bracket that is nested too deeply.
std::optional<size_t> findDeepNesting(StringRef text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    switch (text[i]) {
    case '"':
      i = endOfString(text, i);
      break;
    case '/':
      if (text.substr(i).starts_with("//"))
        i = std::min(text.find('\n', i), text.size());
      break;
    case '-':
      i += text.substr(i).starts_with("->") ? 1 : 0;
      break;
    case '(':
    case '[':
    case '{':
    case '<':
      if (++depth > maxNesting)
        return i;
      break;
    case ')':
    case ']':
    case '}':
    case '>':
      depth = std::max(depth - 1, 0);
      break;
    default:
      break;
    }
  }
  return std::nullopt;
}

} // namespace

OwningOpRef<ModuleOp> shoal::readModule(llvm::SourceMgr &sourceMgr, MLIRContext *context) {
  DialectRegistry registry;
  registerImportDialects(registry);
  context->appendDialectRegistry(registry);

  const llvm::MemoryBuffer *buffer = sourceMgr.getMemoryBuffer(sourceMgr.getMainFileID());
  StringRef name = buffer->getBufferIdentifier(), text = buffer->getBuffer();
  if (std::optional<StringRef> format = foreignFormat(text)) {
    emitError(FileLineColLoc::get(context, name, 0, 0))
        << "this is " << *format << ", but Shoal reads MLIR as UTF-8 text; in JAX, write "
        << "`jax.jit(step).lower(*args).as_text()` to a file";
    return nullptr;
  }
  if (std::optional<size_t> position = findDeepNesting(text)) {
    auto [line, column] =
        sourceMgr.getLineAndColumn(SMLoc::getFromPointer(text.data() + *position));
    emitError(FileLineColLoc::get(context, name, line, column))
        << "brackets are nested more than " << maxNesting << " deep";
    return nullptr;
  }

  text.consume_front(byteOrderMark);
  llvm::SourceMgr source;
  source.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, name), SMLoc());
  return parseSourceFile<ModuleOp>(source, ParserConfig(context));
}
