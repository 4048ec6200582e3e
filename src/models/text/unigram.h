#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace reelflow::models::text {

// Splits a word into the pieces of a vocabulary whose scores have the largest sum.
class Unigram {
 public:
  using Vocabulary = std::vector<std::pair<std::string, double>>;  // Piece and score, in the order of ids.

  // With `byte_fallback`, an unknown letter becomes the pieces <0x00> .. <0xFF> of its bytes.
  Unigram(Vocabulary vocabulary, int64_t unknown_id, bool byte_fallback);

  int64_t size() const { return std::ssize(scores_); }
  std::optional<int64_t> find(const std::string& piece) const;
  void encode(std::string_view word, std::vector<int64_t>& ids) const;

 private:
  void encode_as_bytes(std::string_view letters, std::vector<int64_t>& ids) const;

  std::unordered_map<std::string, int64_t> ids_;
  std::vector<double> scores_;
  size_t longest_piece_ = 0;
  int64_t unknown_id_;
  double unknown_score_ = 0;
  bool byte_fallback_;
};

}  // namespace reelflow::models::text
