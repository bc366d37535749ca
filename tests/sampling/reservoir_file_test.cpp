#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <ranges>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "sampling/reservoirs.hpp"
#include "support/catch.hpp"

using namespace memwall;
using namespace support;
namespace fs = std::filesystem;

namespace {

void offer_words(auto kind, auto& sample, int first, int last) {
  for (int number = first; number < last; ++number) {
    kind.offer(sample, std::string{"word\n\0", 6} + std::to_string(number));
  }
}

fs::path version_1(kind_r /*kind*/) { return "version_1_r.reservoir"; }
fs::path version_1(kind_l /*kind*/) { return "version_1_l.reservoir"; }
fs::path version_1(kind_resizable /*kind*/) { return "version_1_resizable.reservoir"; }
fs::path version_1(kind_weighted /*kind*/) { return "version_1_weighted.reservoir"; }
fs::path version_1(kind_decayed /*kind*/) { return "version_1_decayed.reservoir"; }

struct owner_codec {
  static std::string name() { return "owned number"; }
  static std::string encode(const std::unique_ptr<int>& item) { return std::to_string(*item); }
  static std::unique_ptr<int> decode(std::string_view text) {
    return std::make_unique<int>(std::stoi(std::string{text}));
  }
};

}  // namespace

TEMPLATE_TEST_CASE("a loaded reservoir goes on as the saved one does", "", kind_r, kind_l,
                   kind_resizable, kind_weighted, kind_decayed) {
  const int offered = GENERATE(0, 3, 4, 100);
  const bool merges = GENERATE(false, true);
  auto sample = TestType::template make<std::string>(4, random_engine{1});
  offer_words(TestType{}, sample, 0, offered);
  if (merges) {
    auto other = TestType::template make<std::string>(4, random_engine{2});
    offer_words(TestType{}, other, -2, 0);
    sample.merge(other);
  }
  sampling::save_reservoir(sample, "saved.reservoir");
  auto loaded = sampling::load_reservoir<decltype(sample)>("saved.reservoir");
  CHECK(loaded.seen() == sample.seen());
  offer_words(TestType{}, sample, 100, 300);
  offer_words(TestType{}, loaded, 100, 300);
  CHECK(loaded.take() == sample.take());
}

TEMPLATE_TEST_CASE("a file of version 1 opens whole", "", kind_r, kind_l, kind_resizable,
                   kind_weighted, kind_decayed) {
  auto sample = TestType::template make<std::string>(4, random_engine{1});
  offer_words(TestType{}, sample, 0, 100);
  const fs::path path = fs::path{__FILE__}.parent_path() / "fixtures" / version_1(TestType{});
  auto loaded = sampling::load_reservoir<decltype(sample)>(path);
  CHECK(std::ranges::equal(loaded.items(), sample.items()));
  offer_words(TestType{}, sample, 100, 300);
  offer_words(TestType{}, loaded, 100, 300);
  CHECK(loaded.take() == sample.take());
}

TEST_CASE("a codec saves any item, and a file of another kind, or a damaged one, is refused") {
  using owners = sampling::resizable_reservoir<std::unique_ptr<int>>;
  owners sample{3, random_engine{3}};
  sample.offer(std::make_unique<int>(7));
  sample.offer(std::make_unique<int>(7));
  sample.resize(1);
  sampling::save_reservoir(sample, "owners.reservoir", owner_codec{});
  const auto load = [] {
    return sampling::load_reservoir<owners>("owners.reservoir", owner_codec{}).take();
  };
  CHECK((load().size() == 1 && *load().at(0) == 7));

  CHECK_THAT(refusal<file_error>([] {
               return sampling::load_reservoir<reservoir_resizable<int>>("owners.reservoir");
             }),
             says(R"(items of "owned number", and not "int32")"));
  CHECK_THAT(refusal<file_error>(
                 [] { return sampling::load_reservoir<reservoir_l<int>>("owners.reservoir"); }),
             says("a reservoir that is \"resizable\""));

  std::ostringstream whole;
  whole << std::ifstream{"owners.reservoir", std::ios::binary}.rdbuf();
  for (std::size_t at = 0; at < whole.str().size(); ++at) {
    std::string changed = whole.str();
    changed[at] = static_cast<char>(changed[at] ^ 0x10);
    for (const std::string& damaged : {changed, whole.str().substr(0, at)}) {
      std::ofstream{"owners.reservoir", std::ios::binary} << damaged;
      REQUIRE_THAT(refusal<file_error>(load), says("owners.reservoir"));
    }
  }
}

TEMPLATE_TEST_CASE("bools are shown, merged, saved and taken as numbers are", "", kind_l,
                   kind_resizable, kind_weighted) {
  const auto sample_of = []<class Item>(const std::vector<Item>& stream) {
    auto sample = TestType::template make<Item>(20, random_engine{1, 0});
    auto other = TestType::template make<Item>(20, random_engine{1, 1});
    TestType::offer_all(sample, stream);
    TestType::offer_all(other, stream);
    sample.merge(other);
    sampling::save_reservoir(sample, "bools.reservoir");
    return sampling::load_reservoir<decltype(sample)>("bools.reservoir");
  };
  std::vector<std::uint8_t> numbers(100);
  std::fill_n(numbers.begin(), 40, 1);
  auto expected = sample_of(numbers);
  auto flags = sample_of(std::vector<bool>(numbers.begin(), numbers.end()));
  const std::span<const bool> shown = flags.items();
  CHECK((shown.size() == 20 && std::ranges::equal(shown, expected.items())));
  CHECK(std::ranges::equal(flags.take(7), expected.take(7), {}, [](bool item) { return +item; }));
  CHECK(flags.items().empty());
}
