#pragma once

#include <filesystem>
#include <string>

namespace reelflow::data {

// A sidecar's text: UTF-8 with no byte-order mark, \n for line ends, and no space around it. Another
// encoding, or more than 64 KiB, is a UserError.
std::string read_caption(const std::filesystem::path& path);

}  // namespace reelflow::data
