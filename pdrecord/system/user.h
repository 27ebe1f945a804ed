/* The machine's users. */
#pragma once

#include <pwd.h>

const struct passwd *user_find(const char *name); /* or NULL; it is lent until the next call */
