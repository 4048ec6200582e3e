#pragma once

#include <string>
#include <string_view>

namespace reelflow::models::text {

// Resolves character references as browsers and Python's html.unescape do, also without their semicolon.
std::u32string unescape_html(std::u32string_view text);
// Resolves only whole references, as ftfy does, but also those in capitals, such as &EACUTE;.
std::u32string unescape_whole_references(std::u32string_view text);

// What Windows-1252, and so HTML, means by the codes 0x80 to 0x9F.
std::u32string_view windows_letters();
// The letter that `code` stands for there; other codes stand for themselves.
char32_t as_windows_letter(char32_t code);

}  // namespace reelflow::models::text
