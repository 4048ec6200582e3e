#pragma once

#include "ops/cuda/launchers.h"
#include "ops/kernels.h"

namespace reelflow::ops::cuda {

// Hands tensors to the CUDA kernels. Widths are multiples of kLane, and a norm's at most kWidestRow.
class FusedKernels final : public Kernels {
 public:
  explicit FusedKernels(cudaStream_t (*current_stream)()) : current_stream_(current_stream) {}

  at::Tensor norm(const NormInput& in, const at::Tensor& shift) const override;
  Gradients norm_backward(const at::Tensor& grad, const NormInput& in, bool parameters) const override;
  at::Tensor rms_rope(const RmsInput& in) const override;
  Gradients rms_rope_backward(const at::Tensor& grad, const RmsInput& in, bool parameters) const override;
  at::Tensor gated_add(const at::Tensor& x, const RowTable& gate, const at::Tensor& y) const override;
  Gradients gated_add_backward(const at::Tensor& grad, const RowTable& gate,
                               const at::Tensor& y) const override;
  at::Tensor bias_gelu(const at::Tensor& x, const at::Tensor& bias) const override;
  Gradients bias_gelu_backward(const at::Tensor& grad, const at::Tensor& x, const at::Tensor& bias,
                               bool parameters) const override;
  void adamw(const AdamwBuffers& buffers, const AdamwStep& step) const override;

 private:
  cudaStream_t (*current_stream_)();
};

}  // namespace reelflow::ops::cuda
