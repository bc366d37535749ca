// An inverted-file index. A reservoir samples the vectors, and k-means makes buckets from the
// sample. A Hadamard rotation spreads every vector's length over all its coordinates, so that a
// byte for each is enough.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <memwall/kmeans/fit.hpp>
#include <memwall/kmeans/predict.hpp>
#include <memwall/sampling/uniform_reservoir.hpp>
#include <memwall/wht/rotation.hpp>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "composition/examples.hpp"

namespace composition {
namespace {

namespace mw = memwall;

constexpr std::size_t dimensions = 32;

/// Round 100 centres. The first coordinate varies the most.
std::vector<float> make_vectors(std::size_t count, std::uint64_t seed) {
  mw::random_engine engine{seed};
  std::vector<float> values;
  for (std::size_t row = 0; row < count; ++row) {
    mw::random_engine centre{mw::uniform_below(engine, 100), 1};
    for (std::size_t col = 0; col < dimensions; ++col) {
      const double value = mw::normal(centre) + (0.5 * mw::normal(engine));
      values.push_back(static_cast<float>(col == 0 ? 5 * value : value));
    }
  }
  return values;
}

/// The `count` of `ids` with the least `distance(id)`, in order of id.
std::vector<std::size_t> least(std::size_t count, std::vector<std::size_t> ids,
                               const auto& distance) {
  std::vector<std::pair<double, std::size_t>> ranked(ids.size());
  std::ranges::transform(ids, ranked.begin(), [&](auto id) { return std::pair{distance(id), id}; });
  ids.resize(std::min(count, ids.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(ids));
  std::ranges::copy_n((ranked | std::views::values).begin(), std::ssize(ids), ids.begin());
  std::ranges::sort(ids);
  return ids;
}

std::vector<std::size_t> ids_below(std::size_t count) {
  std::vector<std::size_t> ids(count);
  std::iota(ids.begin(), ids.end(), std::size_t{0});
  return ids;
}

double squared_distance(const auto& rows, std::size_t row, const auto& queries, std::size_t query) {
  double sum = 0;
  for (std::size_t col = 0; col < dimensions; ++col) {
    const double gap = rows[(row * dimensions) + col] - queries[(query * dimensions) + col];
    sum += gap * gap;
  }
  return sum;
}

}  // namespace

void vector_index() {
  constexpr std::size_t count = 5000;
  const std::vector<float> vectors = make_vectors(count, 1);
  const std::vector<float> queries = make_vectors(50, 2);
  const mw::wht::rotation<float> rotation{{.dimensions = dimensions}};
  const auto as_bytes = [&](std::vector<float> values) {
    rotation.apply(mw::wht::rows(mw::matrix_view{values, dimensions}));
    std::vector<std::int8_t> codes(values.size());
    std::ranges::transform(values, codes.begin(), [](float value) {
      return static_cast<std::int8_t>(std::clamp(std::round(16 * value), -127.0F, 127.0F));
    });
    return codes;
  };
  const std::vector<std::int8_t> codes = as_bytes(vectors);

  mw::sampling::uniform_reservoir<std::size_t> sample{1500, mw::random_engine{3}};
  sample.offer_all(std::views::iota(std::size_t{0}, count));
  std::vector<std::int8_t> sampled;
  for (const std::size_t row : sample.items()) {
    std::ranges::copy(std::span{codes}.subspan(row * dimensions, dimensions),
                      std::back_inserter(sampled));
  }
  const auto model = mw::kmeans::fit(mw::matrix_view{sampled, dimensions}, {.clusters = 64});
  std::vector<std::vector<std::size_t>> buckets(model.clusters());
  for (std::size_t row = 0; const auto label : predict(model, mw::matrix_view{codes, dimensions})) {
    buckets[label].push_back(row++);
  }

  const std::vector<std::int8_t> asked = as_bytes(queries);
  std::vector<std::size_t> hits;
  std::size_t scanned = 0;
  for (std::size_t query = 0; query < 50; ++query) {
    const auto distance_in = [query](const auto& rows, const auto& from) {
      return [&, query](std::size_t row) { return squared_distance(rows, row, from, query); };
    };
    std::vector<std::size_t> candidates;
    for (const auto bucket :
         least(4, ids_below(buckets.size()), distance_in(model.centroids, asked))) {
      std::ranges::copy(buckets[bucket], std::back_inserter(candidates));
    }
    scanned += candidates.size();
    std::ranges::set_intersection(least(10, candidates, distance_in(codes, asked)),
                                  least(10, ids_below(count), distance_in(vectors, queries)),
                                  std::back_inserter(hits));
  }
  const double recall = static_cast<double>(hits.size()) / 500;
  std::cout << "vector index: recall@10 is " << recall << ", from " << scanned / 50 << " of "
            << count << " vectors\n";
  expect(recall > 0.9 && scanned / 50 < count / 8,
         "the index finds most neighbours in few buckets");
}

}  // namespace composition
