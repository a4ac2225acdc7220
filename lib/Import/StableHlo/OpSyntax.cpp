// The pretty form of nearly every op is a list of operands and `key = value` items, then its types.
#include "StableHlo/Syntax.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// What the pretty form calls an attribute of the generic form.
struct Alias {
  StringRef op, pretty, generic;
};

constexpr Alias aliases[] = {
    {"broadcast", "sizes", "broadcast_sizes"},
    {"broadcast_in_dim", "dims", "broadcast_dimensions"},
    {"concatenate", "dim", "dimension"},
    {"convolution", "stride", "window_strides"},
    {"convolution", "pad", "padding"},
    {"convolution", "lhs_dilate", "lhs_dilation"},
    {"convolution", "rhs_dilate", "rhs_dilation"},
    {"convolution", "reverse", "window_reversal"},
    {"dot", "precision", "precision_config"},
    {"dot_general", "precision", "precision_config"},
    {"dynamic_slice", "sizes", "slice_sizes"},
    {"get_dimension_size", "dim", "dimension"},
    {"iota", "dim", "iota_dimension"},
    {"pad", "low", "edge_padding_low"},
    {"pad", "high", "edge_padding_high"},
    {"pad", "interior", "interior_padding"},
    {"reverse", "dims", "dimensions"},
    {"rng_bit_generator", "algorithm", "rng_algorithm"},
    {"transpose", "dims", "permutation"},
};

class OpParser {
public:
  OpParser(OpAsmParser &parser, OperationState &state)
      : parser(parser), builder(parser.getBuilder()), state(state),
        name(state.name.stripDialect()) {}

  ParseResult parse() {
    if (state.name.getDialectNamespace() == "sdy")
      return parseAnnotation();
    if (name == "constant")
      return parseConstant();
    if (name == "reduce")
      return parseReduce();
    if (name == "return")
      return parseReturn();
    if (name == "while")
      return parseWhile();
    if (name == "optimization_barrier")
      return parseBarrier();
    return failure(parseItems() || parseAttributes() || parseSignature());
  }

private:
  using Argument = OpAsmParser::Argument;

  void set(StringRef key, Attribute value) {
    for (const Alias &alias : aliases)
      if (alias.op == name && alias.pretty == key)
        key = alias.generic;
    state.attributes.set(key, value);
  }

  void set(const NamedAttrList &fields) {
    for (NamedAttribute field : fields)
      set(field.getName(), field.getValue());
  }

  ParseResult parseAttributes() {
    NamedAttrList attributes;
    if (parser.parseOptionalAttrDict(attributes))
      return failure();
    set(attributes);
    return success();
  }

  ParseResult resolve(TypeRange types) {
    return parser.resolveOperands(operands, types, parser.getNameLoc(), state.operands);
  }

  ParseResult parseItems() {
    for (OptionalParseResult item = parseItem(); item.has_value(); item = parseItem())
      if (failed(*item))
        return failure();
    return success();
  }

  OptionalParseResult parseItem() {
    OpAsmParser::UnresolvedOperand operand;
    bool needsComma = std::exchange(followsOperand, false);
    if (OptionalParseResult result = parser.parseOptionalOperand(operand); result.has_value()) {
      if (needsComma)
        return parser.emitError(operand.location, "expected ',' between operands");
      followsOperand = true;
      operands.push_back(operand);
      return result;
    }
    if (succeeded(parser.parseOptionalComma()))
      return success();
    if (succeeded(parser.parseOptionalLParen()))
      return failure(parseItems() || parser.parseRParen());
    if (succeeded(parser.parseOptionalLSquare()))
      return name == "slice" ? parseRanges() : parseTupleIndex();
    if (StringRef word; succeeded(parser.parseOptionalKeyword(&word)))
      return parseAfterWord(word);
    if (StringAttr target; succeeded(parser.parseOptionalSymbolName(target))) {
      set("call_target_name", target);
      return success();
    }
    if (std::string text; succeeded(parser.parseOptionalString(&text))) {
      set("name", builder.getStringAttr(text));
      return success();
    }
    return std::nullopt;
  }

  ParseResult parseAfterWord(StringRef word) {
    if (failed(parser.parseOptionalEqual())) {
      set(operands.empty() ? "comparison_direction" : "compare_type", builder.getStringAttr(word));
      return success();
    }
    if (word == "batching_dims" || word == "contracting_dims")
      return parseDimensionPairs(word.drop_back(StringRef("_dims").size()));
    if (word == "format")
      return parseFloatFormat();
    NamedAttrList fields;
    Attribute value;
    if (word == "dim_numbers" ? parseConvolutionLayout(parser, fields) : parseValue(parser, value))
      return failure();
    if (auto dictionary = dyn_cast_if_present<DictionaryAttr>(value))
      fields = dictionary;
    else if (value)
      set(word, value);
    set(fields);
    return success();
  }

  /// `[0, 1] x [1, 2]`
  ParseResult parseDimensionPairs(StringRef kind) {
    Attribute left, right;
    if (parseValue(parser, left) || parser.parseKeyword("x") || parseValue(parser, right))
      return failure();
    set(("lhs_" + kind + "_dimensions").str(), left);
    set(("rhs_" + kind + "_dimensions").str(), right);
    return success();
  }

  /// `e5m10`
  ParseResult parseFloatFormat() {
    SMLoc loc = parser.getCurrentLocation();
    StringRef format;
    if (parser.parseKeyword(&format))
      return failure();
    int32_t exponent = 0, mantissa = 0;
    if (!format.consume_front("e") || format.consumeInteger(10, exponent) ||
        !format.consume_front("m") || format.getAsInteger(10, mantissa))
      return parser.emitError(loc, "expected a format such as e5m10");
    set("exponent_bits", builder.getI32IntegerAttr(exponent));
    set("mantissa_bits", builder.getI32IntegerAttr(mantissa));
    return success();
  }

  /// `start:limit:stride, ...]`
  ParseResult parseRanges() {
    SmallVector<int64_t> starts, limits, strides;
    auto parseRange = [&]() -> ParseResult {
      strides.push_back(1);
      return failure(
          parser.parseInteger(starts.emplace_back()) || parser.parseColon() ||
          parser.parseInteger(limits.emplace_back()) ||
          (succeeded(parser.parseOptionalColon()) && parser.parseInteger(strides.back())));
    };
    if (failed(parser.parseOptionalRSquare()) &&
        (parser.parseCommaSeparatedList(parseRange) || parser.parseRSquare()))
      return failure();
    set("start_indices", builder.getDenseI64ArrayAttr(starts));
    set("limit_indices", builder.getDenseI64ArrayAttr(limits));
    set("strides", builder.getDenseI64ArrayAttr(strides));
    return success();
  }

  ParseResult parseTupleIndex() {
    int32_t index = 0;
    if (parser.parseInteger(index) || parser.parseRSquare())
      return failure();
    set("index", builder.getI32IntegerAttr(index));
    return success();
  }

  ParseResult parseSignature() {
    SmallVector<Type> types;
    if (parser.parseColonTypeList(types))
      return failure();
    if (auto function = dyn_cast<FunctionType>(types.front()); function && types.size() == 1) {
      state.addTypes(function.getResults());
      return resolve(function.getInputs());
    }
    if (parser.parseOptionalArrowTypeList(state.types))
      return failure();
    if (!state.types.empty())
      return resolve(types);
    state.addTypes(types.back());
    return resolve(impliedOperandTypes(types));
  }

  /// The operand types of a short signature, whose last type is the result's.
  SmallVector<Type> impliedOperandTypes(ArrayRef<Type> written) {
    Type type = written.back();
    if (auto tuple = dyn_cast<TupleType>(type); tuple && name == "tuple")
      return SmallVector<Type>(tuple.getTypes());
    if (auto tensor = dyn_cast<TensorType>(type); tensor && name == "complex")
      if (auto complex = dyn_cast<ComplexType>(tensor.getElementType()))
        type = cast<ShapedType>(tensor).clone(complex.getElementType());
    SmallVector<Type> types(written.drop_back());
    while (types.size() < operands.size())
      types.push_back(type);
    return types;
  }

  ParseResult parseConstant() {
    TypedAttr value;
    if (parseAttributes() || parser.parseAttribute(value))
      return failure();
    set("value", value);
    state.addTypes(value.getType());
    return success();
  }

  /// `%a, %b {attributes} : type, type`, or nothing.
  ParseResult parseTypedOperands(SmallVectorImpl<Type> &types) {
    return failure(parser.parseOperandList(operands) || parseAttributes() ||
                   (!operands.empty() && parser.parseColonTypeList(types)) || resolve(types));
  }

  ParseResult parseReturn() {
    SmallVector<Type> types;
    return parseTypedOperands(types);
  }

  ParseResult parseBarrier() {
    if (parseAttributes())
      return failure();
    if (succeeded(parser.parseOptionalLParen()))
      return parser.parseRParen();
    return parseTypedOperands(state.types);
  }

  ParseResult parseWhile() {
    SmallVector<Argument> carries;
    if (parser.parseAssignmentList(carries, operands) ||
        parser.parseOptionalColonTypeList(state.types) || resolve(state.types) ||
        parser.parseOptionalAttrDictWithKeyword(state.attributes))
      return failure();
    for (auto [carry, type] : llvm::zip_equal(carries, state.types))
      carry.type = type;
    return failure(parser.parseKeyword("cond") || parser.parseRegion(*state.addRegion(), carries) ||
                   parser.parseKeyword("do") || parser.parseRegion(*state.addRegion(), carries));
  }

  ParseResult parseReduce() {
    SmallVector<OpAsmParser::UnresolvedOperand> inits;
    auto parseInput = [&]() -> ParseResult {
      return failure(parser.parseLParen() || parser.parseOperand(operands.emplace_back()) ||
                     parser.parseKeyword("init") || parser.parseColon() ||
                     parser.parseOperand(inits.emplace_back()) || parser.parseRParen());
    };
    if (parser.parseCommaSeparatedList(parseInput))
      return failure();
    operands.append(inits);

    StringRef combiner;
    Attribute dimensions;
    if ((succeeded(parser.parseOptionalKeyword("applies")) && parser.parseKeyword(&combiner)) ||
        parser.parseKeyword("across") || parser.parseKeyword("dimensions") || parser.parseEqual() ||
        parseValue(parser, dimensions) || parseAttributes() || parseSignature())
      return failure();
    set("dimensions", dimensions);
    return combiner.empty() ? parseReducer(inits.size()) : buildReducer(combiner);
  }

  /// `reducer(%a0, %x0) (%a1, %x1) {...}`, whose block takes `%a0, %a1, %x0, %x1`.
  ParseResult parseReducer(size_t count) {
    if (parser.parseKeyword("reducer"))
      return failure();
    SmallVector<Argument> arguments(2 * count);
    for (size_t i = 0; i < count; ++i)
      if (parser.parseLParen() || parser.parseArgument(arguments[i], /*allowType=*/true) ||
          parser.parseComma() || parser.parseArgument(arguments[count + i], /*allowType=*/true) ||
          parser.parseRParen())
        return failure();
    return parser.parseRegion(*state.addRegion(), arguments);
  }

  ParseResult buildReducer(StringRef combiner) {
    if (!combiner.starts_with("stablehlo.") && !combiner.starts_with("mhlo."))
      return parser.emitError(parser.getNameLoc(), "can apply only a StableHLO op, not ")
             << combiner;
    Type type = state.operands.back().getType();
    Location loc = state.location;
    OpBuilder body(builder.getContext());
    Block *block = body.createBlock(state.addRegion(), {}, {type, type}, {loc, loc});
    Operation *op = body.create(loc, body.getStringAttr(combiner), block->getArguments(), type);
    body.create(loc, body.getStringAttr(combiner.split('.').first + ".return"), op->getResults());
    return success();
  }

  /// Shardy's meshes and constraints. What they state is kept as text.
  ParseResult parseAnnotation() {
    if (name == "constant")
      return parseConstant();
    if (name == "mesh") {
      StringAttr symbol;
      return failure(parser.parseSymbolName(symbol) || parser.parseEqual() || parseAngled() ||
                     parseAttributes());
    }
    if (name != "sharding_constraint" && name != "reshard")
      return parser.emitError(parser.getNameLoc(),
                              "Shoal partitions a step itself, and cannot "
                              "import this op; export the step for one device");
    return failure(parser.parseOperand(operands.emplace_back()) || parseAngled() ||
                   parseAttributes() || parseSignature());
  }

  ParseResult parseAngled() {
    const char *start = parser.getCurrentLocation().getPointer();
    if (parser.parseLess())
      return failure();
    while (failed(parser.parseOptionalGreater()))
      if (!skipToken())
        return parser.emitError(parser.getCurrentLocation(), "expected '>'");
    set(name == "mesh" ? "mesh" : "sharding",
        builder.getStringAttr(StringRef(start, parser.getCurrentLocation().getPointer() - start)));
    return success();
  }

  bool skipToken() {
    std::string text;
    StringAttr symbol;
    APInt number;
    return !parser.parseOptionalLSquare() || !parser.parseOptionalRSquare() ||
           !parser.parseOptionalLBrace() || !parser.parseOptionalRBrace() ||
           !parser.parseOptionalLParen() || !parser.parseOptionalRParen() ||
           !parser.parseOptionalComma() || !parser.parseOptionalColon() ||
           !parser.parseOptionalEqual() || !parser.parseOptionalQuestion() ||
           !parser.parseOptionalKeywordOrString(&text) || !parser.parseOptionalSymbolName(symbol) ||
           parser.parseOptionalInteger(number).has_value();
  }

  OpAsmParser &parser;
  Builder &builder;
  OperationState &state;
  StringRef name;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  bool followsOperand = false;
};

} // namespace

ParseResult parseSourceOp(OpAsmParser &parser, OperationState &state) {
  return OpParser(parser, state).parse();
}

} // namespace shoal::importer
