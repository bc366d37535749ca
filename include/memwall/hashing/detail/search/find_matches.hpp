#pragma once

#include <memwall/hashing/detail/build/row_source.hpp>
#include <memwall/hashing/detail/search/borrowed_search.hpp>
#include <memwall/hashing/detail/search/by_products.hpp>
#include <memwall/hashing/detail/search/calibration.hpp>

namespace memwall::hashing::detail {

inline void check_columns(const context& run, const char* name, std::size_t given,
                          std::size_t wanted) {
  if (given != wanted) {
    fail(run.caller(), ": the ", name, " have ", given, " columns; they must have ", wanted);
  }
}

/// The rows as floats, which are finite.
template <class...>
std::vector<float> checked_copy(const context& run, const any_matrix& queries) {
  const std::size_t cols = queries.cols();
  std::vector<float> all(queries.rows() * cols);
  for (std::size_t row = 0; row < queries.rows(); ++row) {
    float* const to = &all[row * cols];
    std::memmove(to, floats_of_row(run.detail_isa(), queries, row, to), cols * sizeof(float));
    check_row(run, "queries", row, {to, cols});
  }
  return all;
}

template <class...>
query_request request_for(const index_contents& index, const search_goal& goal,
                          const search_options& settings, counted_context& run) {
  if (!is_finite(settings.recall) || settings.recall <= 0 || settings.recall > 1) {
    fail(run.caller(), ": recall is ", settings.recall, "; it must be above 0, and at most 1");
  }
  query_request asked{.scan = {.top = std::min(goal.top, std::max<std::size_t>(index.size, 1)),
                               .keeps_ties = goal.radius.has_value(),
                               .filter = settings.filter ? &settings.filter : nullptr}};
  if (goal.radius) {
    const bool is_distance = index.space.metric == metric::euclidean;
    if (!is_finite(*goal.radius) || (is_distance && *goal.radius < 0)) {
      fail(run.caller(), ": radius is ", *goal.radius, "; it must be finite",
           is_distance ? ", and at least 0" : "");
    }
    // A score that a search has returned, as a float, is within a radius of itself.
    const double rounding = std::abs(*goal.radius) * 0x1p-24;
    const double reach = *goal.radius + (is_distance ? rounding : -rounding);
    asked.least_value = is_distance ? -reach * reach / 2 : reach;
    asked.scan.top = 10;  // It looks as widely as for so many, however small the radius.
  } else if (goal.top == 0) {
    fail(run.caller(), ": top is 0; it must be at least 1");
  }
  if (settings.recall < 1) {
    asked.plan = plan_of(index, asked.scan.top, 1 - settings.recall, run);
  }
  return asked;
}

/// A filter or a radius takes a query deeper among its neighbours than `top`, by an amount that
/// only the search can tell. It is then made again, by a plan for that depth. That plan is a wary
/// one, since the neighbours that count may be just the deepest, which are the most often missed.
template <class...>
std::span<const finalist> find_at_any_depth(const index_contents& index, query_search<>& search,
                                            const float* vector, query_request asked, double misses,
                                            const context& run) {
  constexpr std::size_t deepest_plan = 1000;
  std::span<const finalist> found = search.find(vector, asked);
  if (asked.scan.filter == nullptr && !asked.least_value) {
    return found;
  }
  for (std::size_t planned = asked.scan.top;
       asked.plan.rule != probe_rule::every_list && search.depth() > planned + (planned / 2);) {
    planned = calibrated_top(search.depth());
    counted_context alone{run.alone()};
    asked.plan =
        planned > deepest_plan ? search_plan{} : plan_of(index, planned, misses / 4, alone);
    found = search.find(vector, asked);
  }
  return found;
}

/// Adds one query's answer.
inline void append_answer(matches& to, metric by, std::span<const finalist> found,
                          const context& run) {
  to.ids.reserve(to.ends.empty() ? found.size() : 0);
  to.scores.reserve(to.ids.capacity());
  for (const finalist& each : found) {
    const double value =
        by == metric::euclidean ? std::sqrt(std::max(0.0, -2 * each.value)) : each.value;
    const auto score =
        static_cast<float>(by == metric::cosine ? std::clamp(value, -1.0, 1.0) : value);
    if (!is_finite(score)) {
      fail<numeric_error>(run.caller(), ": the score of vector ", each.id, " is ", score);
    }
    to.ids.push_back(each.id);
    to.scores.push_back(score);
  }
  to.ends.push_back(to.ids.size());
}

inline matches joined(std::vector<matches> parts) {
  matches all = parts.empty() ? matches{} : std::move(parts[0]);
  for (std::size_t at = 1; at < parts.size(); ++at) {
    for (const std::size_t end : parts[at].ends) {
      all.ends.push_back(all.ids.size() + end);
    }
    all.ids.insert(all.ids.end(), parts[at].ids.begin(), parts[at].ids.end());
    all.scores.insert(all.scores.end(), parts[at].scores.begin(), parts[at].scores.end());
  }
  return all;
}

template <class...>
matches find_matches(const index_contents& index, const any_matrix& queries,
                     const search_goal& goal, const search_options& settings, const context& run) {
  const std::size_t cols = index.space.cols;
  check_columns(run, "queries", queries.cols(), cols);
  counted_context counted{run};
  const query_request asked = request_for(index, goal, settings, counted);
  const bool is_exact = settings.recall == 1 || index.size == 0;
  const bool is_by_products = is_exact && !goal.radius && index.size > 0 && queries.rows() > 2;
  const std::size_t block = is_exact ? 1 : 16;
  std::vector<matches> parts(divide_up(queries.rows(), block));
  const auto answer = [&](std::size_t query, std::span<const finalist> found) {
    append_answer(parts[query / block], index.space.metric, found, run);
  };
  if (is_by_products) {
    const std::vector<float> all = checked_copy(run, queries);
    exact_scan<>{index, asked, counted}.run({all, cols}, answer);
  } else {
    const bool may_grow = goal.radius || asked.scan.top > 1000;
    std::vector<std::optional<borrowed_search<>>> searches(run.concurrency());
    for_each_block_watched(run, "queries", queries.rows(), block, [&](context::block part) {
      auto& slot = searches[part.worker];
      auto& own = slot ? *slot : slot.emplace(index, counted, part.worker, may_grow);
      query_search<>& search = own.search();
      worker& done = own.done();
      done.sample(part.first / block / 4);
      for (std::size_t row = part.first; row < part.end(); ++row) {
        const float* const vector = floats_of_row(done.set, queries, row, own.spare());
        check_row(run, "queries", row, {vector, cols});
        done.touch(&queries, cols * size_of(queries.type), use::read, row);
        if (is_exact) {
          search.query().set(vector);
        }
        answer(row, is_exact ? search.find_among_all(asked)
                             : find_at_any_depth(index, search, vector, asked, 1 - settings.recall,
                                                 run));
      }
    });
  }
  counted.report(index.stored_bytes(true), index.section_bytes());
  return joined(std::move(parts));
}

}  // namespace memwall::hashing::detail
