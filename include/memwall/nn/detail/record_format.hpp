#pragma once

// The part of a saved network that tells what it was trained on. A text is a list of bytes.
//
//   the first seven numbers of `position`
//   a list of bytes: whether each feature is known
//   the samples of all sets; a list of uint32: each label's frequency in them
//   since version 2:
//     the last number of `position`; a list of bytes: whether each label is known
//     a list of pairs of numbers: each set's digest, and the epochs on it
//     a list of texts: the words; a list of texts: the labels' names; a text: the note
//
// In version 1 the frequencies are those of the last set alone.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/archive.hpp>
#include <memwall/nn/detail/model.hpp>
#include <string>
#include <vector>

namespace memwall::nn::detail {

using memwall::detail::archive_reader;
using memwall::detail::archive_writer;

inline auto first_fields_of(position& at) {
  return std::array{&at.steps,    &at.epochs,     &at.epoch_samples, &at.samples_done,
                    &at.rebuilds, &at.rebuilt_at, &at.optimiser_at};
}

inline void put_record(archive_writer& out, const model& net) {
  for (position at = net.at; const std::uint64_t* const field : first_fields_of(at)) {
    out.put(*field);
  }
  const training_record& record = net.record;
  out.put_counted<std::uint8_t>(record.knows_feature);
  out.put(record.frequencies.samples);
  out.put_counted<std::uint32_t>(record.frequencies.counts);
  out.put(net.at.epoch_digest);
  out.put_counted<std::uint8_t>(record.knows_label);
  out.put<std::uint64_t>(record.sets.size());
  for (const known_set& each : record.sets) {
    out.put(each.digest);
    out.put(each.epochs);
  }
}

inline void get_record(archive_reader& in, model& net, std::size_t features, std::size_t labels) {
  position& at = net.at;
  for (std::uint64_t* const field : first_fields_of(at)) {
    *field = in.get<std::uint64_t>();
  }
  training_record& record = net.record;
  record.knows_feature = in.get_counted<std::uint8_t>();
  record.frequencies = {in.get<std::uint64_t>(), in.get_counted<std::uint32_t>()};
  if (in.version() == 1) {
    record.knows_label.assign(record.frequencies.counts.size(), 1);  // An earlier set may have any.
  } else {
    at.epoch_digest = in.get<std::uint64_t>();
    record.knows_label = in.get_counted<std::uint8_t>();
    for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
      record.sets.push_back({in.get<std::uint64_t>(), in.get<std::uint64_t>()});
    }
  }
  const bool is_trained = !record.is_empty();
  if (record.knows_feature.size() != (is_trained ? features : 0) ||
      record.frequencies.counts.size() != (is_trained ? labels : 0) ||
      record.knows_label.size() != record.frequencies.counts.size() ||
      record.known_labels_up_to(1) == 0 || (!is_trained && !record.sets.empty()) ||
      !std::ranges::is_sorted(record.sets, {}, &known_set::digest) ||
      at.samples_done >= std::max<std::uint64_t>(at.epoch_samples, 1) ||
      std::max(at.rebuilt_at, at.optimiser_at) > at.steps) {
    fail("its record of training does not fit together");
  }
}

inline void put_names(archive_writer& out, const model& net) {
  for (const std::vector<std::string>* const names : {&net.names.words, &net.names.labels}) {
    out.put<std::uint64_t>(names->size());
    for (const std::string& name : *names) {
      out.put_counted<char>(name);
    }
  }
  out.put_counted<char>(net.note);
}

inline void get_names(archive_reader& in, model& net, std::size_t features, std::size_t labels) {
  if (in.version() == 1) {
    return;
  }
  const auto get_text = [&] {
    const std::vector<char> text = in.get_counted<char>();
    return std::string{text.begin(), text.end()};
  };
  for (std::vector<std::string>* const names : {&net.names.words, &net.names.labels}) {
    const auto count = in.get<std::uint64_t>();
    in.expect(count, sizeof(std::uint64_t));
    names->resize(count);
    std::ranges::generate(*names, get_text);
  }
  net.note = get_text();
  check(net.names, features, labels);
}

}  // namespace memwall::nn::detail
