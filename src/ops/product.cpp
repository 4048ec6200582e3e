#include "ops/product.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/addmm.h>

namespace reelflow::ops {
namespace {

using at::Tensor;

// LibTorch gives fp32 products on a CPU to MKL, which on AMD runs at half oneDNN's rate. Tiny ones would
// not repay oneDNN's set-up, and for a `b` with gaps it has only a reference loop.
bool suits_onednn(const Tensor& a, const Tensor& b) {
  return a.is_cpu() && a.scalar_type() == at::kFloat && a.numel() * b.size(1) >= 1 << 21 &&
         b.is_non_overlapping_and_dense();
}

Tensor onednn_product(const Tensor& a, const Tensor& b, const Tensor& bias) {
  static const auto kLinear = c10::Dispatcher::singleton().findSchemaOrThrow("mkldnn::_linear_pointwise", "");
  torch::jit::Stack stack = {
      a, b.t(), bias.defined() ? bias : c10::IValue(), "none", c10::List<std::optional<at::Scalar>>(), ""};
  kLinear.callBoxed(stack);
  return stack.front().toTensor();
}

}  // namespace

Tensor product(const Tensor& a, const Tensor& b, const Tensor& bias) {
  if (suits_onednn(a, b)) return onednn_product(a, b, bias);
  return bias.defined() ? at::addmm(bias, a, b) : a.mm(b);
}

void add_product(Tensor sum, const Tensor& a, const Tensor& b, double scale) {
  // oneDNN cannot add in place here, which costs a pass that only a long inner axis repays.
  if (suits_onednn(a, b) && a.size(1) >= 256) {
    sum.add_(onednn_product(a, b, {}), scale);
  } else if (sum.scalar_type() == a.scalar_type()) {
    sum.addmm_(a, b, 1, scale);
  } else if (sum.is_cuda()) {
    at::addmm_out(sum, sum, a, b, at::kFloat, at::Scalar(1), at::Scalar(scale));
  } else {
    sum.add_(a.mm(b), scale);  // LibTorch has no mixed product for CPUs.
  }
}

}  // namespace reelflow::ops
