#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reelflow::models::text {

// SentencePiece's precompiled normalisation table, applied as the `tokenizers` library applies it.
class Charsmap {
 public:
  // Throws std::invalid_argument if `blob` is not such a table.
  explicit Charsmap(std::string_view blob);

  std::string operator()(std::string_view text) const;

 private:
  // The replacement for the shortest beginning of `text` that has one.
  std::optional<std::string_view> look_up(std::string_view text) const;

  std::vector<uint32_t> trie_;  // A double array in the layout of darts-clone.
  std::string replacements_;    // Each ends with a zero byte.
};

}  // namespace reelflow::models::text
