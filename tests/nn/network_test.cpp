#include <Eigen/SparseCore>
#include <limits>
#include <memwall/hardware/traffic.hpp>
#include <string>
#include <vector>

#include "nn/toy_set.hpp"
#include "support/allocations.hpp"
#include "support/thread_pool.hpp"
#include "support/widths.hpp"

using namespace support;
namespace nn = memwall::nn;
namespace hashing = memwall::hashing;

namespace {

/// A user's sampler, which draws only the even labels.
struct even_negatives {
  std::size_t count = 30;
  nn::sharing shared_by = nn::sharing::group;

  [[nodiscard]] static double weight(std::uint32_t label, std::uint64_t /*frequency*/) {
    return label % 2 == 0 ? 1 : 0;
  }
};

/// A user's optimiser, which counts each row's updates in its last weight.
struct counting_optimiser {
  [[nodiscard]] static std::size_t state_size(std::size_t /*width*/) { return 1; }
  [[nodiscard]] static auto at(nn::optimiser_step /*step*/) {
    return [](std::span<float> weights, std::span<const float> /*gradient*/,
              std::span<float> state) { weights.back() = ++state[0]; };
  }
};

}  // namespace

TEST_CASE("a network learns, with every kind of layer, negative, optimiser and storage") {
  toy_set set{2500, 150};
  const toy_set unseen{400, 150, 1};
  const std::vector<nn::any_layer> usual{nn::sparse_input{32}, nn::lsh{}};
  const auto learns = [&](const std::vector<nn::any_layer>& layers, nn::train_options settings,
                          simd::isa width) {
    settings.held_out = 0;  // Scorers would hide a network that learns nothing.
    nn::network net = set.network(layers);
    const auto losses = net.train(set.features, set.labels, settings, width).losses;
    return losses.back() < losses.front() ? unseen.precision(net) : 0;
  };
  for (const simd::isa width : widths()) {
    CHECK(learns(usual, {.epochs = 2}, width) > 0.95);
  }
  const simd::isa widest = simd::widest_isa();
  CHECK(learns(usual, {.optimiser = nn::lazy_adam{}}, widest) > 0.95);
  CHECK(learns(usual, {.optimiser = nn::sgd{3}}, widest) > 0.95);
  CHECK(learns(usual, {.loss = nn::sigmoid_loss{}}, widest) > 0.95);
  CHECK(learns(usual, {.loss = nn::squared_loss{}}, widest) > 0.9);
  CHECK(learns({nn::sparse_input{32}, nn::lsh{.hasher = hashing::simhash{4, 4}}},
               {.negatives = {nn::uniform_negatives{16},
                              nn::lsh_negatives{
                                  8, nn::sharing::sample, {hashing::strategy::vanilla, 8}}}},
               widest) > 0.95);
  const auto deep = [&](const nn::any_layer& wide) {
    return learns({nn::sparse_input{32}, wide, nn::sparse_input{32}, nn::dense{48}, nn::lsh{}},
                  {.epochs = 8, .rebuilds = nn::fixed_period{20}}, widest);
  };
  CHECK(deep(nn::lsh{.width = 256, .active = 32}) > std::max(0.6, deep(nn::dense{256}) - 0.1));
  set.options.bfloat16 = true;
  set.options.huge_pages = false;
  CHECK(learns(usual, {.negatives = {nn::batch_labels{}, nn::lsh_negatives{}}}, widest) > 0.95);
}

TEST_CASE("threads change nothing, and one HOGWILD thread races with nobody") {
  toy_set set{700, 200};
  set.options.bfloat16 = GENERATE(false, true);
  nn::train_options settings{.epochs = 2,
                             .batch_size = 50,
                             .group_size = 16,
                             .negatives = {nn::frequent_negatives{20}, nn::lsh_negatives{3}},
                             .rebuilds = nn::fixed_period{9}};
  const nn::network start =
      set.network({nn::sparse_input{20}, nn::dense{24}, nn::lsh{90}, nn::lsh{}});
  nn::network alone = start;
  memwall::traffic moved_alone;
  const auto losses = alone.train(set.features, set.labels, settings, moved_alone).losses;

  thread_pool pool{3};
  nn::network together = start;
  memwall::traffic moved_together;
  CHECK(together.train(set.features, set.labels, settings, pool, moved_together).losses == losses);
  CHECK(all_weights(together) == all_weights(alone));
  CHECK(together.predict(set.features, 3, pool).scores == alone.predict(set.features, 3).scores);
  CHECK(moved_together.total().operations == moved_alone.total().operations);
  CHECK(pool.runs() > 50);

  settings.hogwild = true;
  nn::network wild = start;
  wild.train(set.features, set.labels, settings);
  CHECK(all_weights(wild) == all_weights(alone));
}

TEST_CASE("HOGWILD threads learn", "[races]") {
  const toy_set set{2500, 150};
  nn::network net = set.network({nn::sparse_input{32}, nn::lsh{}});
  net.train(set.features, set.labels, {.hogwild = true, .held_out = 0}, thread_pool{3});
  CHECK(set.precision(net) > 0.95);
}

TEST_CASE("tables are rebuilt on schedule, and only changed neurons are hashed again") {
  const toy_set set{100, 5000};
  const auto trained = [&](const nn::any_rebuild_schedule& schedule) {
    nn::network net = set.network({nn::sparse_input{8}, nn::lsh{.hasher = hashing::simhash{6, 2}}});
    return net.train(set.features, set.labels,
                     {.epochs = 2,
                      .batch_size = 1,
                      .negatives = {nn::lsh_negatives{3}},
                      .rebuilds = schedule,
                      .held_out = 0});
  };
  const nn::train_result fixed = trained(nn::fixed_period{7});
  CHECK(fixed.rebuilds == 199 / 7);
  CHECK(fixed.rehashed > 5000 + 150);
  CHECK(fixed.rehashed <= 5000 + (200 * 5));
  CHECK(trained(nn::growing_period{5, 2}).rebuilds == 5);  // After 5, 15, 35, 75 and 155 steps.
}

TEST_CASE("a user's sampler and optimiser take the place of ours") {
  toy_set set{1, 10};
  set.labels = {{3}};
  nn::network net = set.network({nn::sparse_input{4}, nn::lsh{}});
  net.train(set.features, set.labels,
            {.epochs = 3,
             .optimiser = counting_optimiser{},
             .negatives = {even_negatives{500}},
             .gradient_floor = 0});
  const nn::layer_weights output = net.weights(1);
  for (std::size_t label = 0; label < 10; ++label) {
    CHECK(output.matrix()(label, 4) == (label % 2 == 0 || label == 3 ? 3.0F : 0.0F));
  }
}

TEST_CASE("prediction through the tables is near the exact one, and equal with every probe") {
  const toy_set set{12'000, 2000};
  nn::network net = set.network({nn::sparse_input{24}, nn::lsh{}});
  net.train(set.features, set.labels, {.epochs = 3, .held_out = 0});
  const auto some = std::span{set.features}.first(500);
  CHECK_THAT(refusal([&] { return net.predict_by_tables(some); }), says("call rebuild_tables()"));
  net.rebuild_tables();
  memwall::traffic scanned;
  memwall::traffic searched;
  const nn::ranking exact = net.predict(some, 4, scanned);
  CHECK(net.predict_by_tables(some, 4, {.probes = 4096}).labels == exact.labels);
  const auto truth = std::span{set.labels}.first(500);
  CHECK(precision_at(1, net.predict_by_tables(some, 4, {.probes = 18}, searched), truth) >
        precision_at(1, exact, truth) - 0.02);
  CHECK(searched.total().read * 4 < scanned.total().read * 3);
  CHECK(net.predict_by_tables(some.first(9), 2000, {.probes = 1}).labels ==
        net.predict(some.first(9), 2000).labels);
}

TEST_CASE(
    "order, repeats, rows without label or weight, unseen features and Eigen's matrices change "
    "nothing") {
  toy_set clean{60, 12};
  clean.options.features = 30;
  toy_set messy = clean;
  Eigen::SparseMatrix<double, Eigen::RowMajor> matrix{60, 30};
  for (std::size_t row = 0; row < 60; ++row) {
    for (const auto& [id, value] : clean.features[row]) {
      matrix.coeffRef(static_cast<Eigen::Index>(row), id) += static_cast<double>(value);
    }
    auto& own = messy.features[row];
    own[0].second /= 2;
    own.push_back(own[0]);
    own.emplace_back(28, 0);
    std::ranges::reverse(own);
    messy.labels[row].push_back(messy.labels[row][0]);
  }
  messy.features.push_back({{29, 1}});
  messy.labels.emplace_back();
  messy.features.push_back({{29, 1}, {3, 900}});
  messy.labels.push_back({3});
  std::vector<float> weights(62, 1);
  weights.back() = 0;
  const auto trained = [&](const auto& features, const auto& labels) {
    nn::network net = clean.network({nn::sparse_input{8}, nn::lsh{}});
    net.train(features, labels, {.sample_weights = std::span{weights}.first(labels.size())});
    return net;
  };
  const nn::network net = trained(messy.features, messy.labels);
  CHECK(all_weights(net) == all_weights(trained(clean.features, clean.labels)));
  CHECK(all_weights(net) == all_weights(trained(matrix, clean.labels)));
  using dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  CHECK(all_weights(net) == all_weights(trained(dense{matrix}, clean.labels)));

  using rows = std::vector<std::vector<std::pair<std::int64_t, double>>>;
  CHECK(net.predict(rows{{{3, 2}, {28, 5}, {29, 5}, {(1LL << 32) + 1, 5}}, {{29, 1}}}, 5).scores ==
        net.predict(rows{{{3, 2}}, {}}, 5).scores);
  CHECK(net.predict(rows{}).labels.empty());
}

TEST_CASE("training holds little beyond the model", "[large]") {
  const toy_set set{2000, 20'000};
  nn::memory_use used;
  const std::size_t peak = peak_allocation([&] {
    nn::network net{set.options};
    net.train(set.features, set.labels, {.epochs = 1, .held_out = 0});
    net.rebuild_tables();
    used = net.memory();
  });
  CHECK(used.parameters.count() == std::uint64_t{4} * ((40'001U * 128) + (20'000U * 129)));
  CHECK(used.optimiser.count() == std::uint64_t{4} * (40'001 + 20'000));
  CHECK(peak < (used.parameters + used.optimiser + used.tables).count() * 5 / 4);
}

TEST_CASE("a loss or a weight that is not finite is an error that names the step") {
  toy_set set{64, 5};
  set.options.unit_rows = false;
  const auto failure = [&](double rate) {
    nn::network net = set.network({nn::sparse_input{8}, nn::lsh{}});
    net.train(set.features, set.labels, {.epochs = 1, .batch_size = 16, .optimiser = nn::sgd{0}});
    const std::vector<float> ones(std::size_t{11} * 8, 1);
    net.set_weights(0, {ones, 8});
    toy_set scaled = set;
    scaled.features[7].assign(2, {1, rate == 0 ? 3e38F : 1.0F});
    return refusal<memwall::numeric_error>([&] {
      net.train(scaled.features, set.labels, {.batch_size = 64, .optimiser = nn::sgd{rate}},
                thread_pool{2});
    });
  };
  CHECK_THAT(failure(0), says("at step 5, the loss is not finite"));
  CHECK_THAT(failure(1e30), says("at step 5, row ") && says("overflows"));
}

TEST_CASE("a prediction whose logits all overflow downwards is refused") {
  toy_set set{1, 5};
  set.options.unit_rows = false;
  set.features[0].assign(1, {1, 1e30F});
  nn::network net = set.network({nn::dense{}});
  const std::vector<float> weights(net.labels() * (net.features() + 1), -1e15F);
  net.set_weights(0, {weights, net.features() + 1});
  CHECK_THAT(refusal<memwall::numeric_error>([&] { return net.predict(set.features); }),
             says("is -inf; scale the features down"));
}

TEST_CASE("bad settings and samples are refused by name, before any weight changes") {
  toy_set set{20, 5};
  const auto built = [&](const std::vector<nn::any_layer>& layers) {
    return refusal([&] { return set.network(layers); });
  };
  CHECK_THAT(built({}), says("the number of layers is 0"));
  CHECK_THAT(built({nn::sparse_input{}}), says("the last layer must be dense or lsh"));
  CHECK_THAT(built({nn::dense{}, nn::lsh{}}), says("layer 0: width is 0"));
  CHECK_THAT(built({nn::lsh{.width = 4, .active = 5}, nn::lsh{}}), says("active is 5"));
  CHECK_THAT(built({nn::lsh{.retrieval = {.probes = 2}}}), says("takes no active or retrieval"));

  nn::network net = set.network({nn::sparse_input{4}, nn::dense{}});
  net.train(set.features, set.labels);
  const auto before = all_weights(net);
  const auto refused = [&](const nn::train_options& settings = {}) {
    return refusal([&] { return net.train(set.features, set.labels, settings); });
  };
  CHECK_THAT(refused({.group_size = 0}), says("group_size is 0"));
  CHECK_THAT(refused({.optimiser = nn::rowwise_adagrad{-1}}), says("rate is -1"));
  CHECK_THAT(refused({.sample_weights = std::vector<float>(3, 1)}), says("has 3 numbers"));
  CHECK_THAT(refused({.sample_weights = std::vector<float>(20, -1)}), says("row 0 is -1"));
  CHECK_THAT(refused({.optimiser = nn::sgd{}}), says("the same optimiser, or drop its state"));
  CHECK_THAT(refused({.negatives = {}}), says("negatives is empty"));
  CHECK_THAT(refused({.negatives = {nn::lsh_negatives{}}}), says("needs an lsh output layer"));
  CHECK_THAT(refused({.rebuilds = nn::fixed_period{0}}), says("period between rebuilds is 0"));
  CHECK_THAT(refusal([&] { return net.predict(set.features, 6); }), says("top is 6"));
  CHECK_THAT(refusal([&] { return net.predict_by_tables(set.features); }), says("is dense"));
  CHECK_THAT(refusal([&] { net.set_weights(1, net.weights(0)); }), says("must be 5 x 5"));
  set.labels.assign(20, {});
  CHECK_THAT(refused(), says("none of the 20 rows has a label"));
  set.labels[9] = {5};
  CHECK_THAT(refused(), says("row 9 has label 5"));
  set.labels.pop_back();
  CHECK_THAT(refused(), says("labels has 19 rows"));
  set.features[4][0] = {1, std::numeric_limits<float>::infinity()};
  CHECK_THAT(refused(), says("feature 1 of row 4 is inf"));
  set.features[3][0].first = 10;
  CHECK_THAT(refused(), says("row 3 has feature 10"));
  CHECK(all_weights(net) == before);

  net.drop_optimiser_state();
  const toy_set good{20, 5};
  CHECK(net.train(good.features, good.labels, {.optimiser = nn::lazy_adam{}}).samples == 80);
}

TEST_CASE("the manual's deep network learns") {
  toy_set set{200, 6};
  nn::network_options& options = set.options;
  options.layers = {nn::sparse_input{64}, nn::lsh{.width = 1024, .active = 32},
                    nn::sparse_input{64}, nn::lsh{}};
  const auto losses = nn::network{options}.train(set.features, set.labels).losses;
  CHECK(losses.back() < losses.front());
}
