/* --tui: browse a histogram in the terminal. */
#ifndef PDPRINT_TUI_TUI_H
#define PDPRINT_TUI_TUI_H

#include "pdprint/format/format.h"

extern const struct format tui_format;

#endif
