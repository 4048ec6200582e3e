"""Prints the C++ tables that src/models/text/html.cpp includes."""

import html
from html.entities import html5


def literal(text: str) -> str:
    return 'U"' + "".join(f"\\x{ord(letter):x}" for letter in text) + '"'


def print_table(name: str, entities: dict[str, str]) -> None:
    print(f"constexpr Entity {name}[] = {{")
    for entity, text in sorted(entities.items()):
        print(f"    {{{literal(entity)}, {literal(text)}}},")
    print("};")


print_table("kEntities", html5)
print_table(
    "kCapitalisedEntities",
    {
        name.upper(): text.upper()
        for name, text in html5.items()
        if name.islower() and name.endswith(";") and html.unescape(f"&{name.upper()}") == f"&{name.upper()}"
    },
)
windows_letters = "".join(html.unescape(f"&#{byte};") for byte in range(0x80, 0xA0))
print(f"constexpr std::u32string_view kWindowsLetters = {literal(windows_letters)};")
