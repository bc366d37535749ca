#pragma once

// Searches the vectors as floats, by the matrix products that a network's tables use: among all of
// them, or among those that tables give.

#include <memwall/hashing/detail/index/searcher.hpp>
#include <memwall/hashing/detail/search/query_search.hpp>

namespace memwall::hashing::detail {

/// The true answers of many queries. Products of points in floats pick a few more than the best,
/// and exact values rank those. Where rounding may have hidden one, that query meets every vector.
template <class...>
class exact_scan {
 public:
  exact_scan(const index_contents& index, const query_request& asked, counted_context& run)
      : index_{&index}, asked_{&asked}, run_{&run}, searches_{index, run} {
    places_.reserve(index.size);
    index.for_each_place([&](row_place place) {
      if (asked.scan.filter == nullptr || (*asked.scan.filter)(index.id_at(place))) {
        places_.push_back(place);
      }
    });
  }

  /// Calls `answer(query, finalists)` on any thread.
  void run(matrix_view<const float> queries, const auto& answer) {
    const std::size_t cols = index_->space.cols;
    const vector_rows rows{places_.size(), cols + 1, [&](std::size_t row, float* spare) {
                             return point_at(places_[row], spare);
                           }};
    const search_request asked{
        .vectors = &rows,
        .top = std::clamp<std::size_t>(places_.size(), 1, asked_->scan.top + 16),
        .unit = "queries"};
    const neighbours picked =
        search_all(asked, queries.rows(), *run_, [&](auto part, auto& copies) {
          query_point<>& query = searches_[part.worker].query();
          for (std::size_t at = 0; at < part.size; ++at) {
            std::fill_n(copies[at], copies.stride(), 0.0F);
            if (query.set(&queries(part.first + at, 0))) {
              std::copy_n(query.point(), index_->space.width(), copies[at]);
              index_->space.rotation.inverse(std::span{copies[at], index_->space.width()});
              std::fill(copies[at] + cols, copies[at] + copies.stride(), 0.0F);
              copies[at][cols] = index_->space.metric == metric::inner_product ? 0 : 1;
            }
          }
        });
    run_->for_each_block(queries.rows(), 4, [&](context::block part) {
      for (std::size_t at = part.first; at < part.end(); ++at) {
        answer(at, confirm(searches_[part.worker], &queries(at, 0), picked, at));
      }
    });
  }

 private:
  /// The point before its rotation, and then minus half its square.
  const float* point_at(row_place place, float* to) const {
    const vector_space& space = index_->space;
    const simd::isa set = run_->detail_isa();
    const bool is_zero = space.centre(set, index_->vector_at(set, place, to), to);
    const float square =
        dispatch(set, [&](auto target) { return dot_product(target, to, to, space.width()); });
    std::fill(to + space.cols, to + round_up(space.cols + 1, simd::most_float_lanes), 0.0F);
    to[space.cols] = -(square + (is_zero ? space.scale * space.scale : 0)) / 2;
    return to;
  }

  std::span<const finalist> confirm(query_search<>& search, const float* vector,
                                    const neighbours& picked, std::size_t number) const {
    query_point<>& query = search.query();
    if (!query.set(vector) || places_.size() <= picked.top) {
      return search.find_among_all(*asked_);
    }
    std::vector<row_place> places;
    for (const std::uint32_t row : std::span{picked.ids}.subspan(number * picked.top, picked.top)) {
      places.push_back(places_[row]);
    }
    const std::span<const finalist> found = search.find_among(places, *asked_);
    const double floor = query.score_for(found.back().value);
    double best_left = picked.scores[((number + 1) * picked.top) - 1];
    const double noise = 1e-6 * std::sqrt(static_cast<double>(index_->space.cols) + 16);
    if (index_->space.metric == metric::inner_product) {
      best_left += noise * longest();
    } else {  // Only points that are about as near as the best could have been among them.
      const double length = query.length();
      const double both = (2 * length) + std::sqrt(std::max(-2 * floor, 0.0));
      const double misplaced = index_->space.metric == metric::cosine ? index_->space.scale : 0;
      best_left += (noise * both * (both + misplaced) / 4) - (length * length / 2);
    }
    return best_left < floor ? found : search.find_among_all(*asked_);
  }

  /// About the length of the longest point.
  [[nodiscard]] double longest() const noexcept {
    return *std::ranges::max_element(index_->centres.radius);
  }

  const index_contents* index_;
  const query_request* asked_;
  counted_context* run_;
  per_worker<query_search<>> searches_;
  std::vector<row_place> places_;
};

}  // namespace memwall::hashing::detail
