#include "models/wan/prompt.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "base/text.h"
#include "models/text/html.h"
#include "models/text/unicode.h"

namespace reelflow::models::wan {
namespace {

using Letters = std::u32string;
using Ranges = std::initializer_list<std::pair<char32_t, char32_t>>;

constexpr Ranges kLigatures = {
    {0x132, 0x133}, {0x149, 0x149}, {0x1C4, 0x1CC}, {0x1F1, 0x1F3}, {0xFB00, 0xFB06}};
constexpr Ranges kWideAndNarrow = {{0x3000, 0x3000}, {0xFF01, 0xFFEF}};
constexpr Ranges kSingleQuotes = {{0x2BC, 0x2BC}, {0x2018, 0x201B}};
constexpr Ranges kDoubleQuotes = {{0x201C, 0x201F}};
constexpr Ranges kControls = {{0x0, 0x8},       {0xB, 0xB},       {0xE, 0x1F},     {0x7F, 0x7F},
                              {0x206A, 0x206F}, {0xFEFF, 0xFEFF}, {0xFFF9, 0xFFFC}};
// How garbled accents, punctuation and emoji begin.
constexpr std::array kMojibakeSigns = {U"Ã", U"Â", U"â€", U"â\x80", U"ðŸ", U"ð\x9F"};

bool within(Ranges ranges, char32_t letter) {
  return std::ranges::any_of(ranges,
                             [&](auto range) { return letter >= range.first && letter <= range.second; });
}

Letters normalised(const Letters& letters, text::NormalForm form) {
  return text::decode_utf8(text::normalise(text::encode_utf8(letters), form));
}

// Undoes UTF-8 that was read as Windows-1252 or Latin-1, as in "cafÃ©". Real text can be valid UTF-8 in
// those encodings by chance, so the line must also show one of the usual signs.
Letters without_mojibake(const Letters& line) {
  const auto shows = [&](const char32_t* sign) { return line.find(sign) != Letters::npos; };
  if (std::ranges::none_of(kMojibakeSigns, shows)) return line;
  std::string bytes;
  for (const char32_t letter : line) {
    const size_t windows_index = text::windows_letters().find(letter);
    if (letter > 0xFF && windows_index == Letters::npos) return line;
    bytes += static_cast<char>(letter > 0xFF ? 0x80 + windows_index : letter);
  }
  return is_utf8(bytes) ? without_mojibake(text::decode_utf8(bytes)) : line;
}

Letters with_plain_letters(const Letters& line) {
  Letters unfolded;
  for (const char32_t letter : line) {
    if (letter == U'ﬅ') {
      unfolded += U"ſt";  // NFKC would go on to change the long s.
    } else if (within(kLigatures, letter) || within(kWideAndNarrow, letter)) {
      unfolded += normalised({letter}, text::NormalForm::kNfkc);
    } else {
      unfolded += text::as_windows_letter(letter);
    }
  }
  for (char32_t& letter : unfolded) {
    if (within(kSingleQuotes, letter)) letter = '\'';
    if (within(kDoubleQuotes, letter)) letter = '"';
  }
  return unfolded;
}

Letters without_controls(const Letters& line) {
  Letters kept;
  for (size_t position = 0; position < line.size(); ++position) {
    // A terminal's escape sequence, such as a colour, goes as a whole.
    if (line.compare(position, 2, U"\x1B[") == 0) {
      const size_t last = line.find_first_not_of(U"0123456789;", position + 2);
      if (last != Letters::npos && within({{'A', 'Z'}, {'a', 'z'}}, line[last])) position = last;
    } else if (!within(kControls, line[position])) {
      kept += line[position];
    }
  }
  return kept;
}

// One repair can uncover work for another, so they repeat until nothing changes.
Letters repaired(Letters line, bool resolve_references) {
  for (Letters before; line != before;) {
    before = line;
    if (resolve_references) line = text::unescape_whole_references(line);
    line = normalised(without_controls(with_plain_letters(without_mojibake(line))), text::NormalForm::kNfc);
  }
  return line;
}

}  // namespace

std::string clean_prompt(std::string_view prompt) {
  const Letters letters = text::decode_utf8(prompt);
  // From the first line that may hold a tag, ftfy leaves references alone.
  const size_t first_tag = letters.find('<');
  Letters fixed;
  for (size_t start = 0, end = 0; start < letters.size(); start = end) {
    end = std::min(letters.find('\n', start), letters.size() - 1) + 1;
    fixed += repaired(letters.substr(start, end - start), end <= first_tag);
  }
  const auto words = text::split_words(text::encode_utf8(text::unescape_html(text::unescape_html(fixed))));
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace reelflow::models::wan
