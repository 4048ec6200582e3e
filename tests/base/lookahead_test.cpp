#include "base/lookahead.h"

#include <gtest/gtest.h>

#include <atomic>

namespace reelflow {
namespace {

TEST(Lookahead, GivesResultsAndFailuresInOrder) {
  Lookahead<int64_t> squares(2, 6, 3, [](int64_t index) {
    if (index == 4) throw std::runtime_error("four");
    return index * index;
  });
  EXPECT_EQ(squares.next(), 4);
  EXPECT_EQ(squares.next(), 9);
  EXPECT_THROW(squares.next(), std::runtime_error);
  EXPECT_EQ(squares.next(), 25);
}

TEST(Lookahead, RunsNoFurtherAheadThanItsDepth) {
  std::atomic<int> started = 0;
  Lookahead<int>(0, 100, 2, [&](int64_t) { return ++started; }).next();
  EXPECT_EQ(started, 3);
}

}  // namespace
}  // namespace reelflow
