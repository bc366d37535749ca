// Training and prediction of networks, and the queries of an index.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/hashing.hpp>
#include <memwall/nn.hpp>
#include <string>
#include <utility>
#include <vector>

#include "hardware/ledgers/workload.hpp"

namespace ledgers::networks {
namespace {

namespace nn = memwall::nn;
namespace hashing = memwall::hashing;

/// Ten features and one to three labels a sample, of which low ids are the most frequent.
struct skewed_set {
  static constexpr std::size_t feature_count = 5000;
  std::vector<std::vector<std::pair<std::uint32_t, float>>> features;
  std::vector<std::vector<std::uint32_t>> labels;

  skewed_set(std::size_t rows, std::size_t label_count) : features(rows), labels(rows) {
    memwall::random_engine engine{1};
    const auto below = [&](std::size_t end) {
      const double share = uniform_real(engine);
      return static_cast<std::uint32_t>(static_cast<double>(end) * share * share * share);
    };
    for (std::size_t row = 0; row < rows; ++row) {
      while (features[row].size() < 10) {
        features[row].emplace_back(below(feature_count), 1);
      }
      while (labels[row].size() <= row % 3) {
        labels[row].push_back(below(label_count));
      }
    }
  }
};

/// Calls `work` with the ledger, if there is one.
call with_ledger(const auto& work) {
  return [work](memwall::traffic* book) {
    if (book != nullptr) {
      work(*book);
    } else {
      work();
    }
  };
}

nn::network_options shaped(std::size_t width, std::size_t labels, bool bfloat16 = false) {
  return {.features = skewed_set::feature_count,
          .labels = labels,
          .layers = {nn::sparse_input{width}, nn::lsh{}},
          .bfloat16 = bfloat16};
}

nn::network_options with_layers(std::vector<nn::any_layer> layers, std::size_t labels) {
  return {.features = skewed_set::feature_count, .labels = labels, .layers = std::move(layers)};
}

void add_training(const std::string& name, const nn::network_options& shape, std::size_t rows,
                  nn::train_options settings) {
  settings.epochs = 1;
  settings.held_out = 0;
  add("nn/train_" + name, [=] {
    const auto set = std::make_shared<const skewed_set>(rows, shape.labels);
    const auto net = std::make_shared<nn::network>(shape);
    return with_ledger(
        [=](auto&... book) { net->train(set->features, set->labels, settings, book...); });
  });
}

void add_prediction(const std::string& name, const nn::network_options& shape, std::size_t rows,
                    bool by_tables) {
  add("nn/predict_" + name, [=] {
    const auto set = std::make_shared<const skewed_set>(rows, shape.labels);
    const auto net = std::make_shared<nn::network>(shape);
    if (by_tables) {
      net->rebuild_tables();
    }
    return with_ledger([=](auto&... book) {
      static_cast<void>(by_tables ? net->predict_by_tables(set->features, 5, {}, book...)
                                  : net->predict(set->features, 5, book...));
    });
  });
}

struct queries {
  std::size_t vectors;
  std::size_t cols;
  std::size_t count;
  std::size_t in_a_call = count;
  hashing::any_hasher hasher{};  ///< None for an exact scan.
  hashing::retrieval how{};
};

std::shared_ptr<const std::vector<float>> uniform_values(std::size_t count) {
  memwall::random_engine engine{1};
  auto values = std::make_shared<std::vector<float>>(count);
  for (float& value : *values) {
    value = static_cast<float>(uniform_real(engine) - 0.5);
  }
  return values;
}

void add_queries(const std::string& name, const queries& asked) {
  add("hashing/" + name, [=] {
    const auto values = uniform_values((asked.vectors + asked.count) * asked.cols);
    const memwall::matrix_view<const float> all{*values, asked.cols};
    const bool scans = !asked.hasher.has_value();
    const hashing::inner_product_index index{all.row_range(asked.count, asked.vectors),
                                             {scans ? hashing::wta{1, 1} : asked.hasher}};
    return with_ledger([index, values, all, asked, scans](auto&... book) {
      for (std::size_t first = 0; first < asked.count; first += asked.in_a_call) {
        const auto some = all.row_range(first, asked.in_a_call);
        static_cast<void>(scans ? index.scan(some, 10, book...)
                                : index.search(some, 10, asked.how, book...));
      }
    });
  });  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it cannot follow std::any
}

/// Each vector lies near one of 64 centres, so that a search looks into only some of the buckets.
void add_searches(const std::string& name, const queries& asked,
                  const hashing::vector_index_options& settings) {
  add("hashing/index_" + name, [=] {
    const std::size_t centres = 64 * asked.cols;
    const std::size_t count = (asked.vectors + asked.count) * asked.cols;
    const auto drawn = uniform_values(count + centres);
    const auto values = std::make_shared<std::vector<float>>(count);
    for (std::size_t at = 0; at < count; ++at) {
      (*values)[at] = (*drawn)[at] + (0.6F * (*drawn)[count + (at % centres)]);
    }
    const memwall::matrix_view<const float> all{*values, asked.cols};
    const auto index = std::make_shared<const hashing::vector_index>(
        all.row_range(asked.count, asked.vectors), settings);
    return with_ledger([index, values, all, asked](auto&... book) {
      for (std::size_t first = 0; first < asked.count; first += asked.in_a_call) {
        static_cast<void>(index->search(all.row_range(first, asked.in_a_call), 10, {}, book...));
      }
    });
  });
}

const bool are_added = [] {
  add_training("128x8000_batch_256", shaped(128, 8000), 512, {.batch_size = 256});
  add_training("32x20000_batch_256", shaped(32, 20'000), 1024, {.batch_size = 256});
  add_training("64x2000_batch_16", shaped(64, 2000), 768, {.batch_size = 16});
  add_training("256x4000_batch_64", shaped(256, 4000), 256, {.batch_size = 64});
  add_training("adam_bfloat16", shaped(96, 6000, true), 384,
               {.batch_size = 128, .optimiser = nn::lazy_adam{}});
  add_training("dense", with_layers({nn::sparse_input{64}, nn::dense{192}, nn::dense{}}, 500), 384,
               {.batch_size = 128});
  add_training("lsh_negatives",
               with_layers({nn::sparse_input{48}, nn::lsh{.hasher = hashing::simhash{7, 6}}}, 4000),
               512,
               {.batch_size = 128, .negatives = {nn::uniform_negatives{128}, nn::lsh_negatives{}}});
  add_prediction("128x3000", shaped(128, 3000), 256, false);
  add_prediction("32x10000", shaped(32, 10'000), 100, false);
  add_prediction("64x4000_one_sample", shaped(64, 4000), 1, false);
  add_prediction("32x5000_by_tables", shaped(32, 5000), 600, true);
  add_queries("scan_64", {.vectors = 5000, .cols = 64, .count = 300});
  add_queries("scan_200_three_at_once",
              {.vectors = 2000, .cols = 200, .count = 12, .in_a_call = 3});
  const hashing::learned_buckets learned{.iterations = 1};
  add_queries("learned_64", {.vectors = 6000, .cols = 64, .count = 500, .hasher = learned});
  add_queries("learned_one_at_a_time",
              {.vectors = 6000, .cols = 48, .count = 40, .in_a_call = 1, .hasher = learned});
  add_queries("simhash_64",
              {.vectors = 8000, .cols = 64, .count = 200, .hasher = hashing::simhash{8, 8}});
  add_training("48x12000_batch_128", shaped(48, 12'000), 640, {.batch_size = 128});
  add_training("200x1500_groups_of_32", shaped(200, 1500), 256,
               {.batch_size = 128, .group_size = 32});
  add_training("hidden_lsh",
               with_layers({nn::sparse_input{32},
                            nn::lsh{.width = 1024, .hasher = hashing::wta{2, 4}, .active = 32},
                            nn::sparse_input{32}, nn::lsh{}},
                           3000),
               384, {.batch_size = 64});
  add_prediction("600x700_bfloat16", shaped(600, 700, true), 130, false);
  add_queries("scan_20", {.vectors = 12'000, .cols = 20, .count = 40});
  add_queries("cross_polytope_100", {.vectors = 4000,
                                     .cols = 100,
                                     .count = 100,
                                     .hasher = hashing::cross_polytope{2, 4},
                                     .how{.probes = 8}});
  add_training("56x5000_batch_96", shaped(56, 5000), 384, {.batch_size = 96});
  add_training("160x3000_sgd", shaped(160, 3000), 192, {.batch_size = 48, .optimiser = nn::sgd{}});
  add_prediction("28x4000", shaped(28, 4000), 240, false);
  add_searches("sign_bits_128", {.vectors = 8000, .cols = 128, .count = 200},
               {.code = hashing::code::sign_bits});
  add_searches("sign_bits_one_at_a_time",
               {.vectors = 5000, .cols = 256, .count = 100, .in_a_call = 1},
               {.metric = hashing::metric::cosine, .code = hashing::code::sign_bits});
  add_searches("int8_64", {.vectors = 12'000, .cols = 64, .count = 200},
               {.code = hashing::code::int8});
  add_searches("no_vectors_128", {.vectors = 10'000, .cols = 128, .count = 200},
               {.metric = hashing::metric::inner_product, .keeps_vectors = false});
  return true;
}();

}  // namespace
}  // namespace ledgers::networks
