#include "base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace reelflow {
namespace {

constexpr std::string_view kStagedPrefix = ".partial+";

int open_flags(File::Mode mode) {
  if (mode == File::Mode::kRead) return O_RDONLY;
  return O_WRONLY | O_CREAT | (mode == File::Mode::kAppend ? O_APPEND : O_TRUNC);
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// The name says whose it is, so that sweep() spares what other processes are still writing.
fs::path staged_name(const fs::path& destination) {
  static std::atomic<int64_t> serial = 0;
  return destination.parent_path() / fmt::format("{}{}+{}+{}{}", kStagedPrefix, host_name(), getpid(),
                                                 serial++, destination.extension().string());
}

bool abandoned(const fs::directory_entry& entry) {
  const auto fields = split(entry.path().filename().string(), "+");
  if (fields.size() == 4 && fields[1] == host_name()) {
    return kill(static_cast<pid_t>(std::strtol(fields[2].c_str(), nullptr, 10)), 0) != 0 && errno == ESRCH;
  }
  std::error_code gone;
  const auto written = entry.last_write_time(gone);
  return !gone && fs::file_time_type::clock::now() - written > std::chrono::hours(24);
}

void sync_tree(const fs::path& path) {
  if (fs::is_directory(path)) {
    for (const auto& entry : fs::directory_iterator(path)) sync_tree(entry.path());
  }
  File(path, File::Mode::kRead).sync();
}

void move_into_place(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_file_error(to, "written", errno);
}

}  // namespace

File::File(fs::path path, Mode mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), open_flags(mode) | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw_file_error(path_, mode == Mode::kRead ? "read" : "written", errno);
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

int64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_file_error(path_, "read", errno);
  return status.st_size;
}

int64_t File::read(char* buffer, int64_t capacity) {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, buffer, capacity));
  if (count < 0) throw_file_error(path_, "read", errno);
  return count;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) throw_file_error(path_, "written", errno);
    bytes.remove_prefix(count);
  }
}

void File::truncate(int64_t size) {
  if (ftruncate(descriptor_, size) != 0) throw_file_error(path_, "written", errno);
}

void File::sync() {
  // EINVAL: this file system cannot sync this kind of file.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_file_error(path_, "written", errno);
}

bool File::try_lock() {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_file_error(path_, "locked", errno);
  return false;
}

Staged::Staged(const fs::path& destination)
    : destination_(fs::absolute(destination)), path_(staged_name(destination_)) {
  make_folders(destination_.parent_path());
  // A dead process may have had our process id, as happens in containers.
  fs::remove_all(path_);
}

Staged::~Staged() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void Staged::commit() {
  sync_tree(path_);
  if (fs::is_directory(path_) && fs::is_directory(destination_)) {
    // A folder cannot be renamed over another. The old one is removed only once the new is in place.
    const Staged old(destination_);
    move_into_place(destination_, old.path());
    move_into_place(path_, destination_);
  } else {
    move_into_place(path_, destination_);
  }
  File(destination_.parent_path(), File::Mode::kRead).sync();
}

void Staged::sweep(const fs::path& folder, Writers writers) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(kStagedPrefix) &&
        (writers == Writers::kOnlyUs || abandoned(entry))) {
      fs::remove_all(entry.path(), ignored);
    }
  }
}

std::string read_file(const fs::path& path, int64_t limit) {
  File file(path, File::Mode::kRead);
  std::string bytes;
  std::vector<char> buffer(1 << 16);
  while (const int64_t count = file.read(buffer.data(), std::ssize(buffer))) {
    bytes.append(buffer.data(), count);
    if (std::ssize(bytes) > limit) {
      throw UserError({.subject = path,
                       .cause = "is larger than the limit of " + format_bytes(limit),
                       .remedy = "check that it is the file you meant"});
    }
  }
  return bytes;
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  Staged staged(path);
  File(staged.path(), File::Mode::kReplace).write(bytes);
  staged.commit();
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw_file_error(folder, "created", error.value());
}

fs::path user_cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0') return cache;
  const char* home = std::getenv("HOME");
  return fs::path(home != nullptr ? home : ".") / ".cache";
}

}  // namespace reelflow
