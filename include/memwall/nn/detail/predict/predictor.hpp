#pragma once

// From shortlists to the labels' signals, scores and probabilities.

#include <memwall/nn/detail/predict/probing.hpp>
#include <memwall/nn/detail/rerank/mixing.hpp>

namespace memwall::nn::detail {

/// One worker's scratch.
template <class...>
class signal_reader {
 public:
  signal_reader(const model& net, worker& done) : net_{&net}, done_{&done} {}

  void read(const sample_source& source, row_numbers rows) {
    read_features(*net_, source, rows, features_);
    count_reading(source.features, rows, features_, *done_);
  }

  /// Those of a sample that has been read, for each of its `labels`.
  std::span<const signals> signals_of(std::size_t sample, row_numbers labels, const float* logits) {
    const std::vector<label_scorer>& scorers = net_->rerank.scorers;
    for (const std::uint32_t label : labels) {
      memwall::detail::prefetch_bytes(scorers[label].weights.data(), 192);
    }
    const std::span<const feature> row = features_[sample];
    slots_.reset(2 * row.size());
    for (const feature each : row) {
      slots_.add(each.id);
    }
    found_.resize(labels.size());
    for (std::size_t at = 0; at < labels.size(); ++at) {
      const label_scorer& scorer = scorers[labels[at]];
      const products sums = multiply(scorer.weights, row);
      const float margin = sums.linear + scorer.bias;
      const float shortfall = std::max(1 - margin, 0.0F);
      const float cosine = sums.centroid * scorer.inverse_length;
      found_[at] = {logits[at], net_->rerank.is_regression ? margin : -shortfall * shortfall,
                    cosine, std::sqrt(std::max(cosine, 0.0F)),
                    sums.greatest * scorer.inverse_length};
    }
    return found_;
  }

 private:
  struct products {
    float linear = 0;
    float centroid = 0;
    float greatest = 0;  ///< Of the centroid's terms.
  };

  /// It looks the shorter side up in the longer.
  products multiply(std::span<const scorer_weight> weights, std::span<const feature> row) {
    products sums;
    const auto add = [&](const scorer_weight& weight, float value) {
      sums.linear += weight.linear * value;
      sums.centroid += weight.centroid * value;
      sums.greatest = std::max(sums.greatest, weight.centroid * value);
    };
    if (weights.size() <= 8 * row.size()) {
      for (const scorer_weight& each : weights) {
        if (const std::uint32_t slot = slots_.find(each.id); slot != none) {
          add(each, row[slot].value);
        }
      }
    } else {
      // All the binary searches take a step together, so that their cache misses overlap.
      places_.assign(row.size(), 0);
      for (std::size_t left = weights.size(); left > 1; left -= left / 2) {
        for (std::size_t at = 0; at < row.size(); ++at) {
          places_[at] +=
              static_cast<std::size_t>(weights[places_[at] + (left / 2)].id <= row[at].id) *
              (left / 2);
        }
      }
      for (std::size_t at = 0; at < row.size(); ++at) {
        add(weights[places_[at]], weights[places_[at]].id == row[at].id ? row[at].value : 0);
      }
    }
    const std::size_t steps = std::min(weights.size(), 8 * row.size());
    done_->touch(weights.data(), 64 + std::min(weights.size_bytes(), 32 * steps), use::stored_read);
    done_->count_instructions(150 + (8 * steps));
    return sums;
  }

  const model* net_;
  worker* done_;
  ragged_rows<feature> features_;
  id_slots<> slots_;
  std::vector<std::size_t> places_;
  std::vector<signals> found_;
};

/// Calls `visit(place, labels, signals)` on any thread, for each of `rows` with its shortlist.
/// Unless it `uses_scorers`, only the logits are there.
void for_each_shortlist(const model& net, const sample_source& source, row_numbers rows,
                        const hashing::neighbours& lists, bool uses_scorers, counted_context& run,
                        const auto& visit) {
  run.for_each_block(rows.size(), 256, [&](context::block part) {
    signal_reader<> reader{net, run.workers[part.worker]};
    run.workers[part.worker].sample(part.first / 256);
    reader.read(source, rows.subspan(part.first, uses_scorers ? part.size : 0));
    std::vector<signals> plain;
    for (std::size_t place = part.first; place < part.end(); ++place) {
      const std::uint32_t* const ids = &lists.ids[place * lists.top];
      const row_numbers labels{ids, std::find(ids, ids + lists.top, none)};
      const float* const logits = &lists.scores[place * lists.top];
      plain.resize(uses_scorers ? 0 : labels.size());
      std::transform(logits, logits + plain.size(), plain.begin(),
                     [](float logit) { return signals{logit}; });
      visit(place, labels,
            uses_scorers ? reader.signals_of(place - part.first, labels, logits) : plain);
      run.workers[part.worker].count_instructions(120 * labels.size());
    }
  });
}

/// Sets the row of `best` for one sample. Any labels beyond its shortlist keep their order, and
/// trail it by their logits, so that `top` changes no earlier place.
template <class...>
void rank_shortlist(const model& net, row_numbers labels, std::span<const signals> values,
                    double threshold, std::size_t sample, ranking& best) {
  const score_mix& mix = net.rerank.mix;
  const std::size_t ranked = std::min(labels.size(), net.shortlist);
  std::vector<scored> order(ranked);
  for (std::size_t at = 0; at < ranked; ++at) {
    order[at] = {score_of(mix.weights, values[at].data()), labels[at]};
    if (!memwall::detail::is_finite(order[at].score)) {
      fail<numeric_error>("the score of label ", labels[at], " is ", order[at].score);
    }
  }
  std::ranges::sort(order, better{});
  const float shift = order.back().score - values[ranked - 1][0];
  for (std::size_t at = ranked; at < labels.size(); ++at) {
    order.push_back({std::min(values[at][0] + shift, order.back().score), labels[at]});
  }
  std::vector<float> scores(order.size());
  std::ranges::transform(order, scores.begin(), &scored::score);
  const point<3> link{static_cast<double>(mix.link[0]), static_cast<double>(mix.link[1]),
                      static_cast<double>(mix.link[2])};
  for_each_link_terms(scores, ranked, static_cast<double>(mix.sharpness),
                      [&](std::size_t at, const point<3>& terms) {
                        const auto chance = static_cast<float>(softplus{dot(link, terms)}.slope);
                        const std::size_t place = (sample * best.top) + at;
                        best.labels[place] =
                            chance >= static_cast<float>(threshold) ? order[at].id : no_label;
                        best.scores[place] = scores[at];
                        best.probabilities[place] = chance;
                        return at + 1 < best.top;
                      });
}

/// `how` is null for an exact scan.
template <class...>
ranking predict(const model& net, const sample_source& source, const predict_options& wanted,
                const hashing::retrieval* how, const context& run, list_merger merge = nullptr) {
  hashing::retrieval probed;
  if (const layer_state& output = net.layers.back(); how != nullptr) {
    if (!output.index || !output.index->is_current()) {
      fail("nn::network::predict_by_tables: ",
           output.index ? "the weights are newer than the tables; call rebuild_tables()"
                        : "the output layer is dense; it must be lsh");
    }
    check(*how);
    how = &(probed = for_shortlists(net, *how));
  }
  const std::size_t top =
      wanted.top.value_or(wanted.threshold > 0 ? std::min(net.shortlist, net.labels) : 1);
  require_within(memwall::detail::join_text({run.caller(), ": top"}), top, 1, net.labels);
  require_within(memwall::detail::join_text({run.caller(), ": threshold"}), wanted.threshold, 0, 1);
  const std::size_t count = source.features.count;
  ranking best{.top = net.record.known_labels_up_to(top)};
  best.is_exhaustive = best.top < top;
  best.labels.resize(count * best.top);
  best.scores.resize(count * best.top);
  best.probabilities.resize(count * best.top);

  counted_context counted{run};
  const std::size_t at_once = (how == nullptr ? 1024 : 8192) * (merge ? 1 : run.concurrency());
  std::vector<std::uint32_t> numbers;
  const auto rank_from = [&](std::size_t first) {
    const row_numbers rows = selection{count}.part(first, at_once, numbers);
    const auto lists =
        shortlists(net, source, rows, best.top, std::max(top, net.shortlist), how, counted, merge);
    for_each_shortlist(net, source, rows, lists, net.rerank.mix.uses_scorers(), counted,
                       [&](std::size_t place, row_numbers labels, std::span<const signals> values) {
                         rank_shortlist(net, labels, values, wanted.threshold, first + place, best);
                       });
  };
  for (std::size_t first = 0; first < count; first += at_once) {
    memwall::detail::on_error<numeric_error>(
        [&] { rank_from(first); },
        [](const numeric_error& error) {
          fail<numeric_error>("nn::network::predict: ", error.what(), "; scale the features down");
        });
    if (!run.notify({"samples", std::min(first + at_once, count), count})) {
      fail<cancelled>(run.caller(), ": cancelled by its observer");
    }
  }
  counted.report(net.stored_bytes());
  return best;
}

}  // namespace memwall::nn::detail
