#pragma once

/// Marks a function that an .ipp file defines. By default the header that declares it includes that
/// file. With MEMWALL_SEPARATE_COMPILATION, only <memwall/src.hpp> does.
///
/// The lazy form is for a function that only its callers should pay for. A compiler instantiates
/// all that an inline function uses, whether or not it is called, but it only parses a template.
/// For the same reason, functions behind a lazy one are declared as `template <class...>`.
#ifdef MEMWALL_SEPARATE_COMPILATION
#define MEMWALL_DECL
#define MEMWALL_LAZY_DECL
#else
#define MEMWALL_DECL inline
#define MEMWALL_LAZY_DECL template <class...>
#endif
