/* The objects that a recording maps, each once.  Nothing here reads a file. */
#pragma once

#include "common/base/index.h"
#include "common/binary/jit_code.h"
#include "common/record/meta.h"
#include "common/record/sideband.h"
#include "pdhist/model/address_space.h"

/* The kind also says what an offset in the dso is. */
enum dso_kind {
	DSO_FILE,    /* an offset in the file; the vDSO is one too */
	DSO_MEMORY,  /* an address: memory that holds no code with names, such as [vvar] */
	DSO_JIT,     /* an address: anonymous code of process pid */
	DSO_KERNEL,  /* an address, as recorded */
	DSO_MODULE,  /* an address, as recorded; the module begins at base */
	DSO_KSYMBOL, /* an address: one function that the kernel generated, at base */
};

struct dso {
	uint32_t number; /* its index in dsos.all */
	enum dso_kind kind;
	char *name;			    /* as shown */
	char *path;			    /* as mapped; of a KSYMBOL, the function's name */
	struct pd_build_id build_id;	    /* from the mapping; see dsos_build_id() */
	uint64_t device, inode, generation; /* from the mapping, or 0 */
	struct pd_map_id perf_map;	    /* of a JIT */
	uint64_t time;			    /* of the earliest mapping */
	uint64_t base;	      /* of the kernel: the address of the symbol that path ends with */
	int32_t pid;	      /* the last process that mapped it */
	bool by_address;      /* a FILE of simpleperf's generated code: an offset is an address */
	bool is_vdso32;	      /* the vDSO of a 32-bit process on a 64-bit kernel */
	bool is_permanent;    /* it is never unmapped: a program, or a library that was copied */
	struct map first_map; /* the first executable one */
	struct map covered;   /* of a KSYMBOL, the mapping that it hides */
	bool is_system_call;  /* a synthetic ksymbol, whose path is the system call's name */

	struct binary *binary; /* the resolver's; NULL until it is needed */
};

/* False for NULL too. */
static inline bool dso_has_code(const struct dso *dso)
{
	return dso && dso->first_map.dso;
}

struct build_id_entry {
	char *path;
	struct pd_build_id id;
};

/* Zero it to begin. */
struct dsos {
	PD_ARRAY(struct dso *) all;
	struct pd_index index;
	PD_ARRAY(struct build_id_entry) build_ids;
	struct pd_index build_ids_index;
};

struct dso *dsos_for_user(struct dsos *dsos, const struct pd_mmap *mmap, uint64_t time,
			  struct pd_map_id perf_map, const struct pd_meta *meta);
struct dso *dsos_for_kernel(struct dsos *dsos, const struct pd_mmap *mmap);

/* The new dso takes the name of the one that it covers, if there is one. */
struct dso *dsos_for_ksymbol(struct dsos *dsos, const char *name, uint64_t address,
			     const struct map *covered);

void dsos_set_build_id(struct dsos *dsos, uint16_t cpumode,
		       const struct pd_build_id_record *listed);

/* The id that its mapping gave, else the one last listed for its path, else one of size 0. */
struct pd_build_id dsos_build_id(struct dsos *dsos, const struct dso *dso);

/* Free all but the kernel, its modules, and those whose number is set in wanted. */
void dsos_keep(struct dsos *dsos, const bool *wanted, void (*free_binary)(struct binary *b));

void dsos_free(struct dsos *dsos);
