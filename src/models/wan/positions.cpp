#include "models/wan/positions.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include <cmath>

namespace reelflow::models::wan {
namespace {

using at::Tensor;

// Each place times 10000^(-j / count) for j < count. In fp64, as angles reach 1000.
Tensor angles(const Tensor& places, int64_t count) {
  const Tensor steps = at::arange(count, places.options().dtype(at::kDouble));
  return places.unsqueeze(1).mul(steps.mul(-std::log(10000.0) / static_cast<double>(count)).exp());
}

}  // namespace

Tensor time_features(const Tensor& timesteps, int64_t features) {
  const Tensor angle = angles(timesteps, features / 2);
  return at::cat({angle.cos(), angle.sin()}, 1).to(at::kFloat);
}

Tensor rope_angles(const Tensor& positions, int64_t head_width) {
  const int64_t space_pairs = head_width / 6;
  const Tensor angle =
      at::cat({angles(positions.select(1, 0), head_width / 2 - 2 * space_pairs),
               angles(positions.select(1, 1), space_pairs), angles(positions.select(1, 2), space_pairs)},
              1);
  return at::stack({angle.cos().to(at::kFloat), angle.sin().to(at::kFloat)}, 2);
}

}  // namespace reelflow::models::wan
