// shoal-ckpt.
#include "driver/CommandLine.h"
#include "shoal/runtime/Checkpoint.h"
#include "shoal/runtime/Driver.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <csignal>
#include <cstdio>
#include <mutex>
#include <unistd.h>

namespace shoal::runtime {
namespace {

using Words = std::vector<std::string>;

struct Settings {
  std::optional<int64_t> world, data;
  int64_t tensor = 1, pipeline = 1;
  /// Parts of names, and how tensor parallelism cuts the tensors that have them.
  std::vector<std::pair<std::string, Split>> tensorSplits;
  ExportOptions exporting;

  Result<RankGrid> grid() const {
    return world ? RankGrid::forWorld(*world, pipeline, data, tensor)
                 : RankGrid::create({pipeline, data.value_or(1), tensor});
  }
};

/// Shows nothing for work that ends within a second.
class Meter {
public:
  explicit Meter(int64_t totalBytes) : totalBytes(totalBytes) {}
  ~Meter() {
    if (isTerminal && shown != start)
      std::fputs("\r\033[K", stderr);
  }

  ProgressObserver observer() {
    return [this](int64_t bytes) { add(bytes); };
  }

  std::string summary() const {
    return concat(formatBytes(doneBytes), " in ", formatSeconds(nowSeconds() - start));
  }

private:
  void add(int64_t bytes) {
    std::scoped_lock lock(mutex);
    doneBytes += bytes;
    if (nowSeconds() - shown < (isTerminal || shown == start ? 1 : 10))
      return;
    shown = nowSeconds();
    std::string line = concat(formatBytes(doneBytes), " of ", formatBytes(totalBytes), " (",
                              100 * doneBytes / totalBytes, "%)");
    std::fputs((isTerminal ? "\r\033[K" + line : line + "\n").c_str(), stderr);
  }

  std::mutex mutex;
  bool isTerminal = isatty(STDERR_FILENO) != 0;
  int64_t totalBytes, doneBytes = 0;
  double start = nowSeconds(), shown = start;
};

std::string describeSlices(const SavedTensor &tensor) {
  std::string text = countOf(std::ssize(tensor.slices), "slice");
  if (tensor.tensorSplit)
    text += concat(", tensor-parallel in dimension ", tensor.tensorSplit->dim);
  return text;
}

void printTable(const std::vector<Words> &rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Words &row : rows)
    for (size_t column = 0; column + 1 < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  for (Words row : rows) {
    for (size_t column = 0; column + 1 < row.size(); ++column)
      row[column].resize(widths[column], ' ');
    say(join(row, "  "));
  }
}

Status inspect(const Words &paths, const Settings &) {
  SHOAL_LET(checkpoint, Checkpoint::open(paths[0]));
  const CheckpointIndex &index = checkpoint.index();
  Words layout;
  for (const MeshAxis &axis : index.mesh)
    layout.push_back(concat(printable(axis.name), " ", axis.size));
  say(concat("step ", index.position.step, ", data position ", index.position.batch, ": ",
             formatBytes(checkpoint.sizeBytes()), " in ",
             countOf(std::ssize(index.tensors), "tensor")));
  say(concat("laid out for ", countOf(std::ssize(index.files), "rank"),
             layout.empty() ? "" : concat(" (", join(layout, " x "), ")"),
             index.strategy.empty() ? "" : ", strategy ", printable(index.strategy), "\n"));
  std::vector<Words> rows{{"tensor", "type", "role", "size", "stored as"}};
  for (const SavedTensor &tensor : index.tensors)
    rows.push_back({printable(tensor.name), describe(tensor.type, tensor.shape),
                    std::string(nameOf(tensor.role)), formatBytes(tensor.sizeBytes()),
                    describeSlices(tensor)});
  printTable(rows);
  return checkpoint.checkFiles();
}

Status verify(const Words &paths, const Settings &) {
  SHOAL_LET(checkpoint, Checkpoint::open(paths[0]));
  std::string summary;
  {
    Meter meter(checkpoint.sizeBytes());
    SHOAL_TRY(checkpoint.verify(meter.observer()));
    summary = meter.summary();
  }
  say(concat(printable(paths[0]), ": step ", checkpoint.index().position.step,
             " is whole; checked ", summary));
  return {};
}

Status recordTensorSplits(const Settings &settings, std::vector<SavedTensor> &tensors) {
  for (const auto &[part, split] : settings.tensorSplits) {
    bool isUsed = false;
    for (SavedTensor &tensor : tensors) {
      if (tensor.name.find(part) == std::string::npos)
        continue;
      if (split.dim >= std::ssize(tensor.shape) || tensor.shape[split.dim] % split.outer != 0)
        return makeError("--tp-dim: tensor ", quote(tensor.name), ", a ",
                         describe(tensor.type, tensor.shape), ", has no dimension ", split.dim,
                         split.outer > 1 ? concat(" of ", split.outer, " equal blocks") : "");
      tensor.tensorSplit = split;
      isUsed = true;
    }
    if (!isUsed)
      return makeError("--tp-dim: no tensor has ", quote(part), " in its name");
  }
  if (settings.tensor > 1 && std::ranges::none_of(tensors, [](const SavedTensor &tensor) {
        return tensor.tensorSplit.has_value();
      }))
    std::fputs(
        "shoal-ckpt: warning: no tensor has a tensor-parallel dimension, so the tensor ranks "
        "will share them all; name one with --tp-dim\n",
        stderr);
  return {};
}

Status layOut(WholeTensors &whole, const std::string &folder, const Settings &settings) {
  SHOAL_LET(grid, settings.grid());
  SHOAL_TRY(recordTensorSplits(settings, whole.tensors));
  int64_t bytes = 0;
  for (const SavedTensor &tensor : whole.tensors)
    bytes += tensor.sizeBytes();
  std::string summary;
  {
    Meter meter(bytes);
    SHOAL_TRY(writeCheckpoint(whole, folder, grid, meter.observer()));
    summary = meter.summary();
  }
  say(concat(printable(folder), ": wrote ", summary, " for ", countOf(grid.size(), "rank")));
  return {};
}

Status reshard(const Words &paths, const Settings &settings) {
  SHOAL_LET(checkpoint, Checkpoint::open(paths[0]));
  SHOAL_LET(whole, WholeTensors::of(checkpoint));
  return layOut(whole, paths[1], settings);
}

Status importTensors(const Words &paths, const Settings &settings) {
  SHOAL_LET(whole, WholeTensors::open(paths[0]));
  return layOut(whole, paths[1], settings);
}

Status exportTensors(const Words &paths, const Settings &settings) {
  SHOAL_LET(checkpoint, Checkpoint::open(paths[0]));
  int64_t bytes = 0;
  for (const SavedTensor &tensor : checkpoint.index().tensors)
    bytes += settings.exporting.includes(tensor) ? tensor.sizeBytes() : 0;
  std::string summary;
  {
    Meter meter(bytes);
    SHOAL_LET(written,
              exportCheckpoint(checkpoint, paths[1], settings.exporting, meter.observer()));
    summary = concat(printable(written), ": wrote ", meter.summary());
  }
  say(summary);
  return {};
}

Status printGroups(const Words &, const Settings &settings) {
  SHOAL_LET(grid, settings.grid());
  GridPoint degrees = grid.degrees();
  say(concat(countOf(grid.size(), "rank"), ": data ", degrees.data, " x tensor ", degrees.tensor,
             " x pipeline ", degrees.pipeline));
  for (auto [name, kind] : {std::pair("tensor", GroupKind::Tensor),
                            {"data", GroupKind::Data},
                            {"pipeline", GroupKind::Pipeline},
                            {"model", GroupKind::Model}}) {
    Words groups;
    for (const std::vector<int64_t> &group : grid.groups(kind)) {
      Words ranks;
      for (int64_t rank : group)
        ranks.push_back(concat(rank));
      groups.push_back(concat("[", join(ranks, ", "), "]"));
    }
    say(concat(name, " groups: [", join(groups, ", "), "]"));
  }
  return {};
}

void addGridFlags(CommandLine &flags, Settings &settings) {
  flags.add("--dp", "D", "Data-parallel degree (default 1, or what --world leaves)", settings.data,
            parsePositive);
  flags.add("--tp", "T", "Tensor-parallel degree (default 1)", settings.tensor, parsePositive);
  flags.add("--pp", "P", "Pipeline stages (default 1)", settings.pipeline, parsePositive);
  flags.add("--world", "N", "The number of ranks, to which the degrees must multiply",
            settings.world, parsePositive);
}

void addLayoutFlags(CommandLine &flags, Settings &settings) {
  addGridFlags(flags, settings);
  auto handle = [&settings](const std::string &text) -> Status {
    size_t equals = text.rfind('=');
    Words numbers = splitAt(text.substr(equals + 1), ':');
    if (equals == std::string::npos || numbers.size() > 2)
      return makeError("expected TEXT=DIM or TEXT=DIM:BLOCKS, not ", quote(text));
    SHOAL_LET(dim, parseInteger(numbers[0], 0, 64));
    SHOAL_LET(blocks, parsePositive(numbers.size() == 2 ? numbers[1] : "1"));
    settings.tensorSplits.emplace_back(text.substr(0, equals), Split{dim, blocks});
    return {};
  };
  flags.add("--tp-dim", "TEXT=DIM[:K]",
            "Cut tensors whose names hold TEXT along DIM, in each of K fused blocks", handle);
}

void addExportFlags(CommandLine &flags, Settings &settings) {
  flags.add("--max-shard-size", "SIZE",
            "Above this, write several files and an index (default 5GB)",
            settings.exporting.maxFileBytes, parseSize);
  flags.addSwitch("--weights-only", "Leave out the optimizer's state",
                  settings.exporting.weightsOnly);
}

struct Command {
  std::string name;
  Words paths;
  std::string purpose;
  void (*addFlags)(CommandLine &, Settings &);
  Status (*run)(const Words &paths, const Settings &);

  std::string usage() const { return concat(name, paths.empty() ? "" : " ", join(paths, " ")); }
};

const std::vector<Command> commands{
    {"inspect", {"DIR"}, "List a checkpoint's tensors", nullptr, inspect},
    {"verify", {"DIR"}, "Check every byte against its checksum", nullptr, verify},
    {"reshard", {"DIR", "OUT"}, "Lay a checkpoint out for another grid", addLayoutFlags, reshard},
    {"export", {"DIR", "F.safetensors"}, "Write whole tensors", addExportFlags, exportTensors},
    {"import",
     {"F.safetensors", "DIR"},
     "Make a checkpoint of them",
     addLayoutFlags,
     importTensors},
    {"groups", {}, "Print the rank groups of a grid", addGridFlags, printGroups}};

Status runCommand(const Command &command, std::span<const char *const> words) {
  Settings settings;
  CommandLine flags;
  bool wantsHelp = false;
  if (command.addFlags)
    command.addFlags(flags, settings);
  flags.addSwitch("--help", "Print this text", wantsHelp);
  SHOAL_LET(paths, flags.parse(words));
  if (wantsHelp) {
    std::fputs(concat("Usage: shoal-ckpt ", command.usage(), " [flags]\n\n", command.purpose,
                      ".\n\n", flags.help())
                   .c_str(),
               stdout);
    return {};
  }
  if (paths.size() != command.paths.size() || std::ranges::count(paths, "") > 0)
    return makeError("expected shoal-ckpt ", command.usage(), " [flags]");
  return command.run(paths, settings);
}

Status runTool(std::span<const char *const> words) {
  Words names;
  std::vector<Words> rows;
  for (const Command &command : commands) {
    names.push_back(command.name);
    rows.push_back({"  " + command.usage(), command.purpose});
  }
  if (words.empty())
    return makeError("expected a command: ", join(names, ", "));
  std::string first = words[0];
  if (first == "--help" || first == "-h") {
    say("Usage: shoal-ckpt COMMAND [flags]; each command has its own --help\n");
    printTable(rows);
  } else if (first == "--version") {
    say("shoal-ckpt " SHOAL_VERSION);
  } else {
    SHOAL_LET(name, parseChoice(first, names));
    return runCommand(*std::ranges::find(commands, name, &Command::name), words.subspan(1));
  }
  return {};
}

} // namespace

int checkpointMain(int argc, const char *const *argv) {
  // A file-size limit is then an error like a full disk, and not the end of the process.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  try {
    return finishTool("shoal-ckpt", runTool(std::span(argv, argc).subspan(argc > 0 ? 1 : 0)));
  } catch (const std::bad_alloc &) {
    return finishTool("shoal-ckpt", makeError("out of memory"));
  }
}

} // namespace shoal::runtime
