#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string_view>
#include <utility>

// Messages go to standard error, and to the run's log once there is one. Safe from any thread.
namespace reelflow::log {

void write(std::string_view line);
// Appends all messages so far, and all later ones, to `path`.
void copy_to(const std::filesystem::path& path);

bool on_terminal();
// Shows a line that the next one overwrites, on a terminal only. An empty line removes it.
void show_status(std::string_view line);

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write("warning: " + fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace reelflow::log
