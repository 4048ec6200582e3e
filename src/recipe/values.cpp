#include "recipe/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace reelflow::recipe {
namespace {

template <typename Number>
std::optional<Number> read_number(std::string_view text) {
  std::string digits(trim(text));
  std::erase(digits, '_');
  Number number{};
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<int64_t> read_whole(std::string_view text) {
  if (const auto whole = read_number<int64_t>(text)) return whole;
  const auto real = read_number<double>(text);  // As in 1e4.
  if (!real || *real != std::floor(*real) || std::abs(*real) > 1e15) return std::nullopt;
  return static_cast<int64_t>(*real);
}

std::string comparable(std::string_view name) {
  std::string lower = ascii_lower(trim(name));
  std::ranges::replace(lower, '_', '-');
  return lower;
}

}  // namespace

void parse(std::string_view text, std::string& value) { value = text; }

void parse(std::string_view text, bool& value) {
  static const std::map<std::string, bool> kWords = {{"true", true}, {"yes", true},    {"on", true},
                                                     {"1", true},    {"false", false}, {"no", false},
                                                     {"off", false}, {"0", false}};
  const auto found = kWords.find(comparable(text));
  if (found == kWords.end()) throw BadValue("true or false");
  value = found->second;
}

void parse(std::string_view text, int64_t& value) {
  const auto whole = read_whole(text);
  if (!whole) throw BadValue("a whole number, such as 1000");
  value = *whole;
}

void parse(std::string_view text, double& value) {
  const auto real = read_number<double>(text);
  if (!real) throw BadValue("a number, such as 0.5 or 1e-4");
  value = *real;
}

void parse(std::string_view text, Size& value) {
  constexpr int64_t kLongestSide = 1 << 16;
  const auto sides = split(text, "xX*,×");
  if (sides.size() == 2) value = {read_whole(sides[0]).value_or(0), read_whole(sides[1]).value_or(0)};
  if (sides.size() != 2 || std::min(value.width, value.height) < 1 ||
      std::max(value.width, value.height) > kLongestSide) {
    throw BadValue("width x height, such as 832x480");
  }
}

void parse(std::string_view text, Bytes& value) {
  static const std::map<std::string, double> kUnits = {
      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},    {"gb", 1e9},   {"tb", 1e12},
      {"k", 0x1p10},   {"m", 0x1p20},   {"g", 0x1p30},  {"t", 0x1p40}, {"kib", 0x1p10},
      {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  const size_t unit_start = std::min(text.find_first_not_of("0123456789. "), text.size());
  const auto amount = read_number<double>(text.substr(0, unit_start));
  const auto unit = kUnits.find(comparable(text.substr(unit_start)));
  if (!amount || unit == kUnits.end() || *amount * unit->second > 0x1p60) {
    throw BadValue("an amount with its unit, such as 24GiB");
  }
  value.count = std::llround(*amount * unit->second);
}

void parse(std::string_view text, std::vector<int64_t>& value) {
  const std::string expected = "a list of whole numbers, such as [1, 33, 81]";
  value.clear();
  for (const std::string& piece : split(text, "[],; ")) {
    const auto whole = read_whole(piece);
    if (!whole) throw BadValue(expected);
    value.push_back(*whole);
  }
  if (value.empty()) throw BadValue(expected);
  std::ranges::sort(value);
  value.erase(std::unique(value.begin(), value.end()), value.end());
}

std::string print(const std::string& value) { return value; }
std::string print(bool value) { return fmt::to_string(value); }
std::string print(int64_t value) { return fmt::to_string(value); }
std::string print(double value) { return fmt::to_string(value); }
std::string print(const Size& value) { return fmt::format("{}x{}", value.width, value.height); }
std::string print(const std::vector<int64_t>& value) { return fmt::format("[{}]", fmt::join(value, ", ")); }

std::string print(const Bytes& value) {
  if (value.count % (1 << 30) == 0) return fmt::format("{}GiB", value.count >> 30);
  if (value.count % (1 << 20) == 0) return fmt::format("{}MiB", value.count >> 20);
  return fmt::format("{}B", value.count);
}

std::vector<std::string> choices(Device) { return {"auto", "cpu", "cuda"}; }
std::vector<std::string> choices(Precision) { return {"auto", "fp32", "bf16"}; }
std::vector<std::string> choices(Kernels) { return {"auto", "aten", "fused"}; }
std::vector<std::string> choices(Recompute) { return {"auto", "none", "keep-attention", "all"}; }
std::vector<std::string> choices(Timesteps) { return {"uniform", "logit-normal", "mode"}; }
std::vector<std::string> choices(Schedule) { return {"constant", "cosine"}; }
std::vector<std::string> choices(Sampler) { return {"unipc", "euler"}; }
std::vector<std::string> choices(Weights) { return {"auto", "live", "ema"}; }

size_t parse_choice(std::string_view text, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, comparable(text));
  if (found == names.end()) throw BadValue(fmt::format("one of {}", fmt::join(names, ", ")));
  return found - names.begin();
}

}  // namespace reelflow::recipe
