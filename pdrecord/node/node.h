/* The frames of JavaScript, in Node. */
#pragma once

#include "pdrecord/remote/runtime.h"

extern const struct runtime node_runtime;
