/* The frames of Java, and of the other languages that HotSpot runs. */
#pragma once

#include "pdrecord/remote/runtime.h"

extern const struct runtime java_runtime;
