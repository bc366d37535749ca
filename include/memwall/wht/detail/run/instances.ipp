#pragma once

// What separate compilation builds once. Integer transforms are compiled where they are called.

#include <memwall/wht/detail/run/entry.hpp>
#include <memwall/wht/detail/run/rotation.ipp>

namespace memwall::wht {

template const detail::kernel_set<float>& detail::kernels_for<float>(detail::simd::isa);
template const detail::kernel_set<double>& detail::kernels_for<double>(detail::simd::isa);
template const detail::kernel_set<float>& detail::kernels_for<float, false, true>(
    detail::simd::isa);
template const detail::kernel_set<double>& detail::kernels_for<double, false, true>(
    detail::simd::isa);
template void detail::transform_any_length(float*, std::size_t);
template void detail::transform_any_length(double*, std::size_t);
template struct detail::batch_runner<float>;
template struct detail::batch_runner<double>;
template struct detail::reorderer<float>;
template struct detail::reorderer<double>;
template class rotation<float>;
template class rotation<double>;
template class sketch<float>;
template class sketch<double>;

}  // namespace memwall::wht
