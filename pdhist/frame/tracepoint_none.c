#include "pdhist/frame/fields.h"

#include <stdlib.h>

#include "common/base/message.h"

struct tracepoint_printer {
	bool warned;
};

const char *tracepoint_text(struct tracepoint_printer **printer, const struct pd_meta *meta,
			    const struct pd_event *event, const struct pd_sample *sample)
{
	(void)meta, (void)event, (void)sample;
	if (!*printer) {
		*printer = pd_alloc(1, sizeof(**printer));
		pd_warn("tracepoint fields are not shown: pd was built without libtraceevent-dev");
	}
	return NULL;
}

void tracepoint_printer_free(struct tracepoint_printer *printer)
{
	free(printer);
}
