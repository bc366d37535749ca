#include <cstddef>
#include <memwall/hardware.hpp>
#include <memwall/mpi/link.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/longer_machines.hpp"

using namespace memwall;
using namespace support;

namespace {

constexpr level unstated(bytes capacity, bytes block, seconds latency, bytes_per_second bandwidth,
                         std::size_t ways = 0) {
  const access_cost each{.latency = latency, .bandwidth = bandwidth};
  return {.capacity = capacity,
          .block_size = block,
          .associativity = ways,
          .read = each,
          .write = each};
}

constexpr level plain_l1 = unstated(32_KiB, 64_B, 1_ns, 200_GB_per_s, 8);
constexpr level plain_l3 = unstated(256_MiB, 64_B, 30_ns, 25_GB_per_s);
constexpr level plain_dram = unstated(16_GiB, 64_B, 130_ns, 8_GB_per_s);
constexpr level plain_disk = unstated(1_TiB, 4_KiB, 90_us, 1_GB_per_s);

static_assert(make_machine(plain_l1, plain_dram, plain_disk).main_memory() == 1);
static_assert(make_machine(plain_l1, plain_dram)[1] == plain_dram);

}  // namespace

TEST_CASE("levels that state no kind are told apart by their figures") {
  const auto kinds = [](const auto&... levels) {
    const machine whole = make_machine(levels...);
    std::string letters;
    for (std::size_t index = 0; index < whole.size(); ++index) {
      letters += "?cmsn"[static_cast<std::size_t>(whole.kind_of(index))];
    }
    return letters + std::to_string(whole.main_memory());
  };
  CHECK(kinds(plain_l1, plain_l3, plain_dram) == "ccm2");
  CHECK(kinds(plain_l1, plain_l3, plain_dram, plain_disk) == "ccms2");
  // A folder in RAM; a disk of which only the bandwidth is given; and a small memory.
  CHECK(kinds(plain_l1, plain_dram, unstated(24_GiB, 4_KiB, 400_ns, 12_GB_per_s)) == "cms1");
  CHECK(kinds(plain_l1, presets::ddr4_3200, unstated(1_TiB, 1_B, 0_s, 3_GB_per_s)) == "cms1");
  CHECK(kinds(plain_l1, unstated(8_MiB, 4_B, 90_ns, 1_GB_per_s), plain_disk) == "cms1");
  // A slow memory is still the memory, and so is the farther of two.
  CHECK(kinds(plain_l1, unstated(1_GiB, 4_KiB, 100_s, 0.1_GB_per_s)) == "cm1");
  CHECK(kinds(plain_l1, presets::hbm2, unstated(1_TiB, 64_B, 90_ns, 50_GB_per_s)) == "cmm2");
  CHECK(kinds(plain_l1, plain_dram, plain_dram.with({1_Gop_per_s})) == "cmm1");
  // With no memory, misses have to go somewhere.
  CHECK(kinds(plain_l1, presets::nvme) == "cs1");
  CHECK(kinds(presets::sram(8_KiB), presets::sram(1_MiB), mpi::link(plain_disk.read)) == "ccn1");

  level paged = plain_disk;
  paged.kind = level_kind::memory;
  CHECK(kinds(plain_l1, plain_dram, paged) == "cmm2");
}

TEST_CASE("a disk or a link changes neither the place nor the cost of data that fits memory") {
  level sockets = presets::hbm2;
  sockets.instances = 2;
  const machine base = make_machine(plain_l1.with({1_Gop_per_s}), sockets);
  traffic moved;
  moved.read(place::in_working_set(1_GiB), 1_GiB, 1000);
  moved.write(place::in_working_set(12_GiB), 12_GiB, 1000);
  moved.compute(place::at_level(0), 1000);
  const auto costs = [&](const machine& host) {
    std::vector<double> figures;
    for (const cost each : {serial{}(host, moved), roofline{}(host, moved),
                            dram_cost{presets::dram::hbm2}(host, moved)}) {
      figures.insert(figures.end(), {each.time.count(), each.energy.count()});
    }
    return figures;
  };
  const std::vector<double> expected = costs(base);
  for (const machine& longer : longer_machines(base)) {
    CHECK(longer.level_of(place::in_working_set(12_GiB)) == 1);
    CHECK(costs(longer) == expected);
  }
}

TEST_CASE("storage holds what memory cannot, and a network holds only messages") {
  const level link = mpi::link(plain_disk.read);
  const machine node = make_machine(presets::hbm2, presets::nvme, link);
  CHECK(node.level_of(place::in_working_set(9_GiB)) == 1);
  CHECK(node.level_of(mpi::other_ranks) == 2);
  level nearly_full = presets::nvme;
  nearly_full.capacity = 1_GiB;
  CHECK(make_machine(presets::hbm2, link, nearly_full).level_of(place::in_working_set(1_MiB)) == 0);
  CHECK_THAT(refusal([&] { return node.level_of(place::in_working_set(9_TiB)); }),
             says("no level of this machine holds"));
}

TEST_CASE("the cache simulator's cold misses end at main memory, whatever lies behind it") {
  for (const machine& longer : longer_machines(make_machine(plain_l1, plain_dram))) {
    dram_simulator memory{presets::dram::ddr4_3200};
    cache_simulator caches{longer, memory};
    caches.write(0, 64_KiB);
    caches.flush();
    CHECK(caches.counts(1) == cache_counts{.reads = 1024, .writes = 1024});
    CHECK(caches.counts(2) == cache_counts{});
    CHECK(memory.report().moved == 128_KiB);
    traffic moved;
    caches.report(moved);
    CHECK(moved.at(longer, 2) == tally{});
  }
}
