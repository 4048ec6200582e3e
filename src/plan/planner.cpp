#include "plan/planner.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace reelflow::plan {
namespace {

using recipe::Recompute;

Keep least_kept(Recompute recompute) {
  if (recompute == Recompute::kNone) return Keep::kEverything;
  return recompute == Recompute::kKeepAttention ? Keep::kAttention : Keep::kInput;
}

Keep most_kept(Recompute recompute) {
  return recompute == Recompute::kAuto ? Keep::kEverything : least_kept(recompute);
}

int64_t uniform_peak(const MemoryModel& memory, const Load& load, Keep keep) {
  return memory.training_peak(load, std::vector(memory.spec.blocks, keep));
}

// Attention's output saves the most time for its bytes, so every block gets that before any gets more.
// The last blocks go first: they are freed before the others are recomputed.
std::vector<Keep> keep_what_fits(const Planner& planner, const Load& load) {
  std::vector keep(planner.memory.spec.blocks, least_kept(planner.recompute));
  for (const Keep more : {Keep::kAttention, Keep::kEverything}) {
    for (auto block = keep.rbegin(); block != keep.rend() && more <= most_kept(planner.recompute); ++block) {
      const Keep before = std::exchange(*block, std::max(*block, more));
      if (planner.memory.training_peak(load, keep) > planner.budget) {
        *block = before;
        return keep;
      }
    }
  }
  return keep;
}

}  // namespace

int64_t Planner::least_budget(int64_t tokens) const {
  return uniform_peak(memory, {tokens, memory.spec.text.length}, least_kept(recompute));
}

Plan Planner::plan(const std::vector<int64_t>& tokens) const {
  // Longest first, which also puts equal lengths side by side, where they share an attention call.
  std::vector<int64_t> order(tokens.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t place) { return std::pair(-tokens[place], place); });

  Plan plan;
  std::vector<Load> loads;
  for (const int64_t place : order) {
    require(least_budget(tokens[place]) <= budget, "every sample was checked to fit");
    const auto joined = [&](const Load& load) {
      return Load{load.video + tokens[place], load.text + memory.spec.text.length};
    };
    const auto has_room = [&](const Load& load) {
      return joined(load).video <= pack_tokens &&
             uniform_peak(memory, joined(load), most_kept(recompute)) <= budget;
    };
    const size_t pack = std::ranges::find_if(loads, has_room) - loads.begin();
    loads.resize(std::max(loads.size(), pack + 1));
    plan.resize(loads.size());
    loads[pack] = joined(loads[pack]);
    plan[pack].places.push_back(place);
  }
  for (size_t pack = 0; pack < plan.size(); ++pack) {
    plan[pack].keep = keep_what_fits(*this, loads[pack]);
    plan[pack].peak_bytes = memory.training_peak(loads[pack], plan[pack].keep);
  }
  return plan;
}

std::string describe_recompute(const std::vector<Keep>& keep) {
  constexpr std::array kNames = {"all", "keep-attention", "none"};
  std::vector<std::string> parts;
  for (size_t kind = 0; kind < kNames.size(); ++kind) {
    const int64_t count = std::ranges::count(keep, static_cast<Keep>(kind));
    if (count == std::ssize(keep)) return kNames[kind];
    if (count > 0) parts.push_back(fmt::format("{} in {} blocks", kNames[kind], count));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace reelflow::plan
