#include "base/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/error.h"
#include "base/hash.h"

namespace reelflow {
namespace {

// SplitMix64 (Steele, Lea and Flood), read at any place of its sequence.
constexpr uint64_t split_mix(uint64_t key, uint64_t index) {
  uint64_t z = key + (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

// The low 23 bits as a float in (0, 1); with the half added they still fit exactly.
float unit_float(uint64_t bits) { return (static_cast<float>(bits & 0x7fffff) + 0.5F) * 0x1p-23F; }

std::pair<float, float> box_muller(uint64_t bits) {
  const float radius = std::sqrt(-2 * std::log(unit_float(bits >> 32)));
  const float angle = 2 * std::numbers::pi_v<float> * unit_float(bits);
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

}  // namespace

RandomKey::RandomKey(uint64_t seed) : key_(split_mix(seed, 0)) {}

RandomKey RandomKey::with(uint64_t number) const { return RandomKey(split_mix(~key_, number)); }

RandomKey RandomKey::with(std::string_view name) const { return RandomKey(hash64(name, key_)); }

uint64_t RandomKey::bits(uint64_t index) const { return split_mix(key_, index); }

double RandomKey::uniform(uint64_t index) const {
  return (static_cast<double>(bits(index) >> 12) + 0.5) * 0x1p-52;
}

double RandomKey::normal() const { return box_muller(bits()).first; }

void RandomKey::fill_uniform(std::span<float> values, uint64_t first) const {
  for (size_t i = 0; i < values.size(); ++i) values[i] = 2 * unit_float(bits(first + i)) - 1;
}

void RandomKey::fill_normal(std::span<float> values, uint64_t first) const {
  for (size_t i = 0; i < values.size();) {
    const auto [even, odd] = box_muller(bits((first + i) / 2));
    if ((first + i) % 2 == 0) values[i++] = even;
    if (i < values.size()) values[i++] = odd;
  }
}

// A Feistel network over the next power of four, walked until it lands inside the range.
uint64_t RandomKey::permute(uint64_t index, uint64_t count) const {
  require(index < count, "a permuted index is in range");
  constexpr uint64_t kRounds = 12;
  const int half = std::max(2, (static_cast<int>(std::bit_width(count - 1)) + 1) / 2);
  const uint64_t mask = (uint64_t{1} << half) - 1;
  do {
    uint64_t left = index >> half;
    uint64_t right = index & mask;
    for (uint64_t round = 0; round < kRounds; ++round) {
      left = std::exchange(right, (left + bits(right * kRounds + round)) & mask);
    }
    index = left << half | right;
  } while (index >= count);
  return index;
}

}  // namespace reelflow
