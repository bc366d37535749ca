#pragma once

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <map>
#include <memwall/core/units.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace remat_parts {

/// What `--budget` says.
class budget_flag {
 public:
  /// Throws `std::invalid_argument` unless `text` is like "1000000", "1e6", "1.5GiB" or "50%".
  explicit budget_flag(const std::string& text) {
    const std::map<std::string_view, long double> scales{
        {"", 1},         {"%", 1},        {"B", 1},        {"kB", 1e3},
        {"KB", 1e3},     {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},
        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    char* rest = nullptr;
    number_ = std::strtold(text.c_str(), &rest);
    const std::string_view unit{*rest == ' ' ? rest + 1 : rest};
    if (rest == text.c_str() || !std::isfinite(number_) || number_ < 0 || !scales.contains(unit)) {
      throw std::invalid_argument{
          fmt::format("\"{}\" is not like 1000000, 800MB, 1.5GiB or 50%", text)};
    }
    is_share_ = unit == "%";
    if (!is_share_ && scales.at(unit) == 1 && number_ != std::floor(number_)) {
      throw std::invalid_argument{
          fmt::format("{} is not a whole number of bytes; a share is written as 50%", text)};
    }
    number_ *= scales.at(unit);
  }

  /// Rounded down.
  [[nodiscard]] memwall::bytes in_bytes(memwall::bytes store_all_peak) const {
    // 33.3% of 1,000 is 333, though 33.3 has no exact binary form.
    constexpr long double rounding = 1 + (4 * std::numeric_limits<long double>::epsilon());
    const auto whole = static_cast<long double>(store_all_peak.count());
    const long double count = rounding * (is_share_ ? number_ * whole / 100 : number_);
    return memwall::bytes{count < 0x1p64L ? static_cast<std::uint64_t>(count)
                                          : std::numeric_limits<std::uint64_t>::max()};
  }

 private:
  long double number_ = 0;
  bool is_share_ = false;
};

/// Rounded up, so that as a budget it gives at least `size`.
inline std::string share_text(memwall::bytes size, memwall::bytes store_all_peak) {
  const auto whole = static_cast<long double>(store_all_peak.count());
  const long double thousandths =
      whole == 0 ? 1000 : std::ceil(1000 * static_cast<long double>(size.count()) / whole);
  return fmt::format("{}%", static_cast<double>(thousandths) / 10);
}

}  // namespace remat_parts
