#include "pdprint/tui/screen.h"

#include "common/base/message.h"

void screen_open(bool colour)
{
	(void)colour;
	pd_fail("--tui is not available: pd was built without libncurses-dev");
}

void screen_close(void)
{
}

size_t screen_width(void)
{
	return 0;
}

size_t screen_height(void)
{
	return 0;
}

void screen_put(size_t line, enum style style, const struct pd_buffer *text)
{
	(void)line, (void)style, (void)text;
}

uint32_t screen_read_key(void)
{
	return PRESS_HANGUP;
}

bool screen_has_key(int milliseconds)
{
	(void)milliseconds;
	return true;
}
