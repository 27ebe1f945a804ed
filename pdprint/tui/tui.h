/* --tui: browse a histogram in the terminal. */
#pragma once

#include "pdprint/format/format.h"

extern const struct format tui_format;
