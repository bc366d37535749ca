#include <cstdint>
#include <memwall/nn/detail/train/training_record.hpp>
#include <set>
#include <span>
#include <vector>

#include "nn/toy_set.hpp"
#include "support/catch.hpp"

using namespace support;
namespace nn = memwall::nn;

namespace {

/// Changes no weight, and notes each step's decay.
struct decay_recorder {
  std::vector<double>* decays;

  [[nodiscard]] static std::size_t state_size(std::size_t /*width*/) { return 0; }
  [[nodiscard]] auto at(nn::optimiser_step step) const {
    decays->push_back(step.decay);
    return [](std::span<float>, std::span<const float>, std::span<float>) {};
  }
};

nn::train_result train_rows(nn::network& net, const toy_set& set, std::size_t first,
                            std::size_t count, const nn::train_options& settings = {.epochs = 1},
                            bool goes_on = true) {
  return net.train(std::span{set.features}.subspan(first, count),
                   std::span{set.labels}.subspan(first, count), settings,
                   [goes_on](const memwall::progress& /*now*/) { return goes_on; });
}

std::vector<std::uint32_t> counts_in(const toy_set& set) {
  std::vector<std::uint32_t> counts(set.options.labels);
  for (const auto& labels : set.labels) {
    for (const std::uint32_t label : std::set(labels.begin(), labels.end())) {
      ++counts[label];
    }
  }
  return counts;
}

}  // namespace

TEST_CASE("frequencies are those of all the sets, each counted once") {
  toy_set set{600, 20};
  nn::network net = set.network({nn::sparse_input{4}, nn::lsh{}});
  train_rows(net, set, 0, 7, {.epochs = 0});
  CHECK(net.frequencies().samples == 0);
  train_rows(net, set, 0, 300, {.batch_size = 2}, false);
  CHECK(train_rows(net, set, 0, 300).samples == 300 - 32);
  train_rows(net, set, 0, 300, {.batch_size = 2}, false);
  CHECK(train_rows(net, set, 300, 300).samples == 300);  // As large, but not the cancelled one.
  std::ranges::reverse(set.features);
  std::ranges::reverse(set.labels);
  train_rows(net, set, 0, 300);
  CHECK(net.frequencies().samples == 600);
  CHECK(net.frequencies().counts == counts_in(set));

  // Two chunks with the same labels are still two.
  std::ranges::rotate(set.features, set.features.begin() + 1);
  train_rows(net, set, 0, 300);
  CHECK(net.frequencies().samples == 900);
}

TEST_CASE("the rate decays by passes over the samples, and not by calls") {
  const toy_set set{40, 20};
  nn::network net = set.network({nn::lsh{}});
  std::vector<double> decays;
  for (const std::size_t first : {0U, 20U, 0U, 20U}) {
    train_rows(net, set, first, 20,
               {.epochs = 1,
                .batch_size = 10,
                .optimiser = decay_recorder{&decays},
                .decay = 1,
                .held_out = 0});
  }
  const std::vector<double> passes{0, 0.5, 0, 0.25, 1, 1.25, 1, 1.25};
  REQUIRE(decays.size() == passes.size());
  for (std::size_t step = 0; step < passes.size(); ++step) {
    CHECK_THAT(decays[step], WithinRel(1 / (1 + passes[step])));
  }
}

TEST_CASE("one pass in 20 chunks is as accurate as in one call") {
  const toy_set set{4000, 800};
  const toy_set unseen{1000, 800, 1};
  nn::network whole = set.network({nn::sparse_input{16}, nn::lsh{}});
  nn::network chunked = whole;
  train_rows(whole, set, 0, 4000, {.epochs = 1, .batch_size = 50});
  for (std::size_t first = 0; first < 4000; first += 200) {
    train_rows(chunked, set, first, 200, {.epochs = 1, .batch_size = 50});
  }
  CHECK(unseen.precision(whole) > 0.3);
  CHECK(unseen.precision(chunked) > unseen.precision(whole) - 0.03);
}

TEST_CASE("a prediction names only what has been a label, in the order of the logits") {
  toy_set set{60, 12};
  set.options.labels = 400;
  for (auto& labels : set.labels) {
    std::ranges::transform(labels, labels.begin(), [](std::uint32_t id) { return 30 * id; });
  }
  nn::network net = set.network({nn::sparse_input{6}, nn::lsh{}});
  train_rows(net, set, 0, 59, {.held_out = 0});
  train_rows(net, set, 59, 1, {.held_out = 0});
  net.rebuild_tables();
  nn::network untrained = set.network({nn::sparse_input{6}, nn::lsh{}});
  untrained.set_weights(0, net.weights(0));
  untrained.set_weights(1, net.weights(1));
  std::vector<std::uint32_t> expected = untrained.predict(set.features, 400).labels;
  std::erase_if(expected, [](std::uint32_t id) { return id % 30 != 0 || id >= 360; });

  const nn::ranking all = net.predict(set.features, 20);
  CHECK(all.top == 12);
  CHECK(all.labels == expected);
  CHECK(net.predict_by_tables(set.features, 20, {.probes = 1}).labels == expected);
  const nn::ranking some = net.predict(set.features, 9);
  for (std::size_t at = 0; at < some.labels.size(); ++at) {
    REQUIRE(some.labels[at] == expected[(at / 9 * 12) + (at % 9)]);
  }
  CHECK_THAT(precision_at(20, all, set.labels),
             WithinRel(precision_at(12, all, set.labels) * 12 / 20));
  CHECK(ndcg_at(20, all, set.labels) == ndcg_at(12, all, set.labels));

  nn::layer_weights output = net.weights(1);
  output.values.back() = 100;
  net.set_weights(1, output);
  CHECK(net.predict(set.features, 20).top == 13);
  CHECK(net.predict(set.features).labels[0] == 399);
}

TEST_CASE("samples that an earlier set had are not counted again") {
  const toy_set set{3000, GENERATE(20U, 2000U)};  // With many duplicates, and with few.
  nn::network net = set.network({nn::sparse_input{2}, nn::lsh{}});
  const nn::train_options cheaply{.epochs = 1, .negatives = {nn::batch_labels{}}};
  train_rows(net, set, 1000, 1000, cheaply);
  train_rows(net, set, 1200, 30, cheaply);
  CHECK(net.frequencies().samples == 1000);
  train_rows(net, set, 0, 2000, cheaply);
  train_rows(net, set, 0, 3000, cheaply);
  train_rows(net, set, 1, 2999, cheaply);
  CHECK(net.frequencies().samples == 3000);
  CHECK(net.frequencies().counts == counts_in(set));
}

TEST_CASE("sets that half overlap add up to their union, and disjoint chunks to their sum") {
  const nn::train_options cheaply{.epochs = 1, .negatives = {nn::batch_labels{}}};
  const toy_set set{3000, 5000};
  nn::network net = set.network({nn::sparse_input{2}, nn::lsh{}});
  train_rows(net, set, 0, 2000, cheaply);
  train_rows(net, set, 1000, 2000, cheaply);
  CHECK(net.frequencies().counts == counts_in(set));

  for (const std::uint32_t labels : {3U, 10U, 30U, 100U, 300U}) {  // Ever fewer duplicates.
    const toy_set alike{1000, labels};
    net = alike.network({nn::sparse_input{2}, nn::lsh{}});
    for (std::size_t first = 0; first < 1000; first += 100) {
      train_rows(net, alike, first, 100, cheaply);
    }
    CHECK(net.frequencies().counts == counts_in(alike));
  }
}

TEST_CASE("a full sketch estimates the share of repeats, and is right about none and all") {
  nn::detail::sample_sketch sketch{.capacity = 1000};
  const auto repeats_in = [&](std::uint32_t first, std::uint32_t end) {
    std::vector<nn::detail::hashed_sample> set;
    for (std::uint32_t id = first; id < end; ++id) {
      set.push_back({memwall::random_engine{id}(), id});
    }
    sketch.mark_repeats(set);
    sketch.add(set);
    return static_cast<double>(
        std::ranges::count(set, true, &nn::detail::hashed_sample::is_repeat));
  };
  CHECK(repeats_in(0, 4000) == 0);
  CHECK(repeats_in(4000, 8000) == 0);
  CHECK(repeats_in(2000, 6000) == 4000);
  CHECK_THAT(repeats_in(5000, 13'000), WithinRel(3000.0, 0.12));  // 3 standard errors.
  CHECK(repeats_in(0, 13'000) == 13'000);
  CHECK(sketch.hashes.size() == 1000);
}

TEST_CASE("a network gains words, and keeps all that it has learned") {
  toy_set set{60, 2};
  set.options.names.words = {"a", "b", "c", "d"};
  set.options.bfloat16 = GENERATE(false, true);
  nn::network net = set.network({nn::sparse_input{5}, nn::lsh{}});
  const nn::train_options adam{.optimiser = nn::lazy_adam{0.1}};
  train_rows(net, set, 0, 60, adam);
  nn::network grown = net;
  grown.add_words({"e", "f"});
  CHECK(grown.names().words.at(5) == "f");
  std::vector<float> expected = net.weights(0).values;
  expected.insert(expected.end() - 5, 10, 0);
  CHECK(grown.weights(0).values == expected);
  if (!set.options.bfloat16) {  // Which rounds by the row's number.
    CHECK(train_rows(grown, set, 0, 60, adam).losses == train_rows(net, set, 0, 60, adam).losses);
  }

  for (std::size_t row = 0; row < 60; ++row) {
    set.features[row] = {{4 + set.labels[row][0], 1}};
  }
  train_rows(grown, set, 0, 60, adam);
  CHECK(set.precision(grown) == 1);
  CHECK_THAT(refusal([] { nn::network{{.features = 1, .labels = 1}}.add_words({"a"}); }),
             says("must have words"));
}

TEST_CASE("a network gains labels and features, and learns them beside the old") {
  const toy_set old{600, 30};
  toy_set fresh{100, 5, 1};
  for (std::size_t row = 0; row < 100; ++row) {
    std::ranges::for_each(fresh.labels[row], [](std::uint32_t& label) { label += 30; });
    std::ranges::for_each(fresh.features[row], [](auto& feature) { feature.first += 60; });
  }
  using layers = std::vector<nn::any_layer>;
  nn::network net =
      old.network(GENERATE(layers{nn::sparse_input{32}, nn::lsh{}}, layers{nn::dense{}},
                           layers{nn::lsh{.width = 64, .active = 32}, nn::lsh{}}));
  net.train(old.features, old.labels);
  const double before = old.precision(net);
  CHECK_THAT(refusal([&] { net.grow(59, 35); }), says("features is 59"));
  CHECK_THAT(refusal([&] { net.add_labels({"a"}); }), says("must have named labels"));
  net.grow(70, 35);
  CHECK_THAT(old.precision(net), WithinAbs(before, 0.005));
  net.train(fresh.features, fresh.labels);
  CHECK(fresh.precision(net) > 0.9);
  CHECK(old.precision(net) > 0.9);
}
