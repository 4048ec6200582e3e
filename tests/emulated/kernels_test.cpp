#include "ops/cuda/fused_kernels.h"
#include "ops/kernel_cases.h"

namespace reelflow::ops {
namespace {

TEST(EmulatedKernels, MatchTheirTwins) {
  const cuda::FusedKernels fused([]() -> cudaStream_t { return nullptr; });
  check_kernels(fused, at::kCPU,
                kernel_cases({{1, 8, 8}, {33, 48, 24}, {19, 264, 24}, {9, 1536, 128}, {2, 8192, 128}}));
}

}  // namespace
}  // namespace reelflow::ops
