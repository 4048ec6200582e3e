#pragma once

#include <string>
#include <string_view>
#include <vector>

// Every function but decode_utf8 expects valid UTF-8.
namespace reelflow::models::text {

enum class NormalForm { kNfc, kNfd, kNfkc, kNfkd };

// A byte that is not part of a character becomes U+FFFD.
std::u32string decode_utf8(std::string_view text);
std::string encode_utf8(std::u32string_view letters);
inline std::string encode_utf8(char32_t letter) { return encode_utf8(std::u32string_view(&letter, 1)); }

std::string normalise(std::string_view text, NormalForm form);
std::vector<std::string_view> split_letters(std::string_view text);
std::vector<std::string_view> split_graphemes(std::string_view text);

// These three go by Unicode's White_Space property.
std::vector<std::string> split_words(std::string_view text);
std::string_view strip_left(std::string_view text);
std::string_view strip_right(std::string_view text);

}  // namespace reelflow::models::text
