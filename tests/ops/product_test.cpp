#include "ops/product.h"

#include <gtest/gtest.h>

#include "support/tensors.h"

namespace reelflow::ops {
namespace {

// The same values, dense, transposed, and as columns of a wider matrix.
std::vector<at::Tensor> layouts(int64_t rows, int64_t columns) {
  const at::Tensor slice = random_normal({rows, 3 * columns}, rows).narrow(1, columns, columns);
  return {slice.contiguous(), slice.t().contiguous().t(), slice};
}

TEST(Product, IsRightInEveryLayoutOnEitherSideOfTheLibrariesLimits) {
  for (const auto& [rows, inner, columns] :
       {std::array<int64_t, 3>{3, 5, 7}, {301, 33, 259}, {67, 517, 131}, {1, 2049, 1031}}) {
    const at::Tensor bias = random_normal({columns}, 1);
    for (const at::Tensor& a : layouts(rows, inner)) {
      for (const at::Tensor& b : layouts(inner, columns)) {
        const at::Tensor exact = a.to(at::kDouble).mm(b.to(at::kDouble));
        EXPECT_LT(relative_error(product(a, b), exact), 1e-5);
        EXPECT_LT(relative_error(product(a, b, bias), exact.add(bias)), 1e-5);
        const at::Tensor sum = layouts(rows, columns).back();
        const at::Tensor expected = exact.mul(0.5).add(sum);
        add_product(sum, a, b, 0.5);
        EXPECT_LT(relative_error(sum, expected), 1e-5);
      }
    }
  }
}

}  // namespace
}  // namespace reelflow::ops
