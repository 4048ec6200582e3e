#include "engine/block_runner.h"

#include <c10/core/GradMode.h>

#include <optional>
#include <utility>

#include "base/error.h"
#include "base/stop.h"

namespace reelflow::engine {
namespace {

using at::Tensor;
using nn::Streams;
using Pass = ops::Replay::Pass;

// The same values, cut off from the block that made them.
Streams as_leaves(const Streams& streams) {
  Streams leaves;
  for (const auto& [name, tensor] : streams)
    leaves[name] = tensor.detach().requires_grad_(tensor.requires_grad());
  return leaves;
}

// Turns the gradients of a block's outputs into those of its inputs.
void propagate(const Streams& inputs, const Streams& outputs, Streams& gradients) {
  ops::Tensors roots;
  ops::Tensors of_roots;
  for (const auto& [name, output] : outputs) {
    const bool passed_through = inputs.contains(name) && inputs.at(name).is_same(output);
    if (passed_through) continue;
    const auto gradient = gradients.extract(name);
    if (gradient.empty() || !output.requires_grad()) continue;
    roots.push_back(output);
    of_roots.push_back(gradient.mapped().to(output.scalar_type()));
  }
  if (!roots.empty()) ops::backpropagate(roots, of_roots);

  // A stream that every block reads, such as the text, sums its gradient in fp32.
  for (const auto& [name, input] : inputs) {
    if (!input.grad().defined()) continue;
    const auto [sum, first] = gradients.try_emplace(name, input.grad());
    if (!first) sum->second = sum->second.to(at::kFloat).add(input.grad());
  }
}

}  // namespace

Streams BlockRunner::first_streams() const {
  return {{nn::kVideo, input_.video}, {nn::kText, input_.text}, {nn::kTime, input_.timesteps}};
}

Tensor BlockRunner::infer() const {
  const c10::NoGradGuard no_history;
  Streams streams = first_streams();
  for (const auto& block : blocks_) {
    throw_if_stop_requested();
    block->forward(streams, input_.layout);
  }
  return streams.at(nn::kVideo);
}

Streams BlockRunner::run(size_t block, Trace& trace, Pass pass) const {
  std::optional<ops::Replay::Scope> scope;
  if (trace.keep == plan::Keep::kAttention) scope.emplace(trace.replay, pass);
  Streams streams = trace.inputs;
  blocks_[block]->forward(streams, input_.layout);
  return streams;
}

Tensor BlockRunner::forward(const std::vector<plan::Keep>& keep) {
  require(keep.size() + 2 == blocks_.size(), "the plan has an entry for each transformer block");
  Streams streams = first_streams();
  for (size_t block = 0; block < blocks_.size(); ++block) {
    throw_if_stop_requested();
    const bool at_either_end = block == 0 || block > keep.size();
    Trace& trace = traces_.emplace_back(
        Trace{at_either_end ? plan::Keep::kEverything : keep[block - 1], std::move(streams)});
    Streams outputs = run(block, trace, Pass::kRecord);
    streams = as_leaves(outputs);
    if (trace.keep == plan::Keep::kEverything) trace.outputs = std::move(outputs);
  }
  return streams.at(nn::kVideo).detach();
}

void BlockRunner::backward(const Tensor& of_prediction) {
  Streams gradients = {{nn::kVideo, of_prediction}};
  for (; !traces_.empty(); traces_.pop_back()) {
    throw_if_stop_requested();
    Trace& trace = traces_.back();
    if (trace.outputs.empty()) trace.outputs = run(traces_.size() - 1, trace, Pass::kRepeat);
    propagate(trace.inputs, trace.outputs, gradients);
  }
}

}  // namespace reelflow::engine
