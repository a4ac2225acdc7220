#include "StableHlo/Syntax.h"

using namespace mlir;

namespace shoal::importer {
namespace {

ParseResult parseRestOfList(AsmParser &parser, Attribute &value) {
  SmallVector<Attribute> elements;
  if (failed(parser.parseOptionalRSquare()) && (parser.parseCommaSeparatedList([&] {
        return parseValue(parser, elements.emplace_back());
      }) || parser.parseRSquare()))
    return failure();
  value = parser.getBuilder().getArrayAttr(elements);
  return success();
}

struct LayoutLetter {
  StringRef letter, field;
};

/// Parses one tensor's layout, such as `[b, 0, 1, f]`.
ParseResult parseLayout(AsmParser &parser, StringRef tensor, ArrayRef<LayoutLetter> letters,
                        NamedAttrList &fields) {
  SMLoc loc = parser.getCurrentLocation();
  Builder &builder = parser.getBuilder();
  Attribute list;
  if (parser.parseLSquare() || parseRestOfList(parser, list))
    return failure();
  ArrayRef<Attribute> labels = cast<ArrayAttr>(list).getValue();
  auto positionOf = [&](Attribute label) { return llvm::find(labels, label) - labels.begin(); };

  SmallVector<int64_t> positions;
  for (const LayoutLetter &letter : letters) {
    positions.push_back(positionOf(builder.getStringAttr(letter.letter)));
    fields.set((tensor + letter.field).str(), builder.getI64IntegerAttr(positions.back()));
  }
  for (int64_t spatial = 0; positions.size() < labels.size(); ++spatial)
    positions.push_back(positionOf(builder.getI64IntegerAttr(spatial)));
  if (llvm::is_contained(positions, std::ssize(labels)))
    return parser.emitError(loc) << "the " << tensor << " layout needs '" << letters[0].letter
                                 << "', '" << letters[1].letter
                                 << "' and each spatial dimension from 0 on, once each";
  fields.set((tensor + "_spatial_dimensions").str(),
             builder.getDenseI64ArrayAttr(ArrayRef(positions).drop_front(2)));
  return success();
}

} // namespace

ParseResult parseValue(AsmParser &parser, Attribute &value) {
  Builder &builder = parser.getBuilder();
  if (succeeded(parser.parseOptionalLSquare()))
    return parseRestOfList(parser, value);

  bool isAngled = succeeded(parser.parseOptionalLess());
  if (isAngled || succeeded(parser.parseOptionalLBrace())) {
    NamedAttrList fields;
    if (parseFields(parser, fields) || (isAngled ? parser.parseGreater() : parser.parseRBrace()))
      return failure();
    value = fields.getDictionary(builder.getContext());
    return success();
  }

  StringRef word;
  if (succeeded(parser.parseOptionalKeyword(&word))) {
    if (word == "true" || word == "false")
      value = builder.getBoolAttr(word == "true");
    else
      value = builder.getStringAttr(word);
    return success();
  }
  // As an attribute, an integer would take the op's signature for its own type.
  int64_t number = 0;
  if (OptionalParseResult result = parser.parseOptionalInteger(number); result.has_value()) {
    value = builder.getI64IntegerAttr(number);
    return *result;
  }
  return parser.parseAttribute(value);
}

ParseResult parseFields(AsmParser &parser, NamedAttrList &fields) {
  StringRef key;
  while (succeeded(parser.parseOptionalKeyword(&key))) {
    Attribute value;
    if (parser.parseEqual() || parseValue(parser, value))
      return failure();
    fields.set(key, value);
    if (failed(parser.parseOptionalComma()))
      break;
  }
  return success();
}

ParseResult parseConvolutionLayout(AsmParser &parser, NamedAttrList &fields) {
  if (succeeded(parser.parseOptionalKeyword("raw")))
    return parseFields(parser, fields);
  const LayoutLetter data[] = {{"b", "_batch_dimension"}, {"f", "_feature_dimension"}};
  const LayoutLetter kernel[] = {{"o", "_output_feature_dimension"},
                                 {"i", "_input_feature_dimension"}};
  return failure(parseLayout(parser, "input", data, fields) || parser.parseKeyword("x") ||
                 parseLayout(parser, "kernel", kernel, fields) || parser.parseArrow() ||
                 parseLayout(parser, "output", data, fields));
}

} // namespace shoal::importer
