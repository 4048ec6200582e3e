#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "recipe/recipe.h"

// Settings' values to and from text. parse() throws a BadValue that says what it expected.
namespace reelflow::recipe {

class BadValue : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

void parse(std::string_view text, std::string& value);
void parse(std::string_view text, bool& value);
void parse(std::string_view text, int64_t& value);
void parse(std::string_view text, double& value);
void parse(std::string_view text, Size& value);
void parse(std::string_view text, Bytes& value);
void parse(std::string_view text, std::vector<int64_t>& value);  // Sorted, without repeats.

std::string print(const std::string& value);
std::string print(bool value);
std::string print(int64_t value);
std::string print(double value);
std::string print(const Size& value);
std::string print(const Bytes& value);
std::string print(const std::vector<int64_t>& value);

// The names of a choice, in the order of its enumerators.
std::vector<std::string> choices(Device);
std::vector<std::string> choices(Precision);
std::vector<std::string> choices(Kernels);
std::vector<std::string> choices(Recompute);
std::vector<std::string> choices(Timesteps);
std::vector<std::string> choices(Schedule);
std::vector<std::string> choices(Sampler);
std::vector<std::string> choices(Weights);
size_t parse_choice(std::string_view text, const std::vector<std::string>& names);

template <typename Choice>
  requires std::is_enum_v<Choice>
void parse(std::string_view text, Choice& value) {
  value = static_cast<Choice>(parse_choice(text, choices(value)));
}

template <typename Choice>
  requires std::is_enum_v<Choice>
std::string print(Choice value) {
  return choices(value).at(static_cast<size_t>(value));
}

template <typename Value>
void parse(std::string_view text, std::optional<Value>& value) {
  value.reset();
  if (ascii_lower(trim(text)) != "auto") parse(text, value.emplace());
}

template <typename Value>
std::string print(const std::optional<Value>& value) {
  return value ? print(*value) : "auto";
}

}  // namespace reelflow::recipe
