// A sampler, a hasher, a cost model and a store of your own.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <map>
#include <memwall/batching.hpp>
#include <memwall/hardware.hpp>
#include <memwall/hashing/inner_product_index.hpp>
#include <memwall/pebbling.hpp>
#include <ranges>
#include <vector>

#include "composition/examples.hpp"

namespace composition {
namespace {

namespace mw = memwall;
using namespace mw::literals;

/// A sampler that draws every class equally often.
struct balanced_classes {
  std::vector<std::size_t> class_of;
  double candidates = 200;

  struct weights {
    std::vector<double> of_item;
    [[nodiscard]] double weight(std::uint64_t id) const { return of_item[id]; }
    static void learn(std::uint64_t /*id*/, double /*loss*/) {}
  };

  [[nodiscard]] weights start() const {
    std::map<std::size_t, double> sizes;
    for (const std::size_t each : class_of) {
      sizes[each] += 1;
    }
    weights made;
    for (const std::size_t each : class_of) {
      made.of_item.push_back(1 / sizes[each]);
    }
    return made;
  }
};

void try_sampler() {
  std::vector<std::size_t> classes(100'000);
  for (std::size_t id = 0; id < classes.size(); id += 10) {
    classes[id] = 1;
  }
  mw::batching::batcher batcher{{}, mw::batching::static_size{10}, balanced_classes{classes}};
  std::ptrdiff_t rare = 0;
  for (const auto& batch : batcher.batches(classes)) {
    rare += std::ranges::count(batch.items, 1U);
  }
  std::cout << "sampler: a class of one in ten fills " << rare << " of 500 places\n";
  expect(rare > 210 && rare < 290, "the classes are balanced");
}

/// A hasher whose bucket is the signs of eight coordinates.
struct coordinate_signs {
  struct functions {
    std::vector<std::size_t> coordinates;

    [[nodiscard]] std::size_t tables() const { return coordinates.size() / 8; }
    static std::size_t buckets() { return 256; }
    void hash(mw::matrix_view<const float> vectors, mw::matrix_view<std::uint32_t> codes) const {
      for (std::size_t row = 0; row < vectors.rows(); ++row) {
        for (std::size_t at = 0; at < coordinates.size(); ++at) {
          std::uint32_t& code = codes(row, at / 8);
          code = (at % 8 == 0 ? 0 : 2 * code) + (vectors(row, coordinates[at]) > 0 ? 1 : 0);
        }
      }
    }
  };

  std::size_t tables = 12;

  [[nodiscard]] functions draw(std::size_t dimensions, mw::random_engine& engine) const {
    functions drawn{std::vector<std::size_t>(8 * tables)};
    std::ranges::generate(drawn.coordinates, [&] { return mw::uniform_below(engine, dimensions); });
    return drawn;
  }
};

void try_hasher() {
  mw::random_engine engine{1};
  std::vector<float> values(std::size_t{2000} * 64);
  std::ranges::generate(values, [&] { return static_cast<float>(mw::normal(engine)); });
  const mw::hashing::inner_product_index index{{values, 64}, {.hasher = coordinate_signs{}}};
  values.resize(std::size_t{100} * 64);
  for (float& value : values) {
    value += static_cast<float>(0.3 * mw::normal(engine));
  }
  const auto found = index.search({values, 64}, 1).ids;
  const auto right = std::ranges::count_if(std::views::iota(0U, 100U),
                                           [&](unsigned row) { return found[row] == row; });
  std::cout << "hasher: " << right << " of 100 noisy copies find their original\n";
  expect(right >= 95, "the hasher keeps neighbours together");
}

/// A cost model of a chip that slows down to stay within its power.
struct power_capped {
  mw::watts cap;

  constexpr mw::cost operator()(const mw::machine& chip, const mw::traffic& moved) const {
    mw::watts idle;
    for (const mw::level& each : chip) {
      idle += each.idle_power * each.instances;
    }
    const auto [fastest, energy] = mw::roofline{}(chip, moved);
    const mw::joules work = energy - (idle * fastest);
    const mw::seconds time = std::max(fastest, mw::seconds{work.count() / (cap - idle).count()});
    return {time, work + (idle * time)};
  }
};
static_assert(mw::cost_model<power_capped>);

void try_cost_model() {
  constexpr auto chip = mw::make_machine(mw::presets::hbm2e);
  mw::traffic moved;
  moved.read(mw::place::at_level(0), 1_GiB);
  const auto [time, energy] = power_capped{5_W}(chip, moved);
  std::cout << "cost model: 1 GiB at 5 W takes a modelled " << time / 1_ms << " ms\n";
  expect(std::abs((energy / (5_W * time)) - 1) < 1e-9, "the chip runs at its cap");
  expect(power_capped{500_W}(chip, moved).time == mw::roofline{}(chip, moved).time,
         "a high cap is free");
}

/// A store that halves its memory by keeping doubles as floats.
struct as_floats {
  using state = std::vector<double>;

  struct slots {
    std::map<std::uint64_t, std::vector<float>> held;

    void put(std::uint64_t step, const state& given) {
      held[step].resize(given.size());
      std::ranges::transform(given, held[step].begin(),
                             [](double x) { return static_cast<float>(x); });
    }
    void get(std::uint64_t step, state& into) const {
      std::ranges::copy(held.at(step), into.begin());
    }
    void take(std::uint64_t step, state& into) {
      get(step, into);
      erase(step);
    }
    void erase(std::uint64_t step) { held.erase(step); }
  };

  static slots open(const state& /*first*/) { return {}; }
};

void try_store() {
  double exact = 1;  // The derivative of sin, applied 100 times to 1.
  double x = 1;
  for (int step = 0; step < 100; ++step) {
    exact *= std::cos(x);
    x = std::sin(x);
  }
  as_floats::state state{1};
  double slope = 0;
  double gradient = 1;
  mw::pebbling::run(
      mw::pebbling::plan({.steps = 100, .tiers = {{5}}}), state,
      [&](as_floats::state& now, mw::pebbling::forward_step /*step*/) {
        slope = std::cos(now[0]);
        now[0] = std::sin(now[0]);
      },
      [&](as_floats::state& /*now*/, std::uint64_t /*step*/) { gradient *= slope; }, as_floats{});
  const double error = std::abs((gradient / exact) - 1);
  std::cout << "store: checkpoints as floats change the gradient by " << error << '\n';
  expect(error > 1e-12 && error < 1e-5, "the gradient has the precision of floats");
}

}  // namespace

void own_policies() {
  try_sampler();
  try_hasher();
  try_cost_model();
  try_store();
}

}  // namespace composition
