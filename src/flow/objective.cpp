#include "flow/objective.h"

#include <cmath>
#include <numbers>

#include "nn/init.h"

namespace reelflow::flow {
namespace {

// The densities of Esser et al. (2024), section 3.1.
double draw_unshifted(const recipe::Recipe::Flow& settings, const RandomKey& key) {
  if (settings.timesteps == recipe::Timesteps::kLogitNormal) {
    return 1 / (1 + std::exp(-settings.logit_mean - settings.logit_std * key.normal()));
  }
  const double u = key.uniform();
  if (settings.timesteps == recipe::Timesteps::kUniform) return u;
  return 1 - u - settings.mode_scale * (std::pow(std::cos(std::numbers::pi * u / 2), 2) - 1 + u);
}

}  // namespace

double shift_sigma(double sigma, double shift) { return shift * sigma / (1 + (shift - 1) * sigma); }

double draw_sigma(const recipe::Recipe::Flow& settings, const RandomKey& key) {
  return shift_sigma(draw_unshifted(settings, key), settings.shift);
}

at::Tensor draw_noise(at::IntArrayRef shape, const RandomKey& key) {
  return nn::Init::normal(1).draw(shape, key);
}

Example make_example(const at::Tensor& clean, const at::Tensor& noise, double sigma) {
  return {.noisy = clean.lerp(noise, sigma), .target = noise.sub(clean)};
}

}  // namespace reelflow::flow
