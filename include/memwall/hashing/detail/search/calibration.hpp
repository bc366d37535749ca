#pragma once

// Finds the cheapest plan for each recall, from the true neighbours of a sample of queries. For
// each neighbour there is a least allowance at which its list is probed, and a least number of
// deviations at which its signs pass. A plan takes quantiles of those.

#include <memwall/hashing/detail/index/best_lists.hpp>
#include <memwall/hashing/detail/search/query_sample.hpp>

namespace memwall::hashing::detail {

/// A smaller index has one list, and needs no plan.
inline constexpr std::size_t least_calibrated_size = 1024;

/// A plan is made for a `top` of 1, 2, 3, 5, 10, 20 and so on. This is the next of those.
inline std::size_t calibrated_top(std::size_t top) noexcept {
  for (std::size_t tens = 1;; tens *= 10) {
    for (const std::size_t digit : {1U, 2U, 3U, 5U}) {
      if (digit * tens >= top) {
        return digit * tens;
      }
    }
  }
}

template <class...>
class calibration {
 public:
  calibration(const index_contents& index, std::size_t depth, counted_context& run)
      : index_{&index}, depth_{depth}, drawn_{index, depth, run}, samples_{drawn_.queries()} {}

  /// For a `top` of at most that `depth`.
  ///
  /// The quantiles take a search to know its last floor from the start. It does not, and so looks
  /// further and misses less. For the deepest `top`, trials of the best rules tell how much.
  [[nodiscard]] plans_by_recall plans_for(std::size_t top) {
    constexpr double tried_misses = 0.1;
    if (samples_.size() < least_sample) {
      return {};
    }
    const std::vector<float> deviations = needed_deviations(top);
    std::map<probe_rule, plans_by_recall> offers;
    for (const probe_rule rule : calibrated_rules) {
      if (rule != probe_rule::gap || index_->space.metric != metric::inner_product) {
        offers[rule] = plans_by(rule, top, 1, deviations);
      }
    }
    const plans_by_recall plans = cheapest_plans(top, offers);
    if (top != depth_ || samples_.size() < 300) {
      return plans;
    }
    std::map<probe_rule, plans_by_recall> tried;
    for (const double misses : {tried_misses, tried_misses / 10}) {
      const probe_rule rule = plan_for(plans, misses).rule;
      if (rule != probe_rule::every_list && !tried.contains(rule)) {
        const double missed = drawn_.most_misses_of(plan_for(offers[rule], tried_misses), top);
        const double leeway = std::clamp(tried_misses / std::max(missed, 1e-9), 0.5, 1.3);
        tried[rule] = plans_by(rule, top, leeway, deviations);
      }
    }
    return tried.empty() ? plans : cheapest_plans(top, tried);
  }

 private:
  [[nodiscard]] plans_by_recall cheapest_plans(
      std::size_t top, const std::map<probe_rule, plans_by_recall>& offers) const {
    plans_by_recall plans{};
    std::array<double, plans.size()> least_costs{};
    least_costs.fill(1e300);
    for (const auto& [rule, offered] : offers) {
      const auto costs = rows_scanned(offered, rule, top);
      for (std::size_t at = 0; at < plans.size(); ++at) {
        if (costs[at] < least_costs[at]) {
          least_costs[at] = costs[at];
          plans[at] = offered[at];
        }
      }
    }
    std::vector<float> lengths;
    lengths.reserve(samples_.size());
    for (const sample_query& own : samples_) {
      lengths.push_back(own.query->length());
    }
    const auto [shortest, longest] = std::ranges::minmax(lengths);
    for (search_plan& plan : plans) {
      plan.shortest = 0.95F * shortest;
      plan.longest = 1.05F * longest;
    }
    return plans;
  }

  /// Of a plan's misses, the share that is left to the signs.
  static constexpr double signs_share = 0.15;
  static constexpr std::size_t least_sample = 30;
  static constexpr float always = -1e30F;
  static constexpr float never = 1e30F;

  /// The least x for which `base` + `slope` x is at least `floor`.
  static float needed(float base, float slope, float floor) noexcept {
    const float if_flat = base >= floor ? always : never;
    return slope > 0 ? std::min(never, std::max(always, (floor - base) / slope)) : if_flat;
  }

  /// `lines` are from `draw_reach_lines`.
  static float needed_allowance(const std::vector<float>& lines, std::size_t list, float floor) {
    const std::size_t row = lines.size() / 3;
    return lines[list] >= floor ? always
                                : needed(lines[row + list], lines[(2 * row) + list], floor);
  }

  /// For each neighbour of each sample in turn.
  [[nodiscard]] std::vector<float> needed_deviations(std::size_t top) const {
    std::vector<float> all;
    for (const sample_query& own : samples_) {
      own.for_each_counted(top, [&](const finalist& each) {
        all.push_back(each.sign_error > 0 ? needed(each.sign_score, each.sign_error, own.floor(top))
                                          : 0);
      });
    }
    return all;
  }

  /// Each may miss `leeway` times its share, by the quantiles.
  [[nodiscard]] plans_by_recall plans_by(probe_rule rule, std::size_t top, double leeway,
                                         const std::vector<float>& deviations) const {
    std::vector<scored> hardest;
    std::vector<float> lines;
    for (const sample_query& own : samples_) {
      own.query->draw_reach_lines(rule, lines);
      own.for_each_counted(top, [&](const finalist& each) {
        hardest.push_back({needed_allowance(lines, each.place.list, own.floor(top)),
                           static_cast<std::uint32_t>(hardest.size())});
      });
    }
    std::ranges::sort(hardest, better{});
    std::vector<float> falling = deviations;
    std::ranges::sort(falling, std::greater{});

    plans_by_recall plans{};
    for (std::size_t number = 0; number < plans.size(); ++number) {
      const double allowed = leeway * misses_of_plan(number) * static_cast<double>(hardest.size());
      if (allowed < 3) {
        break;  // The sample is too small to tell.
      }
      search_plan plan;
      plan.deviations =
          std::clamp(falling[static_cast<std::size_t>(signs_share * allowed)], 0.5F, 4.0F);
      const auto miss = [&](double most) {
        return miss_hardest(hardest, deviations, plan.deviations, sample_query::counted(top), most);
      };
      // The sample may have been lucky, so it aims too high: by half a standard error with 1,000
      // queries, and by more with fewer.
      const double margin = std::max(miss(allowed).second, std::sqrt(allowed)) * 16 /
                            std::sqrt(static_cast<double>(samples_.size()));
      if (allowed < margin) {
        break;
      }
      if (const float allowance = miss(allowed - margin).first; allowance < never) {
        plans[number] = {rule, allowance, plan.deviations};
      }
    }
    return plans;
  }

  /// Gives up the neighbours whose signs fail, and then the hardest, to `most` in all. Returns the
  /// allowance that the rest need, and the standard error of the number given up.
  [[nodiscard]] std::pair<float, double> miss_hardest(const std::vector<scored>& hardest,
                                                      const std::vector<float>& deviations,
                                                      float passing, std::size_t each,
                                                      double most) const {
    std::vector<double> misses(samples_.size());
    double all = 0;
    for (std::size_t at = 0; at < deviations.size(); ++at) {
      if (deviations[at] > passing) {
        ++misses[at / each];
        ++all;
      }
    }
    std::size_t next = 0;
    for (; all + 1 <= most && next + 1 < hardest.size(); ++next) {
      if (deviations[hardest[next].id] <= passing) {
        ++misses[hardest[next].id / each];
        ++all;
      }
    }
    const double squares = std::inner_product(misses.begin(), misses.end(), misses.begin(), 0.0);
    const double variance = squares - (all * all / static_cast<double>(misses.size()));
    return {hardest[next].score, std::sqrt(std::max(variance, 0.0))};
  }

  /// What each of a rule's plans costs, on some of the sample. A list counts for a block more.
  [[nodiscard]] auto rows_scanned(const plans_by_recall& plans, probe_rule rule,
                                  std::size_t top) const {
    std::array<double, plans_by_recall{}.size()> costs{};
    std::array<float, costs.size()> allowances{};
    for (std::size_t at = 0; at < plans.size(); ++at) {
      allowances[at] = plans[at].rule == rule ? plans[at].allowance : never;
      allowances[at] = std::max(allowances[at], at == 0 ? always : allowances[at - 1]);
    }
    for (const sample_query& own :
         std::span{samples_}.first(std::min<std::size_t>(samples_.size(), 128))) {
      const float floor = own.floor(top);
      std::vector<float> lines;
      own.query->draw_reach_lines(rule, lines);
      for (std::size_t list = 0; list < index_->lists.size(); ++list) {
        const float allowance = needed_allowance(lines, list, floor);
        std::size_t first = 0;
        for (const float each : allowances) {
          first += each < allowance ? 1 : 0;
        }
        if (first < costs.size()) {
          costs[first] += static_cast<double>(index_->lists[list].size + block_rows);
        }
      }
    }
    std::partial_sum(costs.begin(), costs.end(), costs.begin());
    return costs;
  }

  const index_contents* index_;
  std::size_t depth_;
  query_sample<> drawn_;
  std::span<const sample_query> samples_;
};

/// The plan by which `index` misses that share of the best `top`. One calibration serves each `top`
/// up to the next power of ten, and the first call that needs it makes it.
template <class...>
search_plan plan_of(const index_contents& index, std::size_t top, double misses,
                    counted_context& run) {
  if (index.size < least_calibrated_size || calibrated_top(top) > index.size / 4) {
    return {};
  }
  misses *= top == calibrated_top(top) ? 1 : 0.7;  // The plan is for another top.
  top = calibrated_top(top);
  {
    const memwall::detail::mutex::lock held{index.lock};
    if (const auto found = index.plans.find(top); found != index.plans.end()) {
      return plan_for(found->second, misses);
    }
  }
  std::vector<std::size_t> tops{1};
  std::size_t tens = 10;
  for (; tens < top; tens *= 10) {
    tops = {2 * tens};
  }
  while (tops.back() < std::min(tens, index.size / 4)) {
    tops.push_back(calibrated_top(tops.back() + 1));
  }
  // Without the lock, so that other searches go on. Threads that race make the same plans.
  calibration<> measured{index, tops.back(), run};
  std::map<std::size_t, plans_by_recall> made;
  for (const std::size_t each : tops) {
    made.emplace(each, measured.plans_for(each));
  }
  const memwall::detail::mutex::lock held{index.lock};
  index.plans.merge(made);
  return plan_for(index.plans.at(top), misses);
}

}  // namespace memwall::hashing::detail
