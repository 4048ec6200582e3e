#include "ops/fused.h"

#include "ops/autograd.h"

namespace reelflow::ops {
namespace {

using at::Tensor;

Tensor affine_norm(const NormInput& in, const Tensor& shift) {
  const Kernels* kernels = &kernels_for(in.x, in.x.size(1));
  const bool parameters = in.gain.values.requires_grad() || shift.requires_grad();
  return differentiable([&] { return kernels->norm(in, shift); }, {in.x, in.gain.values, shift},
                        [=](const Tensor& grad) {
                          const Gradients of = kernels->norm_backward(grad, in, parameters);
                          return Tensors{of.input, of.factor, of.offset};
                        });
}

}  // namespace

Tensor modulated_norm(const Tensor& x, const Tensor& shift, const Tensor& scale, const Tensor& rows,
                      float epsilon) {
  return affine_norm({.x = x, .gain = {scale, rows}, .gain_offset = 1, .epsilon = epsilon}, shift);
}

Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, float epsilon) {
  return affine_norm({.x = x, .gain = {gain.unsqueeze(0)}, .epsilon = epsilon}, bias.unsqueeze(0));
}

Tensor rms_norm_rope(const Tensor& x, const Tensor& gain, const Tensor& rope, float epsilon) {
  const Kernels* kernels = &kernels_for(x, x.size(1));
  const RmsInput in = {x, gain, rope, epsilon};
  return differentiable([&] { return kernels->rms_rope(in); }, {x, gain},
                        [=](const Tensor& grad) {
                          const Gradients of = kernels->rms_rope_backward(grad, in, in.gain.requires_grad());
                          return Tensors{of.input, of.factor};
                        });
}

Tensor gated_add(const Tensor& x, const RowTable& gate, const Tensor& y) {
  const Kernels* kernels = &kernels_for(x);
  const Tensor saved = gate.values.requires_grad() ? y : Tensor();
  return differentiable([&] { return kernels->gated_add(x, gate, y); }, {x, gate.values, y},
                        [kernels, gate, saved](const Tensor& grad) {
                          const Gradients of = kernels->gated_add_backward(grad, gate, saved);
                          return Tensors{grad, of.factor, of.input};
                        });
}

Tensor bias_gelu(const Tensor& x, const Tensor& bias) {
  const Kernels* kernels = &kernels_for(x);
  return differentiable([&] { return kernels->bias_gelu(x, bias); }, {x, bias},
                        [=](const Tensor& grad) {
                          const Gradients of =
                              kernels->bias_gelu_backward(grad, x, bias, bias.requires_grad());
                          return Tensors{of.input, of.offset};
                        });
}

}  // namespace reelflow::ops
