// What a network makes of features as people bring them.

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <cstdint>
#include <memwall/nn/detail/model.hpp>
#include <vector>

#include "nn/toy_set.hpp"
#include "support/catch.hpp"

using namespace support;
namespace nn = memwall::nn;

namespace {

using table = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Class c of 4 is 3 standard deviations up in columns c and c + 4. The nearest centre is right for
/// 99.6% of the rows.
struct blob_table {
  table values;
  std::vector<std::array<int, 1>> labels;

  blob_table(Eigen::Index rows, std::uint64_t seed) : values(rows, 10) {
    memwall::random_engine engine{seed};
    for (Eigen::Index row = 0; row < rows; ++row) {
      labels.push_back({static_cast<int>(row % 4)});
      for (Eigen::Index col = 0; col < 10; ++col) {
        values(row, col) = memwall::normal(engine) + (col < 8 && col % 4 == row % 4 ? 3 : 0);
      }
    }
  }

  /// With a unit and an origin for each column, from 1e-10 to 1e8.
  [[nodiscard]] table in_other_units() const {
    table changed = values;
    for (Eigen::Index col = 0; col < 10; ++col) {
      changed.col(col) = (values.col(col).array() + (100.0 * static_cast<double>(col % 3))) *
                         std::pow(100.0, static_cast<double>(col - 5));
    }
    return changed;
  }
};

}  // namespace

TEST_CASE("a table's columns are standardised, whatever their units and origins") {
  const blob_table set{120, 1};
  const blob_table unseen{400, 2};
  const table changed = set.in_other_units();
  nn::network plain{{.features = 10, .labels = 4}};
  nn::network other = plain;
  plain.train(set.values, set.labels);
  other.train(changed, set.labels);

  const nn::feature_scaling& scaling = other.scaling();
  REQUIRE(scaling.is_table);
  REQUIRE(scaling.centred.size() == 10);
  for (const nn::centred_feature& column : scaling.centred) {
    const Eigen::ArrayXd own = changed.col(column.id);
    const double deviation = std::sqrt((own - own.mean()).square().mean());
    CHECK_THAT(static_cast<double>(column.mean), WithinAbs(own.mean(), 1e-4 * deviation));
    CHECK_THAT(static_cast<double>(scaling.factors[column.id]),
               WithinRel(1 / (deviation * std::sqrt(10.0)), 1e-4));
  }
  CHECK(precision_at(1, plain.predict(unseen.values), unseen.labels) > 0.97);
  CHECK(precision_at(1, other.predict(unseen.in_other_units()), unseen.labels) > 0.97);
}

TEST_CASE("a gap, a sentinel or a constant column does not spoil a table") {
  blob_table set{120, 1};
  blob_table unseen{400, 2};
  for (table* const values : {&set.values, &unseen.values}) {
    values->col(8).array() += 2020;
    values->col(9).setConstant(7);
  }
  set.values.row(5).setConstant(999'999);
  nn::network net{{.features = 10, .labels = 4}};
  net.train(set.values, set.labels);
  unseen.values.col(8).setZero();
  unseen.values.col(9).setConstant(8);
  CHECK(precision_at(1, net.predict(unseen.values), unseen.labels) > 0.95);
  unseen.values(0, 0) = 3e38;
  CHECK(net.predict(unseen.values).labels[0] == 0);
}

TEST_CASE("a column of years, or a large rare one, does not drown the words beside it") {
  const std::size_t period = GENERATE(1U, 3U);
  toy_set set{1500, 100};
  toy_set unseen{300, 100, 1};
  for (toy_set* const own : {&set, &unseen}) {
    for (std::size_t row = 0; row < own->features.size(); row += period) {
      own->features[row].emplace_back(200, 2020 + (row % 7));
    }
  }
  nn::network net{{.features = 201, .labels = 100}};
  net.train(set.features, set.labels, {.held_out = 0});
  CHECK_FALSE(net.scaling().is_table);
  CHECK(unseen.precision(net) > 0.95);
}

TEST_CASE("a table's hidden layer is not linear, unless that is asked for") {
  blob_table set{1000, 3};
  for (Eigen::Index row = 0; row < 1000; ++row) {
    set.labels[static_cast<std::size_t>(row)] = {set.values(row, 8) * set.values(row, 9) > 0 ? 1
                                                                                             : 0};
  }
  const auto held_out = [&](nn::sparse_input first) {
    nn::network net{{.features = 10, .labels = 2, .layers = {first, nn::lsh{}}}};
    return net.train(set.values, set.labels, {.held_out = 100}).held_out.p_at_1;
  };
  CHECK(held_out({64}) > 0.8);
  CHECK(held_out({64, nn::activation::linear}) < 0.7);
}

TEST_CASE("each optimiser's defaults train a shallow and a deep network, on tables and on bags") {
  const std::vector<nn::any_optimiser> all{nn::adagrad_or_adam{}, nn::rowwise_adagrad{},
                                           nn::lazy_adam{}, nn::sgd{}};
  const std::size_t which = GENERATE(0U, 1U, 2U, 3U);
  const nn::train_options settings{.optimiser = all[which], .held_out = 0};
  std::vector<nn::any_layer> layers(GENERATE(1U, 3U), nn::dense{64});
  layers.front() = nn::sparse_input{32};
  layers.emplace_back(nn::lsh{});
  CAPTURE(which, layers.size());

  const blob_table rows{300, 1};
  const blob_table unseen_rows{300, 2};
  nn::network net{{.features = 10, .labels = 4, .layers = layers}};
  net.train(rows.in_other_units(), rows.labels, settings);
  CHECK(precision_at(1, net.predict(unseen_rows.in_other_units()), unseen_rows.labels) > 0.95);

  const toy_set bags{1500, 100};
  net = bags.network(layers);
  net.train(bags.features, bags.labels, settings);
  CHECK(toy_set{300, 100, 1}.precision(net) > 0.9);
}

TEST_CASE("Adam's own rate is higher for a hidden layer with few neurons active") {
  const blob_table set{60, 1};
  const auto trained = [&](nn::lazy_adam adam) {
    nn::network net{
        {.features = 10,
         .labels = 4,
         .layers = {nn::sparse_input{128}, nn::lsh{.width = 64, .active = 4}, nn::dense{}}}};
    const auto before = net.weights(1).values;
    net.train(set.values, set.labels,
              {.epochs = 1, .batch_size = 60, .optimiser = adam, .decay = 0, .held_out = 0});
    const auto after = net.weights(1).values;
    // Adam's first step moves a weight by the rate itself.
    double furthest = 0;
    for (std::size_t at = 0; at < after.size(); ++at) {
      furthest = std::max<double>(furthest, std::abs(after[at] - before[at]));
    }
    return furthest;
  };
  const double dense_rate = nn::lazy_adam{}.suited_to({.inputs = 128}).rate;
  CHECK(std::abs((trained({}) / dense_rate) - 2) < 0.01);
  CHECK(std::abs((trained({0.01}) / 0.01) - 1) < 0.01);
}

TEST_CASE("a copy of the weights brings their scaling, and raw rows get none") {
  const blob_table set{60, 1};
  const table changed = set.in_other_units();
  nn::network net{{.features = 10, .labels = 4}};
  nn::network copy{{.features = 10, .labels = 4, .seed = 1}};
  net.train(changed, set.labels, {.held_out = 0});
  copy.set_weights(0, net.weights(0));
  copy.set_weights(1, net.weights(1));
  CHECK(copy.predict(changed, 4).scores == net.predict(changed, 4).scores);
  copy.train(changed, set.labels, {.optimiser = nn::sgd{0}});
  CHECK(all_weights(copy) == all_weights(net));

  nn::layer_weights broken = net.weights(0);
  broken.scaling.factors.pop_back();
  CHECK_THAT(refusal([&] { copy.set_weights(0, broken); }), says("the scaling does not fit"));

  nn::network raw{{.features = 10, .labels = 4, .unit_rows = false}};
  raw.train(set.values, set.labels, {.held_out = 0});
  CHECK(raw.scaling() == nn::feature_scaling{});
  CHECK(precision_at(1, raw.predict(set.values), set.labels) > 0.95);
}

TEST_CASE("sparse rows in mixed units are a table") {
  toy_set set{1500, 100};
  for (auto& row : set.features) {
    std::ranges::for_each(row,
                          [](auto& each) { each.second *= each.first % 2 == 0 ? 1.0F : 500.0F; });
  }
  nn::network net = set.network({nn::sparse_input{32}, nn::lsh{}});
  net.train(set.features, set.labels, {.held_out = 0});
  CHECK(net.scaling().is_table);
  CHECK(set.precision(net) > 0.95);
}

TEST_CASE(
    "a table's classifiers are a logistic regression, which sees through correlated columns") {
  // Each column is a thirtieth of its own signal, and the rest is what they all share.
  const auto blurred = [](const blob_table& set) -> table {
    return (set.values.leftCols(9) / 30).colwise() + set.values.col(9);
  };
  const blob_table set{400, 1};
  nn::network net{{.features = 9, .labels = 4, .layers = {nn::sparse_input{8}, nn::lsh{}}}};
  const nn::held_out_score score = net.train(blurred(set), set.labels, {.epochs = 1}).held_out;
  CHECK(score.logits_p_at_1 < 0.6);
  CHECK(score.p_at_1 > 0.9);

  // At the least of the loss, with a ridge of 1, each weight is its column's product with the
  // errors.
  const table values = blurred(set);
  const table centred = values.rowwise() - values.colwise().mean();
  const table standard = centred.array().rowwise() / (centred.colwise().norm().array() / 20);
  table weights(9, 4);
  Eigen::RowVector4d biases;
  for (Eigen::Index label = 0; const auto& scorer : net.detail_model().rerank.scorers) {
    for (const auto& each : scorer.weights) {
      weights(each.id, label) = static_cast<double>(each.linear) / 3;
    }
    biases[label++] = static_cast<double>(scorer.bias);
  }
  table errors = -(standard.lazyProduct(weights).rowwise() + biases).array().exp();
  for (Eigen::Index row = 0; row < 400; ++row) {
    errors.row(row) /= -errors.row(row).sum();
    errors(row, row % 4) += 1;
  }
  CHECK((standard.transpose().lazyProduct(errors) - weights).norm() < 0.1 * weights.norm());
}

TEST_CASE("a table keeps its earlier labels when it trains on a new one alone") {
  const blob_table set{400, 1};
  const blob_table unseen{400, 2};
  const auto labels_of = [&](int first, int end) {
    std::vector<std::vector<int>> some;
    some.reserve(set.labels.size());
    for (const auto [label] : set.labels) {
      some.emplace_back(label >= first && label < end ? 1 : 0, label);
    }
    return some;
  };
  nn::network net{{.features = 10, .labels = 3}};
  net.train(set.values, labels_of(0, 3));
  net.grow(10, 4);
  CHECK(net.train(set.values, labels_of(3, 4)).held_out.samples == 0);
  CHECK(precision_at(1, net.predict(unseen.values), unseen.labels) > 0.95);
}
