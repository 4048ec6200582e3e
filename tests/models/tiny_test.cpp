#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <gtest/gtest.h>

#include "models/registry.h"
#include "support/tensors.h"

namespace reelflow::models {
namespace {

TEST(Tiny, ALatentHoldsEachFramesMeanColoursAndDecodesToAsManyFrames) {
  const auto autoencoder = open_model("tiny")->encoders().video.load({});
  for (const int64_t count : {1, 9}) {
    const at::Tensor pixels =
        random_normal({count, 16, 48, 3}, 1).mul(40).add(100).clamp(0, 255).to(at::kByte);
    const at::Tensor means = at::avg_pool2d(pixels.permute({0, 3, 1, 2}).div(127.5).sub(1), 8);
    const at::Tensor first = means.narrow(0, 0, 1);
    const at::Tensor latent = autoencoder->encode(pixels);
    EXPECT_LT(
        relative_error(latent, at::cat({first, first, first, means}).reshape({-1, 12, 2, 6}).transpose(0, 1)),
        1e-5);

    std::vector<at::Tensor> frames;
    autoencoder->decode(latent, [&](const at::Tensor& chunk) { frames.push_back(chunk); });
    ASSERT_EQ(at::cat(frames).sizes(), pixels.sizes());
    EXPECT_LT(relative_error(at::cat(frames).mean({1, 2}), means.mean({2, 3})), 1e-5);
  }
}

TEST(Tiny, ALongCaptionIsCutAndSaysSo) {
  const auto encoder = open_model("tiny")->encoders().text.load({});
  EXPECT_TRUE(encoder->encode("A red cat.").states.equal(encoder->encode("a red  cat").states));
  std::string words;
  for (int word = 0; word < 31; ++word) words += "cat ";
  EXPECT_FALSE(encoder->encode(words).cut);
  EXPECT_TRUE(encoder->encode(words + "cat").cut);
  EXPECT_EQ(encoder->encode(words + "cat").states.size(0), 32);
}

}  // namespace
}  // namespace reelflow::models
