// Qt defines `signals` away. This is the manual's way for its users to name that field.

#include <memwall/wht.hpp>
#include <vector>

#include "support/catch.hpp"

#define signals public  // As Qt's headers do.

namespace {

#pragma push_macro("signals")
#undef signals
template <class T>
memwall::matrix_view<T> view_of(const memwall::wht::batch<T>& batch) {
  return batch.signals;
}
#pragma pop_macro("signals")

}  // namespace

TEST_CASE("a batch's view can be reached where signals is a macro") {
  std::vector<float> values(6);
  CHECK(view_of(memwall::wht::columns(memwall::matrix_view{values, 2})).cols() == 3);
}

#undef signals
