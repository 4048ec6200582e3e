#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "ops/attention.h"
#include "ops/placement.h"
#include "spec/model_spec.h"

// Packed tokens: samples of any shape, end to end, with no padding between them.
namespace reelflow::nn {

// What a model is told about each token. It assumes nothing of their order.
struct TokenLayout {
  at::Tensor rows;       // int32 [tokens]: the token's row of timesteps and modulation.
  at::Tensor positions;  // int32 [tokens, 3]: its (t, h, w).
  ops::AttentionPattern video_to_video;
  ops::AttentionPattern video_to_text;
};

// One sample as a denoiser takes it, on the host.
struct NoisySample {
  spec::Extent grid;
  at::Tensor tokens;  // fp32 [tokens, values]
  at::Tensor text;    // [tokens, width], without padding.
  double timestep = 0;
};

struct PackedInput {
  TokenLayout layout;
  at::Tensor video;      // [tokens, values]
  at::Tensor text;       // [samples * text length, width]
  at::Tensor timesteps;  // fp32 [rows]

  // Queues the copies and does not wait for them.
  PackedInput to(c10::Device device) const;
};

// Host tensors in the placement's type, pinned if they are bound for a GPU.
PackedInput pack(const std::vector<NoisySample>& samples, const spec::TextShape& text,
                 const ops::Placement& placement);
// Joins host tensors along their first axis in the same way.
at::Tensor join_for(c10::Device device, const std::vector<at::Tensor>& pieces, at::ScalarType type);

// Between a latent [channels, t, h, w] and its tokens, ordered (t, h, w), with values ordered (c, t, h, w).
at::Tensor to_tokens(const at::Tensor& latent, const spec::Extent& patch);
at::Tensor to_latent(const at::Tensor& tokens, const spec::Extent& grid, const spec::Extent& patch);

}  // namespace reelflow::nn
