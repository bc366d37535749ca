#include <iostream>
#include <memwall/hashing.hpp>
#include <vector>

namespace mw = memwall;

int main() {
  mw::random_engine engine{1};
  std::vector<float> values(5000 * std::size_t{64});
  for (float& value : values) {
    value = static_cast<float>(mw::normal(engine));
  }
  const mw::matrix_view vectors{values, 64};
  const auto query = vectors.row_range(42, 1);

  mw::hashing::vector_index index{vectors, {.metric = mw::hashing::metric::cosine}};
  index.add(query, std::vector<std::uint64_t>{9000});
  const auto found = index.search(query, 2, {.recall = 0.99});
  std::cout << "of " << index.size() << ", the best are " << found.ids[0] << " and " << found.ids[1]
            << '\n';
}
