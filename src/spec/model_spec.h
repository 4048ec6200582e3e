#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace reelflow::spec {

// A size or a step along time, height and width: in pixels, latent cells or tokens.
struct Extent {
  int64_t frames = 1;
  int64_t height = 1;
  int64_t width = 1;

  int64_t volume() const { return frames * height * width; }
  auto operator<=>(const Extent&) const = default;
};

// How pixels become latent cells, and cells tokens. The autoencoder is causal: the first frame stands alone.
struct Geometry {
  Extent stride;  // Pixels to a latent cell.
  Extent patch;   // Latent cells to a token.
  int64_t channels = 0;
  int64_t longest_axis = 0;  // In tokens: the positions that the model can encode.

  int64_t height_multiple() const { return stride.height * patch.height; }
  int64_t width_multiple() const { return stride.width * patch.width; }
  int64_t token_values() const { return channels * patch.volume(); }
  Extent latent_of(const Extent& pixels) const;
  Extent tokens_of_latent(const Extent& latent) const;
  Extent tokens_of(const Extent& pixels) const { return tokens_of_latent(latent_of(pixels)); }

  // Each throws a UserError about `setting` if the model cannot take the value.
  void check_frames(int64_t frames, const std::string& setting) const;
  void check_sides(int64_t width, int64_t height, const std::string& setting) const;
};

struct TextShape {
  int64_t length = 0;  // Prompts are cut, and padded with zeros, to this many tokens.
  int64_t width = 0;
};

// What one transformer block costs for each token.
struct BlockCost {
  int64_t video_weights = 0;  // Weights that each video token is multiplied by.
  int64_t text_weights = 0;
  int64_t video_saved = 0;  // Values kept for the backward pass, when nothing is recomputed.
  int64_t text_saved = 0;
  int64_t attention_saved = 0;  // Those of `video_saved` that are attention's outputs.
  int64_t widest = 0;           // The widest activation.
  int64_t adapters = 0;         // How many LoRA pairs it takes.
};

// All that the layers without LibTorch know of a model.
struct ModelSpec {
  std::string name;  // For people: "Wan 2.1 1.3B".
  Geometry geometry;
  TextShape text;
  int64_t width = 0;
  int64_t blocks = 0;
  BlockCost block;
  double timestep_scale = 1;                         // The model is given sigma times this.
  std::map<std::string, std::string> defaults;       // Settings, as a user would type them.
  std::map<std::string, std::string> lora_defaults;  // Those that differ when training a LoRA.

  // Useful work in a training step on one sample. Recompute is not counted; attention's backward pass
  // counts as two forward passes.
  double training_flops(int64_t tokens, bool frozen_base) const;
};

}  // namespace reelflow::spec
