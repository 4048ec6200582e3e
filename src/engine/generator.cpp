#include "engine/generator.h"

#include <cmath>

#include "engine/block_runner.h"
#include "flow/sampler.h"
#include "ops/device.h"

namespace reelflow::engine {

using at::Tensor;

Generator::Generator(const models::Model& model, const nn::Adapters& adapters,
                     const ops::Placement& placement)
    : model_(model),
      parameters_(placement, adapters, nn::Parameters::Use::kInference),
      denoiser_(model.build(parameters_, model.spec().blocks)) {}

bool Generator::packs_pair(int64_t tokens) const {
  return 8 * tokens <= ops::best_pack_tokens(parameters_.placement().device);
}

Fit Generator::memory(const spec::Extent& pixels, const recipe::Recipe& recipe) const {
  const ops::Placement& placement = parameters_.placement();
  const plan::MemoryModel memory = {model_.spec(), static_cast<int64_t>(at::elementSize(placement.dtype))};
  const int64_t tokens = memory.spec.geometry.tokens_of(pixels).volume();
  return {
      .weights = parameters_.bytes(),
      .activations = (packs_pair(tokens) ? 2 : 1) * memory.inference_peak({tokens, memory.spec.text.length}),
      .usable = ops::usable_memory(placement.device, recipe.memory.limit)};
}

std::vector<Tensor> Generator::predict(const std::vector<nn::NoisySample>& samples) const {
  const ops::Placement& placement = parameters_.placement();
  const nn::PackedInput input = nn::pack(samples, model_.spec().text, placement).to(placement.device);
  std::vector<int64_t> tokens;
  tokens.reserve(samples.size());
  for (const nn::NoisySample& sample : samples) tokens.push_back(sample.grid.volume());
  return BlockRunner(denoiser_, input).infer().to(at::kCPU, at::kFloat).split_with_sizes(tokens);
}

Tensor Generator::generate(const Tensor& noise, const Prompt& prompt, const recipe::Recipe::Sample& settings,
                           const std::function<void()>& on_step) const {
  const spec::ModelSpec& spec = model_.spec();
  const spec::Extent grid = spec.geometry.tokens_of_latent({noise.size(1), noise.size(2), noise.size(3)});

  const auto guided = [&](const Tensor& x, double timestep) {
    const nn::NoisySample positive = {grid, x, prompt.positive, timestep};
    const nn::NoisySample negative = {grid, x, prompt.negative, timestep};
    if (settings.guidance == 1) return predict({positive})[0];
    const std::vector<Tensor> pair = packs_pair(grid.volume())
                                         ? predict({negative, positive})
                                         : std::vector{predict({negative})[0], predict({positive})[0]};
    return pair[0].lerp(pair[1], settings.guidance);
  };
  const auto velocity = [&](const Tensor& x, double sigma) {
    // Other UniPC samplers hand the model whole timesteps, and ours should give the videos they give.
    const double timestep = sigma * spec.timestep_scale;
    Tensor prediction =
        guided(x, settings.sampler == recipe::Sampler::kUniPc ? std::floor(timestep) : timestep);
    on_step();
    return prediction;
  };
  const Tensor clean =
      flow::integrate(settings.sampler, flow::sampling_sigmas(settings.steps, settings.shift),
                      nn::to_tokens(noise, spec.geometry.patch), velocity);
  return nn::to_latent(clean, grid, spec.geometry.patch);
}

}  // namespace reelflow::engine
