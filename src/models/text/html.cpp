#include "models/text/html.h"

#include <algorithm>
#include <optional>
#include <span>

namespace reelflow::models::text {
namespace {

struct Entity {
  std::u32string_view name;  // With its semicolon, if it needs one.
  std::u32string_view text;
};

// kEntities and kCapitalisedEntities, both sorted by name, and kWindowsLetters.
#include "html_tables.inc"

constexpr size_t kLongestName = 33;
constexpr size_t kLongestWholeName = 25;
constexpr char32_t kPastUnicode = 0x110000;

// What follows an ampersand.
struct Reference {
  size_t length;
  std::u32string text;
};

std::optional<Reference> find_entity(std::span<const Entity> table, std::u32string_view name) {
  const auto found = std::ranges::lower_bound(table, name, {}, &Entity::name);
  if (found == table.end() || found->name != name) return std::nullopt;
  return Reference{name.size(), std::u32string(found->text)};
}

std::u32string text_for_number(char32_t code) {
  if (code == 0 || code >= kPastUnicode || (code >= 0xD800 && code <= 0xDFFF)) return U"\uFFFD";
  const bool space = code == '\t' || code == '\n' || code == '\f' || code == '\r';
  const bool control = (code < ' ' && !space) || code == 0x7F;
  const bool noncharacter = (code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFE) == 0xFFFE;
  return control || noncharacter ? U"" : std::u32string(1, as_windows_letter(code));
}

std::optional<Reference> numeric_reference(std::u32string_view rest) {
  const bool hex = rest.starts_with(U"#x") || rest.starts_with(U"#X");
  const std::u32string_view digits = hex ? U"0123456789abcdef" : U"0123456789";
  const size_t first = hex ? 2 : 1;
  size_t end = first;
  char32_t code = 0;
  for (; end < rest.size(); ++end) {
    const size_t digit =
        digits.find(rest[end] >= 'A' && rest[end] <= 'F' ? rest[end] - 'A' + 'a' : rest[end]);
    if (digit == std::u32string_view::npos) break;
    code = std::min<char32_t>(code * digits.size() + digit, kPastUnicode);
  }
  if (end == first) return std::nullopt;
  return Reference{end + (rest.substr(end).starts_with(';') ? 1 : 0), text_for_number(code)};
}

std::optional<Reference> any_reference(std::u32string_view rest) {
  if (rest.starts_with('#')) return numeric_reference(rest);
  for (auto name = rest.substr(0, kLongestName); !name.empty(); name.remove_suffix(1)) {
    if (auto entity = find_entity(kEntities, name)) return entity;
  }
  return std::nullopt;
}

std::optional<Reference> whole_reference(std::u32string_view rest) {
  const size_t semicolon = rest.substr(0, kLongestWholeName).find(';');
  if (semicolon == std::u32string_view::npos) return std::nullopt;
  const std::u32string_view name = rest.substr(0, semicolon + 1);
  auto found = any_reference(name);
  if (found && found->length == name.size() && !(name.starts_with('#') && found->text == U";")) return found;
  return find_entity(kCapitalisedEntities, name);
}

std::u32string unescape(std::u32string_view text, std::optional<Reference> (*resolve)(std::u32string_view)) {
  std::u32string resolved;
  for (size_t position = 0; position < text.size(); ++position) {
    if (const auto reference = text[position] == '&' ? resolve(text.substr(position + 1)) : std::nullopt) {
      resolved += reference->text;
      position += reference->length;
    } else {
      resolved += text[position];
    }
  }
  return resolved;
}

}  // namespace

std::u32string unescape_html(std::u32string_view text) { return unescape(text, any_reference); }

std::u32string unescape_whole_references(std::u32string_view text) { return unescape(text, whole_reference); }

std::u32string_view windows_letters() { return kWindowsLetters; }

char32_t as_windows_letter(char32_t code) {
  return code >= 0x80 && code <= 0x9F ? kWindowsLetters[code - 0x80] : code;
}

}  // namespace reelflow::models::text
