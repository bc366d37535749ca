#include <Eigen/Core>
#include <concepts>
#include <memwall/core/matrix_view.hpp>
#include <utility>
#include <vector>

#include "support/catch.hpp"

using namespace memwall;
using namespace support;

namespace {

static_assert(dense_matrix<Eigen::MatrixXf> && dense_matrix<matrix_view<const double>>);
static_assert(!dense_matrix<std::vector<float>>);
static_assert(!dense_matrix<decltype(Eigen::MatrixXf{} * 2)>, "an expression lies nowhere");
static_assert(std::convertible_to<matrix_view<float>, matrix_view<const float>>);
static_assert(!std::convertible_to<matrix_view<const float>, matrix_view<float>>);
static_assert(!std::convertible_to<const Eigen::MatrixXf&, matrix_view<float>>);

template <class Matrix>
void check_same_elements(const Matrix& matrix) {
  const matrix_view view{matrix};
  REQUIRE(view.rows() == static_cast<std::size_t>(matrix.rows()));
  REQUIRE(view.cols() == static_cast<std::size_t>(matrix.cols()));
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    for (Eigen::Index col = 0; col < matrix.cols(); ++col) {
      REQUIRE(view(static_cast<std::size_t>(row), static_cast<std::size_t>(col)) ==
              matrix(row, col));
    }
  }
}

}  // namespace

TEST_CASE("a view reads Eigen objects where they lie") {
  const Eigen::MatrixXf by_columns = Eigen::VectorXf::LinSpaced(35, 0, 34).reshaped(5, 7);
  const Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows = by_columns;
  CHECK(matrix_view{by_columns}.data() == by_columns.data());
  check_same_elements(by_columns);
  check_same_elements(by_rows);
  check_same_elements(by_columns.transpose());
  check_same_elements(by_rows.block(1, 2, 3, 4));
  check_same_elements(by_columns.row(2));
  check_same_elements(by_rows.col(3));
  using strided =
      Eigen::Map<const Eigen::MatrixXf, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;
  check_same_elements(strided{by_columns.data(), 3, 3, {10, 2}});
  CHECK_THAT(refusal([&] { return matrix_view{strided{&by_columns(4, 0), 3, 3, {5, -1}}}; }),
             says("neither may be negative"));
}

TEST_CASE("a view follows the elements' addresses, whatever strides are reported") {
  struct every_other_of_row_3 {  // As Eigen 5.0 reports it, for an 8 x 8 matrix.
    Eigen::MatrixXf& whole;
    Eigen::Index bend = 0;
    [[nodiscard]] float* data() const { return &whole(3, 0); }
    static Eigen::Index rows() { return 1; }
    static Eigen::Index cols() { return 4; }
    static Eigen::Index rowStride() { return 8; }  // NOLINT(readability-identifier-naming)
    static Eigen::Index colStride() { return 2; }  // NOLINT(readability-identifier-naming)
    float& operator()(Eigen::Index row, Eigen::Index col) const {
      return whole(3 + row, (2 * col) + (col == 3 ? bend : 0));
    }
  };
  Eigen::MatrixXf whole = Eigen::VectorXf::LinSpaced(64, 0, 63).reshaped(8, 8);
  check_same_elements(every_other_of_row_3{whole});
  CHECK_THAT(refusal([&] { return matrix_view{every_other_of_row_3{whole, 1}}; }),
             says("do not lie at even strides"));
#if EIGEN_VERSION_AT_LEAST(3, 5, 0)  // Earlier slices lie nowhere.
  const auto even = Eigen::seq(0, 7, 2);
  check_same_elements(whole(3, even));
  check_same_elements(whole(3, even)(Eigen::seq(1, 3, 2)));
  check_same_elements(std::as_const(whole)(even, even));
  check_same_elements(whole.transpose()(even, 3));
#endif
}

TEST_CASE("a view cuts a span into rows") {
  std::vector values{0, 1, 2, 3, 4, 5};
  const matrix_view view{values, 3};
  CHECK((view.rows() == 2 && view(1, 0) == 3 && view.transposed()(2, 1) == 5));
  view.row_range(1, 1).col_range(1, 2)(0, 1) = 9;
  CHECK(values.back() == 9);
  CHECK(refusal([&] { return matrix_view{values, 4}; }) ==
        "matrix_view: cols is 4; it must divide the 6 elements");
  CHECK_THAT(refusal([&] { return matrix_view{values, 0}; }), says("cols is 0"));
}
