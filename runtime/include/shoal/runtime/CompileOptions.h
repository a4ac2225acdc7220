// The compiler's options. shoal-run, the passes and Python all take theirs from these two lists.
#ifndef SHOAL_RUNTIME_COMPILEOPTIONS_H
#define SHOAL_RUNTIME_COMPILEOPTIONS_H

#include <cstdint>
#include <string>
#include <string_view>

// Each is: type, member, default, name in a pass pipeline, flag, syntax, name of the value, help.
// clang-format off
#define SHOAL_ANALYSIS_OPTIONS(OPTION)                                                             \
  OPTION(std::string, function, "", "function", "--function", Name, "NAME",                        \
         "The function that is the step (default main)")                                           \
  OPTION(std::string, batchArguments, "", "batch-args", "--batch-args", Batch, "A:D,...",          \
         "Argument A has the batch in dimension D (default: inferred)")                            \
  OPTION(std::string, state, "", "state", "--state", State, "A:R,...|none",                        \
         "Result R replaces argument A (default: inferred)")

#define SHOAL_PLAN_OPTIONS(OPTION)                                                                 \
  OPTION(std::string, ranks, "", "ranks", "--ranks", Ranks, "N",                                   \
         "How many ranks share the step (default 1)")                                              \
  OPTION(std::string, mesh, "", "mesh", "--mesh", Mesh, "AXES",                                    \
         "Arrange the ranks along axes, as 2x4 or data=4,model=2")                                 \
  OPTION(std::string, strategy, "", "strategy", "--strategy", Strategy, "NAME",                    \
         "default, ddp, zero1, zero2, fsdp, hsdp or auto")                                         \
  OPTION(int64_t, bucketBytes, 0, "bucket-bytes", "--bucket-size", Size, "SIZE",                   \
         "The size at which a bucket of collectives closes")                                       \
  OPTION(bool, overlap, true, "overlap", "--no-overlap", Switch, "",                               \
         "Compute on while a collective runs")                                                     \
  OPTION(std::string, memoryBudget, "", "memory-budget", "--memory-budget", Size, "SIZE",          \
         "The most memory that a rank may use, such as 2GiB")                                      \
  OPTION(int64_t, deviceBytes, 0, "device-bytes", "--device-memory", Size, "SIZE",                 \
         "What auto plans within, without a budget (default: what is free)")                       \
  OPTION(std::string, machine, "", "machine", "--machine", Name, "NAME|F.json",                    \
         "The profile that predicts times: cpu, h100, pcie or ethernet")                           \
  OPTION(std::string, target, "cpu", "target", "--target", Name, "NAME",                           \
         "cpu, sm_80 or sm_90 (default: this machine's own)")                                      \
  OPTION(bool, secondaryShards, false, "secondary-shards", "--secondary-shards", Switch, "",       \
         "Gather weights within each host, from a second copy")                                    \
  OPTION(std::string, quantize, "", "quantize", "--quantize", Name, "WHAT",                        \
         "gradients=int4|int8,weights=int8; this changes the answer")                              \
  OPTION(bool, errorFeedback, false, "error-feedback", "--error-feedback", Switch, "",             \
         "Make up for quantized gradients in later steps")                                         \
  OPTION(double, feedbackDecay, 0.8, "feedback-decay", "--feedback-decay", Amount, "B",            \
         "The share of an error that a step keeps (default 0.8)")                                  \
  OPTION(int64_t, feedbackReset, 1024, "feedback-reset", "--feedback-reset", Count, "K",           \
         "Start errors from zero every K steps (default 1024)")                                    \
  OPTION(int64_t, microBatches, 0, "micro-batches", "--micro-batches", Count, "K",                 \
         "Run a rank's batch in K chunks (default: as auto chooses)")                              \
  OPTION(std::string, reproducible, "", "reproducible", "--reproducible", Shards, "V",             \
         "Give the same bits on any number of ranks up to V")
// clang-format on

namespace shoal {

#define SHOAL_DECLARE_OPTION(Type, member, usual, ...) Type member = usual;

/// Text is spelt as on the command line. What is empty or 0 is left to the file, or inferred.
struct AnalysisOptions {
  SHOAL_ANALYSIS_OPTIONS(SHOAL_DECLARE_OPTION)
};

struct PlanOptions {
  SHOAL_PLAN_OPTIONS(SHOAL_DECLARE_OPTION)
};

#undef SHOAL_DECLARE_OPTION

/// An option as a command line shows it. A switch turns its default into the opposite.
struct OptionFlag {
  enum class Syntax : uint8_t {
    Switch,
    Name,
    Count,
    Amount,
    Size,
    Ranks,
    Shards,
    Mesh,
    Strategy,
    Batch,
    State
  };

  std::string_view flag;
  Syntax syntax;
  std::string_view valueName, help;
};

#define SHOAL_VISIT_OPTION(Type, member, usual, name, flag, syntax, valueName, help)               \
  visit(OptionFlag{flag, OptionFlag::Syntax::syntax, valueName, help}, options.member,             \
        static_cast<Type>(usual));

/// Calls `visit(flag, member, default)` on each option.
template <typename Options, typename Visitor>
void forEachOption(Options &options, const Visitor &visit) {
  if constexpr (std::is_same_v<std::remove_const_t<Options>, AnalysisOptions>) {
    SHOAL_ANALYSIS_OPTIONS(SHOAL_VISIT_OPTION)
  } else {
    SHOAL_PLAN_OPTIONS(SHOAL_VISIT_OPTION)
  }
}

#undef SHOAL_VISIT_OPTION

} // namespace shoal

#endif // SHOAL_RUNTIME_COMPILEOPTIONS_H
