#include "Rewrite/Rewriting.h"
#include "Schedule/Schedule.h"
#include "shoal/runtime/Shapes.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_PRINTSCHEDULEPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

using runtime::Address;

raw_ostream &operator<<(raw_ostream &out, const Address &address) {
  out << (address.space == Address::Space::Arena ? '@' : '#') << address.offsetBytes;
  if (address.indexOffsetBytes >= 0)
    out << "+" << address.indexScaleBytes << "*@" << address.indexOffsetBytes;
  return out;
}

class Printer {
public:
  Printer(const runtime::Program &program, const Kernels &kernels, raw_ostream &out)
      : program(program), kernels(kernels), out(out) {}

  void print() {
    out << "arena " << program.arenaBytes << " bytes, " << program.kernels.size() << " kernels\n";
    out << "arguments";
    for (const runtime::Argument &argument : program.signature.arguments)
      out << " @" << argument.tensor.offsetBytes;
    out << "\n";
    print(program.step);
    out << "results";
    for (const runtime::TensorInfo &result : program.signature.results)
      out << " @" << result.offsetBytes;
    out << "\n";
  }

private:
  void print(const runtime::Block &block) {
    for (const runtime::Instruction &instruction : block) {
      out.indent(indent);
      std::visit([&](const auto &op) { print(op); }, instruction.op);
      out << "\n";
    }
  }

  void printNested(const runtime::Block &block) {
    out << " {\n";
    indent += 2;
    print(block);
    indent -= 2;
    out.indent(indent) << "}";
  }

  void print(const runtime::Launch &op) {
    out << "launch " << program.kernels[op.kernel].symbol;
    unsigned argumentCount = kernels.getPlans()[op.kernel].function.getNumArguments();
    for (auto [number, address] : llvm::enumerate(op.buffers))
      out << (number == argumentCount ? " -> " : " ") << address;
  }

  void print(const runtime::Copy &op) {
    out << "copy " << op.sizeBytes << " bytes " << op.source << " -> " << op.target;
  }

  void print(const runtime::LibraryCall &op) {
    out << op.name;
    for (bool isWritten : {false, true})
      for (const runtime::CallOperand &operand : op.operands)
        if (operand.isWritten == isWritten)
          out << (!isWritten       ? " "
                  : operand.isRead ? " +> "
                                   : " -> ")
              << runtime::describe(operand.type, operand.shape) << " " << operand.address;
    if (op.workspaceBytes > 0)
      out << " using " << op.workspaceBytes << " bytes " << op.workspace;
  }

  void print(const runtime::Collective &op) {
    if (op.ticket)
      out << "start " << *op.ticket << " ";
    out << runtime::nameOf(op.kind);
    for (const runtime::Transfer &transfer : op.transfers)
      out << " " << runtime::describe(transfer.type, std::array{transfer.rows, transfer.columns})
          << " " << transfer.source << " -> " << transfer.target;
  }

  void print(const runtime::Wait &op) { out << "wait " << op.ticket; }
  void print(const runtime::RankIndex &op) { out << "rank_index -> " << op.target; }

  void print(const runtime::For &op) {
    out << "for " << op.counter << " = " << op.begin << " to " << op.end << " step " << op.step;
    printNested(op.body);
  }

  void print(const runtime::While &op) {
    out << "while";
    printNested(op.condition);
    out << " " << op.predicate;
    printNested(op.body);
  }

  void print(const runtime::Case &op) {
    out << "case " << op.selector;
    for (const runtime::Block &branch : op.branches)
      printNested(branch);
  }

  const runtime::Program &program;
  const Kernels &kernels;
  raw_ostream &out;
  unsigned indent = 0;
};

struct PrintSchedulePass : impl::PrintSchedulePassBase<PrintSchedulePass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    func::FuncOp step = findStep(getOperation());
    if (!step)
      return;
    Kernels kernels(getOperation());
    FailureOr<runtime::Program> program = schedule(step, kernels, getBareSignature(step));
    if (failed(program))
      return signalPassFailure();
    llvm::outs() << "step " << step.getSymName() << "\n";
    Printer(*program, kernels, llvm::outs()).print();
    llvm::outs().flush();
  }
};

} // namespace
} // namespace shoal::codegen
