#include "data/scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "base/stop.h"
#include "base/text.h"
#include "data/caption.h"
#include "data/store.h"

namespace reelflow::data {
namespace {

constexpr auto kMediaExtensions = std::to_array<std::string_view>(
    {".3gp",  ".avi",  ".flv",  ".gif", ".m2ts", ".m4v", ".mkv",  ".mov", ".mp4",
     ".mpeg", ".mpg",  ".mts",  ".mxf", ".ogv",  ".ts",  ".webm", ".wmv", ".y4m",
     ".bmp",  ".jfif", ".jpeg", ".jpg", ".png",  ".tif", ".tiff", ".webp"});

std::string extension_of(const fs::path& path) { return ascii_lower(path.extension().string()); }

bool is_media(const fs::path& path) {
  return std::ranges::find(kMediaExtensions, extension_of(path)) != kMediaExtensions.end();
}

// Such as .git, .DS_Store, and the ._clip.mp4 that macOS leaves on other file systems.
bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

// The files of one folder that share a stem.
struct Namesakes {
  std::vector<fs::path> media;
  std::vector<fs::path> captions;
  std::vector<fs::path> others;
};

class Scanner {
 public:
  Scanner(const fs::path& root, const std::vector<fs::path>& excluded) : root_(root) {
    std::error_code error;
    const fs::path real_root = fs::canonical(root, error);
    if (error) throw_file_error(root, "read", error.value());
    if (!fs::is_directory(real_root)) {
      throw UserError({root, "is not a folder", "set data to a folder of clips with .txt captions"});
    }
    for (fs::path above = real_root; above != above.root_path();)
      visited_.insert(above = above.parent_path());
    visited_.insert(real_root);
    for (const fs::path& folder : excluded)
      excluded_.insert(fs::weakly_canonical(fs::absolute(folder), error));
  }

  Scan run() && {
    read_folder({});
    // Links wait for the real folders, so a clip that both lead to goes by its own path.
    while (!folders_.empty() || !links_.empty()) {
      auto& queue = folders_.empty() ? links_ : folders_;
      const fs::path folder = queue.front();
      queue.pop_front();
      visit(folder);
    }
    std::ranges::sort(scan_.inputs, {}, &Input::path);
    return std::move(scan_);
  }

 private:
  void visit(const fs::path& folder) {
    std::error_code error;
    const fs::path real = fs::canonical(root_ / folder, error);
    if (!error && (excluded_.contains(real) || Store::lies_at(real))) return;
    if (!error && !visited_.insert(real).second) return scan_.repeated_folders.push_back(folder);
    try {
      read_folder(folder);
    } catch (const UserError& unreadable) {
      scan_.inputs.push_back({folder, {}, {Status::kFailed, "the folder " + unreadable.problem().cause}});
    }
  }

  void read_folder(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator entry(root_ / folder, error); !error && entry != end(entry);
         entry.increment(error)) {
      if (!is_hidden(entry->path())) entries.push_back(*entry);
    }
    if (error) throw_file_error(root_ / folder, "read", error.value());
    std::sort(entries.begin(), entries.end());

    std::map<std::string, Namesakes> by_stem;
    for (const fs::directory_entry& entry : entries) {
      const fs::path path = folder / entry.path().filename();
      if (entry.is_directory(error)) {
        (entry.is_symlink(error) ? links_ : folders_).push_back(path);
        continue;
      }
      Namesakes& group = by_stem[path.stem()];
      (is_media(path)                 ? group.media
       : extension_of(path) == ".txt" ? group.captions
                                      : group.others)
          .push_back(path);
    }
    for (const auto& [stem, group] : by_stem) add(group);
  }

  void add(const Namesakes& group) {
    throw_if_stop_requested();
    for (const fs::path& path : group.media) scan_.inputs.push_back(input_for(path, group.captions));
    // A caption shows that its namesake was meant as a sample.
    const bool meant = group.media.empty() && !group.captions.empty();
    if (meant && group.others.empty()) scan_.lone_captions.push_back(group.captions.front());
    for (const fs::path& path : group.others) {
      if (meant) {
        scan_.inputs.push_back(
            {path, {}, {Status::kSkipped, "is not a type that is read; convert it to mp4 or png"}});
      } else {
        scan_.other_files.push_back(path);
      }
    }
  }

  Input input_for(const fs::path& path, const std::vector<fs::path>& captions) const {
    const auto passed_over = [&](Status status, const std::string& reason) {
      return Input{path, {}, {status, reason}};
    };
    if (!is_plain_file(path)) return passed_over(Status::kFailed, "is a broken link, or not a plain file");
    if (captions.empty())
      return passed_over(Status::kSkipped, "has no caption; write one in a .txt file of the same name");
    const std::string sidecar = captions.front().filename();
    if (captions.size() > 1) {
      return passed_over(Status::kFailed, fmt::format("has two captions, {} and {}; remove one", sidecar,
                                                      captions[1].filename().string()));
    }
    if (!is_plain_file(captions.front())) {
      return passed_over(Status::kFailed,
                         fmt::format("its caption {} is a broken link, or not a plain file", sidecar));
    }
    try {
      std::string caption = read_caption(root_ / captions.front());
      if (caption.empty())
        return passed_over(Status::kSkipped, "has an empty caption; write one in its .txt file");
      return {path, std::move(caption), {}};
    } catch (const UserError& error) {
      const Problem& problem = error.problem();
      return passed_over(Status::kFailed,
                         fmt::format("its caption {} {}; {}", sidecar, problem.cause, problem.remedy));
    }
  }

  // Reading a pipe would wait for ever.
  bool is_plain_file(const fs::path& path) const {
    std::error_code missing;
    return fs::is_regular_file(root_ / path, missing);
  }

  fs::path root_;
  std::set<fs::path> excluded_;
  std::set<fs::path> visited_;
  std::deque<fs::path> folders_;
  std::deque<fs::path> links_;
  Scan scan_;
};

}  // namespace

const char* Verdict::status_name() const {
  return kept() ? "kept" : status == Status::kSkipped ? "skipped" : "failed";
}

Scan scan_folder(const fs::path& folder, const std::vector<fs::path>& excluded) {
  return Scanner(folder, excluded).run();
}

}  // namespace reelflow::data
