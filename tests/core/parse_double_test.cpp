#include <charconv>
#include <cmath>
#include <memwall/core/detail/system/parse_double.hpp>
#include <memwall/core/random_engine.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"

#ifdef __cpp_lib_to_chars
TEST_CASE("the parser for libc++ reads what from_chars reads, and refuses what it refuses") {
  std::vector<std::string> texts{
      "inf",   "-Infinity", "nan",      "0x10",     " 1",
      "1e400", "1.5e-400",  "4.9e-324", "inf.",     "1.e-99999999999999999999",
      "1,5",   "-0.0",      "",         "0.1e+309", "9007199254740993.0000001"};
  memwall::random_engine engine{1};
  for (int count = 0; count < 20'000; ++count) {
    std::string& text = texts.emplace_back(1 + (engine() % 7), ' ');
    for (char& letter : text) {
      letter = "012359..--+eE"[engine() % 13];
    }
  }
  std::size_t numbers = 0;
  for (const std::string& text : texts) {
    double expected = 7;
    double read = 7;
    const std::errc error = memwall::detail::parse_double(text, expected);
    CAPTURE(text);
    REQUIRE(memwall::detail::parse_double_by_strtod(text, read) == error);
    if (error == std::errc{} && !std::isnan(expected)) {
      REQUIRE((read == expected && std::signbit(read) == std::signbit(expected)));
      ++numbers;
    }
  }
  CHECK(numbers > 2000);
}
#endif
