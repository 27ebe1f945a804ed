/* Only a 32-bit process has the 32-bit vDSO, so one is made here, which writes it out. */
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/binary/elf_id.h"

enum { BASE = 0x8048000 };

/* clang-format off */
static const unsigned char code[] = {
	0x58,			/*    pop %eax			argc */
	0x58,			/* 1: pop %eax			skip the arguments */
	0x85, 0xc0,		/*    test %eax, %eax */
	0x75, 0xfb,		/*    jnz 1b */
	0x58,			/* 2: pop %eax			and the environment */
	0x85, 0xc0,		/*    test %eax, %eax */
	0x75, 0xfb,		/*    jnz 2b */
	0x58,			/* 3: pop %eax			an auxiliary entry's type */
	0x59,			/*    pop %ecx			and its value */
	0x85, 0xc0,		/*    test %eax, %eax */
	0x74, 0x17,		/*    jz 4f */
	0x83, 0xf8, 0x21,	/*    cmp $AT_SYSINFO_EHDR, %eax */
	0x75, 0xf5,		/*    jne 3b */
	0x0f, 0xb7, 0x51, 0x30,	/*    movzwl e_shnum(%ecx), %edx */
	0x6b, 0xd2, 0x28,	/*    imul $sizeof(Elf32_Shdr), %edx */
	0x03, 0x51, 0x20,	/*    add e_shoff(%ecx), %edx */
	0x6a, 0x01, 0x5b,	/*    push $STDOUT_FILENO; pop %ebx */
	0x6a, 0x04, 0x58,	/*    push $SYS_write; pop %eax */
	0xcd, 0x80,		/*    int $0x80 */
	0x31, 0xdb,		/* 4: xor %ebx, %ebx */
	0x6a, 0x01, 0x58,	/*    push $SYS_exit; pop %eax */
	0xcd, 0x80,		/*    int $0x80 */
};
/* clang-format on */

static bool write_program(int fd)
{
	const struct head {
		Elf32_Ehdr file;
		Elf32_Phdr segment;
	} head = { { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB,
				  EV_CURRENT },
		     .e_type = ET_EXEC,
		     .e_machine = EM_386,
		     .e_version = EV_CURRENT,
		     .e_entry = BASE + sizeof(head),
		     .e_phoff = sizeof(head.file),
		     .e_ehsize = sizeof(head.file),
		     .e_phentsize = sizeof(head.segment),
		     .e_phnum = 1 },
		   { .p_type = PT_LOAD,
		     .p_vaddr = BASE,
		     .p_filesz = sizeof(head) + sizeof(code),
		     .p_memsz = sizeof(head) + sizeof(code),
		     .p_flags = PF_R | PF_X } };

	return write(fd, &head, sizeof(head)) == sizeof(head) &&
	       write(fd, code, sizeof(code)) == sizeof(code);
}

/* Gives 0 or an errno. */
static int run(int program, int output)
{
	char path[32];
	pid_t pid;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", program);

	int error = pd_child_start((const char *[]){ path, NULL },
				   (int[]){ PD_CHILD_INHERIT, output, PD_CHILD_INHERIT }, &pid);

	while (!error && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	return error ? error : lseek(output, 0, SEEK_END) > 0 ? 0 : ENOENT;
}

int pd_open_vdso32(void)
{
#ifdef __x86_64__
	const bool can_run = true;
#else
	const bool can_run = false;
#endif
	int program = can_run ? memfd_create("pd-vdso32", MFD_CLOEXEC) : -1;
	int fd = program < 0 ? -1 : memfd_create("vdso32", MFD_CLOEXEC);
	int error = !can_run				? ENOENT
		    : fd < 0 || !write_program(program) ? errno
							: run(program, fd);

	if (program >= 0)
		close(program);
	if (error && fd >= 0)
		close(fd);
	errno = error;
	return error || lseek(fd, 0, SEEK_SET) ? -1 : fd;
}
