// A compiled step: the one thing that the compiler and the runtime share.
// A new member needs a default, and a tag in runtime/io/ProgramFields.h.
#ifndef SHOAL_RUNTIME_PROGRAM_H
#define SHOAL_RUNTIME_PROGRAM_H

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace shoal::runtime {

/// A Bool takes one byte, which is 0 or 1.
enum class ElementType : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64
};

/// Ranks are numbered row-major over the axes.
struct MeshAxis {
  std::string name;
  int64_t size = 1;
};

/// One split dimension of a tensor. The dimension is outer x size x inner, and `size` is dealt to
/// the ranks along `axes` (ascending; the first is slowest) in pieces of ceil(size / ranks). Every
/// rank holds a full piece; what lies past `size` is padding, and may hold anything. Splits of one
/// dimension take separate factors of it, and are listed from the slowest.
struct Split {
  int64_t dim = 0;
  int64_t outer = 1;
  int64_t inner = 1;
  std::vector<int64_t> axes;
};

/// ErrorFeedback is state that the compiler has added, after the step's own arguments and results.
/// It starts as zeros.
enum class Role : uint8_t { Batch, Parameter, FrozenWeight, OptimizerState, Other, ErrorFeedback };

/// An argument or result of the step. It is replicated along every axis that no split names.
struct TensorInfo {
  /// The user's name for it, or empty.
  std::string name;
  ElementType type = ElementType::F32;
  std::vector<int64_t> globalShape;
  std::vector<Split> splits;
  /// Where the local shard lies in each rank's arena.
  int64_t offsetBytes = 0;
  /// The dimensions as they lie in memory, slowest first; empty for row-major.
  std::vector<int64_t> order;
};

/// A step leaves an argument as it found it, unless it is state.
struct Argument {
  TensorInfo tensor;
  Role role = Role::Other;
  std::optional<int64_t> batchDim;
  /// The result that replaces this argument. The two have the same splits and offset.
  std::optional<int64_t> stateResult;
  /// For integers that index a table: the number of rows that they may name.
  std::optional<int64_t> indexLimit;
};

struct Signature {
  std::vector<MeshAxis> mesh;
  std::vector<Argument> arguments;
  std::vector<TensorInfo> results;
};

/// `offsetBytes` into the rank's arena or the program's constants. If `indexOffsetBytes` is not
/// negative, the i64 there in the arena, times `indexScaleBytes`, is added at run time. For a GPU
/// the host adds it: that is free if the i64 is the counter of an enclosing For; any other index,
/// like any predicate or selector, is fetched from the device, which stalls it and rules out a
/// graph.
struct Address {
  enum class Space : uint8_t { Arena, Constants };
  Space space = Space::Arena;
  int64_t offsetBytes = 0;
  int64_t indexOffsetBytes = -1;
  int64_t indexScaleBytes = 0;
};

/// A CPU kernel does work items [begin, end). Items are independent, so results do not depend on
/// how threads share them. `scratch` is the calling thread's own, aligned to 64 bytes.
using KernelFunction = void (*)(void *const *buffers, void *scratch, int64_t begin, int64_t end);

/// A GPU kernel is a PTX entry that takes one pointer for each buffer of its launch (at most 512),
/// and nothing else. Its grid and blocks have one dimension.
struct Kernel {
  std::string symbol;
  int64_t workItems = 1;
  int64_t scratchBytes = 0;
  /// Bytes read and written by one launch; small kernels are not worth waking threads for.
  int64_t trafficBytes = 0;
  /// For a GPU, in place of work items and scratch. `sharedBytes` is dynamic shared memory, at most
  /// 48 KiB. A kernel of no blocks is not launched.
  int64_t gridBlocks = 0, blockThreads = 0, sharedBytes = 0;
};

struct Launch {
  int64_t kernel = 0;
  std::vector<Address> buffers;
};

/// The two ranges do not overlap.
struct Copy {
  Address source, target;
  int64_t sizeBytes = 0;
};

/// A strided tensor that a library call reads, writes, or both. Strides count elements.
struct CallOperand {
  std::string name;
  ElementType type = ElementType::F32;
  Address address;
  std::vector<int64_t> shape, strides;
  bool isRead = true, isWritten = false;
};

using CallAttribute = std::variant<int64_t, double, std::vector<int64_t>>;

/// Work for a tuned library. Library.h says what each name means; whatever only schedules, plans or
/// reports a call needs no more than is here.
struct LibraryCall {
  /// The kind of work, and perhaps a dot and its form: "matmul", "convolution.forward".
  std::string name;
  std::map<std::string, CallAttribute> attributes;
  std::vector<CallOperand> operands;
  /// Memory that the call may use while it runs.
  Address workspace;
  int64_t workspaceBytes = 0;
  int64_t flops = 0;
};

enum class CollectiveKind : uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Broadcast,
  Reduce,
  Scatter,
  Gather,
  Permute
};

/// Max and Min return NaN if any rank holds one. Ranks are combined in rank order, and 16-bit
/// floats in f32.
enum class Reduction : uint8_t { Sum, Avg, Max, Min, Prod };

/// One tensor of a collective among n ranks. A piece is [rows, columns], and a whole is
/// [rows, n, columns]:
///   AllGather, Gather                     piece -> whole
///   ReduceScatter, Scatter                whole -> piece
///   AllToAll                              whole -> whole; block j of rank i becomes block i of j
///   AllReduce, Reduce, Broadcast, Permute piece -> piece
/// Source and target do not overlap, except that they may be equal for AllReduce, Reduce and
/// Broadcast. Reduce and Gather leave zeros off the root, as Permute does where nothing arrives.
struct Transfer {
  Address source, target;
  ElementType type = ElementType::F32;
  int64_t rows = 1, columns = 0;
};

/// Runs in each group of ranks that differ only along `axes`; `root` and `sources` count within
/// the group.
struct Collective {
  CollectiveKind kind = CollectiveKind::AllReduce;
  Reduction reduction = Reduction::Sum;
  std::vector<int64_t> axes;
  std::vector<Transfer> transfers;
  int64_t root = 0;
  /// For Permute: whom each rank receives from, or -1.
  std::vector<int64_t> sources;
  /// If set, the collective only starts here. Its sources stay unchanged and its targets untouched
  /// until the Wait with this ticket, later in the same block.
  std::optional<int64_t> ticket;
};

struct Wait {
  int64_t ticket = 0;
};

/// Stores the rank's row-major index along `axes`, as an i64.
struct RankIndex {
  std::vector<int64_t> axes;
  Address target;
};

struct Instruction;
using Block = std::vector<Instruction>;

/// Stores begin, begin + step, ... (below end) as an i64 at `counter`, and runs the body for each.
struct For {
  int64_t begin = 0, end = 0, step = 1;
  Address counter;
  Block body;
};

/// Runs `condition`, and then, as long as the Bool at `predicate` is set, `body` and `condition`.
struct While {
  Block condition;
  Address predicate;
  Block body;
};

/// Runs the branch that the i64 at `selector` names, or the last if it is out of range.
struct Case {
  Address selector;
  std::vector<Block> branches;
};

struct Instruction {
  std::variant<Launch, Copy, LibraryCall, Collective, Wait, RankIndex, For, While, Case> op;
  /// Where in the user's file it comes from, as "file:line:column", or empty.
  std::string location;
};

struct Program {
  Signature signature;
  /// "cpu", "sm_80" or "sm_90".
  std::string target;
  /// What the code needs of the processor, in LLVM's spelling: "avx2", "fma", ...
  std::vector<std::string> cpuFeatures;
  /// The strategy's name, for reports.
  std::string strategy;
  /// The arena is one range of addresses: first the arguments, which a caller may keep elsewhere,
  /// and then all that lives only during a step.
  int64_t arenaBytes = 0;
  /// Loaded at an address aligned to 64 bytes (on a GPU, 256), as the arena is.
  std::vector<uint8_t> constants;
  std::vector<Kernel> kernels;
  /// A shared object that exports each kernel's symbol, or for a GPU the text of one PTX module;
  /// empty in a program that is only a plan.
  std::vector<uint8_t> code;
  Block step;
  /// For reports: the chunks in which a rank runs its batch, and the products that it repeats to
  /// save memory.
  int64_t microBatches = 1, recomputedFlops = 0;
  /// If not 0, the results must not depend on the number of threads either.
  int64_t virtualShards = 0;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_PROGRAM_H
