#pragma once

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <memwall/core/detail/numeric.hpp>
#include <string>
#include <string_view>
#include <system_error>

namespace memwall::detail {

/// `parse_double` for libc++, which has no `from_chars` for a double. `strtod` takes its decimal
/// mark from the locale, so it gets 1.25e3 as 125e1.
inline std::errc parse_double_by_strtod(std::string_view text, double& value) {
  if (text.empty() || text[0] == '+' ||
      text.find_first_not_of("0123456789+-.eEinfatyINFATY") != std::string_view::npos) {
    return std::errc::invalid_argument;
  }
  std::string plain{text};
  char* end = nullptr;
  if (const std::size_t point = text.find('.'); point != std::string_view::npos) {
    const std::size_t last = std::min(text.find_first_of("eE"), text.size());
    const char* const power = last == text.size() ? "0" : &plain[last + 1];
    const long long exponent = std::max(std::strtoll(power, &end, 10), -(1LL << 62));
    if (end == power || *end != '\0' || text.find_first_of("+-.", point + 1) < last) {
      return std::errc::invalid_argument;
    }
    plain.erase(last).erase(point, 1) +=
        'e' + std::to_string(exponent - static_cast<long long>(last - point - 1));
  }
  errno = 0;
  const double read = std::strtod(plain.c_str(), &end);
  if (*end != '\0') {
    return std::errc::invalid_argument;
  }
  if (errno == ERANGE && (read == 0 || !is_finite(read))) {
    return std::errc::result_out_of_range;
  }
  value = read;
  return {};
}

/// As `std::from_chars`, but all of `text` must be the number.
inline std::errc parse_double(std::string_view text, double& value) {
#ifdef __cpp_lib_to_chars
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
#else
  return parse_double_by_strtod(text, value);
#endif
}

}  // namespace memwall::detail
