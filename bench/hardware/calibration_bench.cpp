// Measured times beside those that the cost models give on this machine, probed just before. Each
// model's counter is its time over the measured one.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memwall/core/detail/aligned_vector.hpp>
#include <memwall/hardware.hpp>
#include <memwall/kmeans/fit.hpp>
#include <memwall/nn/network.hpp>
#include <memwall/pebbling.hpp>
#include <memwall/wht/transform.hpp>
#include <span>
#include <vector>

#include "datasets/images.hpp"
#include "datasets/wordnet_sets.hpp"
#include "pebbling_parts/wave_medium.hpp"
#include "side_by_side.hpp"

namespace {

namespace mw = memwall;

const mw::machine& probed() {
  static const mw::machine host = [] {
    const mw::machine found = mw::probe_host();
    std::cout << found;
    return found;
  }();
  return host;
}

/// Takes the least time of `work`, which moves `moved` `repeats` times.
void compare(benchmark::State& state, const mw::traffic& moved, const auto& work,
             std::size_t repeats = 1) {
  const mw::machine& host = probed();
  std::vector<double> times;
  while (state.KeepRunning()) {
    times.push_back(bench::seconds_of(work) / static_cast<double>(repeats));
  }
  const mw::seconds measured{std::ranges::min(times)};
  state.counters["measured_seconds"] = measured.count();
  state.counters["estimate"] = mw::estimate(host, moved).time / measured;
  state.counters["roofline"] = mw::roofline{}(host, moved).time / measured;
  state.counters["serial"] = mw::serial{}(host, moved).time / measured;
}

void transform(benchmark::State& state) {
  mw::detail::aligned_vector<float> signal(std::size_t{1} << state.range(0));
  const std::size_t repeats = std::max<std::size_t>((std::size_t{1} << 20) / signal.size(), 1);
  mw::traffic moved;
  mw::wht::transform(signal, moved);
  const auto work = [&] {
    for (std::size_t done = 0; done < repeats; ++done) {
      mw::wht::transform(signal);
    }
  };
  compare(state, moved, work, repeats);
}
BENCHMARK(transform)->DenseRange(10, 26, 2);

void kmeans(benchmark::State& state) {
  static const auto images =
      datasets::read_images("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz");
  const mw::kmeans::options settings{.clusters = static_cast<std::size_t>(state.range(0)),
                                     .max_iterations = 20};
  const mw::kmeans::given_centroids start{images.matrix().row_range(0, settings.clusters)};
  mw::traffic moved;
  const auto fit = [&](auto&... book) {
    return mw::kmeans::fit(images.matrix(), settings, start, book...);
  };
  fit(moved);
  compare(state, moved, fit);
}
BENCHMARK(kmeans)->Arg(10)->Arg(100)->Arg(1000)->Iterations(5);

void epoch(benchmark::State& state) {
  const auto set = datasets::make_wordnet_set(
      datasets::read_wordnet("/usr/share/wordnet"),
      state.range(0) == 0 ? datasets::wordnet_labels::up : datasets::wordnet_labels::all);
  mw::nn::network network{{.features = set.features, .labels = set.labels}};
  const auto train = [&](auto&... book) {
    network.train(set.train.features, set.train.labels,
                  {.epochs = 1,
                   .negatives = {mw::nn::batch_labels{}, mw::nn::frequent_negatives{}},
                   .held_out = 0},
                  book...);
  };
  train();  // The first epoch also builds the tables, and touches the weights for the first time.
  mw::traffic moved;
  train(moved);
  compare(state, moved, train);
}
BENCHMARK(epoch)->ArgName("all_pointers")->Arg(0)->Arg(1)->Iterations(3);

/// The example's wave, with three checkpoints in RAM and the others in files.
void wave(benchmark::State& state) {
  namespace pebbling = mw::pebbling;
  constexpr std::uint64_t steps = 400;
  const auto side = static_cast<std::uint64_t>(state.range(0));
  const waves::medium model{state.range(0), steps};
  const auto actions =
      pebbling::plan({.steps = steps, .tiers = {{3}, {pebbling::unlimited, 5, 5}}});
  const pebbling::in_files disk{".", pebbling::raw_codec{&waves::wave::now, &waves::wave::before}};

  using waves::values_of;
  Eigen::MatrixXd gradient = Eigen::MatrixXd::Zero(state.range(0) - 2, state.range(0) - 2);
  waves::wave heard = model.first_state();
  waves::wave pull = heard;
  Eigen::MatrixXd scaled = heard.now;
  const auto m = values_of(model.parameters);
  mw::traffic moved;
  mw::tracer caches{probed()};
  const auto add_steps = [&](std::uint64_t count, const auto&... call) {
    caches(call...);  // The step before has warmed the caches.
    const mw::traffic step = caches(call...);
    for (std::uint64_t done = 0; done < count; ++done) {
      moved += step;
    }
  };
  add_steps(actions.forward_steps(), waves::advance, side, m, values_of(heard.now),
            values_of(heard.before));
  add_steps(steps, waves::pull_back, side, m, values_of(heard.before), values_of(pull.now),
            values_of(pull.before), values_of(scaled), values_of(gradient));

  const mw::bytes size{2 * side * side * sizeof(double)};
  const auto add_copies = [&](std::uint64_t states_in_use, std::uint64_t count) {
    const auto where = mw::place::in_working_set(size * states_in_use);
    moved.read(where, size * (2 * count), 2 * count);
    moved.write(where, size * count, count);
  };
  const auto& ram = actions.tiers()[0];
  const auto& files = actions.tiers()[1];
  add_copies(7, ram.writes + ram.reads);
  // A state goes through a buffer to the system's page cache, and is read back from there.
  add_copies(8 + files.writes, 2 * (files.writes + files.reads));

  compare(state, moved, [&] { model.add_gradient(actions, disk, gradient); });
}
BENCHMARK(wave)->Arg(256)->Arg(1024)->Iterations(3);

}  // namespace
