#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <memwall/io.hpp>
#include <string>
#include <vector>

#include "datasets/images.hpp"
#include "datasets/input_file.hpp"
#include "datasets/wordnet_database.hpp"
#include "support/catch.hpp"

using namespace support;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

constexpr const char* thing = "00000010 03 n 01 Thing 0 000 | an entity; \"an example\"";
constexpr const char* lamp =
    "00000090 03 n 02 oil_lamp 0 lit(p) 0 001 @ 00000010 n 0000 | a 2nd Lamp";

datasets::synset_map read_nouns(const std::string& text) {
  const fs::path folder = "fake_wordnet";
  fs::create_directories(folder);
  std::ofstream{folder / "data.noun", std::ios::binary} << text;
  for (const char* name : {"data.verb", "data.adj", "data.adv"}) {
    std::ofstream{folder / name} << "  1 A licence.\n";
  }
  return datasets::read_wordnet(folder);
}

std::string idx_header(char count) {
  return "\0\0\x08\x03\0\0\0"s + count + "\0\0\0\x1C\0\0\0\x1C"s;
}

fs::path write_gzip(const std::string& bytes) {
  gzFile out = gzopen("fake_images.gz", "wb");
  gzwrite(out, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(out);
  return "fake_images.gz";
}

}  // namespace

TEST_CASE("WordNet reads alike with a byte-order mark, CRLF, blank lines or no last newline") {
  for (const std::string& text : {"  1 A licence.\n"s + thing + "\n" + lamp + "\n",
                                  "\xEF\xBB\xBF"s + thing + "\r\n\r\n" + lamp}) {
    const auto synsets = read_nouns(text);
    REQUIRE(synsets.size() == 2);
    CHECK(synsets.at(10).words == std::vector{"an"s, "entity"s, "thing"s});
    CHECK(synsets.at(90).words == std::vector{"2nd"s, "a"s, "lamp"s, "lit"s, "oil"s});
    CHECK(synsets.at(90).pointers.at(0).target == 10);
  }
}

TEST_CASE("damaged WordNet is refused by file, line and cause") {
  const auto refused = [](const std::string& text) {
    return refusal<memwall::file_error>([&] { return read_nouns(text); });
  };
  const std::string first = thing + "\n"s;
  CHECK(refused(first + std::string{lamp}.substr(0, 45)) ==
        "fake_wordnet/data.noun, line 2: the pointer's part of speech is missing");
  CHECK_THAT(refused(first + "00000020 03 n zz"), says("line 2: the word count is not a number"));
  CHECK_THAT(refused("00000020 03 x 00 000 | x"), says("line 1: a part of speech"));
  CHECK_THAT(refused("00000020 03 n 00 000"), says("line 1: the gloss is missing"));
  CHECK_THAT(refused(first + thing), says("line 2: an earlier synset has the same offset"));
  CHECK_THAT(refused("  1 A licence.\r"s + thing + "\r"), says("not in CR alone"));
  CHECK_THAT(refused(lamp), says("00000090 points to 00000010"));
  CHECK_THAT(refused(""), says("no synsets"));
}

TEST_CASE("IDX images are read whole, or refused by cause") {
  const std::string pixels = std::string(784, '\x01') + std::string(784, '\xFE');
  const auto images = datasets::read_images(write_gzip(idx_header(2) + pixels));
  CHECK((images.size() == 2 && images[0][783] == 1 && images[1][0] == 254));

  const auto refused = [](const fs::path& file) {
    return refusal<memwall::file_error>([&] { return datasets::read_images(file); });
  };
  CHECK_THAT(refused(write_gzip(idx_header(3) + pixels)), says("it ends before the 3 x 784"));
  CHECK_THAT(refused(write_gzip(idx_header(1) + pixels)), says("it goes on after the 1 x 784"));
  CHECK_THAT(refused(write_gzip(idx_header(0))), says("it has no rows"));
  CHECK_THAT(refused(write_gzip("")), says("not an IDX file"));
  CHECK_THAT(refused(write_gzip("\0\0\x08\x01\0\0\0\x01\x07"s)), says("images of 28 x 28 bytes"));
  CHECK(refused("nowhere.gz") == "nowhere.gz: it cannot be read: No such file or directory");
  const fs::path cut = write_gzip(idx_header(2) + pixels);
  fs::resize_file(cut, fs::file_size(cut) - 3);
  CHECK(refused(cut) == "fake_images.gz: unexpected end of file");
}

TEST_CASE("every format of table reads alike gzipped, and a wrong gzip checksum is refused") {
  const std::string bytes = GENERATE(
      "x,y\n1,2\n3,4\n"s, "\x02\0\0\0\x01\x02\x02\0\0\0\x03\x04"s,
      "\0\0\x08\x02\0\0\0\x02\0\0\0\x02\x01\x02\x03\x04"s,
      "\x93NUMPY\x01\0\x32\0{'descr':'|u1','fortran_order':True,'shape':(2,2)}\x01\x03\x02\x04"s);
  const auto last_row = [](const fs::path& path) {
    datasets::input_file file{path};
    return memwall::io::table_reader{file}.read().visit([](auto view) {
      return std::vector{static_cast<double>(view(1, 0)), static_cast<double>(view(1, 1))};
    });
  };
  std::ofstream{"plain_table", std::ios::binary} << bytes;
  CHECK(last_row("plain_table") == std::vector{3.0, 4.0});
  const fs::path zipped = write_gzip(bytes);
  CHECK(last_row(zipped) == std::vector{3.0, 4.0});
  std::fstream{zipped}.seekp(-8, std::ios::end) << "oops";
  CHECK_THAT(refusal<memwall::file_error>([&] { return last_row(zipped); }),
             says("incorrect data check"));
}
