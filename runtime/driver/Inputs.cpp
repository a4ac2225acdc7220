#include "driver/Inputs.h"

#include "driver/Report.h"
#include "shoal/runtime/Tensors.h"
#include "support/Text.h"

#include <algorithm>

namespace shoal::runtime {
namespace {

Status openIfNamed(const std::string &path, std::unique_ptr<SafetensorsReader> &reader) {
  if (path.empty())
    return {};
  SHOAL_LET(opened, SafetensorsReader::open(path));
  reader = std::make_unique<SafetensorsReader>(std::move(opened));
  return {};
}

/// By its number, or else by the user's name for it.
const StoredTensor *findArgument(const SafetensorsReader &file, const Signature &signature,
                                 size_t index) {
  if (const StoredTensor *numbered = file.find(concat("arg", index)))
    return numbered;
  return file.find(uniqueNameOf(signature, index));
}

std::string describe(const TensorInfo &tensor) { return describe(tensor.type, tensor.globalShape); }

} // namespace

Result<Inputs> Inputs::open(const RunOptions &options, const Signature &signature) {
  Inputs inputs;
  SHOAL_TRY(openIfNamed(options.inputs, inputs.inputFile));
  SHOAL_TRY(openIfNamed(options.data, inputs.dataFile));
  inputs.saved.resize(signature.arguments.size(), -1);
  if (!options.resume.empty()) {
    SHOAL_LET(checkpoint, Checkpoint::open(options.resume));
    SHOAL_LET(matches, checkpoint.match(signature));
    inputs.checkpoint = std::move(checkpoint);
    inputs.saved = std::move(matches);
  }
  inputs.fixed.resize(signature.arguments.size());
  inputs.batches.resize(signature.arguments.size());
  if (inputs.dataFile)
    SHOAL_TRY(inputs.findBatches(signature).within(inputs.dataFile->file().path()));
  for (size_t index = 0; index < signature.arguments.size(); ++index) {
    if (inputs.batches[index])
      continue;
    SHOAL_LET(source, inputs.findFixed(options, signature, index));
    inputs.fixed[index] = std::move(source);
  }
  return inputs;
}

Status Inputs::findBatches(const Signature &signature) {
  const StoredTensor *first = nullptr;
  for (size_t index = 0; index < batches.size(); ++index) {
    const Argument &argument = signature.arguments[index];
    const StoredTensor *stored = batches[index] = findArgument(*dataFile, signature, index);
    if (!stored)
      continue;
    std::string label = labelOf("arg", index, argument.tensor);
    if (argument.stateResult)
      return makeError(label, " is state, which each step passes to the next; give it in --inputs");
    if (stored->type != argument.tensor.type || stored->shape.empty() || stored->shape[0] == 0 ||
        !std::ranges::equal(std::span(stored->shape).subspan(1), argument.tensor.globalShape))
      return makeError(label, " is ", describe(stored->type, stored->shape), ", but must be Kx",
                       describe(argument.tensor), " to hold K steps, and at least one");
    if (first && first->shape[0] != stored->shape[0])
      return makeError(label, " holds ", countOf(stored->shape[0], "step"), ", but ",
                       quote(first->name), " holds ", first->shape[0]);
    first = stored;
  }
  if (!first)
    return makeError("it holds none of the step's arguments, which are named arg0, arg1, ...");
  for (const StoredTensor &stored : dataFile->tensors())
    if (std::ranges::count(batches, &stored) == 0)
      return makeError("tensor ", quote(stored.name), " is not one of the step's ",
                       countOf(std::ssize(batches), "argument"));
  return {};
}

Result<TensorSource> Inputs::findFixed(const RunOptions &options, const Signature &signature,
                                       size_t index) const {
  const TensorInfo &tensor = signature.arguments[index].tensor;
  std::string label = labelOf("arg", index, tensor);
  const StoredTensor *stored = inputFile ? findArgument(*inputFile, signature, index) : nullptr;
  if (saved[index] >= 0 && (signature.arguments[index].stateResult || !stored))
    return checkpoint->sourceOf(saved[index]);
  if (options.seed || signature.arguments[index].role == Role::ErrorFeedback)
    return randomArgument(signature, index, options.seed.value_or(0));
  if (!inputFile)
    return makeError("the step needs ", label,
                     ": give --inputs F.safetensors or --random-inputs SEED, or only plan with "
                     "--compile-only");
  if (!stored)
    return makeError(inputFile->file().path(), ": it lacks ", label, ", a ", describe(tensor));
  if (stored->type != tensor.type || stored->shape != tensor.globalShape)
    return makeError(inputFile->file().path(), ": ", label, " is ",
                     describe(stored->type, stored->shape), ", but the step takes ",
                     describe(tensor));
  return [file = inputFile.get(), stored](std::byte *target, const Region &region) {
    return file->read(*stored, target, region);
  };
}

Status Inputs::setFixed(Executor &executor) const { return setArguments(executor, fixed); }

Status Inputs::setBatch(Executor &executor, int64_t position) const {
  if (!dataFile)
    return {};
  std::vector<TensorSource> sources(batches.size());
  for (size_t index = 0; index < batches.size(); ++index) {
    if (!batches[index])
      continue;
    StoredTensor batch = *batches[index];
    int64_t step = position % batch.shape[0];
    batch.shape.erase(batch.shape.begin());
    batch.offsetBytes += step * batch.sizeBytes();
    sources[index] = [this, batch](std::byte *target, const Region &region) {
      return dataFile->read(batch, target, region);
    };
  }
  return setArguments(executor, sources);
}

} // namespace shoal::runtime
