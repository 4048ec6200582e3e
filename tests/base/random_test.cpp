#include "base/random.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "base/hash.h"

namespace reelflow {
namespace {

TEST(RandomKey, NormalValuesHaveTheMomentsOfANormalLaw) {
  std::vector<float> values(400'000);
  RandomKey(3).with("noise").fill_normal(values);
  const auto mean_of = [&](auto term) {
    double sum = 0;
    for (size_t i = 1; i < values.size(); ++i) sum += term(i);
    return sum / static_cast<double>(values.size() - 1);
  };
  EXPECT_NEAR(mean_of([&](size_t i) { return values[i]; }), 0, 0.01);
  EXPECT_NEAR(mean_of([&](size_t i) { return std::pow(values[i], 2); }), 1, 0.01);
  EXPECT_NEAR(mean_of([&](size_t i) { return std::pow(values[i], 4); }), 3, 0.06);
  EXPECT_NEAR(mean_of([&](size_t i) { return values[i] * values[i - 1]; }), 0, 0.01);
}

TEST(RandomKey, FillingInPiecesEqualsFillingAtOnce) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    const auto cut = *rc::gen::inRange<size_t>(0, 33);
    std::vector<float> whole(33);
    std::vector<float> pieces(33);
    for (const auto fill : {&RandomKey::fill_normal, &RandomKey::fill_uniform}) {
      (RandomKey(seed).*fill)(whole, 0);
      (RandomKey(seed).*fill)(std::span(pieces).first(cut), 0);
      (RandomKey(seed).*fill)(std::span(pieces).subspan(cut), cut);
      RC_ASSERT(whole == pieces);
    }
  }));
}

TEST(RandomKey, EveryPartOfAKeyAndItsOrderCount) {
  std::set<uint64_t> seen;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    for (uint64_t step = 0; step < 10; ++step) {
      for (uint64_t place = 0; place < 10; ++place) {
        for (const char* purpose : {"noise", "timestep"})
          seen.insert(RandomKey(seed).with(step).with(place).with(purpose).bits());
      }
    }
  }
  EXPECT_EQ(seen.size(), 2000);
}

TEST(RandomKey, PermutesAnyRange) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    const auto count = *rc::gen::inRange<uint64_t>(1, 700);
    std::set<uint64_t> images;
    for (uint64_t i = 0; i < count; ++i) images.insert(RandomKey(seed).permute(i, count));
    RC_ASSERT(images.size() == count && *images.rbegin() == count - 1);
  }));
}

// Stored runs resume on these.
TEST(RandomKey, ValuesAndHashesNeverChange) {
  EXPECT_EQ(RandomKey(1).with(2).with("noise").bits(3), 15546685936713027003U);
  EXPECT_EQ(RandomKey(1).permute(5, 1000), 962U);
  EXPECT_EQ(fingerprint({"a", "bc"}), "f310f4d71be93bc46456c91685adede6");
  EXPECT_NE(fingerprint({"a", "bc"}), fingerprint({"ab", "c"}));
}

}  // namespace
}  // namespace reelflow
