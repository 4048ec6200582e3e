#include "models/text/charsmap.h"

#include <cstring>
#include <stdexcept>

#include "models/text/unicode.h"

namespace reelflow::models::text {
namespace {

// `tokenizers` looks up longer graphemes only letter by letter.
constexpr size_t kLongestWholeGrapheme = 5;

// The fields of a trie's unit. The top bit marks one that holds a value, and so matches no label.
constexpr uint32_t kValueMark = 1U << 31;
uint32_t label_of(uint32_t unit) { return unit & (kValueMark | 0xFF); }
bool ends_a_key(uint32_t unit) { return (unit & 0x100) != 0; }
uint32_t offset_of(uint32_t unit) { return (unit >> 10) << ((unit & 0x200) != 0 ? 8 : 0); }

}  // namespace

Charsmap::Charsmap(std::string_view blob) {
  uint32_t trie_bytes = 0;
  if (blob.size() >= sizeof trie_bytes) std::memcpy(&trie_bytes, blob.data(), sizeof trie_bytes);
  if (trie_bytes < sizeof(uint32_t) || trie_bytes > blob.size() - sizeof trie_bytes) {
    throw std::invalid_argument("its normalisation table is cut short");
  }
  blob.remove_prefix(sizeof trie_bytes);
  trie_.resize(trie_bytes / sizeof(uint32_t));
  std::memcpy(trie_.data(), blob.data(), trie_.size() * sizeof(uint32_t));
  replacements_ = blob.substr(trie_bytes);
}

std::string Charsmap::operator()(std::string_view text) const {
  std::string normalised;
  for (const std::string_view grapheme : split_graphemes(text)) {
    if (const auto whole = grapheme.size() <= kLongestWholeGrapheme ? look_up(grapheme) : std::nullopt) {
      normalised += *whole;
      continue;
    }
    for (const std::string_view letter : split_letters(grapheme)) {
      normalised += look_up(letter).value_or(letter);
    }
  }
  return normalised;
}

std::optional<std::string_view> Charsmap::look_up(std::string_view text) const {
  const auto unit_at = [&](uint32_t index) { return index < trie_.size() ? trie_[index] : ~0U; };
  uint32_t node = offset_of(trie_.front());
  for (const unsigned char byte : text) {
    const uint32_t unit = unit_at(node ^ byte);
    if (byte == 0 || label_of(unit) != byte) break;
    node ^= byte ^ offset_of(unit);
    const uint32_t position = unit_at(node) & ~kValueMark;
    if (ends_a_key(unit) && position < replacements_.size()) return replacements_.c_str() + position;
  }
  return std::nullopt;
}

}  // namespace reelflow::models::text
