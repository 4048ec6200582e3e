#include "nn/tokens.h"

#include <ATen/ops/empty.h>

#include "base/error.h"

namespace reelflow::nn {
namespace {

using at::Tensor;

Tensor staging(c10::Device device, at::IntArrayRef shape, at::ScalarType type) {
  return at::empty(shape, at::dtype(type).pinned_memory(device.is_cuda()));
}

TokenLayout lay_out(const std::vector<NoisySample>& samples, int64_t tokens, int64_t text_length,
                    c10::Device device) {
  TokenLayout layout = {.rows = staging(device, {tokens}, at::kInt),
                        .positions = staging(device, {tokens, 3}, at::kInt)};
  auto* row = layout.rows.data_ptr<int32_t>();
  auto* position = layout.positions.data_ptr<int32_t>();
  for (int32_t sample = 0; sample < std::ssize(samples); ++sample) {
    const spec::Extent& grid = samples[sample].grid;
    for (int64_t token = 0; token < grid.volume(); ++token) {
      *row++ = sample;
      *position++ = static_cast<int32_t>(token / (grid.height * grid.width));
      *position++ = static_cast<int32_t>(token / grid.width % grid.height);
      *position++ = static_cast<int32_t>(token % grid.width);
    }
    layout.video_to_video.add_segment(grid.volume(), grid.volume());
    layout.video_to_text.add_segment(grid.volume(), text_length);
  }
  return layout;
}

}  // namespace

PackedInput PackedInput::to(c10::Device device) const {
  PackedInput moved = *this;
  for (Tensor* tensor :
       {&moved.layout.rows, &moved.layout.positions, &moved.video, &moved.text, &moved.timesteps}) {
    *tensor = tensor->to(device, tensor->scalar_type(), /*non_blocking=*/true);
  }
  return moved;
}

Tensor join_for(c10::Device device, const std::vector<Tensor>& pieces, at::ScalarType type) {
  std::vector<int64_t> shape = pieces.at(0).sizes().vec();
  shape[0] = 0;
  for (const Tensor& piece : pieces) shape[0] += piece.size(0);
  Tensor joined = staging(device, shape, type);
  int64_t start = 0;
  for (const Tensor& piece : pieces) start += joined.narrow(0, start, piece.size(0)).copy_(piece).size(0);
  return joined;
}

PackedInput pack(const std::vector<NoisySample>& samples, const spec::TextShape& text,
                 const ops::Placement& placement) {
  const int64_t count = std::ssize(samples);
  PackedInput packed = {
      .text = staging(placement.device, {count * text.length, text.width}, placement.dtype).zero_(),
      .timesteps = staging(placement.device, {count}, at::kFloat)};
  std::vector<Tensor> videos;
  for (int64_t i = 0; i < count; ++i) {
    const NoisySample& sample = samples[i];
    require(sample.text.size(0) <= text.length && sample.text.size(1) == text.width,
            "the text suits the model");
    require(sample.tokens.size(0) == sample.grid.volume(), "a sample's tokens fill its grid");
    videos.push_back(sample.tokens);
    packed.text.narrow(0, i * text.length, sample.text.size(0)).copy_(sample.text);
    packed.timesteps.data_ptr<float>()[i] = static_cast<float>(sample.timestep);
  }
  packed.video = join_for(placement.device, videos, placement.dtype);
  packed.layout = lay_out(samples, packed.video.size(0), text.length, placement.device);
  return packed;
}

Tensor to_tokens(const Tensor& latent, const spec::Extent& patch) {
  const spec::Extent grid = {latent.size(1) / patch.frames, latent.size(2) / patch.height,
                             latent.size(3) / patch.width};
  return latent.reshape({-1, grid.frames, patch.frames, grid.height, patch.height, grid.width, patch.width})
      .permute({1, 3, 5, 0, 2, 4, 6})
      .reshape({grid.volume(), -1});
}

Tensor to_latent(const Tensor& tokens, const spec::Extent& grid, const spec::Extent& patch) {
  return tokens.reshape({grid.frames, grid.height, grid.width, -1, patch.frames, patch.height, patch.width})
      .permute({3, 0, 4, 1, 5, 2, 6})
      .reshape({-1, grid.frames * patch.frames, grid.height * patch.height, grid.width * patch.width});
}

}  // namespace reelflow::nn
