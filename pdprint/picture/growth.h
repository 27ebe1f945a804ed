/* Which functions take more of the whole than they did. */
#pragma once

#include "pdprint/picture/flame.h"

struct side {
	const struct flame *flame;
	uint64_t whole; /* what shares are shares of */
};

/* Append a sentence, as markup, that names those whose self share grew most. */
void growth_put(struct pd_buffer *out, const struct labels *labels, struct side before,
		struct side after, bool inverted);
