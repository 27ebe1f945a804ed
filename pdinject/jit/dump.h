/* A runtime's jit-PID.dump, read a record at a time while it may still be growing. */
#pragma once

#include "common/record/record.h"

enum { DUMP_RECORD_MAX = 256 << 20, DUMP_HEADER_SIZE = 40 };

struct jit_line {
	uint64_t offset; /* in the code */
	uint32_t line;
	const char *file;
};

/* Code that was compiled or moved.  It is all lent until the next dump_read(). */
struct jit_code {
	bool moved; /* then only the address, size and index are given */
	uint64_t address, size, index;
	uint32_t machine;
	bool big_endian; /* as the code and its unwinding data are */
	const char *name;
	const unsigned char *bytes;
	const struct jit_line *lines;
	size_t nr_lines;
	struct pd_cursor eh_frame, eh_frame_hdr;
};

struct dump { /* set fd, and zero the rest */
	int fd;
	uint64_t offset; /* of the next record; 0 until the header has been read */
	const char *problem;
	unsigned char header[DUMP_HEADER_SIZE];
	uint32_t rewrites; /* how often it has begun anew, as it does when its process execs */
	bool foreign, counts_cycles;
	enum { LINES_UNKNOWN, LINES_EXACT, LINES_SHIFTED } line_addresses;
	uint32_t machine;
	struct pd_buffer record, debug_info, unwinding; /* the last two wait for their code */
	PD_ARRAY(struct jit_line) lines;
};

enum dump_state {
	DUMP_READY,   /* a whole record is there */
	DUMP_AT_END,  /* all that was written has been read */
	DUMP_PARTIAL, /* it ends within a record, or has no header yet */
	DUMP_DAMAGED, /* see problem and offset */
};

enum dump_state dump_peek(struct dump *d, uint64_t *time);

/* Take the record that was ready.  True if it was a load or a move, which code then describes. */
bool dump_read(struct dump *d, struct jit_code *code);

void dump_close(struct dump *d);
