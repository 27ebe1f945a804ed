/*
 * A running V8.  Node exports a part of its layout, as integers named v8dbg_..., and the rest is in
 * a line for each version.
 */
#pragma once

#include "pdrecord/remote/runtime.h"

/* What is taken from V8's table, with the start of its name there.  The endings change. */
/* clang-format off */
#define V8_ENTRIES(X)                                                                              \
	X(TAG_MASK, "HeapObjectTagMask")                                                           \
	X(FRAME_FUNCTION, "off_fp_function")                                                       \
	X(FRAME_MARKER, "off_fp_context_or_frame_type")                                            \
	X(FRAME_BYTECODE, "off_fp_bytecode_array")                                                 \
	X(FRAME_OFFSET, "off_fp_bytecode_offset")                                                  \
	X(SMI_SHIFT, "SmiShiftSize")                                                               \
	X(MAP_TYPE, "class_Map__instance_type__")                                                  \
	X(ARRAY_LENGTH, "class_FixedArrayBase__length__")                                          \
	X(ARRAY_DATA, "class_FixedArray__data__")                                                  \
	X(STRING_LENGTH, "class_String__length__")                                                 \
	X(STRING_DATA, "class_SeqOneByteString__chars__")                                          \
	X(CONS_FIRST, "class_ConsString__first__")                                                 \
	X(CONS_SECOND, "class_ConsString__second__")                                               \
	X(SLICE_PARENT, "class_SlicedString__parent__")                                            \
	X(SLICE_OFFSET, "class_SlicedString__offset__")                                            \
	X(THIN_ACTUAL, "class_ThinString__actual__")                                               \
	X(EXTERNAL_RESOURCE, "class_ExternalString__resource__")                                   \
	X(FUNCTION_SHARED, "class_JSFunction__shared__")                                           \
	X(SHARED_NAME, "class_SharedFunctionInfo__name_or_scope_info__")                           \
	X(SHARED_SCRIPT, "class_SharedFunctionInfo__script")                                       \
	X(SHARED_FLAGS, "class_SharedFunctionInfo__flags__")                                       \
	X(SCOPE_LOCALS, "scopeinfo_idx_ncontextlocals")                                            \
	X(SCOPE_FIRST, "scopeinfo_idx_first_vars")                                                 \
	X(SCRIPT_NAME, "class_Script__name__")                                                     \
	X(SCRIPT_SOURCE, "class_Script__source__")                                                 \
	X(SCRIPT_LINE_ENDS, "class_Script__line_ends__")                                           \
	X(BYTECODE_DATA, "class_BytecodeArray__data__")                                            \
	X(DEOPT_LITERALS, "DeoptimizationDataLiteralArrayIndex")                                   \
	X(DEOPT_ID, "DeoptimizationDataOptimizationIdIndex")                                       \
	X(DEOPT_INLININGS, "DeoptimizationDataInliningPositionsIndex")                             \
	X(KIND_MASK, "CodeKindFieldMask")                                                          \
	X(KIND_BASELINE, "CodeKindBaseline")                                                       \
	X(TYPE_SHARED, "type_SharedFunctionInfo__")                                                \
	X(TYPE_SCOPE, "type_ScopeInfo__")                                                          \
	X(TYPE_SCRIPT, "type_Script__")                                                            \
	X(TYPE_BYTECODE, "type_BytecodeArray__")                                                   \
	X(TYPE_CODE, "type_Code__")

#define V8_ENTRY_NUMBER(id, name) V8_##id,
enum v8_entry { V8_ENTRIES(V8_ENTRY_NUMBER) V8_ENTRY_COUNT };
/* clang-format on */

/* What the table lacks, on x86-64. */
struct v8_version {
	int32_t major, minor;

	/* In an Isolate. */
	uint16_t builtins;		     /* a table that begins with the first one's address */
	uint16_t exit_fp, entry_fp;	     /* the last exit frame, and the first entry frame */
	uint16_t fast_call_fp, fast_call_pc; /* the caller of a C function that has no exit frame */

	uint8_t code_data, code_positions, code_flags, code_size; /* in a Code */
	uint8_t bytecode_positions;				  /* in a BytecodeArray */
	uint8_t kind_regexp, marker_wasm;			  /* of a Code, and of a frame */
	uint8_t safepoint_count; /* in the header of a table of safepoints */
	uint8_t frame_opcode;	 /* the first of a translation's that begins a JavaScript frame */
	bool has_breakable_bit;	 /* in a table of source positions */
};

enum { V8_SCALES = 3, V8_BYTECODES_MAX = 256, V8_OPCODES_MAX = 128 };

/* It does not change once it has been found. */
struct v8 {
	int32_t at[V8_ENTRY_COUNT];
	struct v8_version version;
	uint64_t serial;	  /* tells it from every other V8 that we have seen */
	uint64_t text, text_size; /* the code of its binary */

	size_t nr_bytecodes, nr_opcodes; /* 0 if a stripped binary does not give their tables */
	int32_t operand_counts[V8_OPCODES_MAX]; /* of the opcodes of a translation */
	uint8_t
	    bytecode_sizes[V8_SCALES * V8_BYTECODES_MAX]; /* by scale of operands, then by code */
};

struct runtime_search v8_locate(struct remote_thread thread); /* it finds a struct v8 */
