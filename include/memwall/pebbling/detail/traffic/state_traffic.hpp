#pragma once

// What the actions of a schedule move. It follows the buffers that hold the states, as `in_ram` and
// `in_files` use them, and charges each use to the working set since that buffer's last one. So the
// latest checkpoints come from a cache, whatever their tier.

#include <initializer_list>
#include <memwall/hardware/context.hpp>
#include <memwall/pebbling/detail/traffic/reuse_distance.hpp>
#include <memwall/pebbling/problems.hpp>
#include <memwall/pebbling/schedule.hpp>

namespace memwall::pebbling::detail {

/// How a tier holds its checkpoints.
enum class holding : std::uint8_t {
  by_pointer,  ///< Taking one swaps the buffers.
  by_value,    ///< Taking one swaps their contents.
  encoded,     ///< Taking one decodes it, which is a copy.
  in_file,     ///< They pass through one buffer to the system's cache of pages.
};

/// It is a template so that only a program with a ledger compiles it.
template <class... Unused>
class state_traffic {
 public:
  /// With no `work`, the steps are left out. Both outlive this.
  state_traffic(const context& book, const workload* work) : book_{book}, work_{work} {}

  /// `size` is that of the working state after the action, and counts only where there is no
  /// `work`.
  void add(const action& next, bytes size, holding how = holding::by_pointer) {
    using enum action_kind;
    size_ = (work_ != nullptr ? work_->state_size : size).count();
    const bool is_tape = next.kind == store_tape || next.kind == take_tape;
    if (next.kind < store && work_ != nullptr) {
      add_steps(next);
    } else if (next.kind >= store && (!is_tape || work_ != nullptr)) {
      tiers_.resize(std::max<std::size_t>(tiers_.size(), next.tier + 1));
      add_transfer(next.kind, tiers_[next.tier], (2 * next.step) + (is_tape ? 1 : 0), how);
    }
  }

  /// A buffer's first use is charged to the whole run's working set.
  void finish() {
    const place all = place::in_working_set(bytes{distances_.total()});
    if (first_reads_.size > 0) {
      book_.read(all, bytes{first_reads_.size}, first_reads_.count);
      book_.write(all, bytes{first_writes_.size}, first_writes_.count);
    }
  }

 private:
  static constexpr std::uint64_t most_pieces = 16;
  static constexpr std::uint64_t usual_ways = 8;
  static constexpr std::uint64_t beside_a_buffer = 128;  ///< Its slot's node, and its ends' lines.
  static constexpr std::uint64_t beside_a_run = 1024;    ///< The actions in hand, and the stack.

  struct checkpoint {
    std::uint64_t key;
    std::size_t id;
  };

  struct tier_buffers {
    std::vector<checkpoint> held{};  ///< The latest last.
    buffer<std::size_t> spare{};
    std::size_t staging = 0;  ///< Of a file: its one buffer, and the checkpoint that is there.
    std::uint64_t staged = unlimited;
  };

  struct access {
    std::size_t id;
    bool is_written;
  };

  struct amount {
    std::uint64_t size = 0;
    std::uint64_t count = 0;

    void add(amount more) { *this = {size + more.size, count + more.count}; }
  };

  void add_steps(const action& next) {
    const std::uint64_t count = next.kind == action_kind::advance ? next.end - next.step : 1;
    const std::uint64_t parameters = work_->parameter_size.count();
    const std::uint64_t followed = parameters > 0 ? count : 1;
    for (std::uint64_t step = next.step; step < next.step + followed; ++step) {
      sweep({{working_, true}});
      if (parameters > 0) {
        charge(distances_.use((2 * step) + 1, parameters), {parameters, 1}, false);
      }
    }
    if (const std::uint64_t rest = count - followed; rest > 0) {
      book_.read(place::in_working_set(bytes{size_}), bytes{size_ * rest}, rest);
      book_.write(place::in_working_set(bytes{size_}), bytes{size_ * rest}, rest);
    }
    const bool is_adjoint = next.kind == action_kind::reverse;
    book_.compute(memwall::detail::host_processor,
                  count * (is_adjoint ? work_->backward_operations : work_->forward_operations));
  }

  void add_transfer(action_kind kind, tier_buffers& tier, std::uint64_t key, holding how) {
    using enum action_kind;
    if (how == holding::in_file && tier.staging == 0) {
      tier.staging = buffers_++;
    }
    if (kind == store || kind == store_tape) {
      put(tier, key, how);
      return;
    }
    auto found = tier.held.end() - 1;
    while (found->key != key) {
      --found;
    }
    if (kind != discard && how == holding::in_file) {
      if (std::exchange(tier.staged, key) != key) {
        copy(found->id, tier.staging);
        sweep({{tier.staging, false}});  // The checksum.
      }
      copy(tier.staging, working_);
    } else if (kind == load || (kind == take && how == holding::encoded)) {
      copy(found->id, working_);
    } else if (kind == take_tape) {
      sweep({{found->id, false}});
    } else if (kind == take && how == holding::by_value) {
      sweep({{found->id, true}, {working_, true}});
    } else if (kind == take) {
      std::swap(found->id, working_);
    }
    if (kind != load) {
      tier.spare.push_back(found->id);
      tier.held.erase(found);
    }
  }

  void put(tier_buffers& tier, std::uint64_t key, holding how) {
    if (tier.spare.empty()) {
      tier.spare.push_back(buffers_++);
    }
    tier.held.push_back({key, tier.spare.end()[-1]});
    tier.spare.resize(tier.spare.size() - 1);
    if (how == holding::in_file) {
      copy(working_, tier.staging);
      sweep({{tier.staging, false}});
      tier.staged = key;
    }
    copy(how == holding::in_file ? tier.staging : working_, tier.held.back().id);
  }

  void copy(std::size_t from, std::size_t to) { sweep({{from, false}, {to, true}}); }

  /// The buffers of a copy are gone through side by side, so a long one is followed in pieces.
  void sweep(std::initializer_list<access> buffers) {
    const std::uint64_t pieces = std::clamp<std::uint64_t>(size_ / 128, 1, most_pieces);
    for (std::uint64_t piece = 0; piece < pieces; ++piece) {
      for (const auto [id, is_written] : buffers) {
        const std::uint64_t extra = piece == 0 && pieces > 1 ? beside_a_buffer : 0;
        const amount part{((size_ + piece) / pieces) + extra, piece == 0 ? 1U : 0U};
        const std::uint64_t distance = distances_.use(2 * ((id * most_pieces) + piece), part.size);
        // The sets of a cache do not overflow at once, but one by one as its last way is passed.
        charge(distance - (distance / usual_ways * piece / pieces), part, is_written);
      }
    }
  }

  /// What is written is fetched first.
  void charge(std::uint64_t distance, amount part, bool is_written) {
    if (distance == 0) {
      first_reads_.add(part);
      first_writes_.add(is_written ? part : amount{});
      return;
    }
    const place where = place::in_working_set(bytes{distance + beside_a_run});
    book_.read(where, bytes{part.size}, part.count);
    if (is_written) {
      book_.write(where, bytes{part.size}, part.count);
    }
  }

  const context& book_;
  const workload* work_;
  std::uint64_t size_ = 0;
  std::size_t working_ = 0;
  std::size_t buffers_ = 1;
  std::vector<tier_buffers> tiers_;
  reuse_distances<Unused...>
      distances_;  ///< Even blocks are of states, and odd ones of parameters.
  amount first_reads_;
  amount first_writes_;
};

}  // namespace memwall::pebbling::detail
