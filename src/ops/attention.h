#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace reelflow::ops {

// Which queries see which keys: consecutive segments of each, paired in order.
class AttentionPattern {
 public:
  // Segments of one shape, side by side, which the library takes in one call.
  struct Run {
    int64_t segments;
    int64_t queries;
    int64_t keys;
  };

  void add_segment(int64_t queries, int64_t keys);
  const std::vector<Run>& runs() const { return runs_; }

 private:
  std::vector<Run> runs_;
};

// Softmax attention, scaled by 1 / sqrt(head width), on packed [tokens, heads * head width]. Differentiable.
// Runs on cuDNN for bf16 on a GPU, else on LibTorch's own kernels.
at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, int64_t heads,
                  const AttentionPattern& pattern);

}  // namespace reelflow::ops
