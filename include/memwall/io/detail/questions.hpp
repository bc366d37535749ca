#pragma once

#include <algorithm>
#include <cstddef>
#include <memwall/io/detail/input.hpp>
#include <string>
#include <vector>

namespace memwall::io::detail {

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::string text;
  (memwall::detail::append_text(text, parts), ...);
  return text;
}

/// Gathers all that is in doubt about a file, so that one message gives all the options to set.
class questions {
 public:
  /// Each answer is an option and its value, as in "header=true", or else empty.
  void ask(const std::string& doubt, const std::string& if_so, const std::string& if_not) {
    if (!doubt.empty() && ++count_ <= most_named) {
      doubts_ += (doubts_.empty() ? "" : "; ") + doubt;
    }
    add(if_so_, if_so);
    add(if_not_, if_not);
  }

  /// Where there is only one way on.
  void tell(const std::string& fault, const std::string& answer) { ask(fault, answer, answer); }

  [[nodiscard]] bool empty() const { return doubts_.empty(); }

  void refuse_if_any(const input& in) const {
    if (!empty()) {
      in.refuse(doubts_, count_ > most_named ? "; and more" : "", "; set", joined(if_so_),
                if_so_ == if_not_ ? " to go on" : " if so, or" + joined(if_not_) + " if not");
    }
  }

 private:
  static constexpr std::size_t most_named = 6;

  static void add(std::vector<std::string>& answers, const std::string& answer) {
    if (!answer.empty() && std::ranges::count(answers, answer) == 0) {
      answers.push_back(answer);
    }
  }

  /// Values that follow each other for one option become a list.
  static std::string joined(const std::vector<std::string>& answers) {
    std::string text;
    std::string last;
    for (const std::string& answer : answers) {
      const std::string option = answer.substr(0, answer.find('=') + 1);
      text += option == last ? ',' + answer.substr(option.size()) : ' ' + answer;
      last = option;
    }
    return text;
  }

  std::string doubts_;
  std::size_t count_ = 0;
  std::vector<std::string> if_so_;
  std::vector<std::string> if_not_;
};

}  // namespace memwall::io::detail
