#include "engine/trainer.h"

#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/block_runner.h"
#include "ops/device.h"

namespace reelflow::engine {
namespace {

using at::Tensor;

void copy_strictly(const nn::NamedTensors& from, const nn::NamedTensors& to, const std::string& origin) {
  nn::WeightSource source(from, origin);
  for (const auto& [name, view] : to) view.copy_(source.take(name, view.sizes()));
  source.check_all_taken();
}

}  // namespace

Trainer::Trainer(const models::Model& model, recipe::Recipe recipe, const ops::Placement& placement,
                 std::optional<int64_t> blocks)
    : model_(model),
      recipe_(std::move(recipe)),
      parameters_(placement, {recipe_.lora.rank, recipe_.lora.scale()}, nn::Parameters::Use::kTraining),
      denoiser_(model.build(parameters_, blocks.value_or(model.spec().blocks))),
      fit_{.weights = parameters_.bytes() + Optimizer::bytes(parameters_, recipe_.train),
           .usable = ops::usable_memory(placement.device, recipe_.memory.limit)},
      planner_{
          .memory = {model.spec(), static_cast<int64_t>(at::elementSize(placement.dtype)), recipe_.lora.rank},
          .budget = fit_.usable - fit_.weights,
          .pack_tokens = ops::best_pack_tokens(placement.device),
          .recompute = recipe_.memory.recompute} {
  planner_.memory.spec.blocks = blocks.value_or(model.spec().blocks);
}

Fit Trainer::least_memory(int64_t tokens) const {
  return {fit_.weights, planner_.least_budget(tokens), fit_.usable};
}

Fit Trainer::planned_memory(const std::vector<int64_t>& tokens) const {
  Fit fit = fit_;
  for (const auto& planned : planner_.plan(tokens))
    fit.activations = std::max(fit.activations, planned.peak_bytes);
  return fit;
}

void Trainer::load(const Weights& weights) {
  load_weights(parameters_, model_, weights);
  optimizer_.emplace(parameters_, recipe_.train);
}

void Trainer::load_random() {
  parameters_.load([](const nn::Part& part) {
    const nn::Init init = part.init.scale == 0 ? nn::Init::uniform(0.02) : part.init;
    return init.draw(part.shape, RandomKey(0).with(part.name));
  });
  optimizer_.emplace(parameters_, recipe_.train);
}

void Trainer::restore(const nn::NamedTensors& moments, const nn::NamedTensors& ema, int64_t updates,
                      const std::string& origin) {
  const TrainedTensors live = tensors();
  copy_strictly(moments, live.moments, origin);
  copy_strictly(ema, live.ema, origin);
  updates_ = updates;
}

Batch Trainer::assemble(const std::vector<CleanSample>& samples, int64_t step) const {
  return engine::assemble(samples, step, recipe_, planner_, parameters_.placement());
}

Tensor Trainer::accumulate(const Batch& batch) const {
  const ops::Placement& placement = parameters_.placement();
  const auto upload = [&](const Tensor& host) {
    return host.to(placement.device, at::kFloat, /*non_blocking=*/true);
  };
  Tensor loss = at::zeros({}, placement.options().dtype(at::kDouble));
  for (const MicroBatch& micro : batch.micro_batches) {
    const nn::PackedInput input = micro.input.to(placement.device);
    BlockRunner runner(denoiser_, input);
    const Tensor error = runner.forward(micro.keep).sub(upload(micro.target));
    const Tensor weighted = error.mul(upload(micro.share));
    loss.add_(error.mul_(weighted).sum(1).sum(at::kDouble));
    runner.backward(weighted.mul_(2));
  }
  return loss;
}

StepResult Trainer::step(const Batch& batch, double rate) {
  const Tensor loss = accumulate(batch);
  const Tensor figures = at::stack({loss, optimizer_->gradient_norm()}).cpu();
  StepResult result = {.loss = figures[0].item<double>(), .gradient_norm = figures[1].item<double>()};
  result.applied = std::isfinite(result.loss) && std::isfinite(result.gradient_norm);
  if (result.applied) {
    optimizer_->update(++updates_, rate, result.gradient_norm);
  } else {
    optimizer_->discard_gradients();
  }
  return result;
}

}  // namespace reelflow::engine
