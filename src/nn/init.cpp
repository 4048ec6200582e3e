#include "nn/init.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <cmath>

namespace reelflow::nn {

Init Init::xavier(int64_t inputs, int64_t outputs) {
  return uniform(std::sqrt(6.0 / static_cast<double>(inputs + outputs)));
}

at::Tensor Init::draw(at::IntArrayRef shape, const RandomKey& key) const {
  at::Tensor tensor = at::empty(shape, at::kFloat);
  if (kind == Kind::kConstant) return tensor.fill_(scale);
  float* values = tensor.data_ptr<float>();
  at::parallel_for(0, tensor.numel(), /*grain_size=*/1 << 15, [&](int64_t begin, int64_t end) {
    const std::span piece(values + begin, values + end);
    kind == Kind::kUniform ? key.fill_uniform(piece, begin) : key.fill_normal(piece, begin);
  });
  return scale == 1 ? tensor : tensor.mul_(scale);
}

}  // namespace reelflow::nn
