#include "models/text/unigram.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "models/text/unicode.h"

namespace reelflow::models::text {
namespace {

constexpr double kUnknownPenalty = 10;  // Below the rarest piece, as in SentencePiece.

// The last piece of the best split of a word's beginning.
struct Ending {
  size_t start = 0;
  int64_t id = -1;
  double score = 0;
};

}  // namespace

Unigram::Unigram(Vocabulary vocabulary, int64_t unknown_id, bool byte_fallback)
    : unknown_id_(unknown_id), byte_fallback_(byte_fallback) {
  ids_.reserve(vocabulary.size());
  for (auto& [piece, score] : vocabulary) {
    longest_piece_ = std::max(longest_piece_, piece.size());
    unknown_score_ = std::min(unknown_score_, score - kUnknownPenalty);
    ids_[std::move(piece)] = size();
    scores_.push_back(score);
  }
}

std::optional<int64_t> Unigram::find(const std::string& piece) const {
  const auto found = ids_.find(piece);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

void Unigram::encode(std::string_view word, std::vector<int64_t>& ids) const {
  const std::vector<std::string_view> letters = split_letters(word);
  std::vector<Ending> best(word.size() + 1);
  for (size_t first = 0; first < letters.size(); ++first) {
    const size_t start = letters[first].data() - word.data();
    std::string piece;
    for (size_t last = first; last < letters.size() && piece.size() <= longest_piece_; ++last) {
      piece += letters[last];
      const auto id = find(piece);
      if (!id && last > first) continue;
      const double score = best[start].score + (id ? scores_[*id] : unknown_score_);
      Ending& ending = best[start + piece.size()];
      if (ending.id < 0 || score > ending.score) ending = {start, id.value_or(unknown_id_), score};
    }
  }

  std::vector<std::pair<int64_t, std::string_view>> backwards;
  for (size_t end = word.size(), start = 0; end > 0; end = start) {
    const int64_t id = best[end].id;
    start = best[end].start;
    // A run of unknown letters counts as one piece.
    while (id == unknown_id_ && best[start].id == unknown_id_) start = best[start].start;
    backwards.emplace_back(id, word.substr(start, end - start));
  }
  for (const auto& [id, piece] : std::views::reverse(backwards)) {
    if (id == unknown_id_ && byte_fallback_) {
      encode_as_bytes(piece, ids);
    } else {
      ids.push_back(id);
    }
  }
}

void Unigram::encode_as_bytes(std::string_view letters, std::vector<int64_t>& ids) const {
  for (const unsigned char byte : letters) {
    ids.push_back(find(fmt::format("<0x{:02X}>", byte)).value_or(unknown_id_));
  }
}

}  // namespace reelflow::models::text
