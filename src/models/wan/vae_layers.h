#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "nn/weight_source.h"
#include "ops/placement.h"

// The layers of Wan's VAE. A clip passes through them in chunks of [frames, height, width, channels]:
// channels last is what the fast convolutions take, and makes the norm one pass over contiguous rows.
namespace reelflow::models::wan {

// What the layers remember of one clip between its chunks. The first chunk is always a single frame.
struct VaeStream {
  bool first_chunk = true;
  std::unordered_map<const void*, at::Tensor> last_frames;  // By the convolution that took them.
};

using VaeLayer = std::function<at::Tensor(const at::Tensor&, VaeStream&)>;

// Makes each layer from the weights under its name.
class VaeLayers {
 public:
  VaeLayers(nn::WeightSource& weights, const ops::Placement& placement)
      : weights_(weights), placement_(placement) {}

  VaeLayer pointwise(const std::string& name, int64_t in, int64_t out) const;
  // 3x3x3, over this frame and the two before it. With a `norm`, that and SiLU come first.
  VaeLayer causal(const std::string& name, int64_t in, int64_t out, const std::string& norm = {}) const;
  VaeLayer residual(const std::string& name, int64_t in, int64_t out) const;
  // One head, within each frame.
  VaeLayer attention(const std::string& name, int64_t width) const;

  VaeLayer halve_space(const std::string& name, int64_t width) const;
  VaeLayer double_space(const std::string& name, int64_t width) const;  // Also halves the width.
  // These two pass a clip's first frame on untouched.
  VaeLayer halve_time(const std::string& name, int64_t width) const;
  VaeLayer double_time(const std::string& name, int64_t width) const;

 private:
  struct Convolution;

  Convolution convolution(const std::string& name, at::IntArrayRef shape) const;
  at::Tensor gain(const std::string& name, at::IntArrayRef shape) const;

  nn::WeightSource& weights_;
  ops::Placement placement_;
};

}  // namespace reelflow::models::wan
