#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "recipe/recipe.h"

namespace reelflow::flow {

// The model's prediction of noise - clean at a noise level.
using Velocity = std::function<at::Tensor(const at::Tensor& x, double sigma)>;

// `steps` falling levels and a last one of 0, spaced as Diffusers' UniPC scheduler spaces them.
std::vector<double> sampling_sigmas(int64_t steps, double shift);

// From noise to a clean sample, with one call of `velocity` for each step.
at::Tensor integrate(recipe::Sampler sampler, const std::vector<double>& sigmas, at::Tensor x,
                     const Velocity& velocity);

}  // namespace reelflow::flow
