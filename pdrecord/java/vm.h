/*
 * A running HotSpot VM, as it describes itself.  libjvm.so exports tables that give, by name, each
 * field's offset or address, each type's size and each constant.
 */
#pragma once

#include "pdrecord/remote/runtime.h"

/*
 * What is read, with its name in the tables and perhaps an older one.  The entries from OLD_HEAP on
 * are in only some versions.
 */
/* clang-format off */
#define JVM_ENTRIES(X)                                                                             \
	X(CALL_STUB_RETURN, "StubRoutines::_call_stub_return_address")                             \
	X(VERSION, "Abstract_VM_Version::_vm_major_version")                                       \
	X(INTERPRETER, "AbstractInterpreter::_code")                                               \
	X(QUEUE_START, "StubQueue::_stub_buffer")                                                  \
	X(QUEUE_SIZE, "StubQueue::_buffer_limit")                                                  \
	X(HEAP_MEMORY, "CodeHeap::_memory")                                                        \
	X(HEAP_SEGMAP, "CodeHeap::_segmap")                                                        \
	X(HEAP_SHIFT, "CodeHeap::_log2_segment_size")                                              \
	X(SPACE_LOW, "VirtualSpace::_low")                                                         \
	X(SPACE_END, "VirtualSpace::_high_boundary")                                               \
	X(BLOCK_SIZE, "HeapBlock")                                                                 \
	X(BLOCK_USED, "HeapBlock::Header::_used")                                                  \
	X(BLOB_NAME, "CodeBlob::_name")                                                            \
	X(BLOB_SIZE, "CodeBlob::_size")                                                            \
	X(BLOB_FRAME_SIZE, "CodeBlob::_frame_size")                                                \
	X(BLOB_FRAME_COMPLETE, "CodeBlob::_frame_complete_offset")                                 \
	X(NMETHOD_SIZE, "nmethod")                                                                 \
	X(NMETHOD_METHOD, "nmethod::_method", "CompiledMethod::_method")                           \
	X(NMETHOD_ID, "nmethod::_compile_id")                                                      \
	X(NMETHOD_STUBS, "nmethod::_stub_offset")                                                  \
	X(NMETHOD_ORIGINAL_PC, "nmethod::_orig_pc_offset")                                         \
	X(NMETHOD_PCS, "nmethod::_scopes_pcs_offset")                                              \
	X(PC_SIZE, "PcDesc")                                                                       \
	X(PC_OFFSET, "PcDesc::_pc_offset")                                                         \
	X(PC_SCOPE, "PcDesc::_scope_decode_offset")                                                \
	X(METHOD_CONST, "Method::_constMethod")                                                    \
	X(CONST_SIZE, "ConstMethod")                                                               \
	X(CONST_POOL, "ConstMethod::_constants")                                                   \
	X(CONST_FLAGS, "ConstMethod::_flags._flags", "ConstMethod::_flags")                        \
	X(CONST_HAS_LINES, "ConstMethodFlags::_misc_has_linenumber_table",                         \
	  "ConstMethod::_has_linenumber_table")                                                    \
	X(CONST_CODE_SIZE, "ConstMethod::_code_size")                                              \
	X(CONST_NAME, "ConstMethod::_name_index")                                                  \
	X(CONST_SIGNATURE, "ConstMethod::_signature_index")                                        \
	X(POOL_SIZE, "ConstantPool")                                                               \
	X(POOL_LENGTH, "ConstantPool::_length")                                                    \
	X(POOL_CLASS, "ConstantPool::_pool_holder")                                                \
	X(CLASS_NAME, "Klass::_name")                                                              \
	X(SYMBOL_LENGTH, "Symbol::_length")                                                        \
	X(SYMBOL_BODY, "Symbol::_body")                                                            \
	X(THREAD_COUNT, "Threads::_number_of_threads")                                             \
	X(THREAD_ANCHOR, "JavaThread::_anchor")                                                    \
	X(THREAD_STACK_BASE, "JavaThread::_stack_base", "Thread::_stack_base")                     \
	X(THREAD_STACK_SIZE, "JavaThread::_stack_size", "Thread::_stack_size")                     \
	X(ANCHOR_SP, "JavaFrameAnchor::_last_Java_sp")                                             \
	X(ANCHOR_PC, "JavaFrameAnchor::_last_Java_pc")                                             \
	X(ANCHOR_FP, "JavaFrameAnchor::_last_Java_fp")                                             \
	X(WRAPPER_SLOT, "frame::entry_frame_call_wrapper_offset")                                  \
	X(WRAPPER_ANCHOR, "JavaCallWrapper::_anchor")                                              \
	X(OLD_HEAP, "CodeCache::_heap")                                                            \
	X(HEAPS, "CodeCache::_heaps")                                                              \
	X(ARRAY_LENGTH, "GrowableArrayBase::_len", "GenericGrowableArray::_len")                   \
	X(ARRAY_DATA, "GrowableArray<int>::_data")                                                 \
	X(BLOB_CODE, "CodeBlob::_code_begin")                                                      \
	X(BLOB_CODE_OFFSET, "CodeBlob::_code_offset")                                              \
	X(BLOB_MUTABLE, "CodeBlob::_mutable_data")                                                 \
	X(BLOB_RELOCATIONS, "CodeBlob::_relocation_size")                                          \
	X(NMETHOD_IMMUTABLE, "nmethod::_immutable_data")                                           \
	X(NMETHOD_METADATA, "nmethod::_metadata_offset")                                           \
	X(NMETHOD_DEPENDENCIES, "nmethod::_dependencies_offset")                                   \
	X(NMETHOD_SCOPES, "CompiledMethod::_scopes_data_begin")                                    \
	X(NMETHOD_SCOPES_OFFSET, "nmethod::_scopes_data_offset")                                   \
	X(UPCALL_DATA, "UpcallStub::_frame_data_offset")                                           \
	X(UPCALL_ANCHOR, "UpcallStub::FrameData::jfa")                                             \
	X(POOL_SOURCE, "ConstantPool::_source_file_name_index")                                    \
	X(CLASS_SOURCE, "InstanceKlass::_source_file_name_index")                                  \
	X(THREAD_FIRST, "Threads::_thread_list")                                                   \
	X(THREAD_NEXT, "JavaThread::_next")                                                        \
	X(THREAD_LIST, "ThreadsSMRSupport::_java_thread_list")                                     \
	X(LIST_LENGTH, "ThreadsList::_length")                                                     \
	X(LIST_THREADS, "ThreadsList::_threads")                                                   \
	X(CLASS_FIELDS, "InstanceKlass::_fieldinfo_stream")                                        \
	X(CLASS_POOL, "InstanceKlass::_constants")                                                 \
	X(CLASS_LAYOUT, "Klass::_layout_helper")                                                   \
	X(FIRST_CLASS, "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]")      \
	X(LATE_CLASS, "vmClasses::_klasses[static_cast<int>(vmClassID::MethodHandle_klass_knum)]") \
	X(BYTES_DATA, "Array<u1>::_data")                                                          \
	X(FLAGS, "JVMFlag::flags")                                                                 \
	X(FLAG_COUNT, "JVMFlag::numFlags")                                                         \
	X(FLAG_SIZE, "JVMFlag")                                                                    \
	X(FLAG_NAME, "JVMFlag::_name")                                                             \
	X(FLAG_ADDRESS, "JVMFlag::_addr")                                                          \
	X(OOP_BASE, "CompressedOops::_base", "CompressedOops::_narrow_oop._base")                  \
	X(OOP_SHIFT, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift")               \
	X(THREAD_OBJECT, "JavaThread::_threadObj")                                                 \
	X(THREAD_STATE, "JavaThread::_thread_state")                                               \
	X(STATE_NATIVE, "_thread_in_native")                                                       \
	X(STATE_BLOCKED, "_thread_blocked")                                                        \
	X(Z_VARIABLES, "ZGlobalsForVMStructs::_instance_p")                                        \
	X(Z_BAD_MASK, "ZGlobalsForVMStructs::_ZPointerLoadBadMask")                                \
	X(X_VARIABLES, "XGlobalsForVMStructs::_instance_p")                                        \
	X(X_BAD_MASK, "XGlobalsForVMStructs::_XAddressBadMask")

#define JVM_ENTRY_NUMBER(id, ...) JVM_##id,
enum jvm_entry { JVM_ENTRIES(JVM_ENTRY_NUMBER) JVM_ENTRY_COUNT };
/* clang-format on */

enum { JVM_HEAPS_MAX = 8 };

/* It does not change once it has been found. */
struct jvm {
	uint64_t
	    at[JVM_ENTRY_COUNT]; /* an offset, a static field's address, a size or a constant */
	uint8_t width[JVM_ENTRY_COUNT]; /* of a field in bytes; 0 if the VM lacks the entry */
	uint64_t serial;		/* tells it from every other VM that we have seen */
	uint64_t own_code;		/* an address in libjvm.so */
	unsigned version;		/* the JDK's, such as 21 */

	uint64_t call_stub_return;  /* where Java returns to C++ */
	uint64_t interpreter;	    /* where its code begins */
	uint64_t interpreter_queue; /* has its size, which the VM trims once it has made the code */
	size_t nr_heaps;
	struct code_heap {
		uint64_t start, size, segmap;
		unsigned shift; /* of a segment's size */
	} heaps[JVM_HEAPS_MAX];

	/* The offsets of fields in Java's objects; 0 if there is no such. */
	struct continuation_layout {
		uint32_t current;				     /* in a carrier's Thread */
		uint32_t tail;					     /* in a Continuation */
		uint32_t parent, size, sp, bottom, arguments, stack; /* in a StackChunk */
		bool is_compressed;
		uint64_t z_bad_mask, x_bad_mask; /* where the two ZGCs keep these, or 0 */
	} continuations;
};

/* A field of the object at that address, without its sign.  A static one's object is 0. */
static inline uint64_t jvm_get(struct view *v, const struct jvm *vm, enum jvm_entry field,
			       uint64_t object)
{
	uint64_t address = object + vm->at[field];

	switch (vm->width[field]) {
	case 8:
		return view_word(v, address);
	case 4:
		return (uint32_t)view_int(v, address);
	case 2:
		return view_short(v, address);
	default:
		return vm->width[field] ? view_byte(v, address) : 0;
	}
}

static inline bool jvm_has(const struct jvm *vm, enum jvm_entry entry)
{
	return vm->width[entry];
}

/* The part of the code cache that pc is in, or NULL. */
static inline const struct code_heap *jvm_heap_of(const struct jvm *vm, uint64_t pc)
{
	for (size_t n = 0; n < vm->nr_heaps; n++)
		if (pc - vm->heaps[n].start < vm->heaps[n].size)
			return &vm->heaps[n];
	return NULL;
}

struct runtime_search jvm_locate(struct remote_thread thread); /* it finds a struct jvm */
