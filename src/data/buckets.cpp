#include "data/buckets.h"

#include <algorithm>
#include <cmath>

namespace reelflow::data {
namespace {

// Area times the share of the picture kept, to the power 1.5. With a lower power small sizes crop too
// much; with a higher one 854x480 misses 832x480 for 832x464.
double merit(recipe::Size bucket, recipe::Size picture) {
  const auto wide = static_cast<double>(bucket.width * picture.height);
  const auto tall = static_cast<double>(bucket.height * picture.width);
  const double kept = std::min(wide, tall) / std::max(wide, tall);
  return static_cast<double>(bucket.width * bucket.height) * kept * std::sqrt(kept);
}

}  // namespace

std::optional<recipe::Size> bucket_for(recipe::Size picture, recipe::Size largest,
                                       const spec::Geometry& geometry) {
  const int64_t across = geometry.width_multiple();
  const int64_t down = geometry.height_multiple();
  std::optional<recipe::Size> best;
  for (int64_t width = across; width <= std::min(picture.width, across * geometry.longest_axis);
       width += across) {
    const int64_t most_rows = std::min(
        {picture.height / down, largest.width * largest.height / width / down, geometry.longest_axis});
    if (most_rows == 0) break;
    const int64_t rows_in_proportion = width * picture.height / picture.width / down;
    for (const int64_t rows : {rows_in_proportion, rows_in_proportion + 1}) {
      const recipe::Size bucket{width, std::clamp<int64_t>(rows, 1, most_rows) * down};
      if (!best || merit(bucket, picture) > merit(*best, picture)) best = bucket;
    }
  }
  return best;
}

std::optional<int64_t> length_for(int64_t filled, const std::vector<int64_t>& allowed) {
  const auto longer = std::ranges::upper_bound(allowed, filled);
  if (longer == allowed.begin() || *(longer - 1) == 1) return std::nullopt;
  return *(longer - 1);
}

}  // namespace reelflow::data
