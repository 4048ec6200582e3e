#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <string>

#include "ops/placement.h"

namespace reelflow::models {

class Autoencoder {
 public:
  // Takes consecutive frames: [frames, height, width, 3], fp32 in [-1, 1], on the host.
  using FrameSink = std::function<void(const at::Tensor&)>;

  virtual ~Autoencoder() = default;
  // From RGB bytes [frames, height, width, 3] to the normalised latent [channels, t, h, w] in fp32.
  // Both are on the host.
  virtual at::Tensor encode(const at::Tensor& pixels) const = 0;
  virtual void decode(const at::Tensor& latent, const FrameSink& sink) const = 0;
};

struct EncodedText {
  at::Tensor states;  // [tokens, width] on the host, without padding, in the placement's type.
  bool cut = false;   // The prompt had more tokens than the model takes.
};

class TextEncoder {
 public:
  virtual ~TextEncoder() = default;
  // `prompt` is UTF-8, as the user wrote it, and may be empty.
  virtual EncodedText encode(const std::string& prompt) const = 0;
};

// An encoder that is not loaded yet. Neither function is called unless its result is needed.
template <typename Encoder>
struct Loadable {
  // Changes whenever the encoder's configuration, weights or vocabulary do.
  std::function<std::string()> fingerprint;
  std::function<std::unique_ptr<Encoder>(const ops::Placement&)> load;
};

struct Encoders {
  Loadable<Autoencoder> video;
  Loadable<TextEncoder> text;
};

}  // namespace reelflow::models
