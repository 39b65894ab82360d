#ifndef RUNCTL_COMMON_INCLUDE_RUNCTL_PARAMS_H_
#define RUNCTL_COMMON_INCLUDE_RUNCTL_PARAMS_H_

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace runctl {

// A spec's `params`, by dotted names: {net: {sizes: [8, 4]}} gives "net.sizes.0" and "net.sizes.1".
class Params {
 public:
  using Scalar = std::variant<bool, int64_t, double, std::string>;

  Params() = default;
  explicit Params(std::map<std::string, Scalar> values) : values_(std::move(values)) {}

  // T is bool, a number type or std::string. Throws std::invalid_argument if the value is of
  // another kind.
  template <typename T>
  T Get(const std::string& name, T fallback) const {
    const auto found = values_.find(name);
    if (found == values_.end()) return fallback;
    const Scalar& value = found->second;
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
      if (const T* exact = std::get_if<T>(&value)) return *exact;
    } else {
      if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<T>(*integer);
      const auto* number = std::get_if<double>(&value);
      if (number != nullptr && std::is_floating_point_v<T>) return static_cast<T>(*number);
    }
    throw std::invalid_argument("params." + name + " has the wrong type");
  }

  // Empty if there is no such list.
  template <typename T>
  std::vector<T> List(const std::string& name) const {
    std::vector<T> items;
    const auto next = [&] { return name + "." + std::to_string(items.size()); };
    while (values_.contains(next())) items.push_back(Get(next(), T()));
    return items;
  }

 private:
  std::map<std::string, Scalar> values_;
};

}  // namespace runctl

#endif  // RUNCTL_COMMON_INCLUDE_RUNCTL_PARAMS_H_
