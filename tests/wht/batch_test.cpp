#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <memwall/wht/transform.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "support/random_data.hpp"
#include "support/thread_pool.hpp"
#include "support/widths.hpp"
#include "wht/random_signal.hpp"
#include "wht/reference.hpp"

using namespace memwall;
using namespace reference;
using namespace support;
using wht::ordering;
using wht::scaling;

namespace {

/// Signals in a flat array, with room for others' elements between and around them.
struct layout {
  std::size_t row_stride;
  std::size_t col_stride;
};

layout random_layout(random_engine& engine, std::size_t count, std::size_t length) {
  const std::size_t inner = uniform_below(engine, 4) == 0 ? random_size(engine, 2, 3) : 1;
  const std::size_t gap = uniform_below(engine, 2) == 0 ? 0 : random_size(engine, 1, 3 * count);
  return uniform_below(engine, 2) == 0 ? layout{(length * inner) + gap, inner}
                                       : layout{inner, (count * inner) + gap};
}

/// A random batch with random options must give what its signals give one at a time, and must
/// touch nothing else.
template <class T, class Execution>
void check_random_batch(random_engine& engine, std::size_t most_elements, Execution& execution,
                        simd::isa set) {
  const std::size_t base =
      std::array<std::size_t, 6>{1, 1, 1, 12, 20, 28}[uniform_below(engine, 6)];
  const auto most_bits = static_cast<std::size_t>(std::bit_width(most_elements / base)) - 1;
  const std::size_t length = base << random_size(engine, 0, most_bits);
  const std::size_t count =
      random_size(engine, 1, std::min<std::size_t>(most_elements / length, 2500));
  const wht::options how{uniform_below(engine, 2) == 0 ? scaling::none : scaling::by_length,
                         static_cast<ordering>(uniform_below(engine, base == 1 ? 3 : 1))};
  const bool in_place = uniform_below(engine, 2) == 0;
  const layout from = random_layout(engine, count, length);
  const layout to = in_place ? from : random_layout(engine, count, length);
  const std::size_t offset = random_size(engine, 0, 15);
  CAPTURE(set, length, count, how.scale, how.order, in_place, offset);
  CAPTURE(from.row_stride, from.col_stride, to.row_stride, to.col_stride);

  const auto storage_for = [&](layout shape) {
    return random_signal<T>(
        engine, 32 + ((count - 1) * shape.row_stride) + ((length - 1) * shape.col_stride));
  };
  const auto view = [&](std::vector<T>& storage, layout shape) {
    return matrix_view{storage.data() + offset, count, length, shape.row_stride, shape.col_stride};
  };
  auto input = storage_for(from);
  auto output = in_place ? input : storage_for(to);
  auto expected = output;
  std::vector<T> signal(length);
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t col = 0; col < length; ++col) {
      signal[col] = view(input, from)(row, col);
    }
    wht::transform(signal, how);
    for (std::size_t col = 0; col < length; ++col) {
      view(expected, to)(row, col) = signal[col];
    }
  }
  wht::transform(wht::rows(view(in_place ? output : input, from)), wht::rows(view(output, to)), how,
                 execution, set);
  REQUIRE(same_bits(output, expected));
}

}  // namespace

TEMPLATE_TEST_CASE("a batch in any layout gives what its signals give alone", "", ALL_ELEMENTS) {
  random_engine engine{8};
  sequential alone;
  for (const simd::isa set : widths()) {
    for (int trial = 0; trial < 64; ++trial) {
      check_random_batch<TestType>(engine, trial < 62 ? 2500 : 50'000, alone, set);
    }
  }
}

TEST_CASE("threads change no bit, across a batch or inside one signal") {
  random_engine engine{9};
  thread_pool pool{3};
  for (int trial = 0; trial < 50; ++trial) {
    check_random_batch<double>(engine, 150'000, pool, simd::widest_isa());
  }
  for (const std::size_t length : {1U << 19U, 28U << 13U}) {
    auto ours = random_signal<double>(engine, length);
    auto expected = ours;
    const std::size_t runs = pool.runs();
    wht::transform(ours, wht::options{}, pool, simd::widest_isa());
    wht::transform(expected);
    CHECK((same_bits(ours, expected) && pool.runs() > runs));
  }
}

TEST_CASE("threads share a batch from 128 KiB up, and leave a smaller one to the caller") {
  std::vector<float> values(32768);
  thread_pool pool{2};
  wht::transform(wht::rows(matrix_view{values.data(), 127, 256}), pool);
  CHECK(pool.runs() == 0);
  wht::transform(wht::rows(matrix_view{values, 256}), pool);
  CHECK(pool.runs() == 1);
  wht::transform(wht::columns(matrix_view{values, 1024}), pool);
  CHECK(pool.runs() == 2);
}

TEST_CASE("Eigen's rows, columns, blocks and vectors are transformed where they lie") {
  random_engine engine{10};
  const auto values = small_whole_numbers<double>(engine, std::size_t{32} * 64);
  const Eigen::MatrixXd start = Eigen::Map<const Eigen::MatrixXd>{values.data(), 32, 64};

  Eigen::MatrixXd matrix = start;
  wht::transform(wht::columns(matrix));
  CHECK((matrix == sylvester(32).lazyProduct(start)));

  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows(32, 64);
  wht::transform(wht::rows(start), wht::rows(by_rows));
  CHECK((by_rows == start.lazyProduct(sylvester(64))));

  matrix = start;
  Eigen::MatrixXd expected = start;
  wht::transform(wht::rows(matrix.block(3, 5, 20, 16)));
  wht::transform(matrix.row(0));
  wht::transform(wht::columns(matrix.block(24, 0, 8, 64)), wht::columns(matrix.block(1, 0, 8, 64)));
  expected.block(3, 5, 20, 16) = start.block(3, 5, 20, 16).lazyProduct(sylvester(16));
  expected.row(0) = start.row(0).lazyProduct(sylvester(64));
  expected.block(1, 0, 8, 64) = sylvester(8).lazyProduct(start.block(24, 0, 8, 64));
  CHECK((matrix == expected));

  Eigen::MatrixXd no_signals(0, 8);
  CHECK_NOTHROW(wht::transform(wht::rows(no_signals)));
}

TEST_CASE("an output may interleave with the input, and is refused if they share any element") {
  std::vector<double> values(400, 1);
  const auto parts = [&](std::size_t first) {
    return wht::rows(matrix_view{&values[first], 3, 4, 8, 2});
  };
  wht::transform(parts(0), parts(1));
  CHECK((values[16] == 1 && values[17] == 4 && values[19] == 0));

  random_engine engine{11};
  const auto random_view = [&](std::size_t count, std::size_t length) {
    return matrix_view{&values[uniform_below(engine, 24)], count, length,
                       random_size(engine, 1, 12), random_size(engine, 1, 6)};
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const auto from = random_view(random_size(engine, 1, 3), std::size_t{1} << (trial % 3));
    const auto to = random_view(from.rows(), from.cols());
    const std::size_t size = from.rows() * from.cols();
    const auto at = [](matrix_view<double> view, std::size_t index) {
      return &view(index / view.cols(), index % view.cols());
    };
    bool is_same = true;
    bool shares = false;
    for (std::size_t pair = 0; pair < size * size; ++pair) {
      is_same = is_same && at(from, pair % size) == at(to, pair % size);
      shares = shares || at(from, pair / size) == at(to, pair % size);
    }
    if (shares && !is_same) {
      REQUIRE_THROWS_AS(wht::transform(wht::rows(from), wht::rows(to)), memwall::invalid_argument);
    }
  }
}
