#include <atomic>
#include <filesystem>
#include <memwall/hardware.hpp>
#include <stdexcept>
#include <vector>

#include "support/catch.hpp"
#include "support/thread_pool.hpp"

using namespace memwall;
using namespace support;

namespace {

static_assert(execution_policy<const context> && ledger<const context>);

void check_blocks(const context& run) {
  for (const std::size_t count : {0U, 1U, 7U, 8U, 1000U}) {
    std::vector<int> visits(count);
    std::vector<std::atomic<int>> inside(run.concurrency());
    std::atomic<bool> shared_a_worker = false;
    run.for_each_block(count, 7, [&](context::block part) {
      if (++inside.at(part.worker) != 1) {
        shared_a_worker = true;
      }
      for (std::size_t item = part.first; item < part.end(); ++item) {
        ++visits.at(item);
      }
      --inside[part.worker];
    });
    CHECK(visits == std::vector<int>(count, 1));
    CHECK(!shared_a_worker);
  }
  CHECK(refusal<std::out_of_range>([&] {
          run.for_each_block(100, 1, [](context::block part) {
            if (part.first == 57) {
              throw std::out_of_range{"block 57"};
            }
          });
        }) == "block 57");
}

bool is_below_five(const progress& now) { return now.done < 5; }

}  // namespace

TEST_CASE("every policy visits each item once, and brings an exception home") {
  const threads three{3};
  thread_pool pool{4};
  check_blocks(context{"test"});
  check_blocks(context{"test", three});
  const context outer{"test", pool};
  check_blocks(context{"test", outer});
  CHECK(pool.runs() > 0);
  CHECK(refusal([&] { outer.for_each_block(5, 0, [](context::block /*part*/) {}); }) ==
        "test: the block size is 0; it must be at least 1");
}

TEST_CASE("a context passes on what it is told, and its form for one block does not") {
  const machine chip = make_machine(presets::sram(256_KiB), presets::hbm2e);
  const threads two{2};
  traffic moved;
  const context run{"test", is_below_five, chip, moved, two};
  CHECK((run.concurrency() == 2 && run.machine() == &chip && run.has_ledger()));
  CHECK((run.notify({"steps", 4, 9}) && !run.notify({"steps", 5, 9})));

  const context inner = run.alone();
  CHECK((inner.concurrency() == 1 && inner.machine() == &chip && !inner.has_ledger()));
  CHECK(inner.notify({"steps", 5, 9}));
  // A call that is given a context counts only if someone listens.
  CHECK((context{"nested", run}.has_ledger() && !context{"nested", inner}.has_ledger()));

  traffic expected;
  const auto work = [](auto& book) {
    book.read(place::at_level(1), bytes{640}, 10);
    book.write(place::at_level(0), bytes{64}, 2);
    book.compute(place::at_level(0), 7);
  };
  work(run);
  work(inner);
  work(expected);
  CHECK(roofline{}(chip, moved).time == roofline{}(chip, expected).time);
  CHECK(roofline{}(chip, moved).energy == roofline{}(chip, expected).energy);
}

TEST_CASE("a context prices by its machine, cost model and objective, and passes them on") {
  const machine chip = make_machine(presets::sram(48_KiB), presets::sram(1_MiB), presets::hbm2e);
  traffic moved;
  moved.read(place::served_by(2), 1_MiB, 1000);
  const serial model;
  const objective aim = least_energy;
  const context frugal{"test", aim, model, chip};
  CHECK(context{"test", chip}.score(moved) == ecm{}(chip, moved).time.count());
  CHECK(context{"inner", frugal}.alone().score(moved) == serial{}(chip, moved).energy.count());
  CHECK((frugal.cache_size(0) == 48_KiB && frugal.cache_size(2) == 1_MiB));
  if (std::filesystem::exists("/sys/devices/system/cpu/cpu0/cache/index2/size")) {
    CHECK(context{"test"}.cache_size(1) == detect_host()[1].capacity);
  }
}
