#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace reelflow {

// A counter-based generator: each value is a pure function of the key and an index, so there is no
// state to save or to share. Resumed runs rely on these values; they must never change.
//
//   RandomKey(seed).with(step).with(place).with("noise").fill_normal(noise);
class RandomKey {
 public:
  explicit RandomKey(uint64_t seed);
  RandomKey with(uint64_t number) const;
  RandomKey with(std::string_view name) const;

  uint64_t bits(uint64_t index = 0) const;
  double uniform(uint64_t index = 0) const;  // In (0, 1).
  double normal() const;

  // Values `first`, `first` + 1, ... of the key's sequence, so a tensor can be filled in pieces.
  void fill_uniform(std::span<float> values, uint64_t first = 0) const;  // In (-1, 1).
  void fill_normal(std::span<float> values, uint64_t first = 0) const;

  // Where `index` goes in the key's permutation of 0 .. `count` - 1, in constant time and memory.
  uint64_t permute(uint64_t index, uint64_t count) const;

 private:
  uint64_t key_;
};

}  // namespace reelflow
