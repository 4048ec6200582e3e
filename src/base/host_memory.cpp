#include "base/host_memory.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace reelflow {
namespace {

namespace fs = std::filesystem;

// The number after `label` in a table of "label number" lines; 0 if there is none.
int64_t labelled(const fs::path& path, const std::string& label) {
  std::ifstream table(path);
  int64_t number = 0;
  for (std::string word; table >> word && !(word == label && table >> number);) {
  }
  return number;
}

// A limit anywhere above the process's own group binds it too.
void apply_limits(const fs::path& root, fs::path group, const char* limit_file, const char* used_label,
                  HostMemory& memory) {
  for (group = group.relative_path();; group = group.parent_path()) {
    if (int64_t limit = 0; std::ifstream(root / group / limit_file) >> limit) {
      memory.total = std::min(memory.total, limit);
      memory.available =
          std::min(memory.available, limit - labelled(root / group / "memory.stat", used_label));
    }
    if (group.empty()) return;
  }
}

}  // namespace

HostMemory host_memory() {
  HostMemory memory = {.total = labelled("/proc/meminfo", "MemTotal:") * 1024,
                       .available = labelled("/proc/meminfo", "MemAvailable:") * 1024};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) apply_limits("/sys/fs/cgroup", group, "memory.max", "anon", memory);
    if (line.find(":memory:") != std::string::npos) {
      apply_limits("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss", memory);
    }
  }
  return memory;
}

}  // namespace reelflow
