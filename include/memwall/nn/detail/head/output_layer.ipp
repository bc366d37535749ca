#pragma once

#include <memwall/nn/detail/head/builder.hpp>
#include <memwall/nn/detail/head/top_search.hpp>
#include <memwall/nn/output_layer.hpp>

namespace memwall::nn {
namespace detail::head {

/// Fills the rows of `found` that are those of `part`.
template <class...>
void rank_rows(top_search<>& search, const any_matrix& inputs, context::block part, ranking& found,
               const context& run) {
  std::vector<float> spare(inputs.cols());
  for (std::size_t row = part.first; row < part.end(); ++row) {
    const std::span input{floats_of_row(run.detail_isa(), inputs, row, spare.data()), spare.size()};
    hashing::detail::check_row(run, "inputs", row, input);
    std::size_t at = row * found.top;
    for (const auto [logit, label] : search.find(input.data())) {
      found.labels[at] = label;
      found.scores[at] = static_cast<float>(logit);
      if (!memwall::detail::is_finite(found.scores[at++])) {
        fail<numeric_error>(run.caller(), ": the logit of label ", label, " for row ", row, " is ",
                            logit, ", which a float cannot hold");
      }
    }
  }
}

}  // namespace detail::head

MEMWALL_DECL std::size_t output_layer::labels() const noexcept { return contents_->labels(); }
MEMWALL_DECL std::size_t output_layer::dimensions() const noexcept { return contents_->cols; }

MEMWALL_DECL bytes output_layer::memory() const noexcept {
  const std::size_t maps = 2 * contents_->of_inputs.size_in_bytes(contents_->format.width);
  return bytes{contents_->rows.held->size() + (labels() * sizeof(float)) + maps};
}

MEMWALL_LAZY_DECL void output_layer::build(const hashing::detail::any_matrix& weights,
                                           const output_layer_options& settings,
                                           const context& run) {
  const hashing::detail::any_matrix samples{settings.samples};
  contents_ = std::make_shared<const detail::head::contents>(
      detail::head::builder<>{weights, settings.biases, samples, run}.build(settings.seed));
}

MEMWALL_LAZY_DECL ranking output_layer::rank(const hashing::detail::any_matrix& inputs,
                                             std::size_t top, const agreement_options& settings,
                                             const context& run) const {
  using memwall::detail::fail;
  if (inputs.rows() > 0 && inputs.cols() != dimensions()) {
    fail(run.caller(), ": the inputs are ", inputs.rows(), " x ", inputs.cols(),
         "; each row must have ", dimensions(), " columns, as the weights do");
  }
  if (top == 0) {
    fail(run.caller(), ": top is 0; it must be at least 1");
  }
  if (!memwall::detail::is_finite_and_positive(settings.agreement) || settings.agreement > 1) {
    fail(run.caller(), ": agreement is ", settings.agreement,
         "; it must be above 0, and at most 1");
  }
  ranking found;
  found.top = std::min(top, labels());
  found.is_exhaustive = found.top < top;
  found.labels.resize(inputs.rows() * found.top);
  found.scores.resize(found.labels.size());

  std::vector<std::unique_ptr<detail::head::top_search<>>> searches(run.concurrency());
  // A block meets about a million weights, or else is one row.
  const std::size_t block_size = memwall::detail::divide_up(1U << 20, labels() * dimensions());
  hashing::detail::for_each_block_watched(
      run, "inputs", inputs.rows(), block_size, [&](context::block part) {
        auto& search = searches[part.worker];
        if (!search) {
          search = std::make_unique<detail::head::top_search<>>(
              *contents_, found.top, settings.agreement, run.detail_isa());
        }
        detail::head::rank_rows(*search, inputs, part, found, run);
      });

  memwall::detail::work_counts done;
  for (const auto& search : searches) {
    done.add(search ? search->done() : memwall::detail::work_counts{});
  }
  done.report(run, memory().count(), std::max<std::size_t>(contents_->code_bytes(), 1));
  return found;
}

}  // namespace memwall::nn
