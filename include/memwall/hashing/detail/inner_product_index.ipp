#pragma once

#include <memwall/hashing/detail/build/builder.hpp>
#include <memwall/hashing/detail/search/find_matches.hpp>
#include <memwall/hashing/inner_product_index.hpp>

namespace memwall::hashing {

struct inner_product_index::contents {
  std::shared_ptr<detail::index_contents> vectors;
  detail::row_index<> tables;
  std::vector<const char*> starts{};          ///< Of each vector, by its id.
  std::vector<std::uint32_t> ids_in_order{};  ///< As the vectors lie, so that a scan streams them.

  /// The vectors, for the searcher of floats. Those that follow a row serve as its padding, since
  /// they are finite and meet a query's zeros.
  [[nodiscard]] detail::vector_rows rows(detail::simd::isa set) const {
    const detail::vector_space& space = vectors->space;
    const char* const end = starts[ids_in_order.back()] + (space.cols * size_of(space.type));
    return {starts.size(), space.cols, [this, &space, set, end](std::size_t row, float* spare) {
              const float* const values =
                  as_floats(set, space.type, starts[row], space.cols, spare);
              if (values != spare && starts[row] + (space.width() * sizeof(float)) > end) {
                return static_cast<const float*>(
                    std::memcpy(spare, values, space.cols * sizeof(float)));
              }
              return values;
            }};
  }
};

MEMWALL_LAZY_DECL
void inner_product_index::build(matrix_view<const float> vectors, const index_options& settings,
                                const context& run) {
  detail::require_within("hashing::inner_product_index: rows", size_, 1, none - 1);
  auto [built, tables] = detail::build_index(
      detail::any_matrix{vectors},
      {.metric = metric::inner_product, .partition = settings.hasher, .seed = settings.seed},
      settings, run);
  tables.restore();
  contents made{std::move(built), std::move(tables), std::vector<const char*>(size_)};
  const detail::index_contents& index = *made.vectors;
  index.for_each_place([&](detail::row_place place) {
    made.ids_in_order.push_back(static_cast<std::uint32_t>(index.id_at(place)));
    made.starts[made.ids_in_order.back()] =
        index.lists[place.list].read(index.format, detail::vectors_section, place.row);
  });
  contents_ = std::make_shared<const contents>(std::move(made));
}

MEMWALL_LAZY_DECL
neighbours inner_product_index::find(matrix_view<const float> queries, std::size_t top,
                                     const retrieval* how, const context& run) const {
  detail::require_within("hashing::inner_product_index: top", top, 1, size_);
  const detail::index_contents& index = *contents_->vectors;
  const detail::any_matrix given{queries};
  if (how != nullptr && *how == retrieval{} && contents_->tables.options.capacity == 0) {
    matches found = detail::find_matches(index, given, {.top = top}, {}, run);
    return {top, {found.ids.begin(), found.ids.end()}, std::move(found.scores)};
  }
  const detail::vector_rows rows = contents_->rows(run.detail_isa());
  const detail::search_request asked{.vectors = &rows,
                                     .index = how != nullptr ? &contents_->tables : nullptr,
                                     .top = top,
                                     .how = how != nullptr ? *how : retrieval{},
                                     .fills_lists = true,
                                     .unit = "queries",
                                     .among{size_, contents_->ids_in_order.data()}};
  detail::check(asked.how);
  detail::check_columns(run, "queries", queries.cols(), dimensions_);
  detail::counted_context counted{run};
  neighbours found = search_all(asked, queries.rows(), counted, [&](auto part, auto& copies) {
    copies.copy_from(queries.row_range(part.first, part.size));
    for (std::size_t row = 0; row < part.size; ++row) {
      detail::check_row(run, "queries", part.first + row, {copies[row], dimensions_});
    }
    detail::worker& done = counted.workers[part.worker];
    done.touch(queries.data(), copies.size_in_bytes(), detail::use::read, part.first);
    done.touch_rows(copies, detail::use::write);
  });
  counted.report(size_ * dimensions_ * sizeof(float));
  return found;
}

}  // namespace memwall::hashing
