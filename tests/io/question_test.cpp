#include <algorithm>
#include <cstddef>
#include <map>
#include <memwall/core/random_engine.hpp>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "io/tables.hpp"

using namespace support;
namespace io = memwall::io;

namespace {

void set_option(io::table_options& options, const std::string& name, const std::string& value) {
  if (name == "columns" || name == "skip_columns") {
    (name == "columns" ? options.columns : options.skip_columns).push_back(value);
  } else if (name == "skip_rows") {
    options.skip_rows.push_back(std::stoul(value));
  } else if (name == "skip_lines") {
    options.skip_lines = std::stoul(value);
  } else if (name == "header") {
    options.header = value == "true";
  } else if (name == "decimal") {
    options.decimal = value == "comma" ? ',' : '.';
  } else if (name == "separator") {
    options.separator =
        std::map<std::string, char>{{"tab", '\t'}, {"space", ' '}, {"comma", ','}}.at(value);
  } else {
    REQUIRE(name == "as_is");
    options.as_is = true;
  }
}

/// What each answer that the refusal offers gives, with nothing else changed.
std::vector<rows> readings(const std::string& text, const io::table_options& given = {}) {
  const std::string message = refused(text, given);
  CAPTURE(message);
  CHECK(refusal<memwall::file_error>([&] { return rows_in_chunks<pipe_buffer>(text, 2, given); }) ==
        "the stream" + message.substr(1));
  std::istringstream words{message.substr(message.rfind("; set ") + 6)};
  std::vector<rows> found;
  io::table_options options = given;
  for (std::string word; words >> word;) {
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      std::istringstream values{word.substr(equals + 1)};
      for (std::string value; std::getline(values, value, ',');) {
        set_option(options, word.substr(0, equals), value);
      }
    } else if (word == "if" || word == "to") {
      found.push_back(rows_of(table_in(text, std::exchange(options, given))));
    }
  }
  return found;
}

struct asked {
  const char* text;
  std::vector<rows> readings;
};

void check_readings(const std::vector<asked>& cases, const io::table_options& given = {}) {
  for (const auto& [text, expected] : cases) {
    CAPTURE(text);
    CHECK(readings(text, given) == expected);
  }
}

/// The first answer must leave `clean`, and the second must keep one row more.
void check_extra_row(const std::string& text, const std::string& clean,
                     const io::table_options& given = {}) {
  CAPTURE(text.substr(0, 100));
  const std::vector<rows> found = readings(text, given);
  REQUIRE(found.size() == 2);
  CHECK((found[0] == rows_of(table_in(clean, given))));
  CHECK(found[1].size() == found[0].size() + 1);
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) {
    all += text;
  }
  return all;
}

}  // namespace

TEST_CASE("a mark that may group thousands is asked about") {
  const std::vector<rows> both{{{950, 5}, {1200, 7}}, {{950, 5}, {1.2, 7}}};
  check_readings({{"950;5\n1,200;7", both},
                  {"950;5\n1.200;7", both},
                  {"950,5\n\"1,200\",7", both},
                  {"a,b\n950,5\n1.200,7", both},
                  {"950\t5\n1.200\t7", both},
                  {"950 5\n1,200 7", both},
                  {"5;1.234", {{{5, 1234}}, {{5, 1.234}}}},
                  {"1,5;2.000", {{{1.5, 2000}}}},
                  {"x\n950\n1,200", {{{950}, {1200}}, {{950}, {1.2}}}}});
}

TEST_CASE("a separator that may lie within numbers is asked about") {
  check_readings({{"Net sales\n1 234,5\n2 345", {{{1234.5}, {2345}}, {{1, 234.5}, {2, 345}}}},
                  {"12 034\n10 500", {{{12034}, {10500}}, {{12, 34}, {10, 500}}}},
                  {"950\n1 234,5\n2 345,5", {{{950}, {1234.5}, {2345.5}}}},
                  {"1 234,5 7\n2 345,5 8", {{{1, 234.5, 7}, {2, 345.5, 8}}}},
                  {"Net sales in EUR\n1 234,5\n2 345,5", {{{1234.5}, {2345.5}}}},
                  {"x\n1,5\n2,5", {{{1.5}, {2.5}}, {{1, 5}, {2, 5}}}},
                  {"1,5\n2,05", {{{1.5}, {2.05}}, {{1, 5}, {2, 5}}}},
                  {"1.234,5\n950,5", {{{1234.5}, {950.5}}, {{1.234, 5}, {950, 5}}}}});
  check_readings({{"town rain\nOslo 1,5\nLima 2,5", {{{1.5}, {2.5}}, {{5}, {5}}}}},
                 {.skip_columns = {"1"}});
}

TEST_CASE("a first row of numbers that is unlike the rest is asked about") {
  const std::string fractions = "0.5,0.25,0.75\n0.125,0.5,0.25\n0.75,0.5,0.625\n";
  const std::string counts = "5,1,7\n4,4,9\n0,8,2\n";
  for (const char* header :
       {"0,1,2\n", "2019,2020,2023\n", "900,898,896\n", "450.5,532.25,650.1\n"}) {
    check_extra_row(header + fractions, fractions);
    check_extra_row(header + counts, counts);
    check_extra_row("A title\n\n" + (header + counts), counts);
  }
  check_extra_row("1,2,3\n" + repeated(counts, 4), repeated(counts, 4));
  const std::string amounts = repeated("2163,35,2100\n330,520,3603\n", 5);
  check_extra_row("400,500,600\n" + amounts, amounts);
  check_extra_row("0.5,1.5,2.5\n" + repeated(counts, 4), repeated(counts, 4));
  const std::string classed = repeated("0.5,30.25,1\n70.75,0.5,60\n", 5);
  check_extra_row("10,20,50\n" + classed, classed);
  check_extra_row("0,1\n74,94\n7,28\n31,4\n", "74,94\n7,28\n31,4\n");
  check_extra_row("0\n" + repeated("0.5\n-1.5\n", 5), repeated("0.5\n-1.5\n", 5));
  check_extra_row("0,1\n0.5,7.5\n", "0.5,7.5\n");
  check_extra_row("land,2019,2020\nPeru,4,5\n", "Peru,4,5\n", {.skip_columns = {"1"}});
  CHECK(rows_of(table_in("land,7,3\nPeru,4,5\n", {.skip_columns = {"land"}})) == rows{{4, 5}});
}

TEST_CASE("a row of sums or means is asked about, whatever its label") {
  const std::string body = "a,1.26,2\nb,3.47,14\nc,1.18,1\n";
  const io::table_options given{.skip_columns = {"1"}};
  for (const char* row : {"Total,5.91,17\n", "Yhteensa,5.91,17\n", ",5.91,17\n", "x,5.9,17\n",
                          "x,5.92,17\n", "Snitt,1.97,5.67\n"}) {
    check_extra_row(body + row, body, given);
    check_extra_row("n,x,y\n" + (row + body), body, given);
  }
  check_extra_row("2,1\n1,4\n3,2\n6,7\n", "2,1\n1,4\n3,2\n");
  check_extra_row("a,1,2\nb,3,4\nRazem,4,6", "a,1,2\nb,3,4", given);
  CHECK(table_in(repeated("Good,3\nPoor,1\nAverage,2\n", 3), given).rows == 9);
  check_extra_row("a,.1\nb,.2\nc,-.3\nSum,0", "a,.1\nb,.2\nc,-.3", given);
  check_extra_row(body + "Total,5.91,17\n" + body + body, repeated(body, 3), given);
  CHECK(readings("a,1,2,3\nb,3,5,8\nc,1,1,2\nAll,5,8,13", given)[0] ==
        rows{{1, 2}, {3, 5}, {1, 1}});
  CHECK(readings("a,1,2\nb,3,4\nc,2,6\nSum,6,12\nMean,2,4", given)[0].size() == 3);
}

TEST_CASE("sums are found among subtotals, beside means, and under a label in any column") {
  const std::vector<std::pair<const char*, rows>> cases{
      {"a,1,2\nb,3,4\nSubtotal,4,6\nc,7,1\nd,2,8\nSubtotal,9,9\nGrand total,13,15",
       {{1, 2}, {3, 4}, {7, 1}, {2, 8}}},
      {"a,1,2\nb,3,7\nSum,4,9\nMean,2,4.5\nMin,1,2\nMax,3,7", {{1, 2}, {3, 7}}},
      {"Oslo,10\nBergen,20\nRome,30\nInsgesamt,60", {{10}, {20}, {30}}},
      {"Oslo,12,3.5\nBergen,9,2.5\nRome,7,1.5\nCelkem,28,2.5", {{12, 3.5}, {9, 2.5}, {7, 1.5}}},
      {"1,2,a\n3,4,b\n4,6,Total", {{1, 2}, {3, 4}}},
      {"Sum of Sales,Column Labels,,\nRow Labels,2019,2020,Grand Total\nEast,10,20,30\n"
       "West,5,7,12\nNorth,1,2,3\nGrand Total,16,29,45",
       {{10, 20}, {5, 7}, {1, 2}}}};
  for (const auto& [text, clean] : cases) {
    CAPTURE(text);
    CHECK(readings(text)[0] == clean);
  }
}

TEST_CASE("a column of row numbers is asked about") {
  const std::vector<rows> both{{{0.5, 2}, {7, 3}}, {{4, 0.5, 2}, {9, 7, 3}}};
  check_readings(
      {{",x,y\n4,0.5,2\n9,7,3", both},
       {"ID,x,y\n4,0.5,2\n9,7,3", both},
       {"Unnamed: 0,x,y\n4,0.5,2\n9,7,3", both},
       {"\"x\" \"y\"\n\"4\" 0.5 2\n\"9\" 7 3", both},
       {" 0 1\n4 0.5 2.5\n9 7.5 3.5", {{{0.5, 2.5}, {7.5, 3.5}}, {{4, 0.5, 2.5}, {9, 7.5, 3.5}}}},
       {"row,x\n1,5\n2,3\n3,9", {{{5}, {3}, {9}}, {{1, 5}, {2, 3}, {3, 9}}}},
       {"GuestId,x\n71,5\n72,3\n73,9", {{{5}, {3}, {9}}, {{71, 5}, {72, 3}, {73, 9}}}},
       {",0\n0,5\n1,3", {{{5}, {3}}, {{0, 5}, {1, 3}}}},
       {",0,1\n4,0.5,2\n9,7,3", both}});
  for (const char* text : {"0,5\n1,3\n2,8\n3,1\n4,1\n5,9", "x,nr\n5,1\n3,2\n8,3\n1,4\n1,5\n9,6"}) {
    CHECK(readings(text)[0] == rows{{5}, {3}, {8}, {1}, {1}, {9}});
  }
  CHECK(table_in("index,x\n1.33,5\n1.52,3\n").cols == 2);
  CHECK(table_in("x,y,z\n1,1,5\n2,2,3\n3,3,8\n4,4,1\n5,5,1\n6,6,9").cols == 3);
  CHECK(table_in("id,x\n1,5\n", {.columns = {"id", "x"}}).cols == 2);
}

TEST_CASE("a name that is another column's place is asked about") {
  check_readings({{"x,1,z\n5,6,7", {{{6, 7}}, {{5, 7}}}}}, {.skip_columns = {"1"}});
  check_readings({{"x,1,z\n5,6,7", {{{5, 7}}, {{6, 7}}}}}, {.columns = {"1", "z"}});
  check_readings({{"0,1,2\n5,9,7", {{{9, 7}}, {{1, 2}, {9, 7}}}}}, {.skip_columns = {"1"}});
  CHECK(rows_of(table_in("x,2\n5,6", {.columns = {"2"}, .header = true})) == rows{{6}});
}

TEST_CASE("one message settles every doubt and fault of a file") {
  check_readings({
      {"No;town;2020;2021\n1;Oslo;950;2\n2;Lima;1,200;3\n3;Rome;7;4\n4;Bern;1;1\n5;Baku;2;1\n6;"
       "Riga;3;1\n"
       "Total;;2,163;12\nSource: a survey\n",
       {{{950, 2}, {1200, 3}, {7, 4}, {1, 1}, {2, 1}, {3, 1}},
        {{1, 950, 2}, {2, 1.2, 3}, {3, 7, 4}, {4, 1, 1}, {5, 2, 1}, {6, 3, 1}}}},
      {"x,y\ncm,kg\n1,2\n", {{{1, 2}}, {{1, 2}}}},
      {"2 3\nof 1 2 4\nto 3 5 9\n", {{{1, 2, 4}, {3, 5, 9}}}},
      {"A long title here\n1 2\n3 5\n", {{{1, 2}, {3, 5}}}},
      {"Oslo,,\nLima,2,3\nRome,4,5\n", {{{2, 3}, {4, 5}}}},
      {"name,x,y\n\nOslo,NA,NA\nLima,2,3\n", {{{2, 3}}}},
      {"x,y,z\n1,,2\n3,,NA\n5,,7\n", {{{1, 2}, {5, 7}}}},
  });
}

TEST_CASE("what tells may lie far past the first lines") {
  const std::string body = repeated("950;7\n30;2\n", 7000);
  CHECK(readings(body + "1,200;3\n")[0].back() == std::vector<double>{1200, 3});
  CHECK(rows_in_chunks("1,200;3\n" + body + "0,5;1\n", 9)[0] == std::vector<double>{1.2, 3});
  check_extra_row(body + "6860000;63000\n", body);
  check_extra_row("x;y\n6860000;63000\n" + body, body);
}

TEST_CASE("usual tables are read with no question") {
  for (const char* text : {"1,2\n3,4\n5,6\n",
                           "1,2,3\n4,5,6\n7,8,9\n",
                           "1,1\n2,2\n3,3\n",
                           "0,0\n1,1\n10,10\n11,11\n",
                           "0,1\n1,0\n10,10\n11,11\n10,11\n",
                           "0,0,0\n1,1,1\n2,2,2\n3,3,3\n",
                           "0,0\n0,0\n10,10\n10,10\n",
                           "0,0\n10,0\n0,10\n10,10\n5,5\n",
                           "1,-1\n-1,1\n0,0\n",
                           "1\n2\n3\n4\n5\n6\n7\n",
                           "100\n200\n300\n",
                           "1,0,0\n0,1,0\n0,0,1\n1,1,1\n",
                           "0,1,2,3\n4,5,6,7\n",
                           "1,2\n100,200\n101,201\n102,202\n",
                           "120,130,140\n200,210,220\n",
                           "100 200\n110 210\n",
                           "1.234,5.678\n2.345,6.789\n",
                           "1,234;5\n2,345;6\n",
                           "1.414,1\n2,3.142\n",
                           "0,0,0,0\n10,10,10,10\n5,5,5,5\n",
                           "0.0,1.0,2.0\n0.5,7.5,1.5\n",
                           "1.200,1\n950,0.5\n"}) {
    CAPTURE(text);
    CHECK(table_in(text).rows ==
          static_cast<std::size_t>(std::ranges::count(std::string{text}, '\n')));
  }
  memwall::random_engine engine{12};
  std::size_t asked = 0;
  for (std::size_t trial = 0; trial < 1000; ++trial) {
    const std::size_t width = 2 + (trial % 4);
    std::string text;
    for (std::size_t cell = 1; cell <= width * (3 + (trial % 23)); ++cell) {
      text +=
          std::to_string(engine() % (trial % 3 == 0 ? 10 : 256)) + (cell % width == 0 ? '\n' : ';');
    }
    try {
      static_cast<void>(table_in(text));
    } catch (const memwall::file_error&) {
      ++asked;
    }
  }
  CHECK(asked <= 3);
}
