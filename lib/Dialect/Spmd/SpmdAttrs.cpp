#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace shoal::spmd;

#define GET_ATTRDEF_CLASSES
#include "shoal/Dialect/Spmd/SpmdAttrs.cpp.inc"

void SpmdDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "shoal/Dialect/Spmd/SpmdAttrs.cpp.inc"
      >();
}

static ParseResult parseShard(AsmParser &parser, Shard &shard) {
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseInteger(shard.dim))
    return failure();
  while (succeeded(parser.parseOptionalComma())) {
    bool isOuter = succeeded(parser.parseOptionalKeyword("outer"));
    if ((!isOuter && parser.parseKeyword("inner", " or 'outer'")) ||
        parser.parseInteger(isOuter ? shard.outer : shard.inner))
      return failure();
  }
  if (shard.dim < 0 || shard.outer < 1 || shard.inner < 1)
    return parser.emitError(location, "a shard needs a dimension of 0 or more, and an outer and "
                                      "inner of 1 or more");
  return success();
}

static ParseResult parsePlacement(AsmParser &parser, Placement &placement) {
  if (succeeded(parser.parseOptionalQuestion())) {
    placement = Placement::open();
    return success();
  }
  if (succeeded(parser.parseOptionalKeyword("replicate")))
    return success();
  if (succeeded(parser.parseOptionalKeyword("shard"))) {
    Shard shard;
    if (parser.parseLParen() || parseShard(parser, shard))
      return failure();
    placement = Placement::shard(shard);
    return parser.parseRParen();
  }
  if (parser.parseKeyword("partial", ", 'shard', 'replicate' or '?'") || parser.parseLParen())
    return failure();
  FailureOr<Reduction> reduction = FieldParser<Reduction>::parse(parser);
  if (failed(reduction))
    return failure();
  placement = Placement::partial(*reduction);
  return parser.parseRParen();
}

Attribute MeshAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<StringAttr> names;
  SmallVector<int64_t> sizes;
  int64_t virtualShards = 0;
  auto parseAxis = [&]() -> ParseResult {
    if (OptionalParseResult count = parser.parseOptionalInteger(virtualShards); count.has_value())
      return failure(*count || parser.parseKeyword("shards"));
    std::string name;
    if (parser.parseKeywordOrString(&name) || parser.parseEqual())
      return failure();
    names.push_back(parser.getBuilder().getStringAttr(name));
    return parser.parseInteger(sizes.emplace_back());
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, parseAxis))
    return {};
  return parser.getChecked<MeshAttr>(location, parser.getContext(), names, sizes, virtualShards);
}

void MeshAttr::print(AsmPrinter &printer) const {
  printer << "<";
  llvm::interleaveComma(llvm::seq(getNumAxes()), printer, [&](unsigned axis) {
    printer.printKeywordOrString(getNames()[axis]);
    printer << " = " << getSizes()[axis];
  });
  if (getVirtualShards() > 0)
    printer << ", " << getVirtualShards() << " shards";
  printer << ">";
}

LogicalResult MeshAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<StringAttr> names, ArrayRef<int64_t> sizes,
                               int64_t virtualShards) {
  if (names.empty() || names.size() != sizes.size())
    return emitError() << "a mesh needs at least one axis, each with a name and a size";
  int64_t ranks = 1;
  for (auto [axis, name, size] : llvm::enumerate(names, sizes)) {
    if (llvm::is_contained(names.take_front(axis), name))
      return emitError() << "the mesh has two axes named " << name;
    if (size < 1)
      return emitError() << "mesh axis " << name << " needs at least one rank, not " << size;
    if (size > maxRanks / ranks)
      return emitError() << "a mesh may have at most " << maxRanks << " ranks";
    ranks *= size;
  }
  if (virtualShards < 0 || virtualShards > (names.back() == chunkAxisName ? ranks : 0))
    return emitError() << "the mesh has no room for " << virtualShards << " shards";
  return success();
}

std::optional<unsigned> MeshAttr::getChunkAxis() const {
  return getNames().back() == chunkAxisName ? std::optional(getNumAxes() - 1) : std::nullopt;
}

int64_t MeshAttr::getNumRanks() const { return ShapedType::getNumElements(getSizes()); }

std::optional<unsigned> MeshAttr::findAxis(Attribute name) const {
  const auto *found = llvm::find(getNames(), name);
  if (found == getNames().end())
    return std::nullopt;
  return found - getNames().begin();
}

int64_t MeshAttr::getGroupSize(ArrayRef<unsigned> axes) const {
  int64_t size = 1;
  for (unsigned axis : axes)
    size *= getSizes()[axis];
  return size;
}

Attribute ShardAttr::parse(AsmParser &parser, Type) {
  Shard shard;
  if (parser.parseLess() || parseShard(parser, shard) || parser.parseGreater())
    return {};
  return get(parser.getContext(), shard);
}

void ShardAttr::print(AsmPrinter &printer) const {
  printer.getStream() << "<" << getValue() << ">";
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SmallVector<Placement> placements;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
        return parsePlacement(parser, placements.emplace_back());
      }))
    return {};
  return get(parser.getContext(), placements);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<";
  llvm::interleaveComma(getPlacements(), printer.getStream());
  printer << ">";
}

LayoutAttr LayoutAttr::getReplicated(MeshAttr mesh) {
  return get(mesh.getContext(), SmallVector<Placement>(mesh.getNumAxes()));
}

bool LayoutAttr::isReplicated() const {
  return llvm::all_of(getPlacements(), std::mem_fn(&Placement::isReplicate));
}

bool LayoutAttr::hasPartial() const {
  return llvm::any_of(getPlacements(), std::mem_fn(&Placement::isPartial));
}

bool LayoutAttr::hasOpen() const {
  return llvm::any_of(getPlacements(), std::mem_fn(&Placement::isOpen));
}
