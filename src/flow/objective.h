#pragma once

#include <ATen/core/Tensor.h>

#include "base/random.h"
#include "recipe/recipe.h"

// Rectified flow. At the noise level sigma the model sees (1 - sigma) * clean + sigma * noise, and predicts
// noise - clean.
namespace reelflow::flow {

// A shift above 1 moves levels towards pure noise, and keeps 0 and 1 in place.
double shift_sigma(double sigma, double shift);
double draw_sigma(const recipe::Recipe::Flow& settings, const RandomKey& key);
at::Tensor draw_noise(at::IntArrayRef shape, const RandomKey& key);

struct Example {
  at::Tensor noisy;
  at::Tensor target;
};
Example make_example(const at::Tensor& clean, const at::Tensor& noise, double sigma);

}  // namespace reelflow::flow
