#pragma once

#include "ops/kernels.h"

// The fused operations as models call them: differentiable, on [tokens, width].
namespace reelflow::ops {

// LayerNorm without parameters, then * (1 + scale) + shift. Each token takes the row `rows` gives it.
at::Tensor modulated_norm(const at::Tensor& x, const at::Tensor& shift, const at::Tensor& scale,
                          const at::Tensor& rows, float epsilon);
at::Tensor layer_norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias, float epsilon);
// RMSNorm over the whole width, then RoPE on adjacent pairs within each head, if `rope` is defined.
at::Tensor rms_norm_rope(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& rope, float epsilon);
at::Tensor gated_add(const at::Tensor& x, const RowTable& gate, const at::Tensor& y);
at::Tensor bias_gelu(const at::Tensor& x, const at::Tensor& bias);

}  // namespace reelflow::ops
