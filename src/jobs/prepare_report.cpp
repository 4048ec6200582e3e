#include "jobs/prepare_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "base/files.h"
#include "base/json.h"
#include "base/log.h"

namespace reelflow::jobs {
namespace {

constexpr size_t kMostReasonsShown = 10;
constexpr size_t kMostPathsShown = 3;

std::string reason_of(const Outcome& outcome, const spec::ModelSpec& spec) {
  const std::string& reason = outcome.fit.verdict.reason;
  if (!outcome.caption_cut) return reason;
  return fmt::format("{}{}its caption is cut to the model's {} tokens", reason, reason.empty() ? "" : "; ",
                     spec.text.length);
}

std::string line_for(const Outcome& outcome, const spec::ModelSpec& spec) {
  const auto or_null = [](bool known, OrderedJson value) { return known ? std::move(value) : OrderedJson(); };
  const auto& [verdict, pixels, unused_seconds] = outcome.fit;
  return json_line(
      {{"path", outcome.path},
       {"status", verdict.status_name()},
       {"reason", reason_of(outcome, spec)},
       {"caption", or_null(!outcome.caption.empty(), outcome.caption)},
       {"source_frames", or_null(outcome.source_frames.has_value(), outcome.source_frames.value_or(0))},
       {"frames", or_null(verdict.kept(), pixels.frames)},
       {"width", or_null(verdict.kept(), pixels.width)},
       {"height", or_null(verdict.kept(), pixels.height)},
       {"preview", or_null(!outcome.preview.empty(), outcome.preview.string())}});
}

std::string some_of(const std::vector<std::string>& paths) {
  const size_t shown = std::min(paths.size(), kMostPathsShown);
  return fmt::format("{}{}", fmt::join(std::span(paths).first(shown), ", "),
                     shown < paths.size() ? fmt::format(" and {} more", paths.size() - shown) : "");
}

// The commonest reasons first.
void log_reasons(std::span<const Outcome> outcomes, data::Status status, const spec::ModelSpec& spec) {
  std::map<std::string, std::vector<std::string>> paths_by_reason;
  for (const Outcome& outcome : outcomes) {
    const std::string reason = reason_of(outcome, spec);
    if (outcome.fit.verdict.status == status && !reason.empty())
      paths_by_reason[reason].push_back(outcome.path);
  }
  std::vector<std::pair<std::string, std::vector<std::string>>> groups(paths_by_reason.begin(),
                                                                       paths_by_reason.end());
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.second.size(); });
  const char* name = data::Verdict{status}.status_name();
  for (const auto& [reason, paths] : std::span(groups).first(std::min(groups.size(), kMostReasonsShown))) {
    log::info("  {} {}: {}", name, some_of(paths), reason);
  }
  if (groups.size() > kMostReasonsShown) {
    log::info("  {}: {} more reasons are in the report", name, groups.size() - kMostReasonsShown);
  }
}

void log_summary(std::span<const Outcome> outcomes, const data::Scan& scan, const spec::ModelSpec& spec) {
  std::map<data::Status, int64_t> counts;
  int64_t stills = 0;
  double unused_seconds = 0;
  for (const Outcome& outcome : outcomes) {
    ++counts[outcome.fit.verdict.status];
    if (outcome.fit.verdict.kept() && outcome.fit.pixels.frames == 1) ++stills;
    unused_seconds += outcome.fit.unused_seconds;
  }
  using enum data::Status;
  log::info("Data: {} kept (clips {}, stills {}), {} skipped, {} failed; {:.1f} seconds of footage unused",
            counts[kKept], counts[kKept] - stills, stills, counts[kSkipped], counts[kFailed], unused_seconds);
  for (const data::Status status : {kKept, kSkipped, kFailed}) log_reasons(outcomes, status, spec);

  const auto log_ignored = [](const std::vector<std::string>& paths, const char* why) {
    if (!paths.empty()) log::info("  ignored {}: {}", some_of(paths), why);
  };
  log_ignored(scan.lone_captions, "a caption with no clip of the same name");
  log_ignored(scan.other_files, "not a clip, still or caption");
  log_ignored(scan.repeated_folders, "a link to a folder that is read anyway, or that holds the data");
}

}  // namespace

void report_outcomes(std::span<const Outcome> outcomes, const data::Scan& scan, const spec::ModelSpec& spec,
                     const fs::path& report) {
  std::string lines;
  for (const Outcome& outcome : outcomes) lines += line_for(outcome, spec) + '\n';
  write_file_atomically(report, lines);
  log_summary(outcomes, scan, spec);
  log::info("  report: {}", report.string());
}

}  // namespace reelflow::jobs
