#include "models/tiny/encoders.h"

#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <fmt/core.h>

#include "base/text.h"
#include "nn/init.h"

namespace reelflow::models::tiny {
namespace {

using at::Tensor;

class PoolingAutoencoder final : public Autoencoder {
 public:
  explicit PoolingAutoencoder(const spec::Extent& stride) : stride_(stride) {}

  // The first frame stands alone, as in a causal autoencoder, by filling all of its cell.
  Tensor encode(const Tensor& pixels) const override {
    std::vector<Tensor> pooled(stride_.frames, pool(pixels.narrow(0, 0, 1)));
    for (const Tensor& chunk : pixels.slice(0, 1).split(kFramesAtOnce)) pooled.push_back(pool(chunk));
    const Tensor frames = at::cat(pooled);
    return frames.view({-1, 3 * stride_.frames, frames.size(2), frames.size(3)}).transpose(0, 1).contiguous();
  }

  void decode(const Tensor& latent, const FrameSink& sink) const override {
    for (int64_t cell = 0; cell < latent.size(1); ++cell) {
      Tensor frames = latent.select(1, cell).reshape({stride_.frames, 3, latent.size(2), latent.size(3)});
      if (cell == 0) frames = frames.mean(0, /*keepdim=*/true);
      const std::array size = {latent.size(2) * stride_.height, latent.size(3) * stride_.width};
      sink(at::upsample_bilinear2d(frames, size, /*align_corners=*/false).clamp(-1, 1).permute({0, 2, 3, 1}));
    }
  }

 private:
  static constexpr int64_t kFramesAtOnce = 16;

  Tensor pool(const Tensor& frames) const {
    const Tensor means =
        at::avg_pool2d(frames.permute({0, 3, 1, 2}).to(at::kFloat), {stride_.height, stride_.width});
    return means.contiguous().div_(127.5).sub_(1);
  }

  spec::Extent stride_;
};

class WordVectors final : public TextEncoder {
 public:
  WordVectors(const spec::TextShape& shape, at::ScalarType type) : shape_(shape), type_(type) {}

  EncodedText encode(const std::string& prompt) const override {
    std::vector<std::string> words = split(ascii_lower(prompt), " \t\r\n.,;:!?\"()");
    const bool cut = std::ssize(words) >= shape_.length;
    if (cut) words.resize(shape_.length - 1);
    words.emplace_back();  // An end mark, so that even the empty prompt has a token.
    const Tensor states = at::empty({std::ssize(words), shape_.width}, type_);
    for (int64_t i = 0; i < states.size(0); ++i) {
      states[i].copy_(nn::Init::normal(1).draw({shape_.width}, RandomKey(0).with(words[i])));
    }
    return {states, cut};
  }

 private:
  spec::TextShape shape_;
  at::ScalarType type_;
};

}  // namespace

Encoders weightless_encoders(const spec::Extent& stride, const spec::TextShape& text) {
  return {
      .video = {[=] { return fmt::format("pooling {} {} {}", stride.frames, stride.height, stride.width); },
                [=](const ops::Placement&) { return std::make_unique<PoolingAutoencoder>(stride); }},
      .text = {[=] { return fmt::format("word vectors {} {}", text.length, text.width); },
               [=](const ops::Placement& placement) {
                 return std::make_unique<WordVectors>(text, placement.dtype);
               }}};
}

}  // namespace reelflow::models::tiny
