#include <Eigen/Core>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memwall/hardware/presets.hpp>
#include <memwall/hardware/traffic.hpp>
#include <memwall/wht/transform.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "support/allocations.hpp"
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

static_assert(wht::writable_signals<std::span<float>> && wht::writable_signals<std::vector<int>&>);
static_assert(!wht::writable_signals<std::span<const float>> &&
              wht::readable_signals<std::span<const float>>);
static_assert(!wht::readable_signals<std::span<char>> &&
              !wht::readable_signals<std::span<unsigned>>);
static_assert(wht::writable_signals<Eigen::MatrixXf::RowXpr>);
static_assert(!wht::readable_signals<Eigen::MatrixXf&>, "it must say rows or columns");
static_assert(!wht::writable_signals<const Eigen::VectorXf&>);

template <class T>
Eigen::VectorXd as_doubles(const std::vector<T>& values) {
  const auto size = static_cast<Eigen::Index>(values.size());
  return Eigen::Map<const Eigen::VectorX<T>>{values.data(), size}.template cast<double>();
}

Eigen::MatrixXd matrix_for(std::size_t length, const wht::options& how = {}) {
  return matrix_of(length, [&](std::vector<double>& unit) { wht::transform(unit, how); });
}

/// Where each coefficient lies in natural order, from the Rademacher functions that it multiplies.
std::size_t natural_place(std::size_t index, std::size_t length, ordering order) {
  const std::size_t factors = order == ordering::sequency ? index ^ (index / 2) : index;
  std::size_t place = 0;
  for (std::size_t bit = 1; bit < length; bit *= 2) {
    place += (factors & bit) == 0 ? 0 : length / 2 / bit;
  }
  return place;
}

}  // namespace

TEMPLATE_TEST_CASE("the transform is Sylvester's Hadamard matrix", "", ALL_ELEMENTS) {
  random_engine engine{1};
  for (Eigen::Index size = 1; size <= 512; size *= 2) {
    CAPTURE(size);
    auto signal = small_whole_numbers<TestType>(engine, static_cast<std::size_t>(size));
    const Eigen::VectorXd expected = sylvester(size).lazyProduct(as_doubles(signal));
    wht::transform(signal, wht::options{});
    REQUIRE((as_doubles(signal) == expected));
  }
}

TEMPLATE_TEST_CASE("it equals the plain loop bit for bit, at any alignment", "", ALL_ELEMENTS) {
  random_engine engine{2};
  sequential alone;
  for (std::size_t size = 1; size * sizeof(TestType) <= std::size_t{1} << 22; size *= 2) {
    for (std::size_t offset = 0; offset < (size <= 4096 ? 16 : 1); ++offset) {
      const auto start = random_signal<TestType>(engine, size + offset + 1);
      auto expected = start;
      plain_loop(std::span{expected}.subspan(offset, size));
      for (const simd::isa set : widths()) {
        CAPTURE(set, size, offset);
        auto ours = start;
        wht::transform(std::span{ours}.subspan(offset, size), wht::options{}, alone, set);
        REQUIRE(same_bits(ours, expected));
      }
    }
  }
}

TEMPLATE_TEST_CASE("so does the plainest call, in place and out of place", "", float, double) {
  random_engine engine{3};
  for (std::size_t size = 1; size <= std::size_t{1} << 15; size *= 2) {
    CAPTURE(size);
    const auto input = random_signal<TestType>(engine, size);
    std::vector<TestType> output(size);
    wht::transform(input, output);
    REQUIRE(same_bits(output, transformed(input)));
    wht::transform(std::span{output});
    REQUIRE(same_bits(output, transformed(transformed(input))));
  }
  for (const std::size_t size : {12U, 40U, 896U, 5120U}) {
    auto plain = random_signal<TestType>(engine, size);
    auto with_options = plain;
    wht::transform(plain);
    wht::transform(with_options, wht::options{});
    REQUIRE(same_bits(plain, with_options));
  }
}

TEMPLATE_TEST_CASE("signed zeros, subnormals and infinity come out alike", "", float, double) {
  using limits = std::numeric_limits<TestType>;
  const auto set = each_width();
  sequential alone;
  for (const TestType special : {-TestType{0}, limits::denorm_min(), limits::infinity()}) {
    CAPTURE(set, special);
    std::vector<TestType> ours(1024, -TestType{0});
    ours[333] = special;
    const auto expected = transformed(ours);
    wht::transform(ours, wht::options{}, alone, set);
    CHECK(same_bits(ours, expected));
  }
}

TEST_CASE("the other lengths are symmetric Hadamard matrices, times Sylvester's") {
  for (const Eigen::Index order : {12, 20, 28, 40}) {
    CAPTURE(order);
    const Eigen::MatrixXd base = matrix_for(static_cast<std::size_t>(order));
    CHECK((base.array().abs() == 1).all());
    CHECK((base == base.transpose() && base.row(0).sum() == static_cast<double>(order)));
    CHECK((base.lazyProduct(base) ==
           static_cast<double>(order) * Eigen::MatrixXd::Identity(order, order)));
    const Eigen::MatrixXd whole = matrix_for(static_cast<std::size_t>(order * 16));
    const Eigen::MatrixXd block = sylvester(16);
    for (Eigen::Index at = 0; at < order * order; ++at) {
      REQUIRE((whole.block(at / order * 16, at % order * 16, 16, 16) ==
               base(at / order, at % order) * block));
    }
  }
}

TEMPLATE_TEST_CASE("every element type multiplies by those matrices", "", ALL_ELEMENTS) {
  random_engine engine{4};
  sequential alone;
  for (const std::size_t length : {12U, 20U, 28U, 40U, 96U, 320U, 896U}) {
    const auto input = small_whole_numbers<TestType>(engine, length);
    const Eigen::VectorXd expected = matrix_for(length).lazyProduct(as_doubles(input));
    for (const simd::isa set : widths()) {
      CAPTURE(set, length);
      std::vector<TestType> output(length);
      wht::transform(input, output, wht::options{}, alone, set);
      REQUIRE((as_doubles(output) == expected));
    }
  }
}

TEST_CASE("so do long signals, whose Paley rows lie whole pages apart") {
  const std::size_t base = GENERATE(12U, 20U, 28U);
  const simd::isa set = each_width();
  random_engine engine{4};
  auto ours = small_whole_numbers<double>(engine, 1 + (base * 1024));
  auto parts = ours;
  for (std::size_t part = 0; part < base; ++part) {
    plain_loop(std::span{parts}.subspan(1 + (part * 1024), 1024));
  }
  const auto as_matrix = [&](const std::vector<double>& signal) {
    return Eigen::Map<const Eigen::MatrixXd>{&signal[1], 1024, static_cast<Eigen::Index>(base)};
  };
  sequential alone;
  wht::transform(std::span{ours}.subspan(1), wht::options{}, alone, set);
  CHECK((as_matrix(ours) == as_matrix(parts).lazyProduct(matrix_for(base))));
}

TEST_CASE("basis function k of the sequency order changes sign k times") {
  const Eigen::MatrixXd walsh = matrix_for(256, {.order = ordering::sequency});
  for (Eigen::Index row = 0; row < walsh.rows(); ++row) {
    REQUIRE((walsh.row(row).head(255).array() != walsh.row(row).tail(255).array()).count() == row);
  }
}

TEST_CASE("basis function 2^k of the dyadic order is a square wave, and the others are products") {
  const Eigen::MatrixXd paley = matrix_for(64, {.order = ordering::dyadic});
  for (Eigen::Index row = 0; row < 64; ++row) {
    for (Eigen::Index time = 0; time < 64; ++time) {
      double product = 1;
      for (int wave = 0; wave < 6; ++wave) {
        product *= (row >> wave) % 2 == 1 && time / (32 >> wave) % 2 == 1 ? -1 : 1;
      }
      REQUIRE(paley(row, time) == product);
    }
  }
}

TEMPLATE_TEST_CASE("the orders permute the natural one, at every size", "", ALL_ELEMENTS) {
  random_engine engine{5};
  sequential alone;
  for (std::size_t length = 1; length <= std::size_t{1} << 16; length *= 2) {
    const auto input = random_signal<TestType>(engine, length);
    const auto natural = transformed(input);
    for (const ordering order : {ordering::sequency, ordering::dyadic}) {
      std::vector<TestType> expected(length);
      for (std::size_t index = 0; index < length; ++index) {
        expected[index] = natural[natural_place(index, length, order)];
      }
      for (const simd::isa set : widths()) {
        CAPTURE(set, length, order);
        auto ours = input;
        wht::transform(ours, {.order = order}, alone, set);
        REQUIRE(same_bits(ours, expected));
      }
    }
  }
}

TEMPLATE_TEST_CASE("scaling multiplies the result once, and keeps Parseval", "", float, double) {
  random_engine engine{6};
  for (const std::size_t length : {1U, 2U, 8U, 12U, 128U, 160U, 2048U, 14336U, 1U << 17U}) {
    CAPTURE(length);
    const auto input = random_signal<TestType>(engine, length);
    auto plain = input;
    auto orthonormal = input;
    auto by_length = input;
    wht::transform(plain);
    wht::transform(orthonormal, {.scale = scaling::orthonormal});
    wht::transform(by_length, {.scale = scaling::by_length});
    const auto count = static_cast<double>(length);
    const double tolerance = 4 * std::numeric_limits<TestType>::epsilon();
    CHECK(as_doubles(orthonormal).isApprox(as_doubles(plain) / std::sqrt(count), tolerance));
    CHECK(as_doubles(by_length).isApprox(as_doubles(plain) / count, tolerance));
    CHECK_THAT(as_doubles(orthonormal).norm(), WithinRel(as_doubles(input).norm(), 50 * tolerance));
  }
}

TEMPLATE_TEST_CASE("the inverse undoes any options, and the transform is an involution", "",
                   ALL_ELEMENTS) {
  random_engine engine{7};
  for (const std::size_t length : {1U, 4U, 20U, 64U, 448U, 1536U, 1U << 14U}) {
    const auto input = small_whole_numbers<TestType>(engine, length);
    for (unsigned choice = 0; choice < (std::has_single_bit(length) ? 9 : 3); ++choice) {
      const wht::options how{static_cast<scaling>(choice % 3), static_cast<ordering>(choice / 3)};
      if (std::is_floating_point_v<TestType> || how.scale == scaling::none) {
        CAPTURE(length, how.scale, how.order);
        auto signal = input;
        wht::transform(signal, how);
        auto twice = signal;
        wht::inverse(signal, how);
        CHECK((as_doubles(signal) - as_doubles(input)).cwiseAbs().maxCoeff() < 1e-4);
        if (how.scale == scaling::orthonormal) {
          wht::transform(twice, how);
          CHECK(same_bits(twice, signal));
        }
      }
    }
  }
}

TEMPLATE_TEST_CASE("integers scaled by the length do not overflow", "", std::int16_t, std::int32_t,
                   std::int64_t) {
  using limits = std::numeric_limits<TestType>;
  const auto set = each_width();
  sequential alone;
  for (const TestType extreme : {limits::min(), limits::max()}) {
    for (const std::size_t length : {2U, 28U, 1024U, 1280U}) {
      CAPTURE(set, extreme, length);
      std::vector<TestType> signal(length, extreme);
      std::vector<TestType> expected(length);
      expected[0] = extreme;
      wht::transform(signal, {.scale = scaling::by_length}, alone, set);
      CHECK(signal == expected);
    }
  }
}

TEST_CASE("integers that the length does not divide are rounded within the manual's bound") {
  random_engine engine{12};
  for (const unsigned base : {1U, 12U, 28U}) {
    for (const unsigned bits : {0U, 2U, 9U}) {
      auto ours = random_signal<std::int32_t>(engine, std::size_t{base} << bits);
      Eigen::VectorXd exact = as_doubles(ours);
      wht::inverse(exact);
      wht::inverse(ours);
      CAPTURE(base, bits);
      CHECK((as_doubles(ours) - exact).cwiseAbs().maxCoeff() <= (bits / 2.0) + 1);
    }
  }
}

TEST_CASE("a transform allocates nothing, whatever its size and options") {
  std::vector<float> values(std::size_t{1} << 22);
  const std::size_t before = allocations();
  wht::transform(values);
  wht::transform(std::span{values}.first(64));
  wht::transform(std::span{values}.first(14336), {.scale = scaling::orthonormal});
  wht::inverse(values, {.order = ordering::sequency});
  wht::transform(wht::columns(matrix_view{values, 4096}));
  const std::size_t after = allocations();
  values = std::vector<float>(8);
  CHECK((after == before && allocations() > after));
}

TEST_CASE("the allowed lengths are those listed, and a refusal names the nearest two") {
  std::vector<std::size_t> listed;
  for (std::size_t power = 1; power <= 4096; power *= 2) {
    listed.insert(listed.end(), {power, 12 * power, 20 * power, 28 * power, 40 * power});
  }
  std::ranges::sort(listed);
  std::vector<float> signal(3000, 1);
  for (std::size_t length = 1; length <= signal.size(); ++length) {
    const auto next = std::ranges::lower_bound(listed, length);
    REQUIRE(wht::is_allowed_length(length) == (*next == length));
    REQUIRE(wht::next_allowed_length(length) == *next);
    if (*next != length) {
      REQUIRE(refusal([&] { wht::transform(std::span{signal}.first(length)); })
                  .ends_with("nearest are " + std::to_string(next[-1]) + " and " +
                             std::to_string(*next)));
    }
  }
  CHECK(signal == std::vector<float>(3000, 1));
  CHECK_THAT(refusal([] { wht::transform(std::span<double>{}); }), says("the length is 0"));
}

TEST_CASE("bad options and outputs are refused, and the data is kept") {
  std::vector<float> values(96, 1);
  const std::span all{values};
  std::vector<int> whole(16, 1);
  CHECK_THAT(refusal([&] { wht::transform(values, {.order = ordering::sequency}); }),
             says("the length is 96; for sequency or dyadic order it must be a power of two"));
  CHECK_THAT(refusal([&] { wht::inverse(whole, {.scale = scaling::orthonormal}); }),
             says("wht::inverse: scale is orthonormal; for integers"));
  CHECK_THAT(refusal([&] { wht::transform(all.first(32), all.last(16)); }),
             says("the output has 1 signals of 16; it must have 1 of 32"));
  CHECK_THAT(refusal([&] { wht::transform(all.first(64), all.last(64)); }), says("overlaps"));
  CHECK_THAT(refusal([&] {
               const matrix_view square{all.first(64), 8};
               wht::transform(wht::rows(square), wht::columns(square));
             }),
             says("overlaps"));
  CHECK_THAT(refusal([&] { wht::transform(wht::rows(matrix_view{all.data(), 2, 16, 8})); }),
             says("the signals are 8 apart"));
  CHECK((values == std::vector<float>(96, 1) && whole == std::vector<int>(16, 1)));
}

TEST_CASE("the ledger sees each pass at the level that holds its block") {
  constexpr auto chip = make_machine(presets::sram(32_KiB), presets::sram(256_KiB), presets::hbm2);
  std::vector<float> signal(std::size_t{1} << 18);
  traffic moved;
  wht::transform(signal, moved);
  // Leaves of 2^6 and passes up to 2^9, 2^12 (16 KiB), 2^15 (128 KiB) and 2^18 (1 MiB).
  CHECK(moved.total().operations == 18 * signal.size());
  CHECK((moved.at(chip, 0).read == 2_MiB && moved.at(chip, 0).written == 2_MiB));
  CHECK((moved.at(chip, 1).read == 1_MiB && moved.at(chip, 1).written == 1_MiB));
  CHECK((moved.at(chip, 2).read == 2_MiB && moved.at(chip, 2).written == 2_MiB));

  traffic small;
  std::array<double, 4> four{1, 2, 3, 4};
  wht::transform(four, small);
  CHECK(four == std::array<double, 4>{10, -2, -4, 0});
  CHECK(small.total() == tally{32_B, 32_B, 1, 1, 8});
}

TEST_CASE("the ledger hears of scaling, of each permutation, and of a Paley matrix") {
  const auto reported = [](std::size_t length, const wht::options& how) {
    std::vector<float> signal(length);
    traffic moved;
    wht::transform(signal, how, moved);
    return moved.total();
  };
  CHECK(reported(64, {.scale = scaling::by_length}) == tally{256_B, 256_B, 1, 1, 64ULL * 7});
  CHECK(reported(64, {.order = ordering::dyadic}) == tally{512_B, 512_B, 2, 2, 64ULL * 6});
  CHECK(reported(64, {.order = ordering::sequency}) == tally{768_B, 768_B, 3, 3, 64ULL * 6});
  CHECK(reported(48, {}) == tally{384_B, 384_B, 2, 2, 48ULL * (2 + 5)});
}
