#pragma once

// What xmc prints, for people or as JSON.

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <memwall/io/vocabulary.hpp>
#include <memwall/nn/metrics.hpp>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "xmc_parts/flags.hpp"

namespace xmc_parts {

using report = nlohmann::ordered_json;

inline void print(const flags& given, const report& figures) {
  if (given.json) {
    fmt::print("{}\n", figures.dump(-1, ' ', false, report::error_handler_t::replace));
    return;
  }
  const auto number = [&](const std::string& key) { return figures.at(key).get<double>(); };
  if (figures.contains("train_seconds")) {
    fmt::print(
        "Trained on {:.0f} samples of {:.0f} features and {:.0f} labels: {:.3g} epochs in "
        "{:.2f} s\n",
        number("samples"), number("features"), number("labels"), number("epochs"),
        number("train_seconds"));
  }
  if (const auto losses = figures.value("losses", report{}); !losses.empty()) {
    fmt::print("Loss: {:.4g} in the first epoch, and {:.4g} in the last\n",
               losses.front().get<double>(), losses.back().get<double>());
  }
  if (figures.contains("held_out_p_at_1")) {
    fmt::print(
        "P@1 on {:.0f} held-out samples: {:.1f}%, against {:.1f}% by the logits alone and {:.1f}% "
        "by always guessing the commonest label\n",
        number("held_out_samples"), 100 * number("held_out_p_at_1"),
        100 * number("held_out_logits_p_at_1"), 100 * number("commonest_p_at_1"));
  }
  if (figures.contains("p_at_1")) {
    fmt::print("Predicted {:.0f} samples in {:.2f} s\nk     P@k  nDCG@k   PSP@k\n",
               number("test_samples"), number("predict_seconds"));
    for (int k = 1; figures.contains(fmt::format("p_at_{}", k)); k += 2) {
      const auto percent = [&](const char* name) {
        return 100 * number(fmt::format("{}_at_{}", name, k));
      };
      fmt::print("{} {:6.1f}% {:6.1f}% {:6.1f}%\n", k, percent("p"), percent("ndcg"),
                 percent("psp"));
    }
  }
}

/// A number stays one in JSON, and a name in text stays text, whatever it looks like.
inline report label_in_json(const memwall::io::vocabulary& names, std::uint32_t id) {
  if (names.labels.empty()) {
    return id;
  }
  const report number =
      names.is_text() ? report{} : report::parse(names.labels[id], nullptr, false);
  return number.is_number_integer() ? number : report(names.labels[id]);
}

inline void print_ranking(const flags& given, const memwall::io::vocabulary& names,
                          const memwall::nn::ranking& best) {
  report figures;
  for (std::size_t sample = 0; sample < best.labels.size() / best.top; ++sample) {
    const auto labels = best.labels_of(sample);
    const auto own = [&](const std::vector<float>& all) {
      return std::span{all}.subspan(sample * best.top, labels.size());
    };
    if (given.json) {
      report& row = figures["labels"][sample] = report::array();
      for (const std::uint32_t id : labels) {
        row.push_back(label_in_json(names, id));
      }
      figures["scores"][sample] = own(best.scores);
      figures["probabilities"][sample] = own(best.probabilities);
      continue;
    }
    for (std::size_t at = 0; at < labels.size(); ++at) {
      fmt::print("{}{}:{:.6g}", at == 0 ? "" : " ",
                 names.labels.empty() ? std::to_string(labels[at]) : names.labels[labels[at]],
                 own(given.scores ? best.scores : best.probabilities)[at]);
    }
    fmt::print("\n");
  }
  if (given.json) {
    print(given, figures);
  }
}

inline void add_held_out(const memwall::nn::held_out_score& score, report& figures) {
  if (score.samples == 0) {
    return;
  }
  figures.update({{"held_out_samples", score.samples},
                  {"held_out_p_at_1", score.p_at_1},
                  {"held_out_logits_p_at_1", score.logits_p_at_1},
                  {"commonest_p_at_1", score.commonest_p_at_1}});
}

}  // namespace xmc_parts
