#pragma once

#include <memwall/core/detail/config.hpp>

/// As MEMWALL_DECL, for a function that only its callers should pay for. A compiler instantiates
/// all that an inline function uses, whether or not it is called, but it only parses a template.
/// For the same reason, functions behind this one are declared as `template <class...>`.
#ifdef MEMWALL_SEPARATE_COMPILATION
#define MEMWALL_LAZY_DECL
#else
#define MEMWALL_LAZY_DECL template <class...>
#endif
