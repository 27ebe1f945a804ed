#include "pdrecord/runtimes.h"

#include "pdrecord/java/java.h"
#include "pdrecord/node/node.h"
#include "pdrecord/python/python.h"

const struct runtime *const runtimes[RUNTIMES] = { &python_runtime, &java_runtime, &node_runtime };
