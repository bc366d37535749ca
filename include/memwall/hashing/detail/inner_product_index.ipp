#pragma once

#include <memwall/hashing/detail/build/builder.hpp>
#include <memwall/hashing/detail/search/find_matches.hpp>
#include <memwall/hashing/inner_product_index.hpp>

namespace memwall::hashing {

struct inner_product_index::contents {
  std::shared_ptr<detail::index_contents> vectors;
  detail::row_index<> tables;
  std::vector<const void*> starts{};          ///< Of each vector, by its id.
  std::vector<std::uint32_t> ids_in_order{};  ///< As the vectors lie, so that a scan streams them.
  detail::padded_matrix<float> last_rows{};

  /// The floats that follow a vector serve as its padding, since they are finite and meet a query's
  /// zeros. The last few vectors have none, and are copied.
  void find_starts() {
    const detail::index_contents& index = *vectors;
    starts.resize(index.size);
    index.for_each_place([&](detail::row_place place) {
      ids_in_order.push_back(static_cast<std::uint32_t>(index.id_at(place)));
      starts[ids_in_order.back()] =
          index.lists[place.list].read(index.format, detail::vectors_section, place.row);
    });
    const std::size_t cols = index.space.cols;
    const std::size_t unpadded = std::min(index.size, (index.space.width() - 1) / cols);
    last_rows.reshape(index.space.type == detail::element::float32 ? unpadded : 0, cols);
    for (std::size_t row = 0; row < last_rows.rows(); ++row) {
      const void*& start = starts[ids_in_order[index.size - 1 - row]];
      start = std::memcpy(last_rows[row], start, cols * sizeof(float));
    }
  }

  [[nodiscard]] detail::vector_rows rows(detail::simd::isa set) const {
    const detail::vector_space& space = vectors->space;
    detail::vector_rows lent{starts.size(), space.cols, [this, set](std::size_t row, float* spare) {
                               return as_floats(set, vectors->space.type,
                                                static_cast<const char*>(starts[row]),
                                                vectors->space.cols, spare);
                             }};
    lent.borrowed_starts = space.type == detail::element::float32 ? starts.data() : nullptr;
    return lent;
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
  auto made = std::make_shared<contents>(contents{std::move(built), std::move(tables)});
  made->find_starts();
  contents_ = std::move(made);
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
