#pragma once

// Writes the schedule that a `counted_plan` describes. Each quota goes to the first that ask for
// it. Until one of them runs out, all parts with the same slots and depth are alike, and share a
// rule.

#include <map>
#include <memwall/pebbling/detail/chain/count_search.hpp>

namespace memwall::pebbling::detail {

template <class Stack>
class count_writer {
 public:
  count_writer(const Stack& stack, const counted_plan& counts, std::size_t tiers)
      : stack_{stack}, counts_{counts}, out_{tiers} {
    for (const auto [writes, rereads] : counts.quotas) {
      left_.push_back(writes.count);
      left_.push_back(rereads.count);
    }
    left_.push_back(counts.share.extra);
  }

  /// Nothing, if it would take too many rules.
  std::optional<compressed_schedule> write() {
    out_.call(piece(stack_.costly.size(), 0).rule, 0);
    out_.close();
    return is_too_large() ? std::nullopt : std::optional{std::move(out_)};
  }

 private:
  struct part {
    rule_id rule = 0;
    std::uint64_t length = 1;
  };

  /// The quota that a part begins by asking for, its slots or else its tier, and its depth.
  using part_key = std::array<std::uint64_t, 3>;

  /// A part that has been begun or, once it is `known_`, written.
  struct record {
    part_key key{};
    std::size_t quotas = 0;  ///< Where `log_` has what was left of each, and later what it used.
    std::size_t era = 0;
    part made{};
    std::uint64_t repeats = 1;
  };

  [[nodiscard]] bool is_too_large() const noexcept { return records_ > std::size_t{1} << 19; }

  /// The places of the quotas. The last is for the base's extra steps.
  static constexpr std::size_t writes_of(std::size_t tier) noexcept { return 2 * tier; }
  static constexpr std::size_t rereads_of(std::size_t tier) noexcept { return (2 * tier) + 1; }

  [[nodiscard]] std::uint64_t last_depth(std::size_t quota) const {
    const auto [writes, rereads] = counts_.quotas[quota / 2];
    return quota % 2 == 0 ? writes.depth : rereads.depth;
  }

  [[nodiscard]] bool allows(std::size_t quota, std::uint64_t depth) const {
    return !is_too_large() && depth < last_depth(quota) + (left_[quota] > 0 ? 1 : 0);
  }

  void spend(std::size_t quota, std::uint64_t amount) {
    left_[quota] -= amount;
    era_ += amount > 0 && left_[quota] == 0 ? 1U : 0U;
  }

  record begin(const part_key& key) {
    ++records_;
    log_.append(left_.data(), left_.size());
    return {key, log_.size() - left_.size(), era_};
  }

  part remember(record begun, part made) {
    for (std::size_t quota = 0; quota < left_.size(); ++quota) {
      log_[begun.quotas + quota] -= left_[quota];
    }
    begun.made = made;
    known_[begun.key] = begun;
    return made;
  }

  std::optional<part> recall(const part_key& key) {
    const auto found = known_.find(key);
    if (found == known_.end() || found->second.era != era_) {
      return std::nullopt;
    }
    const auto used = [&](std::size_t quota) { return log_[found->second.quotas + quota]; };
    return repeat(used, 1) == 1 ? std::optional{found->second.made} : std::nullopt;
  }

  /// Spends what `used` gives of each quota, as often as there is enough, up to `most` times.
  std::uint64_t repeat(const auto& used, std::uint64_t most) {
    for (std::size_t quota = 0; quota < left_.size(); ++quota) {
      most = used(quota) == 0 ? most : std::min(most, left_[quota] / used(quota));
    }
    for (std::size_t quota = 0; quota < left_.size(); ++quota) {
      spend(quota, most * used(quota));
    }
    return most;
  }

  /// From the working state, with all the slots of the first `tiers` costly tiers and of the base.
  part piece(std::size_t tiers, std::uint64_t depth) {
    if (tiers > 0) {
      return fresh(tiers - 1, stack_.costly[tiers - 1].slots, depth);
    }
    const std::size_t own = left_.size() - 1;
    const free_share& share = counts_.share;
    const part_key key{own, 0, share.place.slots == 0 ? 0 : depth};
    if (const std::optional<part> known = recall(key)) {
      return *known;
    }
    const record begun = begin(key);
    const std::uint64_t least = share.length_at(depth);
    const std::uint64_t length = std::min(share.next().length_at(depth), least + left_[own]);
    spend(own, length - least);
    const ranked_tier& base = share.place;
    return remember(begun,
                    {out_.fewest_steps(length, base.slots, base.holds_tapes, base.index), length});
  }

  /// From the working state, with `slots` of `tier`.
  part fresh(std::size_t tier, std::uint64_t slots, std::uint64_t depth) {
    const std::size_t own = writes_of(tier);
    buffer<record> checkpoints;
    std::optional<part> upper;
    while (slots > 0 && allows(own, depth + 1) && !(upper = recall({own, slots, depth}))) {
      record next = begin({own, slots, depth});
      const bool are_alike = !allows(own, depth + 2);
      spend(own, depth + 1 == last_depth(own) ? 1 : 0);
      next.made = stored(tier, slots, depth + 1);
      if (are_alike && next.era == era_) {
        const auto used = [&](std::size_t quota) {
          return log_[next.quotas + quota] - left_[quota];
        };
        next.repeats += repeat(used, slots - 1 - stack_.member_at(tier, slots).slots_before);
      }
      slots -= next.repeats;
      checkpoints.push_back(next);
    }
    part whole = upper ? *upper : piece(tier, depth);
    for (std::size_t at = checkpoints.size(); at-- > 0;) {
      const auto [lower, length] = checkpoints[at].made;
      const std::uint64_t repeats = checkpoints[at].repeats;
      slots += repeats;
      const rule_id up = out_.checkpoint_rule(length, stack_.member_at(tier, slots).index);
      whole = remember(checkpoints[at], {out_.around(up, lower, repeats, length, whole.rule),
                                         whole.length + (repeats * length)});
    }
    return whole;
  }

  /// From a checkpoint in the first of `slots` of `tier`.
  part stored(std::size_t tier, std::uint64_t slots, std::uint64_t depth) {
    const std::size_t own = rereads_of(tier);
    const auto place = stack_.member_at(tier, slots);
    buffer<record> reads;
    std::optional<part> lower;
    for (; !lower; ++depth) {
      const bool has_writes = slots > 1 && allows(writes_of(tier), depth + 1);
      const part_key key{own, has_writes ? slots : unlimited - place.index, depth};
      if (lower = recall(key); lower) {
        break;
      }
      record next = begin(key);
      if (!allows(own, depth + 1)) {
        lower = remember(next, last_piece(tier, depth, place.index));
      } else if (!has_writes && tier == 0 && stack_.base.slots == 0) {
        lower = remember(next, single_steps(depth, place.index));
      } else {
        spend(own, depth + 1 == last_depth(own) ? 1 : 0);
        next.made = fresh(tier, slots - 1, depth);
        reads.push_back(next);
      }
    }
    part whole = *lower;
    for (std::size_t at = reads.size(); at-- > 0;) {
      out_.add(action_kind::load, 0, place.index);
      out_.advance(0, whole.length);
      out_.call(reads[at].made.rule, whole.length);
      out_.call(whole.rule, 0);
      whole = remember(reads[at], {out_.close(), whole.length + reads[at].made.length});
    }
    return whole;
  }

  part last_piece(std::size_t tier, std::uint64_t depth, std::size_t index) {
    const part rest = piece(tier, depth);
    out_.add(action_kind::take, 0, index);
    out_.call(rest.rule, 0);
    return {out_.close(), rest.length};
  }

  /// All that is left to read from a checkpoint of the cheapest tier.
  part single_steps(std::uint64_t depth, std::size_t index) {
    const std::size_t quota = rereads_of(0);
    const std::uint64_t deepest = std::min<std::uint64_t>(left_[quota], 1);
    const std::uint64_t length = last_depth(quota) - depth + deepest;
    spend(quota, deepest);
    out_.from_one_slot(length, index);
    return {out_.close(), length};
  }

  const Stack& stack_;
  const counted_plan& counts_;
  compressed_schedule out_;
  buffer<std::uint64_t> left_;  ///< Of each quota.
  std::size_t era_ = 0;         ///< How many quotas have run out.
  std::size_t records_ = 0;
  buffer<std::uint64_t> log_;
  std::map<part_key, record> known_;
};

}  // namespace memwall::pebbling::detail
