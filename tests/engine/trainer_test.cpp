#include "engine/trainer.h"

#include <ATen/ops/cat.h>
#include <gtest/gtest.h>

#include <cmath>

#include "models/registry.h"
#include "recipe/resolve.h"
#include "support/peak_memory.h"
#include "support/tensors.h"

namespace reelflow::engine {
namespace {

using recipe::Values;

// Random weights in every tensor, and samples of mixed shapes.
struct Bench {
  explicit Bench(const Values& settings)
      : recipe(recipe::resolve({model->spec().defaults, Values{{"device", "cpu"}}, settings})),
        trainer(*model, recipe, ops::open_device(recipe)) {
    trainer.load_random();
  }

  std::vector<CleanSample> samples(const std::vector<spec::Extent>& latents = {
                                       {2, 8, 12}, {1, 6, 4}, {3, 4, 10}, {2, 8, 12}, {1, 2, 2}}) const {
    std::vector<CleanSample> made;
    for (const spec::Extent& latent : latents) {
      const auto seed = made.size();
      made.push_back({random_normal({12, latent.frames, latent.height, latent.width}, seed),
                      random_normal({2 + std::ssize(made), 64}, 99 + seed)});
    }
    return made;
  }

  // In the order of the names, since the buffers differ between precisions.
  at::Tensor gradient() const {
    nn::NamedTensors named;
    for (const nn::Buffer* buffer : trainer.parameters().trained_buffers())
      named.merge(nn::name_parts(*buffer, buffer->gradient));
    std::vector<at::Tensor> flats;
    for (const auto& [name, tensor] : named) flats.push_back(tensor.flatten());
    return at::cat(flats).cpu();
  }

  std::unique_ptr<models::Model> model = models::open_model("tiny");
  recipe::Recipe recipe;
  Trainer trainer;
};

struct Outcome {
  double loss;
  at::Tensor gradient;
  size_t micro_batches;
};

Outcome outcome(const Values& settings, bool one_by_one = false) {
  const Bench bench(settings);
  plan::Planner planner = bench.trainer.planner();
  if (one_by_one) planner.pack_tokens = 1;
  const Batch batch =
      assemble(bench.samples(), 1, bench.recipe, planner, bench.trainer.parameters().placement());
  const auto loss = bench.trainer.accumulate(batch).item<double>();
  return {loss, bench.gradient(), batch.micro_batches.size()};
}

class AnyRank : public testing::TestWithParam<const char*> {
 protected:
  static Values with(Values settings) {
    settings["lora.rank"] = GetParam();
    return settings;
  }
};
INSTANTIATE_TEST_SUITE_P(FullAndLora, AnyRank, testing::Values("0", "8"));

TEST_P(AnyRank, PackedEqualsOneByOne) {
  const Outcome packed = outcome(with({}));
  const Outcome apart = outcome(with({}), true);
  ASSERT_EQ(packed.micro_batches, 1);
  ASSERT_EQ(apart.micro_batches, 5);
  EXPECT_NEAR(packed.loss, apart.loss, 1e-6 * apart.loss);
  EXPECT_LT(relative_error(packed.gradient, apart.gradient), 1e-5);
}

TEST_P(AnyRank, RecomputeChangesNoBit) {
  for (const char* precision : {"fp32", "bf16"}) {
    const Outcome kept = outcome(with({{"memory.recompute", "none"}, {"precision", precision}}));
    ASSERT_GT(kept.gradient.norm().item<double>(), 0);
    for (const char* recompute : {"keep-attention", "all"}) {
      const Outcome redone = outcome(with({{"memory.recompute", recompute}, {"precision", precision}}));
      EXPECT_EQ(redone.loss, kept.loss);
      EXPECT_TRUE(redone.gradient.equal(kept.gradient)) << recompute << " in " << precision;
    }
  }
}

// bf16 keeps 8 bits, so each rounding is off by up to 0.4%.
TEST_P(AnyRank, Bf16IsCloseToFp32) {
  EXPECT_LT(relative_error(outcome(with({{"precision", "bf16"}})).gradient, outcome(with({})).gradient),
            0.02);
}

TEST_P(AnyRank, ANonFiniteGradientNeverReachesTheWeights) {
  Bench poisoned(with({{"train.ema", "0.9"}}));
  Bench clean(with({{"train.ema", "0.9"}}));
  for (const float poison : {std::nanf(""), INFINITY, 1e30F}) {
    std::vector<CleanSample> samples = poisoned.samples();
    samples[1].latent[0][0][0][0].fill_(poison);
    EXPECT_FALSE(poisoned.trainer.step(poisoned.trainer.assemble(samples, 1), 0.1).applied) << poison;
  }
  for (Bench* bench : {&poisoned, &clean})
    ASSERT_TRUE(bench->trainer.step(bench->trainer.assemble(bench->samples(), 2), 0.1).applied);
  for (const auto part : {&TrainedTensors::weights, &TrainedTensors::moments, &TrainedTensors::ema}) {
    const nn::NamedTensors actual = poisoned.trainer.tensors().*part;
    const nn::NamedTensors expected = clean.trainer.tensors().*part;
    for (const auto& [name, tensor] : expected) EXPECT_TRUE(actual.at(name).equal(tensor)) << name;
  }
}

TEST_P(AnyRank, AStepStaysUnderThePlansMemoryAndNearIt) {
  for (const char* precision : {"fp32", "bf16"}) {
    for (const char* recompute : {"none", "keep-attention", "all"}) {
      const Bench bench(with({{"memory.recompute", recompute}, {"precision", precision}}));
      const std::vector<CleanSample> samples = bench.samples({{5, 32, 32}, {4, 32, 48}});
      const auto planned = static_cast<double>(bench.trainer.planned_memory({1280, 1536}).activations);
      const auto measured = static_cast<double>(
          peak_tensor_bytes([&] { bench.trainer.accumulate(bench.trainer.assemble(samples, 1)); }));
      EXPECT_LT(measured, planned) << recompute << " in " << precision;
      EXPECT_GT(measured, 0.75 * planned) << recompute << " in " << precision;
    }
  }
}

class GpuTraining : public AnyRank {
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "needs a GPU: a training step";
  }

 protected:
  static std::vector<std::string> kernels() {
    return ops::fused_kernels_built() ? std::vector<std::string>{"aten", "fused"}
                                      : std::vector<std::string>{"aten"};
  }
};
INSTANTIATE_TEST_SUITE_P(FullAndLora, GpuTraining, testing::Values("0", "8"));

TEST_P(GpuTraining, GivesTheGradientsOfTheCpu) {
  const at::Tensor exact = outcome(with({})).gradient;
  const double cpu_bf16_error = relative_error(outcome(with({{"precision", "bf16"}})).gradient, exact);
  for (const std::string& kind : kernels()) {
    for (const char* recompute : {"none", "keep-attention", "all"}) {
      const auto error = [&](const char* precision) {
        return relative_error(outcome(with({{"device", "cuda"},
                                            {"kernels", kind},
                                            {"precision", precision},
                                            {"memory.recompute", recompute}}))
                                  .gradient,
                              exact);
      };
      EXPECT_LT(error("fp32"), 1e-4) << kind << " " << recompute;
      EXPECT_LT(error("bf16"), 1.5 * cpu_bf16_error) << kind << " " << recompute;
    }
  }
}

TEST_P(GpuTraining, FollowsTheLossCurveOfTheCpu) {
  const auto last_loss = [](const Values& settings) {
    Bench bench(settings);
    StepResult result;
    for (int64_t step = 1; step <= 20; ++step)
      result = bench.trainer.step(bench.trainer.assemble(bench.samples(), step), 1e-3);
    return result.loss;
  };
  const double expected = last_loss(with({}));
  for (const std::string& kind : kernels()) {
    EXPECT_NEAR(last_loss(with({{"device", "cuda"}, {"kernels", kind}})), expected, 0.02 * expected) << kind;
  }
}

}  // namespace
}  // namespace reelflow::engine
