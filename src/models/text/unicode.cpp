#include "models/text/unicode.h"

#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "base/error.h"

namespace reelflow::models::text {
namespace {

struct Letter {
  utf8proc_int32_t code;
  size_t bytes;
};

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

Letter first_letter(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(bytes_of(text), std::ssize(text), &code);
  return bytes > 0 ? Letter{code, static_cast<size_t>(bytes)} : Letter{0xFFFD, 1};
}

bool starts_with_space(std::string_view text) {
  if (text.empty()) return false;
  const utf8proc_int32_t code = first_letter(text).code;
  const utf8proc_category_t category = utf8proc_category(code);
  return (code >= '\t' && code <= '\r') || code == 0x85 || category == UTF8PROC_CATEGORY_ZS ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

}  // namespace

std::u32string decode_utf8(std::string_view text) {
  std::u32string letters;
  for (const std::string_view letter : split_letters(text)) letters.push_back(first_letter(letter).code);
  return letters;
}

std::string encode_utf8(std::u32string_view letters) {
  std::string text;
  std::array<utf8proc_uint8_t, 4> bytes{};
  for (const char32_t letter : letters) {
    text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(letter, bytes.data()));
  }
  return text;
}

std::string normalise(std::string_view text, NormalForm form) {
  int options = UTF8PROC_STABLE;
  options |= form == NormalForm::kNfc || form == NormalForm::kNfkc ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE;
  if (form == NormalForm::kNfkc || form == NormalForm::kNfkd) options |= UTF8PROC_COMPAT;
  utf8proc_uint8_t* mapped = nullptr;
  const auto size =
      utf8proc_map(bytes_of(text), std::ssize(text), &mapped, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, &std::free);
  require(size >= 0, "text to normalise is UTF-8");
  return {mapped, mapped + size};
}

std::vector<std::string_view> split_letters(std::string_view text) {
  std::vector<std::string_view> letters;
  for (; !text.empty(); text.remove_prefix(letters.back().size())) {
    letters.push_back(text.substr(0, first_letter(text).bytes));
  }
  return letters;
}

std::vector<std::string_view> split_graphemes(std::string_view text) {
  std::vector<std::string_view> graphemes;
  utf8proc_int32_t previous = 0;
  utf8proc_int32_t state = 0;
  for (const std::string_view letter : split_letters(text)) {
    const utf8proc_int32_t code = first_letter(letter).code;
    if (graphemes.empty() || utf8proc_grapheme_break_stateful(previous, code, &state)) {
      graphemes.push_back(letter);
    } else {
      graphemes.back() = {graphemes.back().data(), graphemes.back().size() + letter.size()};
    }
    previous = code;
  }
  return graphemes;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool inside_word = false;
  for (const std::string_view letter : split_letters(text)) {
    const bool space = starts_with_space(letter);
    if (!space && !inside_word) words.emplace_back();
    if (!space) words.back() += letter;
    inside_word = !space;
  }
  return words;
}

std::string_view strip_left(std::string_view text) {
  while (starts_with_space(text)) text.remove_prefix(first_letter(text).bytes);
  return text;
}

std::string_view strip_right(std::string_view text) {
  for (auto letters = split_letters(text); !letters.empty() && starts_with_space(letters.back());
       letters.pop_back()) {
    text.remove_suffix(letters.back().size());
  }
  return text;
}

}  // namespace reelflow::models::text
