#pragma once

#include "models/wan/config.h"
#include "nn/block.h"
#include "nn/parameters.h"

namespace reelflow::models::wan {

// Weights carry Diffusers' names.
nn::Denoiser build_transformer(nn::Parameters& parameters, const Config& config);

}  // namespace reelflow::models::wan
