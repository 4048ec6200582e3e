#pragma once

#include <cstdint>
#include <functional>

#include "models/encoders.h"
#include "nn/model_files.h"

namespace reelflow::models::wan {

// The VAE and UMT5 of a Diffusers pipeline. `files` is not called before a fingerprint or an encoder is
// wanted. Prompts are cut to `text_length` tokens.
Encoders wan_encoders(std::function<nn::ModelFiles&()> files, int64_t text_length);

}  // namespace reelflow::models::wan
