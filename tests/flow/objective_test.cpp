#include "flow/objective.h"

#include <gtest/gtest.h>

#include <cmath>

#include "flow/sampler.h"
#include "support/tensors.h"

namespace reelflow::flow {
namespace {

using recipe::Timesteps;

double share_below(double level, const recipe::Recipe::Flow& settings) {
  constexpr int kDraws = 40'000;
  int below = 0;
  for (int i = 0; i < kDraws; ++i) below += draw_sigma(settings, RandomKey(0).with(i)) < level ? 1 : 0;
  return static_cast<double>(below) / kDraws;
}

TEST(Timesteps, FollowTheirLaws) {
  EXPECT_NEAR(share_below(0.3, {.timesteps = Timesteps::kUniform, .shift = 1}), 0.3, 0.01);
  // A shift of 3 takes 1/2 to 3/4.
  EXPECT_NEAR(share_below(0.75, {.timesteps = Timesteps::kUniform, .shift = 3}), 0.5, 0.01);
  // One deviation above the mean.
  EXPECT_NEAR(share_below(1 / (1 + std::exp(-2.5)), {Timesteps::kLogitNormal, 1, 0.5, 2}), 0.8413, 0.01);
  // u = 1/3 gives 2/3 - 1.29 * (3/4 - 2/3), and the map falls.
  EXPECT_NEAR(
      share_below(2.0 / 3 - 1.29 / 12, {.timesteps = Timesteps::kMode, .shift = 1, .mode_scale = 1.29}),
      2.0 / 3, 0.01);
}

TEST(Samplers, FollowAStraightFlowExactlyInAnyNumberOfSteps) {
  const at::Tensor clean = random_normal({7, 5}, 1);
  for (const auto sampler : {recipe::Sampler::kEuler, recipe::Sampler::kUniPc}) {
    for (const int64_t steps : {1, 2, 3, 9}) {
      int64_t calls = 0;
      const auto velocity = [&](const at::Tensor& x, double sigma) {
        ++calls;
        return x.sub(clean).div(sigma);
      };
      EXPECT_LT(relative_error(
                    integrate(sampler, sampling_sigmas(steps, 5), random_normal({7, 5}, 2), velocity), clean),
                1e-5);
      EXPECT_EQ(calls, steps);
    }
  }
}

}  // namespace
}  // namespace reelflow::flow
