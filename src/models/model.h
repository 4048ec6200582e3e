#pragma once

#include <memory>
#include <optional>
#include <string>

#include "models/encoders.h"
#include "nn/block.h"
#include "nn/parameters.h"
#include "nn/weight_source.h"
#include "spec/model_spec.h"

namespace reelflow::models {

// What a family gives the rest of the program. Opening one reads its configuration, and no weights.
class Model {
 public:
  virtual ~Model() = default;

  virtual const spec::ModelSpec& spec() const = 0;
  virtual Encoders encoders() const = 0;
  // Declares the denoiser's weights. `blocks` is spec().blocks, or fewer for a timing trial.
  virtual nn::Denoiser build(nn::Parameters& parameters, int64_t blocks) const = 0;

  // Empty for a preset, whose weights are fresh.
  virtual std::optional<nn::WeightSource> stored_weights() const = 0;
  // Of the denoiser's configuration and stored weights, wherever they lie.
  virtual std::string fingerprint() const = 0;

  // The text of the config.json that Diffusers wants beside exported weights.
  virtual std::string diffusers_config() const = 0;
  // An adapter tensor's name in the dialect that ComfyUI and Diffusers both load.
  virtual std::string exported_lora_name(const std::string& name) const = 0;
};

}  // namespace reelflow::models
