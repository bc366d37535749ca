#pragma once

// What makes a graph well formed.

#include <memwall/pebbling/detail/checks.hpp>

namespace memwall::pebbling::detail {

inline constexpr std::size_t most_graph_nodes = std::size_t{1} << 24;

inline bool is_operation(const node& one) noexcept { return !one.view_of && !one.output_of; }

inline std::uint64_t aligned(const graph& problem, bytes size) noexcept {
  const std::uint64_t below = problem.alignment.count() - 1;
  return (size.count() + below) & ~below;
}

template <class Graph>
class graph_checker {
 public:
  graph_checker(std::string_view caller, const Graph& problem)
      : caller_{caller}, problem_{problem} {}

  void check_all() {
    check_range(problem_.nodes.size(), most_graph_nodes, caller_, "the number of nodes");
    if (problem_.spill) {
      check_range(problem_.spill->write, most_cost, caller_, "spill.write");
      check_range(problem_.spill->read, most_cost, caller_, "spill.read");
    }
    const std::uint64_t alignment = problem_.alignment.count();
    if (alignment == 0 || (alignment & (alignment - 1)) != 0 || alignment > 1U << 30) {
      fail(caller_, ": alignment is ", alignment, "; it must be a power of two, up to 2^30");
    }
    std::uint64_t total = 0;
    for (const node& one : problem_.nodes) {
      check_range(one.cost, most_cost, caller_, "nodes[", at_, "].cost");
      check_range(one.size.count(), most_size, caller_, "nodes[", at_, "].size");
      check_range(one.workspace.count(), most_size, caller_, "nodes[", at_, "].workspace");
      total += one.view_of ? 0 : one.size.count() + one.workspace.count();
      check_range(total, std::uint64_t{1} << 60, caller_, "the sum of the sizes");
      check_links(one);
      owners_.push_back(one.view_of ? owners_[*one.view_of] : at_);
      overwriters_.push_back(0);
      if (is_operation(one)) {
        check_overwriting(one);
      } else {
        check_value_alone(one);
      }
      ++at_;
    }
    for (at_ = 0; at_ < problem_.nodes.size(); ++at_) {
      const std::size_t by = overwriters_[owners_[at_]];
      if (by != 0 && (problem_.nodes[at_].is_kept || at_ + 1 == problem_.nodes.size())) {
        refuse(" is kept to the end, but nodes[", by, "] overwrites it");
      }
    }
  }

 private:
  [[noreturn]] void refuse(const auto&... fault) const {
    fail(caller_, ": nodes[", at_, "]", fault...);
  }

  void check_links(const node& one) const {
    const auto require_earlier = [&](const char* relation, std::optional<std::size_t> other) {
      if (other && *other >= at_) {
        refuse(relation, *other, "; it must be an earlier node");
      }
    };
    for (const std::size_t input : one.inputs) {
      require_earlier(" has the input ", input);
    }
    for (const std::size_t earlier : one.after) {
      require_earlier(" comes after ", earlier);
    }
    require_earlier(" is a view of ", one.view_of);
    require_earlier(" is an output of ", one.output_of);
    require_earlier(" overwrites ", one.overwrites);
  }

  void check_value_alone(const node& one) const {
    const std::size_t named = one.view_of.value_or(one.output_of.value_or(0));
    const char* const kind = one.view_of ? " is a view of nodes[" : " is an output of nodes[";
    if ((one.view_of && one.output_of) || one.overwrites || !one.after.empty()) {
      refuse(kind, named, "], so it can have no other view_of, output_of, overwrites or after");
    }
    if (one.output_of && !is_operation(problem_.nodes[named])) {
      refuse(kind, named, "], which is not an operation");
    }
    for (const std::size_t input : one.inputs) {
      if (input != named) {
        refuse(kind, named, "], so it cannot also read nodes[", input, "]");
      }
    }
  }

  void check_overwriting(const node& one) {
    bool is_input = false;
    for (const std::size_t input : one.inputs) {
      if (const std::size_t by = overwriters_[owners_[input]]; by != 0) {
        refuse(" reads nodes[", input, "] after nodes[", by, "] has overwritten it");
      }
      is_input = is_input || (one.overwrites && owners_[input] == owners_[*one.overwrites]);
    }
    if (one.overwrites) {
      const std::size_t owner = owners_[*one.overwrites];
      if (!is_input || problem_.nodes[owner].size < one.size) {
        refuse(" overwrites nodes[", *one.overwrites, "], which is ",
               is_input ? "smaller" : "not one of its inputs");
      }
      overwriters_[owner] = at_;
    }
  }

  std::string_view caller_;
  const Graph& problem_;
  std::size_t at_ = 0;
  std::vector<std::size_t> owners_;       ///< The node in whose memory each node lies.
  std::vector<std::size_t> overwriters_;  ///< 0 for none.
};

void check(std::string_view caller, const std::same_as<graph> auto& problem) {
  graph_checker{caller, problem}.check_all();
}

}  // namespace memwall::pebbling::detail
