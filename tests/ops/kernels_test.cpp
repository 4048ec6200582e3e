#include <gtest/gtest.h>

#include "ops/kernel_cases.h"
#include "support/user_error.h"

namespace reelflow::ops {
namespace {

TEST(GpuKernels, MatchTheirTwins) {
  if (!has_gpu() || !fused_kernels_built()) GTEST_SKIP() << "needs a GPU and nvcc: the fused kernels";
  const Placement gpu = open_device({.device = recipe::Device::kCuda, .kernels = recipe::Kernels::kFused});
  const Kernels* fused = &kernels_for(at::empty({1, 8}, gpu.options()));
  ASSERT_NE(fused, &twin_kernels());
  check_kernels(*fused, gpu.device,
                kernel_cases({{1, 8, 8},
                              {33, 48, 24},
                              {131, 264, 24},
                              {70'001, 32, 16},
                              {1561, 1536, 128},
                              {177, 5120, 128},
                              {9, 8192, 128}}));
}

TEST(GpuKernels, AreNeverPickedForTheHost) {
  use_fused_kernels(true);
  EXPECT_EQ(&kernels_for(at::empty({4, 64})), &twin_kernels());
  use_fused_kernels(false);
}

TEST(Device, AGpuThatIsPresentButUnusableIsAnError) {
  using recipe::Device;
  const GpuStatus broken = {true, "the driver is too old"};
  const GpuStatus absent = {false, "no driver"};
  EXPECT_THAT([&] { should_use_gpu(Device::kAuto, broken); },
              refused_with("unusable: the driver is too old"));
  EXPECT_THAT([&] { should_use_gpu(Device::kCuda, absent); }, refused_with("there is no GPU"));
  EXPECT_FALSE(should_use_gpu(Device::kCpu, broken));
  EXPECT_FALSE(should_use_gpu(Device::kAuto, absent));
  EXPECT_TRUE(should_use_gpu(Device::kAuto, {true, ""}));
}

}  // namespace
}  // namespace reelflow::ops
