#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/addcmul.h>
#include <ATen/ops/full.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/native_layer_norm.h>
#include <ATen/ops/native_layer_norm_backward.h>
#include <ATen/ops/view_as_complex.h>
#include <ATen/ops/zeros.h>

#include "ops/kernels.h"

namespace reelflow::ops {
namespace {

using at::Tensor;

Tensor fp32(const Tensor& x) { return x.to(at::kFloat); }

Tensor per_token(const Tensor& table, const Tensor& rows) {
  return table.size(0) == 1 ? table : table.index_select(0, rows);
}

Tensor sum_by_row(const Tensor& values, const RowTable& table) {
  if (table.values.size(0) == 1) return values.sum(0, /*keepdim=*/true);
  return at::zeros(table.values.sizes(), values.options()).index_add_(0, table.rows, values);
}

// Returns the normalised values, and each token's mean and reciprocal deviation.
auto normalise(const Tensor& x, float epsilon) {
  return at::native_layer_norm(x, x.size(1), {}, {}, epsilon);
}

Tensor reciprocal_rms(const Tensor& x, float epsilon) {
  return at::linalg_vector_norm(x, 2, 1, /*keepdim=*/true).square_().div_(x.size(1)).add_(epsilon).rsqrt_();
}

// Turns each pair of adjacent channels of every head, in place.
Tensor rotate(const Tensor& x, const Tensor& rope, bool inverse) {
  if (!rope.defined()) return x;
  const Tensor turn = at::view_as_complex(rope).unsqueeze(1);
  at::view_as_complex(x.view({x.size(0), -1, rope.size(1), 2})).mul_(inverse ? turn.conj_physical() : turn);
  return x;
}

class TwinKernels final : public Kernels {
 public:
  Tensor norm(const NormInput& in, const Tensor& shift) const override {
    return std::get<0>(normalise(fp32(in.x), in.epsilon))
        .mul_(per_token(in.gain.values.add(in.gain_offset), in.gain.rows))
        .add_(per_token(shift, in.gain.rows))
        .to(in.x.scalar_type());
  }

  Gradients norm_backward(const Tensor& grad, const NormInput& in, bool parameters) const override {
    const Tensor x = fp32(in.x);
    const Tensor g = fp32(grad);
    auto [normed, mean, reciprocal] = normalise(x, in.epsilon);
    Gradients out;
    if (parameters) out = {.factor = sum_by_row(normed.mul_(g), in.gain), .offset = sum_by_row(g, in.gain)};
    normed = g.mul(per_token(in.gain.values.add(in.gain_offset), in.gain.rows));
    out.input = std::get<0>(at::native_layer_norm_backward(normed, x, x.size(1), mean, reciprocal, {}, {},
                                                           {true, false, false}))
                    .to(in.x.scalar_type());
    return out;
  }

  Tensor rms_rope(const RmsInput& in) const override {
    const Tensor x = fp32(in.x);
    return rotate(x.mul(reciprocal_rms(x, in.epsilon)).mul_(in.gain), in.rope, false).to(in.x.scalar_type());
  }

  Gradients rms_rope_backward(const Tensor& grad, const RmsInput& in, bool parameters) const override {
    const Tensor normed = in.x.to(at::kFloat, false, /*copy=*/true);
    const Tensor reciprocal = reciprocal_rms(normed, in.epsilon);
    normed.mul_(reciprocal);
    const Tensor g = rotate(grad.to(at::kFloat, false, true, at::MemoryFormat::Contiguous), in.rope, true);
    const Tensor product = g.mul(normed);
    const Tensor along = product.mv(in.gain).unsqueeze(1).div_(normed.size(1));
    return {.input = g.mul_(in.gain).addcmul_(normed, along, -1).mul_(reciprocal).to(in.x.scalar_type()),
            .factor = parameters ? product.sum(0) : Tensor()};
  }

  Tensor gated_add(const Tensor& x, const RowTable& gate, const Tensor& y) const override {
    return at::addcmul(x, per_token(gate.values, gate.rows), y).to(x.scalar_type());
  }

  Gradients gated_add_backward(const Tensor& grad, const RowTable& gate, const Tensor& y) const override {
    const Tensor g = fp32(grad);
    return {.input = g.mul(per_token(gate.values, gate.rows)).to(grad.scalar_type()),
            .factor = y.defined() ? sum_by_row(g.mul(y), gate) : Tensor()};
  }

  // These two add the bias in the activation's type, since an fp32 copy of the widest activation
  // would set the step's peak memory.
  Tensor bias_gelu(const Tensor& x, const Tensor& bias) const override {
    Tensor sum = x.add(bias.to(x.scalar_type()));
    return at::gelu_(sum, "tanh");
  }

  Gradients bias_gelu_backward(const Tensor& grad, const Tensor& x, const Tensor& bias,
                               bool parameters) const override {
    Tensor sum = x.add(bias.to(x.scalar_type()));
    at::gelu_backward_out(sum, grad, sum, "tanh");
    return {.input = sum, .offset = parameters ? sum.sum(0, false, at::kFloat) : Tensor()};
  }

  void adamw(const AdamwBuffers& buffers, const AdamwStep& step) const override {
    if (step.gradient_scale != 1) buffers.gradient.mul_(step.gradient_scale);
    const Tensor number = at::full({}, step.number, buffers.master.options());
    at::_fused_adamw_(buffers.master, buffers.gradient, buffers.mean, buffers.square, {}, number, step.rate,
                      step.beta1, step.beta2, step.weight_decay, step.epsilon, /*amsgrad=*/false,
                      /*maximize=*/false);
    if (buffers.ema.defined()) buffers.ema.lerp_(buffers.master, 1 - step.ema_decay);
    if (!buffers.value.is_same(buffers.master)) buffers.value.copy_(buffers.master);
    buffers.gradient.zero_();
  }
};

}  // namespace

const Kernels& twin_kernels() {
  static const TwinKernels kKernels;
  return kKernels;
}

}  // namespace reelflow::ops
