#pragma once

// An added vector that is unlike those of every list, as when a new topic arrives, would not be
// found in any of them. Such strays wait in a list that every query scans, until there are enough
// of them to be clustered into lists of their own.

#include <memwall/hashing/detail/build/builder.hpp>

namespace memwall::hashing::detail {

/// Whether a point is a stray, if its squared distance from the centre of its best list is
/// `square`.
inline bool is_stray(const list_centres& centres, std::size_t list, double square) noexcept {
  return square > 1.4 * centres.spread[list] * centres.spread[list];
}

/// Adds an empty list for strays. `point` is the first of them.
template <class...>
void open_list_of_strays(index_contents& index, const float* point) {
  list_centres own{1, index.format.width};
  own.set(0, point, 0, index.space);
  list_centres all = index.centres.joined(index.lists.size(), own);
  vector_list list;
  make_writable(index.format, list, 0);
  index.lists.push_back(std::move(list));
  index.centres = std::move(all);
  index.has_strays = true;
}

/// Gives the strays lists of their own, once they are a two-hundredth of the index.
template <class...>
void settle_strays(index_contents& index, const context& run) {
  constexpr std::size_t least_strays = 256;
  const std::size_t count = index.has_strays ? index.lists.back().size : 0;
  if (count < std::max(least_strays, index.size / 200)) {
    return;
  }
  const auto last = static_cast<std::uint32_t>(index.lists.size() - 1);
  const auto place = [last](std::size_t row) {
    return row_place{last, static_cast<std::uint32_t>(row)};
  };
  const row_source strays{count,
                          [&](std::size_t row, float* spare) {
                            return index.vector_at(run.detail_isa(), place(row), spare);
                          },
                          [&](std::size_t row) { return index.id_at(place(row)); },
                          [](std::size_t /*row*/) { return std::size_t{0}; }};
  index_contents made;
  made.seed = index.seed;
  made.space = index.space;
  made.format = index.format;
  made.is_by_direction = index.is_by_direction;
  counted_context alone{run.alone()};  // The change is made, so nothing may cancel it.
  builder<>{made, strays, alone}.build_lists(
      std::clamp<std::size_t>(2 * count * last / index.size, 4, count / 16));

  list_centres centres = index.centres.joined(last, made.centres);
  index.lists.reserve(last + made.lists.size());
  index.centres = std::move(centres);
  index.lists.pop_back();
  index.lists.insert(index.lists.end(), made.lists.begin(), made.lists.end());
  made.for_each_place(
      [&](row_place at) { index.places.at(made.id_at(at)) = {last + at.list, at.row}; });
  index.has_strays = false;
  index.plans.clear();
}

}  // namespace memwall::hashing::detail
