#include "pdprint/header/header.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/record/date.h"
#include "common/record/event_name.h"
#include "common/record/sideband.h"
#include "pdprint/output/field_writer.h"

static const char *const columns[] = { "name", "value", NULL };

void header_note_build_id(struct pd_buffer *list, const struct pd_record *rec)
{
	struct pd_build_id_record listed;
	char text[PD_BUILD_ID_TEXT];

	if (pd_parse_build_id_record(rec, &listed))
		put_format(list, "%s %s%c", pd_build_id_text(&listed.build_id, text), listed.path,
			   '\0');
}

static void print_fact(void *printer, const char *name, const char *value)
{
	struct printer *p = printer;

	if (!p->opt->format->dialect) {
		put_format(&p->text, "# %s : ", name);
		pd_put_escaped(&p->text, value);
		printer_end_line(p);
		return;
	}

	struct field_writer c = row_begin(p, columns);

	field_text(&c, name);
	field_text(&c, value);
	row_end(&c);
}

static void print_event(struct printer *p, const struct pd_meta *meta, const struct pd_event *event)
{
	struct pd_buffer value = { 0 };
	char *name = pd_event_name(meta, event);

	put_format(&value, "name = %s, ", name);
	attr_describe(meta, &event->attr, p->opt->show_info, &value);
	for (size_t n = 0; p->opt->show_info && n < event->ids.count; n++) {
		put_text(&value, n ? " " : ", ids = ");
		put_unsigned(&value, event->ids.items[n]);
	}
	print_fact(p, "event", text_end(&value));
	free(value.data);
	free(name);
}

static void warn_malformed(uint32_t feature)
{
	char *name = feature_name(feature);

	pd_warn("the header's %s is malformed, and is not shown in full", name);
	free(name);
}

void header_print(const struct pd_meta *meta, const struct pd_buffer *build_ids,
		  uint64_t first_date, uint64_t last_date, struct printer *p)
{
	char date[PD_DATE_TEXT];
	struct feature_sink sink = { meta, p->opt->show_info, print_fact, p };

	if (p->opt->format->dialect)
		name_columns(p, columns);
	else
		put_text(&p->text, "# ========\n");
	for (uint32_t id = 0; id < PD_FEATURES; id++)
		if (meta->features[id].present &&
		    !feature_describe(&sink, id, pd_feature(meta, id)))
			warn_malformed(id);
	if (first_date) {
		print_fact(p, "from", pd_date_text(first_date, date));
		print_fact(p, "until", pd_date_text(last_date, date));
	}
	for (size_t i = 0; i < meta->events.count; i++)
		print_event(p, meta, meta->events.items[i]);
	for (struct pd_cursor c = pd_cursor_of(build_ids->data, build_ids->size); pd_left(&c);)
		print_fact(p, "build-id", pd_cstr(&c));
}
