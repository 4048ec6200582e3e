#pragma once

#include <cstdint>
#include <vector>

namespace reelflow::data {

// The samples at places `cursor` .. `cursor` + `count` - 1 of an endless sequence, in which each epoch is
// a fresh permutation of the data set. Resumed runs rely on this order; it must never change.
std::vector<int64_t> draw(int64_t seed, int64_t cursor, int64_t count, int64_t dataset_size);

}  // namespace reelflow::data
