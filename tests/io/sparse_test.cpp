#include <memwall/io/read_sparse.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"

using namespace support;
using namespace std::string_literals;

namespace {

memwall::io::sparse_samples sparse_from(const std::string& text,
                                        const memwall::io::sparse_options& given = {}) {
  std::istringstream stream{text};
  return memwall::io::read_sparse(stream, given, "set.txt");
}

/// The sizes, and then each sample as "labels|features;".
std::string described(const std::string& text, const memwall::io::sparse_options& given = {}) {
  const auto set = sparse_from(text, given);
  std::ostringstream out;
  out << set.features << 'x' << set.labels << ' ';
  for (std::ptrdiff_t row = 0; row < std::ssize(set); ++row) {
    for (const std::uint32_t label : set.label_rows()[row]) {
      out << label << ',';
    }
    out << '|';
    for (const auto& [id, value] : set.feature_rows()[row]) {
      out << id << ':' << value << ',';
    }
    out << ';';
  }
  return out.str();
}

}  // namespace

TEST_CASE("sparse samples read the same however they were saved") {
  const std::string text = GENERATE(
      as<std::string>{}, "3 8 5\n4,1,1 7:0.5 2:-3 7:1\n 0:2\n3\n", "4,1,1 7:0.5 2:-3 7:1\n0:2\n3",
      "\xEF\xBB\xBF"
      "3 8 5\r\n4,1,1 7:0.5 2:-3 7:1\r\n 0:2\r\n3 \r\n\r\n",
      "# made by a script\n\n3 8 5 # sizes\n4,1,1 7:.5 2:-3e0 7:+1 # one\n\n#two\n 0:2.\n3#\n",
      "4, 1, 1\t7:0.5\t\t2:-3  7:1\r\t0:2\r+3\r", "4.0,1,1, qid:7 7:0.5 2:-3 7:1\nqid:1 0:2\n3\n");
  CHECK(described(text) == "8x5 4,1,1,|7:0.5,2:-3,7:1,;|0:2,;3,|;");
}

TEST_CASE("the header gives the sizes, and says whether blank lines are samples") {
  CHECK(described("1 100 50\n2 3:1\n\n") == "100x50 2,|3:1,;");
  CHECK(described("4 4 3\n \n2 3:1\n\n1\n\n") == "4x3 |;2,|3:1,;|;1,|;");
  CHECK(described("2 4 3\n2 3:1\n\n\n") == "4x3 2,|3:1,;|;");
}

TEST_CASE("with no header, a line of one space is a sample") {
  CHECK(described("2 3:1\n \n\n  \n #\n1\r\n \r\n") == "4x3 2,|3:1,;|;1,|;|;");
}

TEST_CASE("negative labels make all labels names, in the order of their numbers") {
  const std::string text = "10 1:1\n+2,10 1:1\n-1.0 1:1\n-12,2 1:1\n";
  CHECK(described(text) == "2x4 3,|1:1,;2,3,|1:1,;1,|1:1,;0,2,|1:1,;");
  const memwall::io::vocabulary names = sparse_from(text).names;
  CHECK(names == memwall::io::vocabulary{.labels = {"-12", "-1", "2", "10"}});
  CHECK(described("2 0:1\n-5,10 0:1\n", {.names = names}) == "1x5 2,|0:1,;4,3,|0:1,;");
  CHECK(sparse_from("1 0:1 # __label__a\n").names == memwall::io::vocabulary{});
}

TEST_CASE("fastText's words and labels keep their names, and take a network's ids") {
  const std::string text = "\xEF\xBB\xBF#1 __label__th\xC3\xA9 4:5\t#1 __label__a:b\r\n\n4:5 x\n";
  CHECK(described(text) == "3x2 0,1,|0:1,1:1,0:1,;|1:1,2:1,;");
  const memwall::io::vocabulary names = sparse_from(text).names;
  CHECK(names == memwall::io::vocabulary{{"#1", "4:5", "x"}, {"th\xC3\xA9", "a:b"}});

  const std::string later = "__label__new x y __label__a:b z\n";
  CHECK(described(later, {.names = names}) == "3x3 2,1,|2:1,;");
  CHECK(sparse_from(later, {.names = names}).unknown_words == 2);
  CHECK(described("x\n\n4:5\n", {.names = names}) == "3x2 |2:1,;|;|1:1,;");

  const auto refused = [](const std::string& lines, const memwall::io::sparse_options& given) {
    return refusal<memwall::file_error>([&] { return sparse_from(lines, given); });
  };
  CHECK_THAT(refused(later, {3, 2, names}), says(R"(line 1: the label "new" is new)"));
  const memwall::io::sparse_options numbered{.names = memwall::io::vocabulary{}};
  CHECK_THAT(refused(later, numbered), says("the network takes id:value pairs"));
  CHECK_THAT(refused("-1 1:1\n", numbered), says("the network's labels count from 0"));
}

TEST_CASE("lines that span the reader's window are read whole") {
  std::string text;
  for (int row = 0; row < 3; ++row) {
    text += '1';
    for (int id = 0; id < 30'000; ++id) {
      ((text += ' ') += std::to_string(id)) += ":1";
    }
    text += "\r\n";
  }
  CHECK(sparse_from(text).feature_starts == std::vector<std::size_t>{0, 30'000, 60'000, 90'000});
}

TEST_CASE("a bad line of sparse samples is refused with its file and number") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 2:1\n\n1 2:x\n", R"(line 3: the value in "2:x" is not a finite float)"},
      {"1 2:nan\n", "line 1: the value in"},
      {"1 2:1e39\n", "line 1: the value in"},
      {"1 2:\n", "line 1: the value in"},
      {"1 2:0,5\n", R"(line 1: the value in "2:0,5" is not a finite float with a decimal point)"},
      {"1 2:1\r\n1 -2:1\r\n", R"(line 2: "-2:1" is not a feature)"},
      {"1 2 3:1\n", R"(line 1: "2" is not a feature)"},
      {"1 3 2\n-1 2:1\n", "line 2: label -1 is negative, and the header's labels count from 0"},
      {"0.5,2\n", R"(line 1: the label "0.5" is not a whole number; with no id:value pair)"},
      {"__label__a\xC2\xA0word\n", "line 1: \"__label__a\xC2\xA0word\" has a no-break space"},
      {"__label__ tea leaves\n", "line 1: a label has no name"},
      {"__label__a b\n\"__label__a b, c\"\n", "line 2: its label is in quotes"},
      {"0.5 2:1\n", R"(line 1: the label "0.5")"},
      {"1,,2 2:1\n", R"(line 1: the label "")"},
      {"cat 2:1\n", R"(line 1: the label "cat")"},
      {"1 4294967294:1\n", "line 1: feature 4294967294 is not below the limit"},
      {"1 3 2\n1 3:1\n", "line 2: feature 3 is not below the header's 3"},
      {"1 3 2\n2 1:1\n", "line 2: label 2 is not below the header's 2"},
      {"#\n3 3 2\n1 1:1\n", "line 2: the header declares 3 samples, and the file has 1"},
      {"3 3 2\n1\n\n\n1\n", "line 1: the header declares 3 samples, and the file has 2, beside"},
      {"1 99999999999 2\n", "line 1: the header has 99999999999"},
      {"# nothing\n", "it has no samples"},
      {"1\0 \0"s, "it holds a NUL byte"},
      {"BZh91AY", "it is compressed by bzip2"},
      {"\x1F\x8B\x08", "it is gzipped"}};
  for (const auto& each : cases) {
    CHECK_THAT(refusal<memwall::file_error>([&] { return sparse_from(each.first); }),
               says("set.txt: " + each.second));
  }
  const std::string endless(std::size_t{65} << 20, '7');
  CHECK_THAT(refusal<memwall::file_error>([&] { return sparse_from(endless); }),
             says("line 1: it is over the limit of 67108864 bytes"));
  CHECK_THAT(refusal<memwall::file_error>([] { return memwall::io::read_sparse("nowhere.txt"); }),
             says("nowhere.txt: it cannot be read"));
}
