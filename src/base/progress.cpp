#include "base/progress.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/text.h"

namespace reelflow {
namespace {

constexpr int64_t kBarWidth = 10;
constexpr double kSecondsBetweenRedraws = 0.1;
constexpr double kSecondsBetweenLines = 10;

}  // namespace

Progress::Progress(std::string label, int64_t total, int64_t already_done, Unit unit)
    : label_(std::move(label)), total_(total), already_done_(already_done), unit_(unit) {}

Progress::~Progress() { log::show_status({}); }

void Progress::update(int64_t done, std::string_view detail) {
  const bool finished = done >= total_;
  const bool redraw = log::on_terminal() && !finished;
  if (!finished && since_shown_.seconds() < (redraw ? kSecondsBetweenRedraws : kSecondsBetweenLines)) return;
  since_shown_ = {};
  if (redraw) {
    log::show_status(describe(done, detail, true));
  } else {
    log::show_status({});
    log::write(describe(done, detail, false));
  }
}

std::string Progress::describe(int64_t done, std::string_view detail, bool with_bar) const {
  std::string line = label_;
  if (with_bar) line += fmt::format(" [{:<{}}]", std::string(done * kBarWidth / total_, '='), kBarWidth);
  line += unit_ == Unit::kBytes ? fmt::format(" {} of {}", format_bytes(done), format_bytes(total_))
                                : fmt::format(" {}/{}", done, total_);
  const double elapsed = since_start_.seconds();
  const double left = elapsed * static_cast<double>(total_ - done) /
                      static_cast<double>(std::max<int64_t>(done - already_done_, 1));
  line += done >= total_ ? ", took " + format_duration(elapsed) : ", " + format_duration(left) + " left";
  return detail.empty() ? line : fmt::format("{}: {}", line, detail);
}

}  // namespace reelflow
