/*
 * usage: load_bpf COMMAND [ARG...]
 * Hold two BPF programs, attached to nothing, while the command runs: one with only a short name,
 * and one of two functions that BTF names.
 */
#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMES "\0int\0pd_test_with_a_long_name\0pd_test_callee"

static int load_types(void)
{
	const struct {
		uint16_t magic;
		uint8_t version, flags;
		uint32_t header[5], types[13];
		char names[sizeof(NAMES)];
	} btf = { 0xeb9f,
		  1,
		  0,
		  { 24, 0, 52, 52, sizeof(NAMES) },
		  /* int, int (void), and two such functions */
		  { 1, 1 << 24, 4, 32, 0, 13 << 24, 1, 5, 12 << 24, 2, 30, 12 << 24, 2 },
		  NAMES };
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.btf = (uintptr_t)&btf;
	attr.btf_size = 24 + 52 + sizeof(NAMES);
	return (int)syscall(SYS_bpf, BPF_BTF_LOAD, &attr, sizeof(attr));
}

int main(int argc, char *argv[])
{
	const struct bpf_insn code[] = {
		{ .code = BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
		{ .code = BPF_ALU64 | BPF_MOV },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	const struct bpf_func_info functions[] = { { 0, 3 }, { 2, 4 } };
	union bpf_attr attr;
	int status = 1;

	memset(&attr, 0, sizeof(attr));
	strcpy(attr.prog_name, "pd_test");
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.license = (uintptr_t) "BSD";
	attr.insns = (uintptr_t)(code + 2);
	attr.insn_cnt = 2;
	if (argc < 2 || syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)) < 0)
		return 1;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = 4;
	attr.prog_btf_fd = (uint32_t)load_types();
	attr.func_info = (uintptr_t)functions;
	attr.func_info_rec_size = sizeof(*functions);
	attr.func_info_cnt = 2;
	if (syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)) < 0)
		return 1;
	if (fork() == 0)
		return execvp(argv[1], argv + 1);
	wait(&status);
	return status != 0;
}
