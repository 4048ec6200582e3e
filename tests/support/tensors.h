#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "base/random.h"
#include "ops/device.h"

namespace reelflow {

inline at::Tensor random_normal(at::IntArrayRef shape, uint64_t seed) {
  at::Tensor tensor = at::empty(shape);
  RandomKey(seed).fill_normal({tensor.data_ptr<float>(), static_cast<size_t>(tensor.numel())});
  return tensor;
}

// The length of the difference over that of `expected`. Infinite if the shapes differ; NaN fails any bound.
inline double relative_error(const at::Tensor& actual, const at::Tensor& expected) {
  if (actual.sizes() != expected.sizes()) return std::numeric_limits<double>::infinity();
  const at::Tensor reference = expected.detach().to(at::kCPU, at::kDouble);
  return actual.detach().to(at::kCPU, at::kDouble).sub(reference).norm().div(reference.norm()).item<double>();
}

inline bool has_gpu() { return ops::probe_gpu().fault.empty(); }

}  // namespace reelflow
