#include "pdhist/query/name_filter.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "common/cli/suggest.h"
#include "pdhist/base/text_file.h"

enum { SEEN_MAX = 1 << 18, REPORTS_MAX = 5 };

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct wanted_name *)a)->text, ((const struct wanted_name *)b)->text);
}

static void add_file(struct name_filter *f, const char *path)
{
	struct text_file file = { 0 };

	if (!text_file_load(&file, path))
		pd_fail_errno("%s file://%s", f->flag, path);
	for (char *line; (line = text_file_line(&file));)
		*PD_PUSH(f->wanted) = (struct wanted_name){ .text = pd_strdup(line) };
	free(file.text.data);
}

/* A comma within brackets belongs to a C++ or Rust name. */
static size_t item_length(const char *list)
{
	size_t length = 0;

	for (int depth = 0; list[length] && (depth > 0 || list[length] != ','); length++)
		depth += !!strchr("<([", list[length]) - !!strchr(">)]", list[length]);
	/* As in "operator<,main", where nothing closes the bracket. */
	return list[length] || strpbrk(list, ">)]") ? length : strcspn(list, ",");
}

void name_filter_add(struct name_filter *f, const char *flag, const char *list)
{
	size_t kept = 1;

	if (!f->flag)
		pd_hist_init(&f->seen);
	f->flag = flag;
	for (size_t length; *list; list += length + (list[length] != 0)) {
		length = item_length(list);

		char *item = pd_format("%.*s", (int)length, list);

		if (strncmp(item, "file://", 7) == 0)
			add_file(f, item + 7);
		else if (*item)
			*PD_PUSH(f->wanted) = (struct wanted_name){ .text = pd_strdup(item) };
		free(item);
	}
	if (!f->wanted.count)
		pd_misuse("%s: the list is empty", flag);
	qsort(f->wanted.items, f->wanted.count, sizeof(*f->wanted.items), compare);
	for (size_t n = 1; n < f->wanted.count; n++) {
		if (compare(&f->wanted.items[n], &f->wanted.items[kept - 1]) == 0)
			free(f->wanted.items[n].text);
		else
			f->wanted.items[kept++] = f->wanted.items[n];
	}
	f->wanted.count = kept;
}

static bool match(struct name_filter *f, const char *name)
{
	struct wanted_name *found =
	    bsearch(&(struct wanted_name){ .text = (char *)name }, f->wanted.items, f->wanted.count,
		    sizeof(*found), compare);

	if (found)
		found->matched = true;
	return found != NULL;
}

static bool fail(struct name_filter *f, const char *name)
{
	if (f->seen.strings.count < SEEN_MAX)
		pd_hist_string(&f->seen, name);
	return false;
}

bool name_filter_passes(struct name_filter *f, const char *name, const char *alias)
{
	return !f->flag || match(f, name) || (alias && match(f, alias)) || fail(f, name);
}

bool name_filter_finds(struct name_filter *f, const char *name, const char *label)
{
	for (size_t n = 0; n < f->wanted.count; n++)
		if (strstr(name, f->wanted.items[n].text) ||
		    (label && strstr(f->wanted.items[n].text, "+0x") &&
		     strstr(label, f->wanted.items[n].text)))
			return f->wanted.items[n].matched = true;
	return !f->flag || fail(f, name);
}

void name_filter_report(const struct name_filter *f)
{
	size_t missed = 0;

	for (size_t n = 0; n < f->wanted.count; n++) {
		if (f->wanted.items[n].matched || ++missed > REPORTS_MAX)
			continue;

		struct pd_suggestions near = { .typed = f->wanted.items[n].text };

		for (uint32_t seen = 1; seen < f->seen.strings.count; seen++)
			pd_suggestions_offer(&near, pd_hist_text(&f->seen, seen));

		char *hint = pd_suggestions_finish(&near);

		pd_warn("%s %s: matches nothing%s", f->flag, near.typed, hint);
		free(hint);
	}
	if (missed > REPORTS_MAX)
		pd_warn("%s: %zu more names match nothing", f->flag, missed - REPORTS_MAX);
}

void name_filter_free(struct name_filter *f)
{
	for (size_t n = 0; n < f->wanted.count; n++)
		free(f->wanted.items[n].text);
	free(f->wanted.items);
	pd_hist_free(&f->seen);
}
