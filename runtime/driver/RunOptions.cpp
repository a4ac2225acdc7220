#include "driver/RunOptions.h"

#include "driver/CommandLine.h"
#include "support/Text.h"

#include <cstdlib>
#include <filesystem>
#include <limits>

namespace shoal::runtime {
namespace {

constexpr int64_t maxRanks = 1 << 20, maxThreads = 4096;

Result<Shape> parseMesh(const std::string &text) {
  Shape sizes;
  for (const std::string &part : splitAt(text, 'x')) {
    Result<int64_t> size = parseInteger(part, 1, maxRanks / elementCount(sizes));
    if (!size.ok())
      return makeError("expected OUTERxINNER, such as 2x4, with at most ", maxRanks,
                       " ranks in all, not ", quote(text));
    sizes.push_back(*size);
  }
  return sizes;
}

Result<std::map<int64_t, int64_t>> parseState(const std::string &text) {
  if (text == "none")
    return std::map<int64_t, int64_t>();
  return parsePairs(text, "'none' or ARGUMENT:RESULT");
}

auto integerIn(int64_t least, int64_t most) {
  return [=](const std::string &text) { return parseInteger(text, least, most); };
}

auto oneOf(std::vector<std::string> choices) {
  return [all = std::move(choices)](const std::string &text) { return parseChoice(text, all); };
}

void addPlanFlags(CommandLine &flags, RunOptions &options) {
  CompileRequest &request = options.request;
  flags.addHeading("The plan:");
  flags.add("--ranks", "N", "How many ranks share the step (default 1)", request.ranks,
            integerIn(1, maxRanks));
  flags.add("--mesh", "OUTERxINNER", "Arrange the ranks along two axes", request.mesh, parseMesh);
  flags.add("--strategy", "NAME", "default, ddp, zero1, zero2, fsdp, hsdp or auto",
            request.strategy, oneOf({"default", "ddp", "zero1", "zero2", "fsdp", "hsdp", "auto"}));
  flags.add("--memory-budget", "SIZE", "The most memory that a rank may use, such as 2GiB",
            request.memoryBudgetBytes, parseSize);
  flags.add("--bucket-size", "SIZE", "The size at which a bucket of collectives closes",
            request.bucketBytes, parseSize);
  flags.addSwitch("--no-overlap", "Finish each collective before computing on", request.overlap,
                  false);
  flags.add("--machine", "NAME|F.json",
            "The profile that predicts times: cpu, h100, pcie or ethernet", request.machine,
            parseName);
  flags.add("--batch-args", "A:D,...",
            "Argument A has the batch in dimension D (default: inferred)", request.batchArguments,
            [](const std::string &text) { return parsePairs(text, "ARGUMENT:DIMENSION"); });
  flags.add("--state", "A:R,...|none", "Result R replaces argument A (default: inferred)",
            request.state, parseState);
  flags.add("--function", "NAME", "The function that is the step (default main)", request.function,
            parseName);
  flags.addSwitch("--compile-only", "Print the plan, and run nothing", options.compileOnly);
  flags.add("--emit", "F.shoal", "Write the compiled program", options.emit, parseName);
  flags.add("--target", "NAME", "cpu, sm_80 or sm_90 (default: this machine's own)", request.target,
            parseName);
  flags.add("--report", "F.json|F.html", "Write the plan's figures and the step times, or a page",
            options.report, parseName);
}

void addTrafficFlags(CommandLine &flags, CompileRequest &request) {
  flags.addHeading("Less traffic:");
  flags.addSwitch("--secondary-shards", "Gather weights within each host, from a second copy",
                  request.secondaryShards);
  flags.add("--quantize", "WHAT", "gradients=int4|int8,weights=int8; this changes the answer",
            request.quantize, parseName);
  flags.addSwitch("--error-feedback", "Make up for quantized gradients in later steps",
                  request.errorFeedback);
  flags.add("--feedback-decay", "B", "The share of an error that a step keeps (default 0.8)",
            request.feedbackDecay, parseAmount);
  flags.add("--feedback-reset", "K", "Start errors from zero every K steps (default 1024)",
            request.feedbackReset, parsePositive);
}

void addRunFlags(CommandLine &flags, RunOptions &options) {
  flags.addHeading("The run:");
  flags.add("--inputs", "F.safetensors", "The arguments, as whole tensors arg0, arg1, ...",
            options.inputs, parseName);
  flags.add("--random-inputs", "SEED", "Make the arguments up instead", options.seed,
            integerIn(0, std::numeric_limits<int64_t>::max()));
  flags.add("--data", "F.safetensors", "Arguments that change each step, with a leading step axis",
            options.data, parseName);
  flags.add("--steps", "K", "How many steps to run, feeding the state back (default 1)",
            options.steps, parsePositive);
  flags.add("--threads", "T", "Threads for each rank (default 1)", options.executor.threads,
            integerIn(1, maxThreads));
  flags.add("--outputs", "F.safetensors", "Write the last step's result0, result1, ...",
            options.outputs, parseName);
  flags.add("--trace", "F.json", "Write the last step's measured timeline, for Perfetto",
            options.trace, parseName);
  flags.addSwitch("--profile", "Print the last step's time by kernel, with rates and source lines",
                  options.profile);
  flags.addSwitch("--check", "Also run on one rank, and compare the results", options.check);
  flags.add("--rtol", "R", "Relative tolerance of --check", options.rtol, parseAmount);
  flags.add("--atol", "A", "Absolute tolerance of --check", options.atol, parseAmount);
}

Result<double> parseTimeout(const std::string &text) {
  Result<double> seconds = parseAmount(text);
  if (!seconds.ok() || *seconds == 0)
    return makeError("expected a positive number of seconds, not ", quote(text));
  return seconds;
}

void addLongRunFlags(CommandLine &flags, RunOptions &options) {
  flags.addHeading("Many hosts, and checkpoints:");
  flags.add("--backend", "NAME", "local (default), mpi under mpirun, or nccl for GPUs",
            options.backend, oneOf({"local", "mpi", "nccl"}));
  flags.add("--timeout", "SECONDS", "How long a rank waits for another (default 600)",
            options.executor.timeoutSeconds, parseTimeout);
  flags.add("--save", "DIR", "Write a checkpoint at the end, or when told to stop", options.save,
            parseName);
  flags.add("--save-every", "K", "Also write one every K steps, while training goes on",
            options.saveEvery, parsePositive);
  flags.add("--resume", "DIR", "Take the state from a checkpoint, and run --steps more",
            options.resume, parseName);
}

bool isSameFile(const std::string &a, const std::string &b) {
  std::error_code error;
  if (a.empty() || b.empty())
    return false;
  if (std::filesystem::exists(a, error))
    return std::filesystem::is_regular_file(a, error) && std::filesystem::equivalent(a, b, error);
  return a == b;
}

Status checkNothingIsOverwritten(const RunOptions &options) {
  std::vector<std::pair<std::string, std::string>> used{
      {"the step", options.request.path}, {"--inputs", options.inputs}, {"--data", options.data}};
  for (const auto &written : {std::pair("--outputs", options.outputs),
                              {"--report", options.report},
                              {"--trace", options.trace},
                              {"--emit", options.emit}}) {
    for (const auto &[role, path] : used)
      if (isSameFile(written.second, path))
        return makeError(written.first, " would overwrite ", printable(path), ", which is ", role);
    used.emplace_back(written);
  }
  return {};
}

Status checkCombination(const RunOptions &options) {
  const CompileRequest &request = options.request;
  if (request.ranks && request.mesh && *request.ranks != elementCount(*request.mesh))
    return makeError("--mesh has ", countOf(elementCount(*request.mesh), "rank"),
                     ", but --ranks is ", *request.ranks);
  if (options.seed && !options.inputs.empty())
    return makeError("give --inputs or --random-inputs, not both");
  if ((request.feedbackDecay || request.feedbackReset) && !request.errorFeedback)
    return makeError("--feedback-decay and --feedback-reset need --error-feedback");
  if ((options.rtol || options.atol) && !options.check)
    return makeError("--rtol and --atol need --check");
  if (options.saveEvery && options.save.empty())
    return makeError("--save-every needs --save DIR");
  for (auto [isGiven, flag] : {std::pair(options.check, "--check"),
                               {!options.outputs.empty(), "--outputs"},
                               {!options.trace.empty(), "--trace"},
                               {options.profile, "--profile"},
                               {!options.save.empty(), "--save"},
                               {!options.resume.empty(), "--resume"}})
    if (isGiven && options.compileOnly)
      return makeError(flag, " needs a run, which --compile-only leaves out");
  return checkNothingIsOverwritten(options);
}

} // namespace

Result<RunOptions> parseRunOptions(std::span<const char *const> words) {
  RunOptions options;
  CommandLine flags;
  bool wantsHelp = false, wantsVersion = false;
  addPlanFlags(flags, options);
  addTrafficFlags(flags, options.request);
  addRunFlags(flags, options);
  addLongRunFlags(flags, options);
  flags.addHeading("Other:");
  flags.addSwitch("--help", "Print this text", wantsHelp);
  flags.addSwitch("--version", "Print the version", wantsVersion);
  SHOAL_LET(files, flags.parse(words));

  if (wantsHelp)
    options.answer = "Usage: shoal-run FILE [flags]\n\n"
                     "Divides the training step in FILE (- for standard input) among ranks, and "
                     "runs it.\n" +
                     flags.help();
  else if (wantsVersion)
    options.answer = "shoal-run " SHOAL_VERSION "\n";
  if (!options.answer.empty())
    return options;

  if (files.empty())
    return makeError("no step was given: shoal-run FILE [flags]; see --help");
  if (files.size() > 1)
    return makeError("expected one step, but got ", quote(files[0]), " and ", quote(files[1]));
  options.request.path = files[0];
  options.executor.recordsTimings = options.profile || !options.trace.empty();
  options.request.wantHtml = options.report.ends_with(".html") || options.report.ends_with(".htm");
  options.request.wantCode = !options.compileOnly || !options.emit.empty();
  const char *poison = std::getenv("SHOAL_POISON");
  options.executor.poison = poison && std::string_view(poison) == "1";
  SHOAL_TRY(checkCombination(options));
  return options;
}

} // namespace shoal::runtime
