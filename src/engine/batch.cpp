#include "engine/batch.h"

#include <ATen/ops/full.h>

#include "base/error.h"
#include "flow/objective.h"

namespace reelflow::engine {
namespace {

spec::Extent grid_of(const CleanSample& sample, const spec::Geometry& geometry) {
  const at::Tensor& latent = sample.latent;
  require(latent.dim() == 4 && latent.size(0) == geometry.channels, "a latent has the model's channels");
  return geometry.tokens_of_latent({latent.size(1), latent.size(2), latent.size(3)});
}

}  // namespace

RandomKey sample_key(int64_t seed, int64_t step, int64_t place) {
  return RandomKey(seed).with("sample").with(step).with(place);
}

Batch assemble(const std::vector<CleanSample>& samples, int64_t step, const recipe::Recipe& recipe,
               const plan::Planner& planner, const ops::Placement& placement) {
  const spec::ModelSpec& spec = planner.memory.spec;
  Batch batch;
  std::vector<int64_t> tokens;
  for (const CleanSample& sample : samples) {
    batch.tokens += tokens.emplace_back(grid_of(sample, spec.geometry).volume());
    batch.flops += spec.training_flops(tokens.back(), recipe.lora.rank > 0);
  }

  for (const plan::MicroBatch& planned : planner.plan(tokens)) {
    std::vector<nn::NoisySample> noisy;
    std::vector<at::Tensor> targets;
    std::vector<at::Tensor> shares;
    for (const int64_t place : planned.places) {
      const CleanSample& sample = samples[place];
      const RandomKey key = sample_key(recipe.seed, step, place);
      const double sigma = flow::draw_sigma(recipe.flow, key.with("timestep"));
      const at::Tensor clean = nn::to_tokens(sample.latent.to(at::kFloat), spec.geometry.patch);
      const flow::Example example =
          flow::make_example(clean, flow::draw_noise(clean.sizes(), key.with("noise")), sigma);
      noisy.push_back(
          {grid_of(sample, spec.geometry), example.noisy, sample.text, sigma * spec.timestep_scale});
      targets.push_back(example.target);
      // Each sample counts the same, whatever its size.
      shares.push_back(
          at::full({tokens[place], 1}, 1 / static_cast<double>(clean.numel() * std::ssize(samples))));
    }
    batch.micro_batches.push_back({.input = nn::pack(noisy, spec.text, placement),
                                   .target = nn::join_for(placement.device, targets, at::kFloat),
                                   .share = nn::join_for(placement.device, shares, at::kFloat),
                                   .keep = planned.keep});
  }
  return batch;
}

}  // namespace reelflow::engine
