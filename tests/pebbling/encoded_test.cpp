// States that can be moved and encoded, but not copied.

#include <algorithm>
#include <map>
#include <memory>
#include <memwall/hardware/traffic.hpp>
#include <span>
#include <vector>

#include "pebbling/sine_chain.hpp"
#include "support/allocations.hpp"

using namespace memwall;
using namespace support;

namespace {

using owned_values = std::unique_ptr<values>;

struct owned_codec {
  static void encode(const owned_values& state, std::vector<std::byte>& out) {
    pebbling::raw_codec{}.encode(*state, out);
  }
  static void decode(std::span<const std::byte> in, owned_values& state) {
    pebbling::raw_codec{}.decode(in, *state);
  }
};

/// A `sine_chain` whose state lies behind a `unique_ptr`.
struct owned_chain {
  sine_chain model;
  owned_values state = std::make_unique<values>(model.state);

  auto forwards() {
    return [this](owned_values& x, forward_step now) { model.forward(*x, now); };
  }
  auto adjoints() {
    return [this](owned_values& x, std::uint64_t index) { model.adjoints()(*x, index); };
  }
};

}  // namespace

static_assert(pebbling::checkpointable<owned_values>);
static_assert(!pebbling::checkpointable<values*>);

TEST_CASE("a state that only moves gives the plain gradient, through each kind of store") {
  struct own_store {
    std::map<std::uint64_t, values> held;
    static own_store open(const owned_values& /*first*/) { return {}; }
    void put(std::uint64_t step, const owned_values& state) { held[step] = *state; }
    void get(std::uint64_t step, owned_values& state) const { *state = held.at(step); }
    void take(std::uint64_t step, owned_values& state) { *state = held.extract(step).mapped(); }
    void erase(std::uint64_t step) { held.erase(step); }
  };
  const scratch_folder folder;
  const pebbling::encoded_in_ram ram{owned_codec{}};
  const pebbling::in_files disk{folder.path, owned_codec{}};
  const auto check_run = [](const auto&... stores) {
    owned_chain owner;
    pebbling::run(with_disk(), owner.state, owner.forwards(), owner.adjoints(), stores...);
    owner.model.check(60);
  };
  check_run(ram, disk);
  check_run(own_store{}, ram);

  owned_chain online;
  const auto is_done = [](const owned_values& /*x*/, std::uint64_t steps) { return steps == 45; };
  pebbling::run_online(4, online.state, online.forwards(), online.adjoints(), is_done, ram);
  online.model.check(45);

  owned_chain taped;
  pebbling::run_with_tapes(
      pebbling::plan(pebbling::chain{30, {{4}}, 1, 1, true}), taped.state, taped.forwards(),
      [&](owned_values& x, forward_step now) {
        taped.model.forward(*x, now);
        return taped.model.slopes;
      },
      [&](const values& tape, std::uint64_t /*index*/) { taped.model.pull_back(tape); }, disk);
  taped.model.check(30);
}

TEST_CASE("a state that only claims to be copyable is not copied") {
  struct parts {
    std::vector<std::unique_ptr<int>> helpers;
    std::uint64_t step = 0;
  } state;
  pebbling::run(
      pebbling::plan(pebbling::chain{20, {{2}}}), state,
      [](parts& now, forward_step /*step*/) { ++now.step; },
      [](parts& now, std::uint64_t index) { CHECK(now.step == index + 1); },
      pebbling::encoded_in_ram{pebbling::raw_codec{&parts::step}});
}

TEST_CASE("measuring a state that only moves leaves it as it was") {
  const scratch_folder folder;
  const pebbling::encoded_in_ram ram{owned_codec{}};
  owned_chain owner{sine_chain{1000}};
  CHECK(pebbling::measure_step(owner.state, owner.forwards(), ram) > 0);
  CHECK(pebbling::measure_store(owner.state, ram, 2).read > 0);
  CHECK(pebbling::measure_store(owner.state, pebbling::in_files{folder.path, owned_codec{}}, 2)
            .write > 0);
  CHECK(owner.model.forward_steps >= 3);
  CHECK((owner.model.first_runs.empty() && *owner.state == values(1000, 0.5)));
}

TEST_CASE("a codec that compresses fits more slots in the same RAM") {
  struct first_quarter {
    static void encode(const values& state, std::vector<std::byte>& out) {
      const auto kept = std::as_bytes(std::span{state}.first(state.size() / 4));
      out.assign(kept.begin(), kept.end());
    }
    static void decode(std::span<const std::byte> in, values& state) {
      std::ranges::copy(in, std::as_writable_bytes(std::span{state}).begin());
    }
  };
  constexpr bytes size = 64_KiB;
  const std::uint64_t slots =
      pebbling::slots_within({.budget = size * 4, .state_size = size, .slot_size = size / 4});
  CHECK(slots == 12);
  const auto actions = pebbling::plan(pebbling::chain{200, {{slots}}});
  const std::size_t peak = peak_allocation([&] {
    values state(size.count() / sizeof(double));
    pebbling::run(
        actions, state, [](values&, forward_step) {}, [](values&, std::uint64_t) {},
        pebbling::encoded_in_ram{first_quarter{}});
  });
  CHECK_THAT(bytes{peak} / size, WithinAbs(4.1, 0.1));
}

TEST_CASE("a ledger is told that every read of an encoded state is a copy") {
  const auto actions = pebbling::plan(pebbling::chain{100, {{5}}});
  values state(10);
  traffic moved;
  pebbling::run(
      actions, state, [](values&, forward_step) {}, [](values&, std::uint64_t) {},
      pebbling::encoded_in_ram{}, moved);
  CHECK(moved.total().written == 80_B * (actions.tiers()[0].writes + actions.tiers()[0].reads));
}
