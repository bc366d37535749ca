#pragma once

#include <cstddef>
#include <memwall/io/detail/input.hpp>
#include <set>
#include <string>

namespace memwall::io::detail {

/// All that is wrong or in doubt in a file, so that one message gives all the options to set. A
/// reader goes on as if the answer to each were "if so".
class questions {
 public:
  /// Each answer is an option and its value, as in "header=true". An empty part is left out.
  void ask(const std::string& doubt, const std::string& if_so, const std::string& if_not) {
    if (!doubt.empty() && ++count_ <= most_named + 1) {
      doubts_ += (doubts_.empty() ? "" : "; ") + (count_ > most_named ? "and more" : doubt);
    }
    if_so_.insert(if_so);
    if_not_.insert(if_not);
  }

  /// Where there is only one way on.
  void tell(const std::string& fault, const std::string& answer) { ask(fault, answer, answer); }

  [[nodiscard]] bool empty() const { return doubts_.empty(); }
  [[nodiscard]] bool offers(const std::string& answer) const {
    return if_so_.contains(answer) || if_not_.contains(answer);
  }

  /// Throws the questions. With none, it throws `cause`, which their answers might have removed.
  [[noreturn]] void refuse(const input& in, const std::string& cause = "") const {
    const std::string if_so = joined(if_so_);
    const std::string if_not = joined(if_not_);
    in.refuse(empty() ? cause
                      : doubts_ + "; set" + if_so +
                            (if_so == if_not ? " to go on" : " if so, or" + if_not + " if not"));
  }

 private:
  static constexpr std::size_t most_named = 6;

  /// The values of one option become a list.
  static std::string joined(const std::set<std::string>& answers) {
    std::string text;
    std::string last;
    for (const std::string& answer : answers) {
      const std::string option = answer.substr(0, answer.find('=') + 1);
      if (!answer.empty()) {
        text += option == last ? ',' + answer.substr(option.size()) : ' ' + answer;
      }
      last = option;
    }
    return text;
  }

  std::string doubts_;
  std::size_t count_ = 0;
  std::set<std::string> if_so_;
  std::set<std::string> if_not_;
};

}  // namespace memwall::io::detail
