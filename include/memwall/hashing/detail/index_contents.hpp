#pragma once

#include <map>
#include <memwall/core/detail/system/clock.hpp>
#include <memwall/core/detail/system/mutex.hpp>
#include <memwall/hashing/detail/code/list_centres.hpp>
#include <memwall/hashing/detail/code/vector_list.hpp>
#include <memwall/hashing/detail/search/search_plan.hpp>
#include <memwall/hashing/families.hpp>
#include <unordered_map>

namespace memwall::hashing::detail {

/// A search's scratch, in a chain of those that no call is using.
struct spare_scratch {
  std::unique_ptr<spare_scratch> next;

  virtual ~spare_scratch() = default;
};

/// All that a `vector_index` holds.
struct index_contents {
  mutable memwall::detail::mutex lock;

  any_hasher partition;
  std::uint64_t seed = 0;
  std::vector<std::string> names;
  std::vector<float> fitted_queries;  ///< The user's sample, row after row, or none.

  vector_space space;
  list_format format;
  list_centres centres;
  std::vector<vector_list> lists;
  code asked_code = code::automatic;
  bool is_by_direction = true;  ///< Whether a list's points share a direction, or else a place.
  /// Whether the last list holds added vectors that suited no other. Every query scans it.
  bool has_strays = false;

  std::size_t size = 0;
  std::size_t size_when_built = 0;
  std::size_t changes_since_built = 0;
  std::size_t changes_since_calibrated = 0;

  // Each of these is made when it is first needed, under the lock.
  mutable std::map<std::size_t, plans_by_recall> plans;  ///< By `top`.
  mutable std::unordered_map<std::uint64_t, row_place> places;
  mutable std::unique_ptr<spare_scratch> spares;  ///< They suit the lists as they are.

  [[nodiscard]] std::uint64_t id_at(row_place place) const {
    return lists[place.list].id(format, place.row);
  }

  /// The vector as floats, or else its estimate from int8. `spare` has `space.width()` elements.
  template <class...>
  const float* vector_at(simd::isa set, row_place place, float* spare) const {
    const vector_list& list = lists[place.list];
    if (format.has(vectors_section)) {
      return as_floats(set, space.type, list.read(format, vectors_section, place.row), space.cols,
                       spare);
    }
    const char* const bytes = list.read(format, int8_section, place.row);
    int8_header header{};
    std::memcpy(&header, bytes, sizeof header);
    centres.copy(place.list, spare);
    dispatch(set, [&](auto target) {
      add_int8(target, reinterpret_cast<const std::int8_t*>(bytes + sizeof header), header.step,
               spare, format.width);
    });
    space.restore(set, spare);
    return spare;
  }

  /// Whether the vectors, kept or decoded, rank better than the int8 scores. The error of a decoded
  /// vector's distance shrinks with that distance, but that of its product does not.
  [[nodiscard]] bool ranks_by_vectors() const noexcept {
    return format.has(vectors_section) || space.metric != metric::inner_product;
  }

  void for_each_place(const auto& visit) const {
    for (std::uint32_t list = 0; list < lists.size(); ++list) {
      for (std::uint32_t row = 0; row < lists[list].size; ++row) {
        visit(row_place{list, row});
      }
    }
  }

  /// `places`, complete.
  template <class...>
  std::unordered_map<std::uint64_t, row_place>& all_places() const {
    const memwall::detail::mutex::lock held{lock};
    if (places.empty()) {
      std::unordered_map<std::uint64_t, row_place> made(size);
      for_each_place([&](row_place place) { made.emplace(id_at(place), place); });
      if (made.size() != size) {
        fail<file_error>("hashing::vector_index: its file is malformed: it has an id twice");
      }
      places = std::move(made);
    }
    return places;
  }

  [[nodiscard]] pool_sizes section_bytes() const noexcept {
    pool_sizes sizes{};
    for (const section part : all_sections) {
      sizes[part] = format.bytes_of(part, size);
    }
    return sizes;
  }

  /// Of the codes alone, or with the vectors.
  [[nodiscard]] std::uint64_t stored_bytes(bool with_vectors) const noexcept {
    return (size * (format.units[int8_section] + format.units[ids_section] +
                    (with_vectors ? format.units[vectors_section] : 0))) +
           format.bytes_of(signs_section, size);
  }
};

/// Calls `body` as `for_each_block` does, and tells the observer between rounds of blocks. Those
/// grow until they take about a twentieth of a second, or a thirtieth of the work.
inline void for_each_block_watched(const context& run, std::string_view unit, std::size_t count,
                                   std::size_t block_size,
                                   memwall::detail::function_ref<void(context::block)> body) {
  const std::size_t least = 4 * block_size * run.concurrency();
  for (std::size_t done = 0, round = least; done < count;) {
    const std::size_t amount = std::min(round, count - done);
    const bool may_grow = round < count / 32;
    const std::int64_t start = may_grow ? memwall::detail::monotonic_nanoseconds() : 0;
    run.for_each_block(amount, block_size, [&](context::block part) {
      body({done + part.first, part.size, part.worker});
    });
    done += amount;
    if (may_grow && memwall::detail::monotonic_nanoseconds() - start < 25'000'000) {
      round *= 2;
    }
    if (!run.notify({unit, done, count})) {
      fail<cancelled>(run.caller(), ": cancelled by its observer");
    }
  }
}

}  // namespace memwall::hashing::detail
