#pragma once

#include <memwall/hashing/detail/build/changes.hpp>
#include <memwall/hashing/detail/search/find_matches.hpp>
#include <memwall/hashing/vector_index.hpp>

namespace memwall::hashing {

MEMWALL_DECL std::size_t vector_index::size() const noexcept { return contents_->size; }
MEMWALL_DECL std::size_t vector_index::dimensions() const noexcept { return contents_->space.cols; }
MEMWALL_DECL metric vector_index::metric() const noexcept { return contents_->space.metric; }

MEMWALL_DECL const std::vector<std::string>& vector_index::names() const noexcept {
  return contents_->names;
}

MEMWALL_DECL index_layout vector_index::layout() const {
  const detail::index_contents& index = *contents_;
  std::size_t all = index.centres.size_in_bytes() + (index.lists.size() * sizeof(index.lists[0])) +
                    ((index.fitted_queries.size() + (3 * index.format.width)) * sizeof(float));
  std::unordered_set<const detail::storage*> counted;
  for (const detail::vector_list& list : index.lists) {
    all += counted.insert(list.held.get()).second ? list.held->size() : 0;
  }
  const memwall::detail::mutex::lock held{index.lock};
  // A node of the map of ids has a link, an id and a place, and there is a bucket for each.
  all += 32 * index.places.size();
  return {index.format.scanned(), index.lists.size(), index.format.has(detail::vectors_section),
          bytes{all}};
}

MEMWALL_LAZY_DECL bool vector_index::contains(std::uint64_t id) const {
  return contents_->all_places().contains(id);
}

MEMWALL_LAZY_DECL void vector_index::build(const detail::any_matrix& vectors,
                                           const vector_index_options& settings,
                                           const context& run) {
  contents_ = detail::build_index(vectors, settings, {}, run).first;
}

MEMWALL_LAZY_DECL matches vector_index::find(const detail::any_matrix& queries,
                                             const detail::search_goal& goal,
                                             const search_options& settings,
                                             const context& run) const {
  return detail::find_matches(*contents_, queries, goal, settings, run);
}

MEMWALL_LAZY_DECL void vector_index::fit(const detail::any_matrix& queries, const context& run) {
  detail::check_columns(run, "queries", queries.cols(), dimensions());
  const std::vector<float> all = detail::checked_copy(run, queries);
  random_engine engine{contents_->seed, 5};
  std::vector<std::uint32_t> drawn = detail::draw_rows(queries.rows(), 1000, engine);
  shuffle(engine, drawn);
  std::vector<float> sample;
  for (const std::uint32_t row : drawn) {
    sample.insert(sample.end(), &all[row * dimensions()], &all[row * dimensions()] + dimensions());
  }
  std::map<std::size_t, detail::plans_by_recall> plans;
  const auto exchange = [&] {
    contents_->fitted_queries.swap(sample);
    contents_->plans.swap(plans);
  };
  exchange();
  const auto undo = [&](const vector_index* /*unused*/) { exchange(); };
  std::unique_ptr<const vector_index, decltype(undo)> unless_done{this, undo};
  detail::counted_context counted{run};
  detail::plan_of(*contents_, 10, 0.5, counted);
  static_cast<void>(
      unless_done.release());  // NOLINT(bugprone-unused-return-value): it owns nothing
  counted.report(contents_->stored_bytes(true));
}

MEMWALL_LAZY_DECL void vector_index::change(const std::optional<detail::any_matrix>& vectors,
                                            std::span<const std::uint64_t> ids, bool removes_first,
                                            const context& run) {
  detail::check_ids(run, ids, vectors ? vectors->rows() : ids.size());
  detail::row_source added;
  if (vectors) {
    detail::check_columns(run, "vectors", vectors->cols(), dimensions());
    added = detail::source_of(*vectors, ids, run.detail_isa());
  }
  detail::counted_context counted{run};
  const auto removed = ids.first(removes_first ? ids.size() : 0);
  if (auto made = detail::index_change<>{*contents_, removed, added, counted}.apply()) {
    contents_ = std::move(made);
  }
  counted.report(contents_->stored_bytes(true));
}

}  // namespace memwall::hashing
