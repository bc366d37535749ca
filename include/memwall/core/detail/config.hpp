#pragma once

/// Marks a function that an .ipp file defines. By default the header that declares it includes that
/// file. With MEMWALL_SEPARATE_COMPILATION, only <memwall/src.hpp> does.
#ifdef MEMWALL_SEPARATE_COMPILATION
#define MEMWALL_DECL
#else
#define MEMWALL_DECL inline
#endif
