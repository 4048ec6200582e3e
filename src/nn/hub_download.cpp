#include "nn/hub_download.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"

namespace reelflow::nn {
namespace {

constexpr int kMostFailuresInARow = 7;
constexpr std::chrono::milliseconds kShortestPause(100);

[[noreturn]] void give_up(const std::string& url, const std::string& cause) {
  throw UserError(
      {.subject = url,
       .cause = "cannot be downloaded: " + cause,
       .remedy = "check the connection and run the same command again, which resumes the download"});
}

// One request for the rest of the file.
HubReply extend(const HubClient& client, const std::string& url, File& file, int64_t size,
                const std::function<void(int64_t)>& report) {
  int64_t held = file.size();
  bool begun = false;
  return client.get(url, held, [&](const HubReply& reply, std::string_view bytes) {
    if (!begun && reply.status == 200) {  // The server ignored the range.
      held = 0;
      file.truncate(0);
    } else if (!begun && !reply.header("content-range").starts_with(fmt::format("bytes {}-", held))) {
      give_up(url, "the server sent another part of it than was asked for");
    }
    begun = true;
    held += std::ssize(bytes);
    if (held > size) {
      file.truncate(0);
      give_up(url, fmt::format("the server sent more than the {} bytes that it announced", size));
    }
    file.write(bytes);
    report(held);
  });
}

}  // namespace

void download(const HubClient& client, const std::string& url, const fs::path& partial, int64_t size,
              const std::function<void(int64_t)>& report) {
  File file(partial, File::Mode::kAppend);
  if (file.size() > size) file.truncate(0);
  int64_t furthest = file.size();
  for (int failures = 0; file.size() < size;) {
    const HubReply reply = extend(client, url, file, size, report);
    if (file.size() == size) break;

    const std::string cause = reply.succeeded() && reply.failure.empty()
                                  ? fmt::format("only {} of {} bytes came", file.size(), size)
                                  : describe_failure(reply);
    failures = file.size() > furthest ? 1 : failures + 1;
    furthest = std::max(furthest, file.size());
    const bool may_pass = reply.status == 0 || reply.succeeded() || reply.server_is_struggling();
    if (!may_pass || failures > kMostFailuresInARow) give_up(url, cause);
    log::warn("the download broke off at {} ({}); trying again", format_bytes(file.size()), cause);
    pause_before_retry(failures);
  }
  file.sync();
}

void pause_before_retry(int failures) {
  for (int slice = 1; slice < 1 << failures; ++slice) {
    throw_if_stop_requested();
    std::this_thread::sleep_for(kShortestPause);
  }
}

std::string describe_failure(const HubReply& reply) {
  return reply.failure.empty() ? fmt::format("HTTP status {}", reply.status) : reply.failure;
}

}  // namespace reelflow::nn
