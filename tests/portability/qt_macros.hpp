#pragma once

// The lower-case macros that any header of Qt 5 or 6 defines.
#define signals public
#define slots
#define emit
#define forever for (;;)
#define foreach(variable, container) for (variable : container)
