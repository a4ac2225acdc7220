#include "driver/RunOptions.h"

#include "driver/CommandLine.h"
#include "support/Text.h"

#include <cstdlib>
#include <filesystem>
#include <limits>

namespace shoal::runtime {
namespace {

constexpr int64_t maxRanks = 1 << 20, maxThreads = 4096;

auto integerIn(int64_t least, int64_t most) {
  return [=](const std::string &text) { return parseInteger(text, least, most); };
}

auto oneOf(std::vector<std::string> choices) {
  return [all = std::move(choices)](const std::string &text) { return parseChoice(text, all); };
}

template <typename T>
Result<std::string> spelt(const Result<T> &number) {
  SHOAL_TRY(number.status());
  return concat(*number);
}

Result<std::string> checkPairs(const std::string &text, std::string_view form) {
  SHOAL_TRY(parsePairs(text, form).status());
  return text;
}

/// Checks an option's value, and spells it as the compiler reads it.
Result<std::string> checkValue(OptionFlag::Syntax syntax, const std::string &text) {
  using enum OptionFlag::Syntax;
  switch (syntax) {
  case Count:
    return spelt(parsePositive(text));
  case Size:
    return spelt(parseSize(text));
  case Ranks:
  case Shards:
    return spelt(parseInteger(text, syntax == Ranks ? 1 : 0, maxRanks));
  case Strategy:
    return parseChoice(text, {"default", "ddp", "zero1", "zero2", "fsdp", "hsdp", "auto"});
  case Batch:
    return checkPairs(text, "ARGUMENT:DIMENSION");
  case State:
    return text == "none" ? text : checkPairs(text, "'none' or ARGUMENT:RESULT");
  case Mesh:
    SHOAL_TRY(parseMesh(text).status());
    return text;
  default:
    return parseName(text);
  }
}

void addPlanFlags(CommandLine &flags, RunOptions &options) {
  auto add = [&]<typename T>(const OptionFlag &option, T &member, const T &usual) {
    std::string flag(option.flag), valueName(option.valueName), help(option.help);
    auto parse = [=](const std::string &text) -> Result<T> {
      if constexpr (std::is_same_v<T, std::string>) {
        return checkValue(option.syntax, text);
      } else if constexpr (std::is_same_v<T, double>) {
        return parseAmount(text);
      } else {
        SHOAL_LET(digits, checkValue(option.syntax, text));
        return std::stoll(digits);
      }
    };
    if constexpr (std::is_same_v<T, bool>)
      flags.addSwitch(flag, usual ? "Turns off: " + help : help, member, !usual);
    else
      flags.add(flag, valueName, help, member, parse);
  };
  flags.addHeading("The plan:");
  forEachOption(options.request.plan, add);
  forEachOption(options.request.analysis, add);
  flags.addSwitch("--compile-only", "Print the plan, and run nothing", options.compileOnly);
  flags.add("--emit", "F.shoal", "Write the compiled program", options.emit, parseName);
  flags.add("--report", "F.json|F.html", "Write the plan's figures and the step times, or a page",
            options.report, parseName);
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
  flags.addSwitch("--fingerprint", "Print a hash of the state after each step",
                  options.fingerprint);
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
  const PlanOptions &plan = options.request.plan, usual;
  if (int64_t ranks = plan.mesh.empty() ? 0 : rankCount(*parseMesh(plan.mesh));
      ranks > 0 && !plan.ranks.empty() && plan.ranks != concat(ranks))
    return makeError("--mesh has ", countOf(ranks, "rank"), ", but --ranks is ", plan.ranks);
  if (options.seed && !options.inputs.empty())
    return makeError("give --inputs or --random-inputs, not both");
  if ((plan.feedbackDecay != usual.feedbackDecay || plan.feedbackReset != usual.feedbackReset) &&
      !plan.errorFeedback)
    return makeError("--feedback-decay and --feedback-reset need --error-feedback");
  if ((options.rtol || options.atol) && !options.check)
    return makeError("--rtol and --atol need --check");
  if (options.saveEvery && options.save.empty())
    return makeError("--save-every needs --save DIR");
  for (auto [isGiven, flag] : {std::pair(options.check, "--check"),
                               {!options.outputs.empty(), "--outputs"},
                               {!options.trace.empty(), "--trace"},
                               {options.profile, "--profile"},
                               {options.fingerprint, "--fingerprint"},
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
