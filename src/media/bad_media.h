#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "base/error.h"

namespace reelflow::media {

// What a file holds cannot be used. Unlike other errors, this says nothing of the next file.
class BadMedia : public UserError {
 public:
  BadMedia(const std::filesystem::path& path, std::string cause,
           std::string remedy = "restore the file, or encode it again")
      : UserError({.subject = path, .cause = std::move(cause), .remedy = std::move(remedy)}) {}
};

}  // namespace reelflow::media
