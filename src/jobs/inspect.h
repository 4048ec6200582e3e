#pragma once

#include <string>

#include "base/files.h"
#include "base/json.h"

namespace reelflow::jobs {

// Describes a clip, data folder, store, run, checkpoint, model folder or weight file.
OrderedJson inspect(const fs::path& path);
// The same for people, as indented `key: value` lines.
std::string format_description(const OrderedJson& description);

}  // namespace reelflow::jobs
