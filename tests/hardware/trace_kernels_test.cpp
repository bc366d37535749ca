#include <algorithm>
#include <array>
#include <cstdint>
#include <memwall/hardware/detail/trace/batches.hpp>
#include <memwall/hardware/detail/trace/lru_stack.hpp>
#include <memwall/hardware/detail/trace/quick_exchange.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/plain_cache.hpp"
#include "support/random_data.hpp"
#include "support/widths.hpp"

using namespace memwall;
using namespace support;

TEST_CASE("sets act as a plain cache on vectors of every width") {
  const auto set = each_width();
  const std::size_t ways = GENERATE(2U, 5U, 8U, 12U, 16U, 20U);
  const level traits = cache_level(64 * ways * 4, 64, ways);
  detail::lru_cache cache{"test", traits};
  plain_cache plain{traits};
  random_engine engine{ways};
  const auto count_faults = [&](const auto& exchange) {
    int faults = 0;
    for (int left = 4000; left > 0; --left) {
      const std::uint64_t block = uniform_below(engine, 6 * ways);
      const bool writes = uniform_below(engine, 8) == 0;
      const detail::cache_entry wanted = detail::entry_of(block, writes);
      detail::cache_entry victim = 0;
      const bool misses = !exchange.is_idle(wanted) && !exchange(wanted, victim);
      faults += misses == plain.misses(64 * block, writes) ? 0 : 1;
      if (const plain_cache::way old = plain.evicted(); misses) {
        faults += victim == (old.used == 0 ? 0 : detail::entry_of(old.block, old.dirty)) ? 0 : 1;
      }
    }
    return faults;
  };
  CHECK(detail::with_exchange(cache, count_faults, set) == 0);
}

TEST_CASE("only whole turns that repeat are skipped") {
  const auto set = each_width();
  const std::size_t period = GENERATE(1U, 3U, 11U);
  detail::lru_cache cache{"test", cache_level(1024, 64, 8)};
  for (std::size_t change = period; change <= 50; ++change) {
    std::vector<detail::cache_entry> batch(50, 2);
    std::fill(batch.data() + change, batch.data() + batch.size(), 4);
    const auto skip = [&](const auto& exchange) {
      return exchange.after_repeats(batch, period, period);
    };
    CHECK(detail::with_exchange(cache, skip, set) == change / period * period);
  }
}

TEST_CASE("a batch is decoded and sampled alike on every width") {
  namespace tracing = detail::tracing;
  const auto set = each_width();
  constexpr std::uint64_t highest = ~std::uint64_t{0} / 3;
  random_engine engine{1};
  std::vector<tracing::access> batch;
  std::array<std::uint64_t, 2> sizes{};
  std::vector<detail::cache_entry> entries;
  std::vector<std::uint32_t> followed;
  for (std::uint32_t at = 0; at < 101; ++at) {
    const std::uint64_t address = at == 40 ? 4096 : 4104 + (8 * uniform_below(engine, 511));
    batch.emplace_back(address, std::size_t{1} << (at % 4), at % 3 == 0);
    sizes[at % 3 == 0 ? 1 : 0] += batch.back().size();
    entries.push_back(detail::entry_of(address / 32, at % 3 == 0));
    followed.insert(followed.end(), address / 32 * tracing::golden_ratio <= highest ? 1 : 0, at);
  }
  std::vector<detail::cache_entry> decoded(batch.size());
  const tracing::batch_totals totals = tracing::decode(batch, {4096, 4096}, 5, decoded.data(), set);
  CHECK(decoded == entries);
  CHECK((totals.loaded == sizes[0] && totals.stored == sizes[1] && !totals.has_strays));
  CHECK(tracing::decode(batch, {4097, 4096}, 5, decoded.data(), set).has_strays);
  CHECK(tracing::decode(batch, {0, 4097}, 5, decoded.data(), set).has_strays);
  std::vector<std::uint32_t> listed(batch.size() + tracing::list_room);
  listed.resize(tracing::list_followed(batch, 5, highest, listed.data(), set));
  CHECK(listed == followed);
}

TEST_CASE("a miss starts a run unless it is beside one of the last 32") {
  const auto set = each_width();
  random_engine engine{2};
  detail::tracing::stream_detector streams;
  std::vector<std::uint64_t> lines;
  for (const std::size_t count : {1U, 70U, 1U, 1U, 0U, 5U, 1024U, 1U, 1U, 1U, 33U}) {
    std::array<detail::cache_entry, detail::tracing::batch_size> missed{};
    std::vector<std::uint32_t> expected;
    for (std::size_t at = 0; at < count; ++at) {
      const std::uint64_t line = uniform_below(engine, 100);
      const auto is_beside = [&](std::uint64_t old) { return old + 1 == line || old == line + 1; };
      const auto latest = std::span{lines}.last(std::min<std::size_t>(lines.size(), 32));
      expected.push_back(std::ranges::any_of(latest, is_beside) ? 0 : 1);
      lines.push_back(line);
      missed[at] = detail::entry_of(line, at % 2 == 0);
    }
    CHECK(std::equal(expected.begin(), expected.end(), streams.run_starts(missed, count, set)));
  }
}

TEST_CASE("the depths of near and far uses are those of a plain stack") {
  random_engine engine{3};
  detail::lru_stack stack{1000, 1};
  std::vector<std::size_t> plain;
  int faults = 0;
  for (int left = 40'000; left > 0; --left) {
    const std::size_t line = uniform_below(engine, random_size(engine, 1, 1000));
    const auto held = std::ranges::find(plain, line);
    std::uint64_t depth = detail::lru_stack::first_use;
    if (held != plain.end()) {
      depth = static_cast<std::uint64_t>(plain.end() - held) - 1;
      plain.erase(held);
    }
    plain.push_back(line);
    faults += stack.use(line) == depth ? 0 : 1;
  }
  CHECK(faults == 0);
}
