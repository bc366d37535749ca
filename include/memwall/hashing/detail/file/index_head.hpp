#pragma once

// The head of a saved index, which is all but its lists. docs/file-formats.md has the layout.

#include <memwall/core/detail/archive.hpp>
#include <memwall/hashing/detail/build/layout_choice.hpp>
#include <memwall/hashing/detail/file/saved_hasher.hpp>

namespace memwall::hashing::detail {

using memwall::detail::archive_reader;
using memwall::detail::archive_writer;

template <class...>
void put_head(archive_writer& out, const index_contents& index) {
  const auto put_byte = [&](auto value) { out.put(static_cast<std::uint8_t>(value)); };
  put_byte(index.space.metric);
  put_byte(index.space.type);
  put_byte(index.asked_code);
  put_byte(index.format.scanned());
  put_byte(index.format.has(vectors_section));
  put_byte(index.is_by_direction);
  put_byte(index.has_strays);
  out.put(index.seed);
  out.put_counted<std::uint64_t>(numbers_of(index.partition));
  out.put(index.space.scale);
  out.put_counted<float>({index.space.shift.data(), index.space.cols});
  out.put_counted<float>(index.fitted_queries);
  for (const std::uint64_t count : {index.size_when_built, index.changes_since_built,
                                    index.changes_since_calibrated, index.lists.size()}) {
    out.put(count);
  }
  const list_centres& centres = index.centres;
  for (std::size_t list = 0; list < centres.size(); ++list) {
    out.put(static_cast<std::uint32_t>(index.lists[list].size));
    out.put(centres.spread[list]);
    out.put(centres.step[list]);
    if (centres.is_tight(list)) {
      out.put_all<float>(centres.tight[list]);
    } else {
      out.put_all<std::int8_t>({&centres.rounded[list * centres.width], centres.width});
    }
  }
  const memwall::detail::mutex::lock held{index.lock};
  out.put<std::uint64_t>(index.plans.size());
  for (const auto& [top, plans] : index.plans) {
    out.put<std::uint64_t>(top);
    for (const search_plan& plan : plans) {
      put_byte(plan.rule);
      out.put_all<float>(std::array{plan.allowance, plan.deviations, plan.shortest, plan.longest});
    }
  }
  out.put<std::uint64_t>(index.names.size());
  for (const std::string& name : index.names) {
    out.put_counted<char>(name);
  }
}

/// Reads a head into empty contents. The lists get their sizes, but no storage.
template <class...>
class head_reader {
 public:
  head_reader(archive_reader& in, index_contents& index) : in_{&in}, index_{&index} {}

  void read() {
    read_options();
    for (std::size_t* count : {&index_->size_when_built, &index_->changes_since_built,
                               &index_->changes_since_calibrated}) {
      *count = in_->get<std::uint64_t>();
    }
    read_lists();
    require(!index_->has_strays || !index_->lists.empty(), "it lacks its list of strays");
    for (auto left = in_->get<std::uint64_t>(); left > 0; --left) {
      for (search_plan& plan : index_->plans[in_->get<std::uint64_t>()]) {
        plan = {up_to(probe_rule::soft_angle), in_->get<float>(), in_->get<float>(),
                in_->get<float>(), in_->get<float>()};
      }
    }
    const auto names = in_->get<std::uint64_t>();
    require(names == 0 || names == index_->space.cols, "its names do not fit its dimensions");
    while (index_->names.size() < names) {
      const std::vector<char> name = in_->get_counted<char>();
      index_->names.emplace_back(name.begin(), name.end());
    }
    in_->expect_end();
  }

 private:
  void require(bool holds, const char* otherwise) const {
    if (!holds) {
      in_->refuse("is malformed: ", otherwise);
    }
  }

  template <class Choice>
  Choice up_to(Choice last) {
    const auto value = in_->get<std::uint8_t>();
    require(value <= static_cast<std::uint8_t>(last), "it names an unknown option");
    return static_cast<Choice>(value);
  }

  void read_options() {
    vector_space& space = index_->space;
    space.metric = up_to(metric::inner_product);
    space.type = up_to(element::int8);
    index_->asked_code = up_to(code::floats);
    const code scanned = up_to(code::floats);
    const bool keeps_vectors = up_to(true);
    index_->is_by_direction = up_to(true);
    index_->has_strays = up_to(true);
    index_->seed = in_->get<std::uint64_t>();
    index_->partition = hasher_from(in_->get_counted<std::uint64_t>());
    space.scale = in_->get<float>();
    const std::vector<float> shift = in_->get_counted<float>();
    space.cols = shift.size();
    index_->fitted_queries = in_->get_counted<float>();
    const std::size_t most_cols = scanned == code::sign_bits ? most_sign_dimensions : 1U << 24U;
    require(space.cols > 0 && space.cols <= most_cols && space.scale > 0 &&
                index_->fitted_queries.size() % space.cols == 0,
            "its dimensions or its scale are impossible");
    require(scanned != code::automatic && (keeps_vectors || scanned != code::floats) &&
                (index_->asked_code == code::automatic || index_->asked_code == scanned),
            "its options contradict each other");
    space.shift.assign(shift.begin(), shift.end());
    space.shift.resize(space.width());
    space.draw_rotation(index_->seed);
    index_->format = {space, scanned, keeps_vectors};
  }

  void read_lists() {
    const std::size_t width = index_->format.width;
    const auto count = in_->get<std::uint64_t>();
    in_->expect(count, 12 + width);
    // Neither a centre nor a residual can be longer than twice the longest point.
    const float longest = 4 * vector_space::most_coordinate * std::sqrt(static_cast<float>(width));
    list_centres& centres = index_->centres = {count, width};
    for (std::size_t list = 0; list < count; ++list) {
      index_->lists.push_back({.size = in_->get<std::uint32_t>()});
      index_->size += index_->lists.back().size;
      require(index_->size < none, "it has too many vectors");
      centres.spread[list] = in_->get<float>();
      centres.step[list] = in_->get<float>();
      if (centres.is_tight(list)) {
        centres.tight[list] = in_->get_all<float>(width);
      } else {
        in_->get_into(std::span{&centres.rounded[list * width], width});
      }
      centres.summarise(list, index_->space);
      require(centres.radius[list] <= longest, "a bucket lies beyond the space of its vectors");
    }
  }

  archive_reader* in_;
  index_contents* index_;
};

}  // namespace memwall::hashing::detail
