#pragma once

#include <ATen/core/Tensor.h>

#include "ops/adamw_step.h"

namespace reelflow::ops {

// Activations are [tokens, width], in bf16 or fp32. Per-column parameters and their gradients are fp32,
// and so is the arithmetic.

// For each token, one row of a [rows, width] table.
struct RowTable {
  at::Tensor values;
  at::Tensor rows;  // int32 [tokens]; undefined if the table has one row for all.
};

// normalise(x) * (gain_offset + gain) + shift
struct NormInput {
  at::Tensor x;
  RowTable gain;
  float gain_offset = 0;
  float epsilon = 0;
};

// rotate(x / rms(x) * gain)
struct RmsInput {
  at::Tensor x;
  at::Tensor gain;  // [width]
  at::Tensor rope;  // Cosine and sine, [tokens, head / 2, 2]; undefined for no rotation.
  float epsilon = 0;
};

// An op's gradients. Those of its parameters are defined only if they were asked for.
struct Gradients {
  at::Tensor input;
  at::Tensor factor;  // Of the gain or gate.
  at::Tensor offset;  // Of the shift or bias.
};

// One flat buffer of trained weights. All are fp32 but `value`, which may also be `master` itself.
struct AdamwBuffers {
  at::Tensor value;
  at::Tensor master;
  at::Tensor gradient;
  at::Tensor mean;
  at::Tensor square;
  at::Tensor ema;  // May be undefined.
};

// The fused operations, without autograd. A backward pass needs only the forward pass's inputs.
class Kernels {
 public:
  virtual ~Kernels() = default;

  // `shift` has the rows of the gain.
  virtual at::Tensor norm(const NormInput& in, const at::Tensor& shift) const = 0;
  virtual Gradients norm_backward(const at::Tensor& grad, const NormInput& in, bool parameters) const = 0;

  virtual at::Tensor rms_rope(const RmsInput& in) const = 0;
  virtual Gradients rms_rope_backward(const at::Tensor& grad, const RmsInput& in, bool parameters) const = 0;

  // x + gate * y. The backward pass gives y's gradient, and the gate's if `y` is defined.
  virtual at::Tensor gated_add(const at::Tensor& x, const RowTable& gate, const at::Tensor& y) const = 0;
  virtual Gradients gated_add_backward(const at::Tensor& grad, const RowTable& gate,
                                       const at::Tensor& y) const = 0;

  // GELU in its tanh form.
  virtual at::Tensor bias_gelu(const at::Tensor& x, const at::Tensor& bias) const = 0;
  virtual Gradients bias_gelu_backward(const at::Tensor& grad, const at::Tensor& x, const at::Tensor& bias,
                                       bool parameters) const = 0;

  // Scales the gradient, updates weights, moments and EMA, and zeroes the gradient.
  virtual void adamw(const AdamwBuffers& buffers, const AdamwStep& step) const = 0;
};

// Plain ATen, for any device. The CUDA kernels are tested against these.
const Kernels& twin_kernels();

bool fused_kernels_built();
// Makes kernels_for() pick the CUDA kernels wherever they apply. For the whole process.
void use_fused_kernels(bool use);
bool using_fused_kernels();
// The one place that chooses. `width` is that of a row that must fit one thread block, if there is one.
const Kernels& kernels_for(const at::Tensor& tensor, int64_t reduced_width = 0);

}  // namespace reelflow::ops
