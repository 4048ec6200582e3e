#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "nn/hub_client.h"

namespace reelflow::nn {

// Extends `partial` to the `size` bytes at `url`, and goes on where a connection broke. `report` is told how
// many bytes the file has. Whatever the failure, the bytes that arrived stay for the next try.
void download(const HubClient& client, const std::string& url, const std::filesystem::path& partial,
              int64_t size, const std::function<void(int64_t)>& report);

// Sleeps longer after each of `failures` in a row, unless a stop is requested.
void pause_before_retry(int failures);

// "HTTP status 503", or why no reply came.
std::string describe_failure(const HubReply& reply);

}  // namespace reelflow::nn
