/* The BPF programs that are loaded already, of which the kernel will say nothing. */
#include "pdrecord/describe/describe.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/record/record.h"

enum { FUNCTIONS_MAX = 256 }; /* the kernel's limit for one program */

struct program {
	struct bpf_prog_info info;
	uint64_t addresses[FUNCTIONS_MAX];
	uint32_t sizes[FUNCTIONS_MAX];
	uint8_t tags[FUNCTIONS_MAX][BPF_TAG_SIZE];
	struct bpf_func_info functions[FUNCTIONS_MAX];
};

/* What follows a type in BTF, by its kind: so many bytes, and so many for each member. */
static const struct tail {
	uint8_t fixed, each;
} tails[] = {
	[1] = { 4, 0 },	  /* INT */
	[3] = { 12, 0 },  /* ARRAY */
	[4] = { 0, 12 },  /* STRUCT */
	[5] = { 0, 12 },  /* UNION */
	[6] = { 0, 8 },	  /* ENUM */
	[13] = { 0, 8 },  /* FUNC_PROTO */
	[14] = { 4, 0 },  /* VAR */
	[15] = { 0, 12 }, /* DATASEC */
	[17] = { 4, 0 },  /* DECL_TAG */
	[19] = { 0, 12 }, /* ENUM64 */
};

static int call_with_id(enum bpf_cmd command, uint32_t id, uint32_t *next)
{
	uint32_t attr[3] = { id }; /* start_id, next_id and open_flags */
	int result = (int)syscall(SYS_bpf, command, attr, sizeof(attr));

	if (next)
		*next = attr[1];
	return result;
}

static bool get_info(enum bpf_cmd opener, uint32_t id, void *info, uint32_t size)
{
	int fd = call_with_id(opener, id, NULL);
	union bpf_attr attr = { .info = { (uint32_t)fd, size, (uintptr_t)info } };
	bool ok =
	    fd >= 0 && syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &attr, sizeof(attr.info)) == 0;

	if (fd >= 0)
		close(fd);
	return ok;
}

/* False if it has gone, is interpreted, or has its addresses hidden. */
static bool read_program(uint32_t id, struct program *p)
{
	memset(p, 0, sizeof(*p));
	p->info.nr_jited_ksyms = p->info.nr_jited_func_lens = FUNCTIONS_MAX;
	p->info.nr_prog_tags = p->info.nr_func_info = FUNCTIONS_MAX;
	p->info.jited_ksyms = (uintptr_t)p->addresses;
	p->info.jited_func_lens = (uintptr_t)p->sizes;
	p->info.prog_tags = (uintptr_t)p->tags;
	p->info.func_info = (uintptr_t)p->functions;
	p->info.func_info_rec_size = sizeof(*p->functions);
	return get_info(BPF_PROG_GET_FD_BY_ID, id, &p->info, sizeof(p->info)) && p->sizes[0];
}

/* Empty if there is none. */
static struct pd_buffer read_btf(uint32_t id)
{
	struct bpf_btf_info info = { 0 };
	struct pd_buffer btf = { 0 };

	if (!id || !get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		return btf;
	info = (struct bpf_btf_info){ .btf = (uintptr_t)pd_extend(&btf, info.btf_size),
				      .btf_size = info.btf_size };
	if (!get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		btf.size = 0;
	return btf;
}

/* Lent by btf; "" if it cannot be found. */
static const char *type_name(const struct pd_buffer *btf, uint32_t type)
{
	struct btf_header header;

	if (btf->size < sizeof(header))
		return "";
	memcpy(&header, btf->data, sizeof(header));

	struct pd_cursor types = pd_cursor_of(btf->data, btf->size), names = types;

	pd_take(&types, (uint64_t)header.hdr_len + header.type_off, 1);
	for (uint32_t n = 1; n < type && !types.overrun; n++) {
		pd_u32(&types); /* its name */

		uint32_t info = pd_u32(&types), kind = BTF_INFO_KIND(info);

		if (kind >= PD_COUNT(tails))
			return "";
		pd_take(&types, 4U + tails[kind].fixed + tails[kind].each * BTF_INFO_VLEN(info), 1);
	}
	pd_take(&names, (uint64_t)header.hdr_len + header.str_off + pd_u32(&types), 1);
	return types.overrun || names.overrun ? "" : pd_cstr(&names);
}

static void put_function(struct pd_buffer *b, const struct program *p, size_t n, const char *name,
			 const struct event *first)
{
	size_t start = pd_record_begin(b, PERF_RECORD_KSYMBOL, 0);
	char tag[2 * BPF_TAG_SIZE + 1];

	for (size_t i = 0; i < BPF_TAG_SIZE; i++)
		snprintf(tag + 2 * i, 3, "%02x", n ? p->tags[n][i] : p->info.tag[i]);

	char *whole = pd_format("bpf_prog_%s%s%s", tag, *name ? "_" : "", name);

	pd_put64(b, p->addresses[n]);
	pd_put32(b, p->sizes[n]);
	pd_put(b, (uint16_t[]){ PERF_RECORD_KSYMBOL_TYPE_BPF, 0 }, 4);
	pd_put_cstr(b, whole);
	synthesized_record_end(b, start, first);
	free(whole);
}

void bpf_put(struct pd_buffer *b, const struct event_list *events)
{
	struct program p;

	if (!event_list_samples_kernel(events))
		return;
	for (uint32_t id = 0; call_with_id(BPF_PROG_GET_NEXT_ID, id, &id) == 0;) {
		if (!read_program(id, &p))
			continue;

		struct pd_buffer btf = read_btf(p.info.nr_func_info ? p.info.btf_id : 0);

		for (size_t n = 0; n < FUNCTIONS_MAX && p.addresses[n]; n++) {
			const char *name = type_name(&btf, p.functions[n].type_id);

			put_function(b, &p, n, *name || n ? name : p.info.name, events->items);
		}
		free(btf.data);
	}
}
