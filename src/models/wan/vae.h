#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "models/encoders.h"
#include "models/wan/vae_layers.h"

namespace reelflow::models::wan {

struct VaeConfig {
  std::vector<int64_t> encoder_widths;  // Of each stage, from the pixels' end.
  std::vector<int64_t> decoder_widths;  // From the latent's end.
  int64_t encoder_stem = 0;
  int64_t blocks_per_stage = 0;  // The decoder has one more.
  int64_t channels = 0;
  std::vector<bool> halves_time;  // After each of the encoder's stages but the last.
  std::vector<float> latent_mean;
  std::vector<float> latent_deviation;

  static VaeConfig read(const std::filesystem::path& path);
};

// Wan 2.1's causal VAE. It works on one latent frame at a time, so its memory does not grow with the clip.
class Vae : public Autoencoder {
 public:
  Vae(const VaeConfig& config, nn::WeightSource weights, const ops::Placement& placement);

  at::Tensor encode(const at::Tensor& pixels) const override;
  void decode(const at::Tensor& latent, const FrameSink& sink) const override;

 private:
  ops::Placement placement_;
  at::Tensor mean_;
  at::Tensor deviation_;
  std::vector<VaeLayer> encoder_;
  std::vector<VaeLayer> decoder_;
};

}  // namespace reelflow::models::wan
