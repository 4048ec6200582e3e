#include "models/tiny/encoders.h"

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
    const Tensor bytes = pixels.contiguous();
    const int64_t cells = (bytes.size(0) - 1) / stride_.frames + 1;
    Tensor latent =
        at::empty({3 * stride_.frames, cells, bytes.size(1) / stride_.height, bytes.size(2) / stride_.width});
    auto means = latent.accessor<float, 4>();
    for (int64_t slot = 0; slot < cells * stride_.frames; ++slot) {
      const auto frame = bytes.accessor<uint8_t, 4>()[std::max<int64_t>(slot - stride_.frames + 1, 0)];
      for (int64_t colour = 0; colour < 3; ++colour) {
        pool(frame, colour, means[slot % stride_.frames * 3 + colour][slot / stride_.frames]);
      }
    }
    return latent;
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
  // Plain loops: LibTorch's worker threads would spin on the cores that are decoding the next clips.
  void pool(const at::TensorAccessor<uint8_t, 3>& frame, int64_t colour,
            at::TensorAccessor<float, 2> means) const {
    for (int64_t row = 0; row < means.size(0); ++row) {
      for (int64_t column = 0; column < means.size(1); ++column) {
        int64_t sum = 0;
        for (int64_t y = row * stride_.height; y < (row + 1) * stride_.height; ++y) {
          for (int64_t x = column * stride_.width; x < (column + 1) * stride_.width; ++x)
            sum += frame[y][x][colour];
        }
        means[row][column] =
            static_cast<float>(sum) / static_cast<float>(stride_.height * stride_.width) / 127.5F - 1;
      }
    }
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
