#pragma once

#include <functional>

#include "engine/fit.h"
#include "engine/weights.h"
#include "recipe/recipe.h"

namespace reelflow::engine {

// Text states [tokens, width]. Without guidance the negative ones are not read.
struct Prompt {
  at::Tensor positive;
  at::Tensor negative;
};

// A denoiser for sampling. As with a Trainer, nothing is allocated before load().
class Generator {
 public:
  Generator(const models::Model& model, const nn::Adapters& adapters, const ops::Placement& placement);

  Fit memory(const spec::Extent& pixels, const recipe::Recipe& recipe) const;
  void load(const Weights& weights) { load_weights(parameters_, model_, weights); }

  // One fp32 prediction [tokens, values] for each sample, on the host.
  std::vector<at::Tensor> predict(const std::vector<nn::NoisySample>& samples) const;
  // From noise to a latent, both fp32 [channels, t, h, w] on the host. Calls `on_step` after each step.
  at::Tensor generate(const at::Tensor& noise, const Prompt& prompt, const recipe::Recipe::Sample& settings,
                      const std::function<void()>& on_step) const;

 private:
  // Whether the two halves of guidance are small enough to gain from sharing a micro-batch.
  bool packs_pair(int64_t tokens) const;

  const models::Model& model_;
  nn::Parameters parameters_;
  nn::Denoiser denoiser_;
};

}  // namespace reelflow::engine
