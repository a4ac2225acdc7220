#include "StableHlo/Syntax.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// Structures become dictionaries and enumerations their value's name. The rest is kept as text.
Attribute parseSourceAttribute(DialectAsmParser &parser) {
  Builder &builder = parser.getBuilder();
  StringRef text = parser.getFullSymbolSpec();
  StringRef kind = text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  if (llvm::is_contained({"conv", "dot", "gather", "ragged_dot", "scatter"}, kind)) {
    NamedAttrList fields;
    if (parser.parseKeyword(kind) || parser.parseLess() ||
        (kind == "conv" ? parseConvolutionLayout(parser, fields) : parseFields(parser, fields)) ||
        parser.parseGreater())
      return {};
    return fields.getDictionary(builder.getContext());
  }
  return builder.getStringAttr(text.drop_front(kind.size()).trim(" <>"));
}

class SourceDialect : public Dialect {
public:
  SourceDialect(StringRef name, MLIRContext *context, TypeID id) : Dialect(name, context, id) {
    allowUnknownOperations();
    allowUnknownTypes();
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(parseSourceOp);
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return parseSourceAttribute(parser);
  }
};

constexpr std::array<StringLiteral, 4> dialectNames = {"stablehlo", "chlo", "mhlo", "sdy"};

template <size_t Index>
struct NamedDialect : SourceDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NamedDialect)

  static constexpr StringLiteral getDialectNamespace() { return dialectNames[Index]; }

  explicit NamedDialect(MLIRContext *context)
      : SourceDialect(getDialectNamespace(), context, TypeID::get<NamedDialect>()) {}
};

Attribute findField(DictionaryAttr fields, StringRef name) {
  if (!fields)
    return {};
  if (Attribute found = fields.get(name))
    return found;
  for (NamedAttribute field : fields)
    if (Attribute found = findField(dyn_cast<DictionaryAttr>(field.getValue()), name))
      return found;
  return {};
}

} // namespace

void registerSourceDialects(DialectRegistry &registry) {
  registry.insert<NamedDialect<0>, NamedDialect<1>, NamedDialect<2>, NamedDialect<3>>();
}

bool isSourceOp(Operation *op) {
  return !op->isRegistered() &&
         llvm::is_contained(dialectNames, op->getName().getDialectNamespace());
}

bool isToken(Type type) {
  auto opaque = dyn_cast<OpaqueType>(type);
  return opaque && opaque.getTypeData() == "token";
}

bool isOwnComposite(Operation *op) {
  auto name = dyn_cast_if_present<StringAttr>(
      op->getName().stripDialect() == "composite" ? findAttribute(op, "name") : Attribute());
  return name && (name == "shoal.attention" || name == "shoal.attention_grad");
}

Attribute findAttribute(Operation *op, StringRef name) {
  if (Attribute found = findField(op->getRawDictionaryAttrs(), name))
    return found;
  return findField(dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute()), name);
}

} // namespace shoal::importer
