#include <memwall/io.hpp>
#include <sstream>
#include <string>

#include "support/catch.hpp"

using namespace support;

namespace {

std::string requests_in(const std::string& text, memwall::io::address_base base = {}) {
  std::istringstream stream{text};
  memwall::io::trace_reader reader{stream, "run.trace", base};
  std::ostringstream found;
  while (const auto request = reader.next()) {
    found << request->address << (request->is_write ? " w " : " r ") << request->cycle << ';';
  }
  return found.str();
}

}  // namespace

TEST_CASE("a trace reads alike however it was saved") {
  const std::string text =
      GENERATE("0x1F40 READ 12\n0xFFFFFFFFFFFFFFFF WRITE 30\n",
               "\xEF\xBB\xBF# a comment\r\n\r\n  1f40\tread  12 \r\nffffffffffffffff write 30",
               "0X1F40 IFETCH 12 # first\r0xFFFFFFFFFFFFFFFF P_MEM_WR 30\r");
  CHECK(requests_in(text) == "8000 r 12;18446744073709551615 w 30;");
}

TEST_CASE("Ramulator's traces have no cycles") {
  const std::string text = GENERATE("0x1f40 R\n0x80 W\n", "0x1f40\n0x80 w", "LD 8000\nST 0x80\n");
  CHECK(requests_in(text) == "8000 r 0;128 w 0;");
  CHECK_THAT(refusal<memwall::file_error>([&] { return requests_in(text + "\n0x0 R 5"); }),
             says("it has a cycle"));
}

TEST_CASE("addresses with no 0x are read in the base that the trace shows") {
  CHECK(requests_in("0 R\n64 R\n4096 W") == "0 r 0;64 r 0;4096 w 0;");
  CHECK(requests_in("4160 R\n8320 R") == "4160 r 0;8320 r 0;");
  CHECK(requests_in("40 R\n0x10 W\nc0 R\n100 R") == "64 r 0;16 w 0;192 r 0;256 r 0;");
  CHECK(requests_in("10 R\n18446744073709551615 R") == "10 r 0;18446744073709551615 r 0;");
  CHECK(requests_in("0 R\n0x40 R\n8 R") == "0 r 0;64 r 0;8 r 0;");
  std::string late;
  for (int line = 0; line < 70'000; ++line) {
    late += "40 R\n";
  }
  CHECK(requests_in(late + "c0 W").starts_with("64 r 0;"));
}

TEST_CASE("a trace that does not show its base needs to be given it") {
  using enum memwall::io::address_base;
  const std::string text = "0 R\n1000 R\n0x20 W\n";
  CHECK_THAT(refusal<memwall::io::unknown_address_base>([&] { return requests_in(text); }),
             says("run.trace: line 2"));
  CHECK(requests_in(text, decimal) == "0 r 0;1000 r 0;32 w 0;");
  CHECK(requests_in(text, hexadecimal) == "0 r 0;4096 r 0;32 w 0;");
  CHECK_THAT(refusal<memwall::file_error>([] { return requests_in("c0 R", decimal); }),
             says("is not decimal"));
}

TEST_CASE("a bad line of a trace is refused by its number and cause") {
  const auto [line, cause] =
      GENERATE(table<std::string, std::string>({{"0x40 READ", "it has no cycle"},
                                                {"40", "is not an address, READ or WRITE"},
                                                {"0x40 READ 0", "the cycle falls from 1 to 0"},
                                                {"0x40 READ 1 2", "is not an address"},
                                                {"0xG0 READ 1", "is not hexadecimal"},
                                                {"0x10000000000000000 READ 1", "below 2^64"},
                                                {"0x40 LOAD 1", "is neither READ nor WRITE"},
                                                {"0x40 READ -1", "is not a whole number"},
                                                {"0x40 READ 4503599627370496", "below 2^52"}}));
  const std::string text = "0x0 READ 1\n" + line + "\n";
  const std::string message = refusal<memwall::file_error>([&] { return requests_in(text); });
  CHECK_THAT(message, says("run.trace") && says("2") && says(cause));
}
