#pragma once

// Which vectors go into which list.

#include <memwall/hashing/detail/build/layout_choice.hpp>
#include <memwall/hashing/detail/build/row_source.hpp>
#include <memwall/hashing/detail/families/centroids.hpp>
#include <memwall/hashing/detail/index/row_index.hpp>
#include <memwall/kmeans/approximate.hpp>

namespace memwall::hashing::detail {

/// `count` of the numbers below `all`, in rising order, by Knuth's selection sampling.
inline std::vector<std::uint32_t> draw_rows(std::size_t all, std::size_t count,
                                            random_engine& engine) {
  std::vector<std::uint32_t> drawn;
  for (std::uint32_t row = 0; row < all && drawn.size() < count; ++row) {
    if (uniform_below(engine, all - row) < count - drawn.size()) {
      drawn.push_back(row);
    }
  }
  return drawn;
}

/// Hashes each vector of a source, and makes lists from the buckets of the first table.
template <class...>
class partition {
 public:
  row_index<> hashed;  ///< Its state is complete, but its tables may not have been filled.

  partition(const index_options& tables, const row_source& source, const vector_space& space,
            const layout_choice& layout, counted_context& run)
      : hashed{tables, source.rows, space.cols},
        source_{&source},
        space_{&space},
        run_{&run},
        lists_{layout.lists},
        is_by_direction_{layout.is_by_direction},
        lengths_(source.rows) {
    if (const auto* const learned = tables.hasher.target<learned_buckets>()) {
      learn(learned->iterations);
    } else {
      hash();
    }
  }

  /// The rows of each list, in rising order.
  ///
  /// Points of very unlike lengths would share a centre that suits neither, so each list has those
  /// of one shell, whose radii are within a factor of 4. Small buckets of a shell share a list.
  [[nodiscard]] ragged_rows<std::uint32_t> lists() const {
    constexpr std::size_t most_rows = 4096;
    constexpr std::uint64_t middle = 64;
    std::vector<float> ranked = lengths_;
    std::nth_element(ranked.begin(), ranked.begin() + (std::ssize(ranked) / 2), ranked.end());
    const float median = std::max(ranked[ranked.size() / 2], 1e-12F);
    const std::size_t tables = hashed.state.codes.size() / lengths_.size();
    std::vector<std::pair<std::uint64_t, std::uint32_t>> keys(lengths_.size());
    for (std::uint32_t row = 0; row < keys.size(); ++row) {
      const float ratio = std::max(lengths_[row] / median, is_by_direction_ ? 1e-6F : 1);
      const auto shell = static_cast<std::uint64_t>(std::ilogb(ratio) + 129) / 2;
      keys[row] = {(shell << 32) + hashed.state.codes[row * tables], row};
    }
    std::ranges::sort(keys);

    const std::size_t usual = keys.size() / lists_;
    const bool is_learned = hashed.options.hasher.template target<learned_buckets>() != nullptr;
    ragged_rows<std::uint32_t> made;
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const std::size_t size = at - made.starts.back();
      const std::uint64_t key = keys[at].first;
      const std::size_t least = is_learned && key >> 32 == middle ? 1 : usual / 2;
      if (size > 0 && (size == most_rows || key >> 32 != keys[at - 1].first >> 32 ||
                       (key != keys[at - 1].first && size >= least))) {
        made.end_row();
      }
      made.values.push_back(keys[at].second);
    }
    made.end_row();
    return made;
  }

 private:
  /// Writes the point of a row, before its rotation, and returns its length.
  float centre(std::size_t row, float* point, worker& done) const {
    const float* const vector = source_->floats(row, point);
    space_->centre(done.set, vector, point);
    done.count_sums(2 * space_->cols);
    return std::sqrt(dispatch(
        done.set, [&](auto target) { return dot_product(target, point, point, space_->width()); }));
  }

  void learn(std::size_t iterations) {
    constexpr std::size_t rows_a_bucket = 24;
    const std::size_t rows = source_->rows;
    random_engine engine{hashed.options.seed, 2};
    const std::vector<std::uint32_t> drawn = draw_rows(rows, rows_a_bucket * lists_, engine);
    // Among many centroids, a point is compared only with those of its nearest cells.
    const kmeans::any_assigner assigner =
        lists_ > 640 ? kmeans::any_assigner{kmeans::two_level{.probes = 6}} : kmeans::lloyd{};
    const std::vector<double> fitted = fit_centroids(
        drawn.size(), space_->cols,
        [&](std::size_t at, float* point) { centre(drawn[at], point, run_->workers[0]); },
        {.clusters = lists_,
         .max_iterations = iterations,
         .seed = engine(),
         .spherical = is_by_direction_},
        assigner, *run_);
    hashed.state.parameters.assign(fitted.begin(), fitted.end());
    hashed.state.changes.assign(rows, 0);
    hashed.state.codes.resize(rows);

    const matrix_view<const double> centroids{fitted, space_->cols};
    const std::size_t blocks = std::max<std::size_t>(rows / (16 * centroids.rows()), 1);
    std::vector<padded_matrix<float>> rooms(run_->concurrency());
    for_each_block_watched(
        *run_, "vectors placed", rows, divide_up(rows, blocks), [&](context::block part) {
          padded_matrix<float>& some = rooms[part.worker];
          // k-means takes no fewer points than centroids, so a short block repeats its last.
          some.reshape(std::max(part.size, centroids.rows()), space_->cols);
          for (std::size_t at = 0; at < some.rows(); ++at) {
            const std::size_t row = part.first + std::min(at, part.size - 1);
            lengths_[row] = centre(row, some[at], run_->workers[part.worker]);
          }
          const kmeans::result placed =
              kmeans::fit(some.view(), {.clusters = centroids.rows(), .max_iterations = 0},
                          kmeans::given_centroids{centroids}, assigner, run_->alone());
          std::copy_n(placed.labels.begin(), part.size, &hashed.state.codes[part.first]);
        });
  }

  /// Our hashers of dense vectors are shown the points. Others may heed zeros, or the user's units.
  void hash() {
    const any_hasher& family = hashed.options.hasher;
    const bool centres = family.target<simhash>() != nullptr || family.target<wta>() != nullptr ||
                         family.target<cross_polytope>() != nullptr;
    const std::size_t cols = space_->cols;
    vector_rows rows{source_->rows, cols, [&](std::size_t row, float* spare) {
                       worker ignored{run_->alone()};
                       lengths_[row] = centre(row, spare, ignored);
                       if (!centres) {
                         std::memmove(spare, source_->floats(row, spare), cols * sizeof(float));
                       }
                       return spare;
                     }};
    hashed.refresh(rows, 0, *run_);
  }

  const row_source* source_;
  const vector_space* space_;
  counted_context* run_;
  std::size_t lists_;
  bool is_by_direction_;
  std::vector<float> lengths_;
};

}  // namespace memwall::hashing::detail
