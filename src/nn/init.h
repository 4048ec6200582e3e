#pragma once

#include <ATen/core/Tensor.h>

#include "base/random.h"

namespace reelflow::nn {

// How a fresh tensor is filled.
struct Init {
  enum class Kind { kConstant, kUniform, kNormal };
  Kind kind = Kind::kConstant;
  double scale = 0;  // The constant, the bound or the standard deviation.

  static Init constant(double value) { return {Kind::kConstant, value}; }
  static Init uniform(double bound) { return {Kind::kUniform, bound}; }
  static Init normal(double deviation) { return {Kind::kNormal, deviation}; }
  static Init xavier(int64_t inputs, int64_t outputs);

  // fp32, on the host; the same for any number of threads.
  at::Tensor draw(at::IntArrayRef shape, const RandomKey& key) const;
};

}  // namespace reelflow::nn
