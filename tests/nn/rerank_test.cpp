// The scorers, their mix, the probabilities, and the samples that judge them.

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <memwall/nn/detail/rerank/hinge_solver.hpp>
#include <memwall/nn/detail/rerank/mixing.hpp>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "nn/toy_set.hpp"
#include "support/catch.hpp"
#include "support/thread_pool.hpp"

using namespace support;
namespace nn = memwall::nn;

namespace {

/// Feature f below 10 makes label f true with chance (f + 1) / 12, and else label 10, 11 or 12.
/// Whatever the first, label 13 is true with chance 0.3. The other features are noise.
struct chancy_set : toy_set {
  static double chance_of(std::uint32_t label, std::uint32_t feature) {
    const double own = (feature + 1.0) / 12;
    if (label < 10) {
      return label == feature ? own : 0;
    }
    return label == 13 ? 0.3 : (1 - own) / 3;
  }

  chancy_set(std::size_t rows, std::uint64_t seed) : toy_set{rows, 14} {
    options.features = 300;
    memwall::random_engine engine{seed};
    for (std::size_t row = 0; row < rows; ++row) {
      const auto own = static_cast<std::uint32_t>(row % 10);
      features[row] = {{own, 1}, {10 + uniform_below(engine, 290), 1}};
      const auto other = static_cast<std::uint32_t>(10 + uniform_below(engine, 3));
      labels[row] = {uniform_real(engine) < chance_of(own, own) ? own : other};
      labels[row].resize(uniform_real(engine) < 0.3 ? 2 : 1, 13);
    }
  }

  /// Of the probabilities of the best three labels, from the true chances.
  [[nodiscard]] double mean_error(const nn::network& net) const {
    const nn::ranking best = net.predict(features, 3);
    double sum = 0;
    for (std::size_t at = 0; at < best.labels.size(); ++at) {
      sum += std::abs(static_cast<double>(best.probabilities[at]) -
                      chance_of(best.labels[at], features[at / 3][0].first));
    }
    return sum / static_cast<double>(best.labels.size());
  }
};

}  // namespace

TEST_CASE("a scorer is its centroid, and near the least of the squared hinge loss") {
  memwall::random_engine engine{1};
  Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(200, 13);
  Eigen::VectorXd signs(200);
  std::vector<std::vector<nn::detail::feature>> features(200);
  nn::detail::hinge_solver<> solver{12};
  for (Eigen::Index row = 0; auto& own : features) {
    for (auto id = static_cast<std::uint32_t>(row % 3); id < 12; id += 3) {
      own.push_back({id, static_cast<float>(memwall::normal(engine) / 2)});
      rows(row, id) = static_cast<double>(own.back().value);
    }
    signs[row] = rows.row(row).head(4).sum() + (0.2 * memwall::normal(engine)) > 0.2 ? 1 : -1;
    solver.examples.push_back(
        {own, static_cast<float>(signs[row]), 1, static_cast<float>(rows.row(row).squaredNorm())});
    rows(row++, 12) = 1;
  }
  nn::detail::label_scorer scorer;
  solver.fit(scorer, {.cost = 0.5, .least_weight = 0, .passes = 100}, engine);

  const auto shortfalls = [&](const Eigen::VectorXd& weights) -> Eigen::VectorXd {
    return (1 - (signs.array() * rows.lazyProduct(weights).array())).max(0);
  };
  const auto objective = [&](const Eigen::VectorXd& weights) {
    return (weights.squaredNorm() + shortfalls(weights).squaredNorm()) / 2;
  };
  Eigen::VectorXd best = Eigen::VectorXd::Zero(13);
  for (int step = 0; step < 300; ++step) {
    const Eigen::VectorXd pulls = signs.cwiseProduct(shortfalls(best));
    best -= (best - rows.transpose().lazyProduct(pulls)) / 150;
  }
  const Eigen::VectorXd centroid = rows.transpose().lazyProduct(signs.cwiseMax(0)).head(12);
  Eigen::VectorXd found = Eigen::VectorXd::Constant(13, static_cast<double>(scorer.bias));
  REQUIRE(scorer.weights.size() == 12);
  for (const nn::detail::scorer_weight& each : scorer.weights) {
    found[each.id] = static_cast<double>(each.linear);
    CHECK_THAT(static_cast<double>(each.centroid), WithinAbs(centroid[each.id], 1e-4));
  }
  CHECK_THAT(objective(found), WithinRel(objective(best), 0.02));
  CHECK_THAT(static_cast<double>(scorer.inverse_length), WithinRel(1 / centroid.norm(), 1e-5));
}

TEST_CASE("scorers mend a network that is too narrow, however their negatives are mined") {
  const toy_set set{2000, 300};
  const toy_set unseen{500, 300, 1};
  const auto trained = [&](nn::rerank_options how) {
    nn::network net = set.network({nn::sparse_input{4}, nn::lsh{}});
    const nn::held_out_score score =
        net.train(set.features, set.labels, {.held_out = 200, .rerank = how}).held_out;
    CHECK_THAT(score.p_at_1, WithinAbs(unseen.precision(net), 0.12));
    CHECK((net.memory().scorers.count() > 0) == how.is_on);
    return unseen.precision(net);
  };
  const double alone = trained({.is_on = false});
  for (const nn::miner by : {nn::miner::tables, nn::miner::scan, nn::miner::draws}) {
    CHECK(trained({.mined_by = by}) > alone + 0.2);
  }
}

TEST_CASE("a mix that held-out samples speak against is not used") {
  // The second signal points the wrong way by a little in 30 lists, and the right way by much in 3.
  nn::detail::evidence held;
  for (int list = 0; list < 33; ++list) {
    const float lead = list < 30 ? 0.01F : -20;
    held.add({{2}, {1}, {lead, 0, list < 30 ? -1.0F : 900, 0, 0, 0, 0, 0, 0, 0}, {1, 0}});
  }
  const auto lists = nn::detail::lists_of(held);
  REQUIRE(nn::detail::precision_of({0.01F, 0, 0.1F, 0, 0}, lists) < 0.1);
  CHECK(nn::detail::is_worse({0.01F, 0, 0.1F, 0, 0}, lists));
  CHECK(nn::detail::precision_of(nn::detail::fit_mix(lists, true).weights, lists) >= 30.0 / 33);
}

TEST_CASE("probabilities are near the true chances, and a threshold cuts by them") {
  const chancy_set set{3000, 1};
  const chancy_set unseen{1000, 2};
  nn::network net = set.network({nn::sparse_input{16}, nn::lsh{}});
  nn::network raw = net;
  const nn::held_out_score score = net.train(set.features, set.labels, {.epochs = 8}).held_out;
  CHECK_THAT(score.commonest_p_at_1, WithinAbs(0.3, 0.04));
  raw.train(set.features, set.labels, {.held_out = 0, .loss = nn::squared_loss{}});
  CHECK(unseen.mean_error(net) < 0.08);
  CHECK(unseen.mean_error(raw) > 0.15);
  CHECK(raw.calibrate(unseen.features, unseen.labels).samples == 1000);
  CHECK(chancy_set{1000, 3}.mean_error(raw) < 0.1);

  const nn::ranking all = net.predict(unseen.features, 14);
  const nn::ranking likely = net.predict(unseen.features, {.threshold = 0.4});
  std::vector<std::size_t> sizes(15);
  for (std::size_t row = 0; row < 1000; ++row) {
    const auto chances = std::span{all.probabilities}.subspan(14 * row, 14);
    REQUIRE(std::ranges::is_sorted(chances, std::greater{}));
    const auto count = std::ranges::count_if(chances, [](float each) { return each >= 0.4F; });
    REQUIRE(std::ranges::equal(likely.labels_of(row),
                               all.labels_of(row).first(static_cast<std::size_t>(count))));
    ++sizes[likely.labels_of(row).size()];
  }
  CHECK(std::min(sizes[0], sizes[1]) > 50);
  CHECK_THAT(refusal([&] { return net.predict(unseen.features, {.threshold = 2}); }),
             says("threshold is 2"));
}

TEST_CASE("a large set's held-out samples are never trained on, unless their labels need them") {
  toy_set set{1600, 40};
  const bool are_unique = GENERATE(false, true);
  for (std::uint32_t row = 0; are_unique && row < 1600; ++row) {
    set.labels[row] = {row};
    set.options.labels = 1600;
  }
  nn::network net = set.network({nn::sparse_input{8}, nn::lsh{}});
  const nn::train_result first = net.train(set.features, set.labels, {.epochs = 1, .held_out = 50});
  CHECK(first.held_out.samples == 50);
  CHECK(first.samples == (are_unique ? 1600 : 1550));
  CHECK((first.held_out.p_at_1 == 0) == are_unique);

  std::ranges::reverse(set.features);
  std::ranges::reverse(set.labels);
  const nn::train_result second =
      net.train(set.features, set.labels, {.epochs = 1, .held_out = 50});
  const auto skipped = [&](const std::vector<float>& losses, bool is_reversed) {
    std::vector<std::vector<std::uint32_t>> labels;
    for (std::size_t row = 0; row < 1600; ++row) {
      if (losses[is_reversed ? 1599 - row : row] == 0) {
        labels.push_back(set.labels[row]);
        std::ranges::sort(labels.back());
      }
    }
    std::ranges::sort(labels);
    return labels;
  };
  CHECK(skipped(first.sample_losses, true) == skipped(second.sample_losses, false));
  CHECK(second.held_out.samples == 50);
  net.train(set.features, set.labels, {.epochs = 1, .held_out = 0});
  // Now that they have been trained on, only a rehearsal can judge it.
  CHECK(net.train(set.features, set.labels, {.epochs = 1, .held_out = 50}).samples == 1600);
}

TEST_CASE("threads, pauses and cancelling change no prediction") {
  const toy_set set{900, 120};
  nn::train_options settings{.held_out = GENERATE(25U, 200U),
                             .rerank{.mined_by = nn::miner::tables}};
  const nn::network start = set.network({nn::sparse_input{4}, nn::lsh{}});
  nn::network whole = start;
  whole.train(set.features, set.labels, settings);
  const nn::ranking expected = whole.predict(set.features, 3);

  nn::network net = start;
  net.train(set.features, set.labels, settings, thread_pool{3});
  CHECK(net.predict(set.features, 3, thread_pool{3}).probabilities == expected.probabilities);

  net = start;
  settings.epochs = 2;
  net.train(set.features, set.labels, settings);
  const auto until_mining = [](const memwall::progress& now) { return now.unit == "samples"; };
  CHECK(net.train(set.features, set.labels, settings, until_mining).stopped ==
        nn::stop_reason::cancelled);
  CHECK(net.predict(set.features, 3).probabilities != expected.probabilities);
  settings.epochs = 0;
  net.train(set.features, set.labels, settings);
  CHECK(net.predict(set.features, 3).probabilities == expected.probabilities);
}

TEST_CASE("rounds of chunks are judged by samples that none of them trains on") {
  const chancy_set set{2800, 1};
  nn::network net = set.network({nn::sparse_input{8}, nn::lsh{}});
  nn::train_result last;
  for (std::size_t call = 0; call < 11; ++call) {
    last = net.train(std::span{set.features}.subspan(call % 4 * 700, 700),
                     std::span{set.labels}.subspan(call % 4 * 700, 700),
                     {.epochs = 1, .held_out = 80});
  }
  CHECK(last.samples == 700 - 21);
  CHECK(last.held_out.samples == 21);
}

TEST_CASE("the scorers learn from every chunk, or else are not used") {
  const toy_set set{3000, 300};
  const toy_set unseen{500, 300, 1};
  const auto in_chunks = [&](std::size_t without_scorers) {
    nn::network net = set.network({nn::sparse_input{4}, nn::lsh{}});
    for (std::size_t first = 0; first < 3000; first += 200) {
      net.train(std::span{set.features}.subspan(first, 200),
                std::span{set.labels}.subspan(first, 200),
                {.rerank{.is_on = first != without_scorers}});
    }
    return net;
  };
  const nn::network lacking = in_chunks(1000);
  CHECK(lacking.memory().scorers.count() == 0);
  CHECK(unseen.precision(in_chunks(3000)) > unseen.precision(lacking) + 0.2);
}

TEST_CASE("chunks that are sorted by label do not erase each other") {
  toy_set set{1200, 60};
  for (std::size_t row = 0; row < 1200; ++row) {
    const auto label = static_cast<std::uint32_t>(row / 20);
    set.labels[row] = {label};
    set.features[row] = {{label % 6, 1}, {6 + (label / 6), 1}, set.features[row].back()};
  }
  const auto in_chunks = [&](bool has_scorers) {
    nn::network net = set.network({nn::sparse_input{32}, nn::lsh{}});
    for (std::size_t first = 0; first < 1200; first += 200) {
      net.train(std::span{set.features}.subspan(first, 200),
                std::span{set.labels}.subspan(first, 200), {.rerank{.is_on = has_scorers}});
    }
    CHECK(net.frequencies().counts == std::vector<std::uint32_t>(60, 20));
    return set.precision(net);
  };
  CHECK(in_chunks(true) > std::max(0.9, in_chunks(false) + 0.1));
}

TEST_CASE("copies of a sample are held out together") {
  toy_set set{600, 100};
  for (std::uint32_t row = 0; row < 600; ++row) {
    set.features[row] = {{row % 200, 1}};
    set.labels[row] = {row % 5};
  }
  nn::network net = set.network({nn::sparse_input{16}, nn::lsh{}});
  // A held-out sample's one feature is then unknown, so only a guess is left.
  CHECK(net.train(set.features, set.labels, {.epochs = 8}).held_out.p_at_1 < 0.3);
}

TEST_CASE("a shortlist has room for many labels, and a greater top changes no earlier place") {
  toy_set set{200, 100};
  set.options.labels = 200;
  for (std::uint32_t row = 0; row < 200; ++row) {
    set.features[row] = {{row % 4, 1}, {4 + (row % 97), 1}};
    set.labels[row].resize(50);
    std::iota(set.labels[row].begin(), set.labels[row].end(), 50 * (row % 4));
  }
  nn::network net = set.network({nn::sparse_input{8}, nn::lsh{}});
  net.train(set.features, set.labels, {.held_out = 40});
  const auto first = std::span{set.features}.first(1);
  const nn::ranking usual = net.predict(first, {.threshold = 0.5});
  const nn::ranking all = net.predict(first, {.top = 200, .threshold = 0.5});
  CHECK(std::ranges::is_permutation(usual.labels_of(0), set.labels[0]));
  CHECK(std::ranges::equal(all.labels_of(0), usual.labels_of(0)));
  CHECK(std::ranges::equal(std::span{all.probabilities}.first(usual.top), usual.probabilities));
}

TEST_CASE("the tables are probed until they find nearly what a scan does") {
  // A sum of unrelated samples lies near none of its labels.
  const auto sums = [](std::size_t rows, std::uint64_t seed) {
    toy_set set{rows, 3000, seed};
    const toy_set more{rows, 3000, seed + 10};
    for (std::size_t row = 0; row < rows; ++row) {
      std::ranges::copy(more.features[row], std::back_inserter(set.features[row]));
      std::ranges::copy(more.labels[row], std::back_inserter(set.labels[row]));
    }
    return set;
  };
  const toy_set set = sums(8000, 0);
  const toy_set unseen = sums(1000, 1);
  nn::network net = set.network(
      {nn::sparse_input{64}, nn::lsh{.hasher = memwall::hashing::learned_buckets{.buckets = 400}}});
  net.train(set.features, set.labels,
            {.epochs = 2, .held_out = 250, .rerank = {.mined_by = nn::miner::tables}});
  const auto precision = [&](const nn::ranking& best) {
    return precision_at(3, best, unseen.labels);
  };
  const double exact = precision(net.predict(unseen.features, 3));
  CHECK(precision(net.predict_by_tables(unseen.features, 3, {.probes = 40})) < 0.95 * exact);
  CHECK(precision(net.predict_by_tables(unseen.features, 3)) > 0.96 * exact);
  CHECK_FALSE(net.prefers_tables());
}

TEST_CASE("tables that are measured to miss little are preferred among many labels") {
  toy_set set{1000, 50};
  set.options.labels = 8192;
  for (auto& own : set.labels) {
    own.resize(1);
  }
  for (const bool mines : {false, true}) {
    nn::network net = set.network({nn::sparse_input{16}, nn::lsh{}});
    net.train(set.features, set.labels, {.held_out = 128, .rerank = {.is_on = mines}});
    net.rebuild_tables();
    CHECK(net.prefers_tables() == mines);
  }
}
