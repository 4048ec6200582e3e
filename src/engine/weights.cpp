#include "engine/weights.h"

#include <ATen/ops/addmm.h>

#include "nn/linear.h"

namespace reelflow::engine {
namespace {

at::Tensor merge_adapter(const nn::Part& part, const at::Tensor& matrix, const Weights& weights,
                         nn::WeightSource& adapters) {
  constexpr std::string_view kEnding = ".weight";
  if (!part.name.ends_with(kEnding)) return matrix;
  const std::string module = part.name.substr(0, part.name.size() - kEnding.size());
  if (!adapters.has(module + nn::kLoraDown)) return matrix;
  const int64_t rank = weights.adapters.at(module + nn::kLoraDown).size(0);
  const at::Tensor down = adapters.take(module + nn::kLoraDown, {rank, part.shape[1]});
  const at::Tensor up = adapters.take(module + nn::kLoraUp, {part.shape[0], rank});
  return at::addmm(matrix.to(at::kFloat), up, down, 1, weights.adapter_scale);
}

}  // namespace

void load_weights(nn::Parameters& parameters, const models::Model& model, const Weights& weights) {
  auto base = weights.base.empty() ? model.stored_weights() : nn::WeightSource(weights.base, weights.origin);
  nn::WeightSource adapters(weights.adapters, weights.origin);
  const auto fresh = [&](const nn::Part& part) {
    return part.init.draw(part.shape, RandomKey(weights.seed).with("weights").with(part.name));
  };

  parameters.load([&](const nn::Part& part) {
    if (!part.is_adapter) {
      const at::Tensor tensor = base ? base->take(part.name, part.shape) : fresh(part);
      return parameters.adapters().rank > 0 ? tensor : merge_adapter(part, tensor, weights, adapters);
    }
    if (weights.adapters.empty()) return fresh(part);
    const at::Tensor tensor = adapters.take(part.name, part.shape);
    // The update stays what it was, under another alpha too.
    return part.name.ends_with(nn::kLoraUp) ? tensor.mul(weights.adapter_scale / parameters.adapters().scale)
                                            : tensor;
  });
  if (base) base->check_all_taken();
  adapters.check_all_taken();
}

}  // namespace reelflow::engine
