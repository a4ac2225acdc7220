// Lays tensors out on a grid of data, tensor and pipeline parallelism.
#include "checkpoint/Writing.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <charconv>
#include <set>

namespace shoal::runtime {
namespace {

std::vector<std::string> wordsOf(const std::string &name) {
  std::vector<std::string> words(1);
  for (char character : name) {
    if (std::isalnum(static_cast<unsigned char>(character)))
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
    else if (!words.back().empty())
      words.emplace_back();
  }
  return words;
}

/// The number in "model.layers.3.mlp.weight", "h_3/bias" or "params['blocks'][3]['w']".
std::optional<int64_t> layerOf(const std::string &name) {
  static const std::set<std::string> markers{"layer", "layers", "block", "blocks", "h"};
  std::vector<std::string> words = wordsOf(name);
  for (size_t index = 0; index < words.size(); ++index) {
    size_t digits = std::min(words[index].find_first_of("0123456789"), words[index].size());
    if (!markers.contains(words[index].substr(0, digits)))
      continue;
    std::string number = words[index].substr(digits);
    if (number.empty() && index + 1 < words.size())
      number = words[index + 1];
    int64_t layer = 0;
    auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), layer);
    if (error == std::errc() && end == number.data() + number.size())
      return layer;
  }
  return std::nullopt;
}

bool isEmbedding(const std::string &name) {
  return std::ranges::any_of(wordsOf(name), [](const std::string &word) {
    return word.starts_with("embed") || word == "wte" || word == "wpe";
  });
}

/// Layers are dealt to stages in consecutive runs. Embeddings go first, and all else last.
Result<std::vector<int64_t>> stagesOf(const std::vector<SavedTensor> &tensors, int64_t stages) {
  if (stages == 1)
    return std::vector<int64_t>(tensors.size());
  std::set<int64_t> layers;
  for (const SavedTensor &tensor : tensors)
    if (std::optional<int64_t> layer = layerOf(tensor.name))
      layers.insert(*layer);
  std::vector<int64_t> stageOf;
  int64_t total = 1, before = 0;
  for (const SavedTensor &tensor : tensors)
    total += tensor.sizeBytes();
  if (!layers.empty() && std::ssize(layers) < stages)
    return makeError(countOf(std::ssize(layers), "layer"), " cannot fill ", stages,
                     " pipeline stages");
  for (const SavedTensor &tensor : tensors) {
    if (layers.empty()) // Without names to go by, tensors are dealt in order, by their bytes.
      stageOf.push_back(before / ceilDiv(total, stages));
    else if (std::optional<int64_t> layer = layerOf(tensor.name))
      stageOf.push_back(std::distance(layers.begin(), layers.find(*layer)) * stages /
                        std::ssize(layers));
    else
      stageOf.push_back(isEmbedding(tensor.name) ? 0 : stages - 1);
    before += tensor.sizeBytes();
  }
  return stageOf;
}

/// The recorded split, or else the first dimension that divides evenly, or else the longest.
std::optional<Split> dataSplitFor(const SavedTensor &tensor, int64_t degree) {
  if (tensor.dataSplit || tensor.shape.empty())
    return tensor.dataSplit;
  auto dim = std::ranges::find_if(tensor.shape, [&](int64_t size) { return size % degree == 0; });
  if (dim == tensor.shape.end())
    dim = std::ranges::max_element(tensor.shape);
  return Split{dim - tensor.shape.begin()};
}

/// Where both would cut one dimension, the data ranks share a tensor piece, and one writes it.
TensorInfo layoutOf(const SavedTensor &tensor, GridPoint degrees) {
  TensorInfo layout{tensor.name, tensor.type, tensor.shape};
  if (tensor.tensorSplit && degrees.tensor > 1) {
    layout.splits.push_back(*tensor.tensorSplit);
    layout.splits.back().axes = {RankGrid::tensorAxis};
  }
  std::optional<Split> split = dataSplitFor(tensor, degrees.data);
  if (split && !layout.splits.empty() && split->dim == layout.splits[0].dim)
    split = tensor.shape.size() > 1 ? std::optional(Split{split->dim == 0 ? 1 : 0}) : std::nullopt;
  if (split && degrees.data > 1) {
    split->axes = {RankGrid::dataAxis};
    layout.splits.push_back(*split);
  }
  return layout;
}

Status checkSameTensors(const Checkpoint &old, const std::vector<SavedTensor> &tensors) {
  std::map<std::string, std::string> types;
  for (const SavedTensor &tensor : tensors)
    types[tensor.name] = describe(tensor.type, tensor.shape);
  for (const SavedTensor &tensor : old.index().tensors)
    if (types[tensor.name] != describe(tensor.type, tensor.shape))
      return makeError(printable(old.folder()), ": it holds a checkpoint of another model, with ",
                       "tensor ", quote(tensor.name), ", a ", describe(tensor.type, tensor.shape));
  return {};
}

} // namespace

Status writeCheckpoint(const WholeTensors &source, const std::string &folder, const RankGrid &grid,
                       const ProgressObserver &observe) {
  CheckpointIndex index{source.position, grid.mesh(), "", {}, source.tensors};
  SHOAL_LET(stages, stagesOf(index.tensors, grid.degrees().pipeline));
  std::vector<int64_t> bytesByRank(grid.size());
  int64_t stageRanks = grid.size() / grid.degrees().pipeline;
  for (size_t tensor = 0; tensor < index.tensors.size(); ++tensor)
    assignSlices(index.tensors[tensor], layoutOf(index.tensors[tensor], grid.degrees()), index.mesh,
                 {stages[tensor] * stageRanks, stageRanks}, bytesByRank);

  SHOAL_LET(target, CheckpointFolder::claim(folder, [&](const Checkpoint &old) {
              return checkSameTensors(old, index.tensors);
            }));
  index.files = fileNamesFor(target.firstFreeGeneration(), grid.size());
  std::vector<std::vector<SliceInFile>> slices = slicesByFile(index);
  Status status = runSideBySide(grid.size(), [&](int64_t rank) {
    std::vector<TensorSource> sources;
    for (const SliceInFile &entry : slices[rank])
      sources.push_back(source.sources[entry.tensor]);
    return writeShard(concat(folder, "/", index.files[rank]), index, slices[rank], sources,
                      observe);
  });
  if (status.ok())
    return target.commit(index);
  target.sweep();
  return status;
}

} // namespace shoal::runtime
