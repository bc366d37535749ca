#pragma once

// Adding and removing vectors. All that can fail comes before the first change.

#include <memwall/hashing/detail/build/strays.hpp>

namespace memwall::hashing::detail {

template <class...>
class index_change {
 public:
  /// Checks the ids. Those of `removed` must be in the index, and `added` may have them again.
  index_change(index_contents& index, std::span<const std::uint64_t> removed, row_source added,
               counted_context& run)
      : index_{&index},
        places_{&index.all_places()},
        removed_{removed},
        added_{std::move(added)},
        run_{&run} {
    for (const std::uint64_t id : removed) {
      if (!places_->contains(id)) {
        fail(run.caller(), ": id ", id, " is not in the index");
      }
    }
    for (std::size_t row = 0; removed.empty() && row < added_.rows; ++row) {
      if (places_->contains(added_.id(row))) {
        fail(run.caller(), ": id ", added_.id(row), " is already in the index; use update()");
      }
    }
  }

  /// Changes the index, or else returns a new one. That is once half as many vectors have changed
  /// as it was built from, so that its buckets follow the data at a constant cost for each change.
  std::shared_ptr<index_contents> apply() {
    const std::size_t count = std::max(removed_.size(), added_.rows);
    const bool fits_space = check_added();
    if (count > 0 && (!fits_space || index_->lists.empty() ||
                      index_->changes_since_built + count > index_->size_when_built / 2)) {
      return rebuilt();
    }
    change_in_place();
    settle_strays(*index_, *run_);
    leave_shared_memory();
    index_->changes_since_built += count;
    if (index_->changes_since_calibrated += count;
        20 * index_->changes_since_calibrated > index_->size) {
      index_->changes_since_calibrated = 0;
      index_->plans.clear();
    }
    return nullptr;
  }

 private:
  /// Returns whether each vector has a place in the index's space, and its type.
  [[nodiscard]] bool check_added() const {
    const vector_space& space = index_->space;
    std::vector<float> spare(space.width());
    std::vector<float> point(space.width());
    bool fits = true;
    for (std::size_t row = 0; row < added_.rows; ++row) {
      const std::span values{added_.floats(row, spare.data()), space.cols};
      check_row(*run_, "vectors", row, values);
      fits = fits && (!index_->format.has(vectors_section) ||
                      narrow_row(run_->detail_isa(), space.type, values,
                                 reinterpret_cast<char*>(point.data())));
      space.centre(run_->detail_isa(), values.data(), point.data());
      const float most = greatest_magnitude(run_->detail_isa(), point.data(), point.size());
      fits = fits && is_finite(most) && most <= vector_space::most_coordinate;
    }
    return fits;
  }

  [[nodiscard]] std::shared_ptr<index_contents> rebuilt() const {
    const index_contents& old = *index_;
    const std::unordered_set<std::uint64_t> gone(removed_.begin(), removed_.end());
    std::vector<row_place> kept;
    old.for_each_place([&](row_place place) {
      if (!gone.contains(old.id_at(place))) {
        kept.push_back(place);
      }
    });
    const std::size_t count = kept.size();
    const auto floats = [&](std::size_t row, float* spare) {
      return row < count ? old.vector_at(run_->detail_isa(), kept[row], spare)
                         : added_.floats(row - count, spare);
    };
    const auto prefetch = [&](std::size_t row) {
      return row < count ? old.format.units[vectors_section] : added_.prefetch(row - count);
    };
    const auto id = [&](std::size_t row) {
      return row < count ? old.id_at(kept[row]) : added_.id(row - count);
    };
    auto made = std::make_shared<index_contents>();
    made->partition = old.partition;
    made->asked_code = old.asked_code;
    made->names = old.names;
    made->seed = old.seed;
    made->fitted_queries = old.fitted_queries;
    made->space = {.metric = old.space.metric, .cols = old.space.cols};
    const row_source all{count + added_.rows, floats, id, prefetch};
    builder<>{*made, all, *run_}.build(old.format.has(vectors_section));
    return made;
  }

  /// The list whose points are most like `point`, which is rotated; or `none` if it is a stray.
  std::uint32_t list_for(const float* point, float* centre, std::vector<float>& products,
                         aligned_vector<std::int16_t>& shorts, worker& done) const {
    const list_centres& centres = index_->centres;
    const std::size_t width = centres.width;
    const float step = dispatch(done.set, [&](auto target) {
      const float made = quantise_query(target, point, width, shorts.data());
      int8_products(target, centres.rounded.data(), products.size(), shorts.data(), width,
                    products.data());
      return made;
    });
    done.touch(centres.rounded.data(), centres.rounded.size());
    done.count_vectors((centres.size() + 100) * width / 8);
    const double length = std::sqrt(precise_product(done.set, point, point, width)) + 1e-30;
    std::pair<double, std::uint32_t> best{-1e300, none};
    for (std::uint32_t list = 0; list + (index_->has_strays ? 1U : 0U) < centres.size(); ++list) {
      const double product =
          centres.is_tight(list)
              ? precise_product(done.set, point, centres.tight[list].data(), width)
              : double{products[list]} * step * centres.step[list];
      double likeness = product - (double{centres.length[list]} * centres.length[list] / 2);
      if (index_->is_by_direction) {  // The cosine, less a penalty for another shell.
        const double ratio = std::min<double>(length, centres.radius[list]) /
                             std::max<double>(length, centres.radius[list]);
        likeness = (product * centres.per_length[list] / length) - (4 * std::max(0.5 - ratio, 0.0));
      }
      best = likeness > best.first ? std::pair{likeness, list} : best;
    }
    if (best.second == none) {
      return none;
    }
    centres.copy(best.second, centre);
    const float square = dispatch(
        done.set, [&](auto target) { return squared_distance(target, point, centre, width); });
    return is_stray(centres, best.second, square) ? none : best.second;
  }

  /// Writes the point of an added row, and returns its floats and whether it is a cosine's zero.
  std::pair<const float*, bool> point_of(std::size_t row, padded_matrix<float>& room) const {
    const float* const vector = added_.floats(row, room[0]);
    const bool is_zero = index_->space.centre(run_->detail_isa(), vector, room[1]);
    index_->space.rotate(run_->detail_isa(), room[1]);
    return {vector, is_zero};
  }

  void change_in_place() {
    const list_format& format = index_->format;
    std::vector<std::uint32_t> homes(added_.rows);
    for_each_block_watched(*run_, "vectors placed", homes.size(), 256, [&](context::block part) {
      padded_matrix<float> room{2, format.width};
      std::vector<float> products(round_up(index_->lists.size(), 4));
      aligned_vector<std::int16_t> shorts(format.width + 16);
      for (std::size_t row = part.first; row < part.end(); ++row) {
        point_of(row, room);
        homes[row] = list_for(room[1], room[0], products, shorts, run_->workers[part.worker]);
      }
    });
    index_->spares.reset();  // Only now, since the observer may have searched.
    std::map<std::uint32_t, std::vector<std::uint32_t>> arrivals;
    padded_matrix<float> room{2, format.width};
    for (std::uint32_t row = 0; row < homes.size(); ++row) {
      if (homes[row] == none && !index_->has_strays) {
        point_of(row, room);
        open_list_of_strays(*index_, room[1]);
      }
      arrivals[std::min(homes[row], static_cast<std::uint32_t>(index_->lists.size() - 1))]
          .push_back(row);
    }
    std::unordered_map<std::uint64_t, row_place> new_places;
    for (const auto& [list, rows] : arrivals) {
      make_writable(format, index_->lists[list], rows.size());
      for (const std::uint32_t row : rows) {
        new_places.emplace(added_.id(row), row_place{});
      }
    }
    for (const std::uint64_t id : removed_) {
      make_writable(format, index_->lists[places_->at(id).list], 0);
    }
    list_encoder encoder{index_->space, format, run_->detail_isa()};
    places_->merge(new_places);

    for (const std::uint64_t id : removed_) {
      remove(id);
    }
    for (const auto& [list, rows] : arrivals) {
      encoder.start(index_->centres, list);
      for (const std::uint32_t row : rows) {
        append(row, list, encoder, room);
      }
    }
  }

  /// The block in which the lists were built lives while any lies in it. Once a tenth have moved
  /// out, the rest follow. Those in a file stay there.
  void leave_shared_memory() {
    std::vector<vector_list>& lists = index_->lists;
    if (10 * std::ranges::count_if(lists, &vector_list::room) > std::ssize(lists)) {
      for (vector_list& list : lists) {
        if (!list.held->is_file()) {
          make_writable(index_->format, list, 0);
        }
      }
    }
  }

  void remove(std::uint64_t id) {
    const row_place place = places_->at(id);
    vector_list& list = index_->lists[place.list];
    places_->at(list.id(index_->format, list.size - 1)) = place;
    remove_row(index_->format, list, place.row);
    if (added_.rows == 0) {
      places_->erase(id);
    }
    --index_->size;
  }

  void append(std::size_t row, std::uint32_t number, list_encoder& encoder,
              padded_matrix<float>& room) {
    const list_format& format = index_->format;
    vector_list& list = index_->lists[number];
    const auto [vector, is_zero] = point_of(row, room);
    if (format.has(vectors_section)) {
      narrow_row(run_->detail_isa(), index_->space.type, {vector, index_->space.cols},
                 list.write(format, vectors_section, list.size));
    }
    encoder.encode(list, list.size, room[1], is_zero, added_.id(row));
    run_->workers[0].touch(list.starts[int8_section],
                           index_->stored_bytes(true) / (index_->size + 1), use::stored_write,
                           list.size);
    places_->at(added_.id(row)) = {number, static_cast<std::uint32_t>(list.size)};
    list_centres& centres = index_->centres;
    const auto before = static_cast<float>(list.size++);
    centres.spread[number] = std::sqrt(((centres.spread[number] * centres.spread[number] * before) +
                                        encoder.squared_residual(room[1])) /
                                       (before + 1));
    centres.radius[number] = std::hypot(centres.length[number], centres.spread[number]);
    ++index_->size;
  }

  index_contents* index_;
  std::unordered_map<std::uint64_t, row_place>* places_;
  std::span<const std::uint64_t> removed_;
  row_source added_;
  counted_context* run_;
};

}  // namespace memwall::hashing::detail
