#pragma once

#include <ATen/core/Tensor.h>

// Matrix products, each on the library that suits its device and type. Not differentiable.
namespace reelflow::ops {

// a b, plus `bias` on every row if it is defined.
at::Tensor product(const at::Tensor& a, const at::Tensor& b, const at::Tensor& bias = {});
// sum += scale * a b. `sum` may be fp32 where the others are bf16.
void add_product(at::Tensor sum, const at::Tensor& a, const at::Tensor& b, double scale = 1);

}  // namespace reelflow::ops
