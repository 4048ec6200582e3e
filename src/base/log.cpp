#include "base/log.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <mutex>
#include <string>

#include "base/text.h"

namespace reelflow::log {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";
constexpr size_t kLongestBacklog = 1 << 16;

// Streams, because a log that cannot be written must not stop a run.
std::mutex mutex;
std::ofstream file;
std::string backlog;
std::string status;

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void write(std::string_view line) {
  const std::string text = printable(line) + '\n';
  const std::scoped_lock lock(mutex);
  std::cerr << (status.empty() ? text : std::string(kEraseLine) + text + status);
  if (file.is_open()) {
    file << text << std::flush;
  } else if (backlog.size() < kLongestBacklog) {
    backlog += text;
  }
}

void copy_to(const std::filesystem::path& path) {
  const std::scoped_lock lock(mutex);
  file = std::ofstream(path, std::ios::app);
  file << std::exchange(backlog, {}) << std::flush;
}

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

void show_status(std::string_view line) {
  if (!on_terminal()) return;
  const std::scoped_lock lock(mutex);
  status = printable(line.substr(0, terminal_columns() - 1));
  std::cerr << std::string(kEraseLine) + status;
}

}  // namespace reelflow::log
