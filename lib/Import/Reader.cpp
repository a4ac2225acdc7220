#include "shoal/Import/Import.h"
#include "shoal/Import/StepText.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;

namespace {

/// MLIR's parser recurses once for each open bracket.
constexpr int maxNesting = 200;
/// Printing an alias recurses through those that it names.
constexpr int maxAliasChain = 10'000;
/// It also makes room for all results up to the one that a use names.
constexpr uint64_t maxResults = 100'000;
constexpr uint64_t maxFileBytes = uint64_t{2} << 30;

constexpr StringLiteral byteOrderMark = "\xEF\xBB\xBF";

/// Names what `text` is, if it is a format that people mistake for MLIR text.
std::optional<StringRef> foreignFormat(StringRef text) {
  if (shoal::isBytecode(text))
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

struct Excess {
  size_t position;
  std::string message;
};

/// Follows how deep the definitions of `#name` and `!name` refer to each other.
class AliasChains {
public:
  /// `rest` starts at the sigil. Returns the length of the chain that is being defined.
  int meet(StringRef rest, bool isOutermost) {
    size_t size = 1 + rest.drop_front()
                          .take_while([](char c) {
                            return llvm::isAlnum(c) || StringRef("_$.-").contains(c);
                          })
                          .size();
    StringRef name = rest.take_front(size);
    if (isOutermost && rest.drop_front(size).ltrim().starts_with("="))
      defined = name;
    else if (int length = lengths.lookup(name) + 1; length > lengths.lookup(defined))
      lengths[defined] = length;
    return lengths.lookup(defined);
  }

  /// Only ops have values, so the definition has ended.
  void meetValue() { defined = {}; }

private:
  llvm::StringMap<int> lengths;
  StringRef defined;
};

/// The first thing that would exhaust the stack or the memory of MLIR's parser.
std::optional<Excess> findExcess(StringRef text) {
  int depth = 0, signs = 0;
  AliasChains aliases;
  for (size_t i = 0; i < text.size(); ++i) {
    if ((text[i] == '#' || text[i] == '!') &&
        aliases.meet(text.substr(i), depth == 0) > maxAliasChain)
      return Excess{i, ("aliases are chained more than " + Twine(maxAliasChain) + " deep").str()};
    // It recurses for each minus sign in a row as well.
    if (!llvm::isSpace(text[i]) && text[i] != '/' && text[i] != '(')
      signs = text[i] == '-' ? signs + 1 : 0;
    if (signs > maxNesting)
      return Excess{i, ("signs are nested more than " + Twine(maxNesting) + " deep").str()};
    switch (text[i]) {
    case '%':
      aliases.meetValue();
      break;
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
        return Excess{i, ("brackets are nested more than " + Twine(maxNesting) + " deep").str()};
      break;
    case '#':
      if (StringRef digits = text.substr(i + 1).take_while(llvm::isDigit); !digits.empty())
        if (uint64_t number = 0; digits.getAsInteger(10, number) || number >= maxResults)
          return Excess{i, ("an op may have at most " + Twine(maxResults) + " results").str()};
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

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> shoal::readStepFile(StringRef path) {
  namespace fs = llvm::sys::fs;
  StringRef name = path == "-" ? "<stdin>" : path;
  auto refuse = [&](const Twine &reason) {
    return llvm::createStringError(name + ": error: " + reason);
  };
  auto tooLarge = [&] {
    return refuse("a step may have at most 2 GiB; make its large constants arguments");
  };
  if (uint64_t size = 0; path != "-" && !fs::file_size(path, size) && size > maxFileBytes)
    return tooLarge();
  llvm::Expected<fs::file_t> file =
      path == "-" ? fs::getStdinHandle() : fs::openNativeFileForRead(path);
  if (!file)
    return refuse("cannot read the file: " + toString(file.takeError()));
  llvm::scope_exit close([&] { (void)(path != "-" && fs::closeFile(*file)); });

  // In pieces, since a stream may never end.
  std::string text;
  std::vector<char> piece(1 << 20);
  while (text.size() <= maxFileBytes) {
    llvm::Expected<size_t> count = fs::readNativeFile(*file, piece);
    if (!count)
      return refuse("cannot read the file: " + toString(count.takeError()));
    text.append(piece.data(), *count);
    bool isBinary = StringRef(piece.data(), *count).contains('\0') && !isBytecode(text);
    if (*count == 0 || isBinary) {
      StringRef content = text;
      content.consume_front(byteOrderMark);
      return llvm::MemoryBuffer::getMemBufferCopy(content, name);
    }
  }
  return tooLarge();
}

bool shoal::isBytecode(StringRef text) { return text.starts_with("ML\xEFR"); }

LogicalResult shoal::checkStepText(const llvm::MemoryBuffer &buffer, MLIRContext *context) {
  StringRef name = buffer.getBufferIdentifier(), text = buffer.getBuffer();
  if (std::optional<StringRef> format = foreignFormat(text))
    return emitError(FileLineColLoc::get(context, name, 0, 0))
           << "this is " << *format << ", but Shoal reads MLIR as UTF-8 text; in JAX, write "
           << "`jax.jit(step).lower(*args).as_text()` to a file";
  if (std::optional<Excess> excess = findExcess(text)) {
    StringRef before = text.take_front(excess->position);
    size_t line = before.count('\n') + 1, column = before.size() - before.rfind('\n');
    return emitError(FileLineColLoc::get(context, name, line, column)) << excess->message;
  }
  return success();
}

OwningOpRef<ModuleOp> shoal::readModule(llvm::SourceMgr &sourceMgr, MLIRContext *context) {
  DialectRegistry registry;
  registerImportDialects(registry);
  context->appendDialectRegistry(registry);

  const llvm::MemoryBuffer *buffer = sourceMgr.getMemoryBuffer(sourceMgr.getMainFileID());
  if (failed(checkStepText(*buffer, context)))
    return nullptr;
  StringRef text = buffer->getBuffer();
  text.consume_front(byteOrderMark);
  llvm::SourceMgr source;
  source.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, buffer->getBufferIdentifier()),
                            SMLoc());
  return parseSourceFile<ModuleOp>(source, ParserConfig(context));
}
