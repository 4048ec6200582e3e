#pragma once

#include <c10/core/TensorOptions.h>

namespace reelflow::ops {

// Where a model runs, and the type of its products and residual stream.
struct Placement {
  c10::Device device = c10::kCPU;
  c10::ScalarType dtype = c10::kFloat;

  c10::TensorOptions options() const { return c10::TensorOptions().device(device).dtype(dtype); }
};

}  // namespace reelflow::ops
