#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace reelflow::data {

enum class Status { kKept, kSkipped, kFailed };

// What became of an input. Skipped: sound, but of no use with these settings. Failed: unreadable.
struct Verdict {
  Status status = Status::kKept;
  std::string reason;

  bool kept() const { return status == Status::kKept; }
  const char* status_name() const;
};

struct Input {
  std::string path;  // Relative to the data folder, like the paths below.
  std::string caption;
  Verdict verdict;  // As far as names and captions tell.
};

struct Scan {
  std::vector<Input> inputs;  // Ordered by path.
  std::vector<std::string> lone_captions;
  std::vector<std::string> other_files;
  std::vector<std::string>
      repeated_folders;  // Links to a folder that is read anyway, or that holds the data.
};

// Finds the clips and stills under `folder`, with their captions. It passes over hidden names, stores, and
// the folders in `excluded`.
Scan scan_folder(const std::filesystem::path& folder,
                 const std::vector<std::filesystem::path>& excluded = {});

}  // namespace reelflow::data
