#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "nn/tokens.h"

namespace reelflow::nn {

// The named tensors that pass from block to block.
using Streams = std::map<std::string_view, at::Tensor>;

// The first block gets these three; the last leaves its prediction in kVideo, shaped as it came.
inline constexpr std::string_view kVideo = "video";
inline constexpr std::string_view kText = "text";
inline constexpr std::string_view kTime = "time";

// Single-device maths. A block knows nothing of recompute, adapters or precision.
class Block {
 public:
  virtual ~Block() = default;
  // Replaces or adds the streams that it computes, and leaves the others as they are.
  virtual void forward(Streams& streams, const TokenLayout& layout) const = 0;
};

// The embedding, the transformer blocks, then the head.
using Denoiser = std::vector<std::unique_ptr<Block>>;

}  // namespace reelflow::nn
