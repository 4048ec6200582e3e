#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace reelflow {

bool is_utf8(std::string_view bytes);
std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);
// Replaces control characters, so that a file name or caption cannot drive a terminal.
std::string printable(std::string_view text);

std::string format_bytes(int64_t bytes);      // 1.5 GiB
std::string format_count(double count);       // 1.42B, 43.7M, 12.5k
std::string format_duration(double seconds);  // 1h05m, 3m20s, 12s

}  // namespace reelflow
