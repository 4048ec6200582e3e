#include "plan/planner.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

namespace reelflow::plan {
namespace {

using recipe::Recompute;

constexpr int64_t kGibibyte = int64_t{1} << 30;

Planner planner_for(int64_t budget, Recompute recompute = Recompute::kAuto) {
  const spec::ModelSpec spec = {
      .geometry = {.patch = {1, 2, 2}, .channels = 16},
      .text = {512, 4096},
      .width = 1536,
      .blocks = 30,
      .block = {.video_saved = 44'032, .text_saved = 4608, .attention_saved = 3072, .widest = 8960}};
  return {.memory = {spec, 2}, .budget = budget, .pack_tokens = 65'536, .recompute = recompute};
}

TEST(Planner, RunsEverySampleOnceWithinTheBudget) {
  EXPECT_TRUE(rc::check([] {
    const auto tokens = *rc::gen::nonEmpty(rc::gen::container<std::vector<int64_t>>(
        rc::gen::element<int64_t>(1, 390, 1560, 7800, 32'760, 75'600)));
    Planner planner = planner_for(0, static_cast<Recompute>(*rc::gen::inRange(0, 4)));
    planner.budget =
        planner.least_budget(std::ranges::max(tokens)) + *rc::gen::inRange<int64_t>(0, 80 * kGibibyte);
    std::vector<int> runs(tokens.size());
    for (const MicroBatch& micro : planner.plan(tokens)) {
      Load load;
      for (const int64_t place : micro.places) {
        ++runs[place];
        load = {load.video + tokens[place], load.text + 512};
      }
      RC_ASSERT(micro.peak_bytes == planner.memory.training_peak(load, micro.keep));
      RC_ASSERT(micro.peak_bytes <= planner.budget);
      RC_ASSERT(micro.places.size() == 1U || load.video <= planner.pack_tokens);
    }
    RC_ASSERT(runs == std::vector(tokens.size(), 1));
  }));
}

TEST(Planner, AccumulatesBeforeItRecomputes) {
  const std::vector<int64_t> stills(8, 1560);
  EXPECT_EQ(planner_for(50 * kGibibyte).plan(stills).size(), 1);
  const Plan tight = planner_for(10 * kGibibyte).plan(stills);
  EXPECT_EQ(tight.size(), 4);
  for (const MicroBatch& micro : tight) EXPECT_EQ(describe_recompute(micro.keep), "none");
}

TEST(Planner, GivesUpAttentionsOutputLast) {
  const auto keep_with = [](int64_t budget) { return planner_for(budget).plan({32'760}).front().keep; };
  const std::vector<Keep> roomy = keep_with(50 * kGibibyte);
  EXPECT_EQ(roomy.front(), Keep::kAttention);
  EXPECT_EQ(roomy[20], Keep::kEverything);
  const std::vector<Keep> tight = keep_with(10 * kGibibyte);
  EXPECT_EQ(tight.front(), Keep::kInput);
  EXPECT_EQ(tight[28], Keep::kAttention);
}

TEST(Planner, AFixedRecomputeOverridesTheBudget) {
  EXPECT_EQ(describe_recompute(planner_for(80 * kGibibyte, Recompute::kAll).plan({1560})[0].keep), "all");
  EXPECT_EQ(describe_recompute(planner_for(80 * kGibibyte, Recompute::kKeepAttention).plan({1560})[0].keep),
            "keep-attention");
}

}  // namespace
}  // namespace reelflow::plan
