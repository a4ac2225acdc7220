#include "checkpoint/Index.h"

#include "io/Json.h"
#include "support/Checksum.h"
#include "support/Text.h"

#include <charconv>
#include <set>

namespace shoal::runtime {
namespace {

constexpr std::string_view formatName = "shoal-checkpoint";
constexpr size_t checksumDigits = 16;

Json toJson(const Split &split) {
  return {{"dim", split.dim}, {"outer", split.outer}, {"inner", split.inner}};
}

Json toJson(const SavedSlice &slice) {
  std::string checksums;
  for (uint64_t checksum : slice.checksums)
    checksums += toHex(checksum);
  return {{"file", slice.file},
          {"key", slice.key},
          {"start", slice.box.start},
          {"size", slice.box.size},
          {"checksums", checksums}};
}

Json toJson(const SavedTensor &tensor) {
  Json json{{"name", tensor.name},
            {"role", nameOf(tensor.role)},
            {"dtype", storedNameOf(tensor.type)},
            {"shape", tensor.shape},
            {"slices", Json::array()}};
  if (tensor.argument)
    json["argument"] = *tensor.argument;
  if (tensor.dataSplit)
    json["data_split"] = toJson(*tensor.dataSplit);
  if (tensor.tensorSplit)
    json["tensor_split"] = toJson(*tensor.tensorSplit);
  for (const SavedSlice &slice : tensor.slices)
    json["slices"].push_back(toJson(slice));
  return json;
}

Result<std::optional<Split>> parseSplit(const Json &tensor, const char *key, const Shape &shape) {
  if (!tensor.contains(key))
    return std::optional<Split>();
  SHOAL_LET(dim, countIn(tensor[key], "dim"));
  SHOAL_LET(outer, countIn(tensor[key], "outer"));
  SHOAL_LET(inner, countIn(tensor[key], "inner"));
  if (dim >= std::ssize(shape) || outer == 0 || inner == 0 || shape[dim] % outer != 0 ||
      shape[dim] / outer % inner != 0)
    return makeError("'", key, "' does not fit its shape");
  return std::optional(Split{dim, outer, inner});
}

Result<SavedSlice> parseSlice(const Json &json, const SavedTensor &tensor, size_t files) {
  SHOAL_LET(file, countIn(json, "file"));
  SHOAL_LET(key, stringIn(json, "key"));
  SHOAL_LET(start, countsIn(json, "start"));
  SHOAL_LET(size, countsIn(json, "size"));
  SHOAL_LET(digits, stringIn(json, "checksums"));
  if (static_cast<size_t>(file) >= files)
    return makeError("a slice is in file ", file, ", but there are only ", files);
  bool fits = start.size() == tensor.shape.size() && size.size() == tensor.shape.size();
  for (size_t dim = 0; fits && dim < size.size(); ++dim)
    fits = size[dim] > 0 && size[dim] <= tensor.shape[dim] - start[dim];
  if (!fits)
    return makeError("a slice lies outside ", describe(tensor.type, tensor.shape));

  SavedSlice slice{file, key, {start, size}, {}};
  auto blocks = ceilDiv(elementCount(size) * elementBytes(tensor.type), checksumBlockBytes);
  if (digits.size() != blocks * checksumDigits)
    return makeError("a slice must have ", countOf(blocks, "checksum"));
  for (const char *at = digits.data(); at != digits.data() + digits.size(); at += checksumDigits)
    if (std::from_chars(at, at + checksumDigits, slice.checksums.emplace_back(), 16).ptr !=
        at + checksumDigits)
      return makeError("a checksum is not hexadecimal");
  return slice;
}

/// The slices must be the cells of a grid, each of them once.
bool coversExactly(const SavedTensor &tensor) {
  if (elementCount(tensor.shape) == 0)
    return tensor.slices.empty();
  int64_t cells = 1;
  for (size_t dim = 0; dim < tensor.shape.size(); ++dim) {
    std::set<std::pair<int64_t, int64_t>> cuts;
    for (const SavedSlice &slice : tensor.slices)
      cuts.emplace(slice.box.start[dim], slice.box.size[dim]);
    int64_t end = 0;
    for (auto [start, size] : cuts) {
      if (start != end)
        return false;
      end += size;
    }
    if (end != tensor.shape[dim])
      return false;
    cells *= std::ssize(cuts);
  }
  std::set<Shape> corners;
  for (const SavedSlice &slice : tensor.slices)
    corners.insert(slice.box.start);
  return std::ssize(corners) == cells && std::ssize(tensor.slices) == cells;
}

Result<Role> parseRole(const std::string &name) {
  for (Role role : {Role::Batch, Role::Parameter, Role::FrozenWeight, Role::OptimizerState,
                    Role::Other, Role::ErrorFeedback})
    if (nameOf(role) == name)
      return role;
  return makeError("the role ", quote(name), " is unknown");
}

Status parseTensor(const Json &json, size_t files, SavedTensor &tensor) {
  SHOAL_LET(roleName, stringIn(json, "role"));
  SHOAL_LET(role, parseRole(roleName));
  SHOAL_LET(typeName, stringIn(json, "dtype"));
  SHOAL_LET(shape, countsIn(json, "shape"));
  std::optional<ElementType> type = typeStoredAs(typeName);
  if (!type)
    return makeError("the element type ", quote(typeName), " is not supported");
  if (!checkedBytes(*type, shape))
    return makeError("its shape is too large");
  SHOAL_LET(dataSplit, parseSplit(json, "data_split", shape));
  SHOAL_LET(tensorSplit, parseSplit(json, "tensor_split", shape));
  tensor = {tensor.name, std::nullopt, role, *type, shape, dataSplit, tensorSplit, {}};
  if (json.contains("argument")) {
    SHOAL_LET(argument, countIn(json, "argument"));
    tensor.argument = argument;
  }
  SHOAL_LET(slices, listIn(json, "slices"));
  for (const Json &entry : *slices) {
    SHOAL_LET(slice, parseSlice(entry, tensor, files));
    tensor.slices.push_back(std::move(slice));
  }
  return coversExactly(tensor) ? Status() : makeError("its slices leave a gap or overlap");
}

Status checkFormat(const Json &json) {
  if (Result<std::string> format = stringIn(json, "format"); !format.ok() || *format != formatName)
    return makeError("not the index of a Shoal checkpoint");
  SHOAL_LET(version, countIn(json, "version"));
  if (version != checkpointFormatVersion)
    return makeError("the checkpoint has format version ", version,
                     ", but this release reads version ", checkpointFormatVersion,
                     version > checkpointFormatVersion ? "; upgrade Shoal" : "");
  return {};
}

Status parseLayout(const Json &json, CheckpointIndex &index) {
  SHOAL_LET(strategy, stringIn(json, "strategy"));
  SHOAL_LET(mesh, listIn(json, "mesh"));
  SHOAL_LET(files, listIn(json, "files"));
  index.strategy = strategy;
  Shape sizes;
  for (const Json &axis : *mesh) {
    SHOAL_LET(name, stringIn(axis, "name"));
    SHOAL_LET(size, countIn(axis, "size"));
    index.mesh.push_back({name, size});
    sizes.push_back(size);
  }
  for (const Json &file : *files) {
    if (!file.is_string())
      return makeError("'files' must be a list of names");
    index.files.push_back(file.get<std::string>());
    SHOAL_TRY(checkFileName(index.files.back()));
  }
  if (checkedBytes(ElementType::U8, sizes) != std::ssize(index.files))
    return makeError("its mesh does not multiply to its ",
                     countOf(std::ssize(index.files), "file"));
  return {};
}

} // namespace

Status checkFileName(const std::string &name) {
  if (name.empty() || name == "." || name == ".." ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    return makeError("the file ", quote(name), " is outside the folder");
  return {};
}

std::string printIndex(const CheckpointIndex &index) {
  Json json{{"format", formatName},        {"version", checkpointFormatVersion},
            {"step", index.position.step}, {"data_position", index.position.batch},
            {"strategy", index.strategy},  {"mesh", Json::array()},
            {"files", index.files},        {"tensors", Json::array()}};
  for (const MeshAxis &axis : index.mesh)
    json["mesh"].push_back({{"name", axis.name}, {"size", axis.size}});
  for (const SavedTensor &tensor : index.tensors)
    json["tensors"].push_back(toJson(tensor));
  if (!index.position.objects.empty())
    json["objects"] = index.position.objects;
  if (!index.position.run.empty())
    json["run"] = index.position.run;
  if (index.position.virtualShards > 0)
    json["reproducible"] = index.position.virtualShards;
  json["checksum"] = toHex(checksumOf(printJson(json)));
  return printJson(json) + "\n";
}

Result<CheckpointIndex> parseIndex(std::string_view text) {
  SHOAL_LET(json, parseJsonObject(text));
  SHOAL_TRY(checkFormat(json));
  SHOAL_LET(step, countIn(json, "step"));
  SHOAL_LET(batch, countIn(json, "data_position"));
  SHOAL_LET(tensors, listIn(json, "tensors"));
  CheckpointIndex index{{step, batch}};
  if (json.contains("objects")) {
    SHOAL_LET(objects, stringIn(json, "objects"));
    index.position.objects = objects;
  }
  if (json.contains("reproducible")) {
    SHOAL_LET(shards, countIn(json, "reproducible"));
    index.position.virtualShards = shards;
  }
  // An index that names no run stands for one of its own.
  SHOAL_LET(run, json.contains("run") ? stringIn(json, "run") : toHex(checksumOf(printJson(json))));
  index.position.run = run;
  SHOAL_TRY(parseLayout(json, index));
  std::set<std::string> names;
  for (const Json &entry : *tensors) {
    SHOAL_LET(name, stringIn(entry, "name"));
    if (!names.insert(name).second)
      return makeError("tensor ", quote(name), " appears twice");
    index.tensors.push_back({name});
    SHOAL_TRY(parseTensor(entry, index.files.size(), index.tensors.back())
                  .within("tensor ", quote(name)));
  }

  // Last, since the checks above say better what is wrong.
  SHOAL_LET(checksum, stringIn(json, "checksum"));
  json.erase("checksum");
  if (checksum != toHex(checksumOf(printJson(json))))
    return makeError("the index has been altered: its checksum does not match");
  return index;
}

} // namespace shoal::runtime
