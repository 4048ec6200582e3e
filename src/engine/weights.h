#pragma once

#include <string>

#include "models/model.h"

namespace reelflow::engine {

// Where a denoiser's values come from.
struct Weights {
  int64_t seed = 0;           // Of whatever is fresh: a preset's weights, or new adapters.
  nn::NamedTensors base;      // Empty for the model's own.
  nn::NamedTensors adapters;  // Merged into the base if the denoiser has none of its own.
  double adapter_scale = 1;
  std::string origin;  // For messages.
};

// Strict: every part is filled, and every given tensor is used.
void load_weights(nn::Parameters& parameters, const models::Model& model, const Weights& weights);

}  // namespace reelflow::engine
