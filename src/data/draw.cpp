#include "data/draw.h"

#include "base/error.h"
#include "base/random.h"

namespace reelflow::data {

std::vector<int64_t> draw(int64_t seed, int64_t cursor, int64_t count, int64_t dataset_size) {
  require(cursor >= 0 && count >= 0 && dataset_size > 0, "a draw is from a place in a data set with samples");
  const RandomKey order = RandomKey(seed).with("order");
  std::vector<int64_t> samples;
  samples.reserve(count);
  for (int64_t place = cursor; place < cursor + count; ++place) {
    const RandomKey epoch = order.with(place / dataset_size);
    samples.push_back(static_cast<int64_t>(epoch.permute(place % dataset_size, dataset_size)));
  }
  return samples;
}

}  // namespace reelflow::data
