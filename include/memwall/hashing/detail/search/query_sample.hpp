#pragma once

#include <memwall/core/distributions.hpp>
#include <memwall/hashing/detail/search/query_search.hpp>
#include <unordered_set>

namespace memwall::hashing::detail {

/// A query with its true neighbours.
struct sample_query {
  std::vector<float> vector;
  std::optional<row_place> place{};  ///< If it is one of the index's own.
  std::vector<finalist> neighbours{};
  std::unique_ptr<query_point<>> query{};

  static std::size_t counted(std::size_t top) noexcept { return std::min<std::size_t>(top, 30); }

  /// Some of the best `top`, evenly spaced.
  void for_each_counted(std::size_t top, const auto& visit) const {
    for (std::size_t at = 0; at < counted(top); ++at) {
      visit(neighbours[((2 * at) + 1) * top / (2 * counted(top))]);
    }
  }

  [[nodiscard]] float floor(std::size_t top) const {
    return static_cast<float>(query->score_for(neighbours[top - 1].value));
  }
};

/// Draws the queries by which an index measures its recall.
template <class...>
class query_sample {
 public:
  /// Searches every list for the best `depth` of each query of the sample.
  query_sample(const index_contents& index, std::size_t depth, counted_context& run)
      : index_{&index}, run_{&run} {
    const std::size_t for_many = depth <= 1000 ? 400 : 100;
    draw_sample(depth <= 10 ? 1000 : for_many);
    search_each("sample queries", depth, {.deviations = 3},
                [](sample_query& own, auto& search, auto found) {
                  own.neighbours.assign(found.begin(), found.end());
                  own.query = std::make_unique<query_point<>>(search.query());
                });
    std::erase_if(samples_, [&](const sample_query& own) { return own.neighbours.size() < depth; });
  }

  [[nodiscard]] std::span<const sample_query> queries() const noexcept { return samples_; }

  /// The share of the best `top` that a search by `plan` really misses, plus two standard errors.
  [[nodiscard]] double most_misses_of(const search_plan& plan, std::size_t top) {
    std::atomic<std::size_t> missed = 0;
    std::atomic<std::size_t> squares = 0;
    search_each(
        "trial queries", top, plan, [&](const sample_query& own, auto& /*search*/, auto found) {
          const auto is_worse = [&](const finalist& each) {
            return each.value < own.neighbours[top - 1].value;
          };
          const auto count = static_cast<std::size_t>(std::ranges::count_if(found, is_worse));
          missed += count;
          squares += count * count;
        });
    const auto queries = static_cast<double>(samples_.size());
    const auto all = static_cast<double>(missed);
    const double variance = std::max(static_cast<double>(squares) - (all * all / queries), 0.0);
    return (all + (2 * std::sqrt(variance))) / (static_cast<double>(top) * queries);
  }

 private:
  /// Calls `take(query, search, found)`, on any thread, for each query that has a place in the
  /// space.
  void search_each(const char* unit, std::size_t top, const search_plan& plan, const auto& take) {
    per_worker<query_search<>> searches{*index_, *run_};
    for_each_block_watched(*run_, unit, samples_.size(), 4, [&](context::block part) {
      query_search<>& search = searches[part.worker];
      std::vector<float> spare(index_->space.width());
      for (sample_query& own : std::span{samples_}.subspan(part.first, part.size)) {
        run_->workers[part.worker].sample(static_cast<std::size_t>(&own - samples_.data()));
        const std::function<bool(row_place)> leaves_out = [&](row_place other) {
          return is_twin(own, index_->vector_at(run_->detail_isa(), other, spare.data()));
        };
        const query_request asked{
            .scan = {.top = top}, .plan = plan, .leaves_out = own.place ? &leaves_out : nullptr};
        if (own.query || search.query().set(own.vector.data())) {
          take(own, search, search.find(own.vector.data(), asked));
        }
      }
    });
  }

  /// The user's queries, or else distinct vectors of the index.
  void draw_sample(std::size_t count) {
    const std::size_t cols = index_->space.cols;
    const std::vector<float>& fitted = index_->fitted_queries;
    for (std::size_t at = 0; at < std::min(fitted.size(), count * cols); at += cols) {
      samples_.push_back({{&fitted[at], &fitted[at] + cols}});
    }
    std::vector<std::size_t> ends;
    ends.reserve(index_->lists.size());
    for (const vector_list& list : index_->lists) {
      ends.push_back((ends.empty() ? 0 : ends.back()) + list.size);
    }
    random_engine engine{index_->seed, 3};
    std::vector<float> spare(index_->space.width());
    std::unordered_set<std::size_t> seen;
    for (std::size_t tries = 0; fitted.empty() && samples_.size() < count && tries < 20 * count;
         ++tries) {
      const std::size_t number = uniform_below(engine, index_->size);
      const auto end = std::ranges::upper_bound(ends, number);
      const row_place place{static_cast<std::uint32_t>(end - ends.begin()),
                            static_cast<std::uint32_t>(*end - number - 1)};
      const float* const vector = index_->vector_at(run_->detail_isa(), place, spare.data());
      const std::string_view bytes{reinterpret_cast<const char*>(vector), cols * sizeof(float)};
      if (seen.insert(std::hash<std::string_view>{}(bytes)).second) {
        samples_.push_back({{vector, vector + cols}, place});
      }
    }
  }

  /// Whether `other` is the sample's own vector, or far nearer to it than the rest of its list is.
  /// Copies of a vector, exact or not, would make it an easier query than a new one.
  [[nodiscard]] bool is_twin(const sample_query& own, const float* other) const {
    const vector_space& space = index_->space;
    const simd::isa set = run_->detail_isa();
    const float* const vector = own.vector.data();
    const double near =
        index_->centres.spread[own.place.value_or(row_place{}).list] / 4 / double{space.scale};
    if (space.metric == metric::cosine) {
      const double lengths = std::sqrt(precise_product(set, vector, vector, space.cols)) *
                             std::sqrt(precise_product(set, other, other, space.cols));
      return precise_product(set, vector, other, space.cols) >
             (1 - (near * near / 2) - 1e-14) * lengths;
    }
    return dispatch(set, [&](auto target) {
      return exact_squared_distance(target, vector, other, space.cols) <= near * near;
    });
  }

  const index_contents* index_;
  counted_context* run_;
  std::vector<sample_query> samples_;
};

}  // namespace memwall::hashing::detail
