#include <array>
#include <cstdint>
#include <memwall/hardware/cost_model.hpp>
#include <memwall/hashing.hpp>
#include <memwall/hashing/detail/index/reuse_trace.hpp>
#include <vector>

#include "hashing/with_caches.hpp"
#include "support/catch.hpp"
#include "support/random_data.hpp"

using namespace support;
namespace hashing = memwall::hashing;

TEST_CASE("reuse distances give the misses and write-backs of a simulated cache", "[ledger]") {
  constexpr memwall::machine host = with_caches(16, 64);
  std::vector<plain_cache> caches{plain_cache{host[0]}, plain_cache{host[1]}};
  std::vector<double> misses(2);
  std::vector<double> write_backs(2);
  hashing::detail::reuse_trace<> trace;
  memwall::random_engine engine{1};
  for (int left = 8000; left > 0; --left) {
    const std::uint64_t row = uniform_below(engine, 1 + uniform_below(engine, 900));
    const std::uint64_t address = 64 * (memwall::random_engine{row}() >> 30);
    const bool writes = uniform_below(engine, 4) == 0;
    trace.touch(address, 192, writes ? hashing::detail::use::write : hashing::detail::use::read);
    for (std::size_t at = 0; at < 6; ++at) {
      if (caches[at % 2].misses(address + (at / 2 * 64), writes)) {
        misses[at % 2] += 64;
        write_backs[at % 2] += caches[at % 2].evicted().dirty ? 64 : 0;
      }
    }
  }
  for (std::uint64_t at = 0; at < 2048; ++at) {  // Flushes both.
    write_backs[at % 2] +=
        caches[at % 2].misses(at / 2 * 64) && caches[at % 2].evicted().dirty ? 64 : 0;
  }
  trace.settle(1);
  memwall::traffic moved;
  trace.report(memwall::context{"test", moved}, 0, {});
  for (std::size_t cache = 0; cache < 2; ++cache) {
    CHECK_THAT(in_double(moved.at(host, cache + 1).read), WithinRel(misses[cache], 0.06));
    CHECK_THAT(in_double(moved.at(host, cache + 1).written), WithinRel(write_backs[cache], 0.1));
  }
}

TEST_CASE("a small pool that every call uses stays in a cache, beside a large one", "[ledger]") {
  constexpr memwall::machine host = with_caches(4, 128);
  constexpr std::array<std::uint64_t, 2> rows{100, 5000};
  plain_cache cache{host[1]};
  double misses = 0;
  memwall::traffic moved;
  memwall::random_engine engine{1};
  for (int call = 0; call < 300; ++call) {
    hashing::detail::reuse_trace<> trace;
    for (std::uint64_t read = 0; read < 30; ++read) {
      const std::size_t pool = read < 20 ? 0 : 1;
      const std::uint64_t address = 64 * ((pool << 20) + (3 * uniform_below(engine, rows[pool])));
      trace.touch(address, 192, hashing::detail::use::stored_read, pool);
      for (std::uint64_t line = 0; line < 3; ++line) {
        misses += cache.misses(address + (64 * line)) ? 64 : 0;
      }
    }
    trace.settle(1);
    trace.report(memwall::context{"test", moved}, 192 * (rows[0] + rows[1]),
                 {192 * rows[0], 192 * rows[1]});
  }
  CHECK_THAT(in_double(moved.at(host, 2).read), WithinRel(misses, 0.1));
}

TEST_CASE("an index reports what its scans and searches fetch", "[ledger]") {
  constexpr memwall::machine host = with_caches(32, 512);
  constexpr std::size_t rows = 6000;
  constexpr std::size_t cols = 64;
  constexpr double row_bytes = 256;
  memwall::random_engine engine{3};
  const auto stored = random_values<float>(engine, rows * cols);
  const memwall::matrix_view vectors{stored, cols};
  memwall::traffic built;
  const hashing::inner_product_index index{vectors, {hashing::simhash{1, 1}}, built};
  // The user's rows are checked, hashed and coded, and the copy is written.
  CHECK(in_double(built.at(host, 2).read) > 3.5 * rows * row_bytes);
  CHECK(in_double(built.at(host, 2).written) > 0.9 * rows * row_bytes);

  // 512 queries take two passes. Each strip of 6 vectors meets 256 of them, which outgrow L1, and
  // its scores are written and then read twice.
  memwall::traffic scanned;
  static_cast<void>(index.scan(vectors.row_range(0, 512), 1, host, scanned));
  constexpr double strips = 2.0 * rows / 6;
  constexpr double for_a_strip = (256 * cols * 4) + (6 * row_bytes) + (3 * 6 * 256 * 4);
  CHECK_THAT(in_double(scanned.at(host, 1).read), WithinRel(strips * for_a_strip, 0.03));
  // Each pass fetches the vectors and their addresses. A query is read, copied and packed.
  CHECK_THAT(in_double(scanned.at(host, 2).read),
             WithinRel((2 * rows * (row_bytes + 8)) + (3 * 512 * row_bytes), 0.15));
  CHECK(scanned.total().operations > rows * 2 * 512 * cols);
  CHECK(scanned.total().operations < rows * 3 * 512 * cols);
}

TEST_CASE("a search reports a bit for each dimension, and int8 a byte", "[ledger]") {
  constexpr memwall::machine host = with_caches(8, 16);
  constexpr std::size_t rows = 1000;  // So few that every one is scanned.
  constexpr std::size_t cols = 1024;
  memwall::random_engine engine{3};
  const auto stored = random_values<float>(engine, rows * cols);
  const memwall::matrix_view vectors{stored, cols};
  const auto bytes_by = [&](hashing::code scanned) {
    memwall::traffic moved;
    static_cast<void>(hashing::vector_index{vectors, {.code = scanned}}.search(
        vectors.row_range(0, 1), 1, {}, moved));
    return in_double(moved.at(host, 2).read);
  };
  // Each code has 8 bytes beside it. The query's own scratch adds under 80 bytes for each.
  CHECK_THAT(bytes_by(hashing::code::sign_bits), WithinAbs(rows * ((cols / 8.0) + 48), rows * 40));
  CHECK_THAT(bytes_by(hashing::code::int8), WithinAbs(rows * (cols + 48.0), rows * 40));
  CHECK_THAT(bytes_by(hashing::code::floats), WithinRel(rows * cols * 4.0, 0.02));
}

TEST_CASE("two machines lead to two layouts, each the cheaper on its own", "[ledger]") {
  // On a disk, one more scattered read costs as much as thousands of bytes in a row.
  constexpr memwall::machine in_memory = with_caches(8, 64);
  constexpr memwall::machine on_disk = memwall::make_machine(in_memory[0], memwall::presets::nvme);
  constexpr std::size_t cols = 128;
  memwall::random_engine engine{5};
  const auto stored = random_values<float>(engine, 1500 * cols);
  const memwall::matrix_view vectors{stored, cols};
  const auto cost_on = [&](const memwall::machine& chip, const hashing::vector_index& index) {
    memwall::traffic moved;
    static_cast<void>(index.search(vectors.row_range(0, 8), 10, {}, moved));
    return estimate(chip, moved).time;
  };
  const hashing::vector_index for_disk{vectors, {}, on_disk};
  const hashing::vector_index for_memory{vectors, {}, in_memory};
  CHECK(for_disk.layout().buckets < for_memory.layout().buckets);
  CHECK(for_disk.layout().code == hashing::code::int8);
  CHECK(cost_on(on_disk, for_disk) < cost_on(on_disk, for_memory));
  CHECK(cost_on(in_memory, for_memory) < cost_on(in_memory, for_disk));
  // A model that sees only arithmetic has no reason to avoid scattered reads.
  const auto arithmetic = [](const memwall::machine& /*chip*/, const memwall::traffic& moved) {
    return memwall::cost{memwall::seconds{static_cast<double>(moved.total().operations)}, {}};
  };
  CHECK(hashing::vector_index{vectors, {}, on_disk, arithmetic}.layout().code ==
        hashing::code::sign_bits);
}

TEST_CASE("a scan's tiles suit the caches of a machine, and change no result", "[ledger]") {
  constexpr memwall::machine small = with_caches(16, 64);
  constexpr memwall::machine large = with_caches(16, 2048);
  memwall::random_engine engine{4};
  const auto stored = random_values<float>(engine, std::size_t{4000} * 16);
  const memwall::matrix_view vectors{stored, 16};
  const hashing::inner_product_index index{vectors, {hashing::wta{1, 1}}, small};
  memwall::traffic for_small;
  memwall::traffic for_large;
  CHECK(index.scan(vectors.row_range(0, 64), 3, small, for_small).scores ==
        index.scan(vectors.row_range(0, 64), 3, large, memwall::serial{}, for_large).scores);
  CHECK(for_small.at(small, 2).read * 4 < for_large.at(small, 2).read);
}
