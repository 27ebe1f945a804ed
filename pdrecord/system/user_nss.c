#include "pdrecord/system/user.h"

const struct passwd *user_find(const char *name)
{
	return getpwnam(name);
}
