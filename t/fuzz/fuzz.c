#include "t/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/base/io.h"

int fuzz_file(const void *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	if (fd < 0)
		pd_fail_errno("memfd_create");
	pd_write_all(fd, data, size, "the input");
	lseek(fd, 0, SEEK_SET);
	return fd;
}

struct pd_reader *fuzz_reader(const void *data, size_t size)
{
	struct pd_reader *in = pd_reader_from(fuzz_file(data, size), "input");

	if (!in || !in->other)
		return in;
	pd_reader_close(in);
	return NULL;
}

/* The two slow forms are the rare ones. */
struct pd_writer *fuzz_writer(size_t choice)
{
	return pd_writer_open(choice % 5 ? "/dev/null" : "output.data", choice % 7 == 0);
}

void fuzz_touch(const void *data, size_t size)
{
	const volatile unsigned char *bytes = data;

	if (size) {
		(void)bytes[0];
		(void)bytes[size - 1];
	}
}

void fuzz_touch_text(const char *text)
{
	fuzz_touch(text, strlen(text) + 1);
}
