#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace reelflow {

namespace fs = std::filesystem;

// An open file. Every failure is a UserError that names it.
class File {
 public:
  enum class Mode { kRead, kReplace, kAppend };

  File(fs::path path, Mode mode);
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const fs::path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  int64_t size() const;

  // Returns how many bytes were read; 0 at the end.
  int64_t read(char* buffer, int64_t capacity);
  void write(std::string_view bytes);
  void truncate(int64_t size);
  void sync();
  // Takes an exclusive lock, which ends with this object or its process. False if another has it.
  bool try_lock();

 private:
  fs::path path_;
  int descriptor_;
};

// A file or folder under construction. It takes its name, durably, in commit(); otherwise it is removed.
class Staged {
 public:
  explicit Staged(const fs::path& destination);
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged();

  // Where to build it: beside the destination, hidden, with the same extension.
  const fs::path& path() const { return path_; }
  // Replaces whatever has the destination's name.
  void commit();

  // Removes what dead processes left half-built in `folder`.
  // The folder's only writer need not ask whose it is, which a new host name or a reused process id obscures.
  enum class Writers { kMany, kOnlyUs };
  static void sweep(const fs::path& folder, Writers writers = Writers::kMany);

 private:
  fs::path destination_;
  fs::path path_;
};

// Refuses a file larger than `limit` without reading it all.
std::string read_file(const fs::path& path, int64_t limit);
void write_file_atomically(const fs::path& path, std::string_view bytes);
void make_folders(const fs::path& folder);
// $XDG_CACHE_HOME, else ~/.cache.
fs::path user_cache_folder();

}  // namespace reelflow
