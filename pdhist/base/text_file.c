#include "pdhist/base/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/utf8.h"

enum { READ_MIN = 64 << 10, TEXT_MAX = 1 << 30 };

static bool starts_with(const struct pd_buffer *text, const char *mark)
{
	return text->size >= strlen(mark) && memcmp(text->data, mark, strlen(mark)) == 0;
}

static void convert_from_utf16(struct pd_buffer *text)
{
	uint16_t *units = (void *)text->data;
	struct pd_buffer plain = { 0 };
	bool is_swapped = *units != 0xfeff;

	for (size_t n = 0; is_swapped && n < text->size / 2; n++)
		units[n] = __builtin_bswap16(units[n]);
	pd_put_utf16(&plain, units, text->size / 2);
	free(text->data);
	*text = plain;
}

bool text_is_utf16(const struct pd_buffer *text)
{
	return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff");
}

size_t text_to_utf8(struct pd_buffer *text)
{
	if (text_is_utf16(text))
		convert_from_utf16(text);
	return starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
}

char text_newline(const struct pd_buffer *text)
{
	return !memchr(text->data, '\n', text->size) && memchr(text->data, '\r', text->size) ? '\r'
											     : '\n';
}

bool text_file_read(struct text_file *file, int fd)
{
	struct pd_buffer *text = &file->text;
	struct stat st;
	/* Pipes and the files in /proc have no size to go by. */
	size_t step =
	    fstat(fd, &st) == 0 && st.st_size < TEXT_MAX ? (size_t)st.st_size + READ_MIN : READ_MIN;
	ssize_t size;

	text->size = 0;
	do {
		size = read(fd, pd_extend(text, step), step);
		text->size -= step - (size > 0 ? (size_t)size : 0);
		step = READ_MIN / 2;
	} while (size > 0 && text->size <= TEXT_MAX);
	errno = size > 0 ? EFBIG : errno;
	file->next = text_to_utf8(text);
	if (text_newline(text) == '\r')
		for (unsigned char *p = text->data;
		     (p = memchr(p, '\r', text->size - (size_t)(p - text->data)));)
			*p = '\n';
	pd_put(text, "\n", 1);
	return size == 0;
}

bool text_file_load(struct text_file *file, const char *path)
{
	int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	bool ok = fd >= 0 && text_file_read(file, fd);

	if (fd >= 0)
		close(fd);
	return ok;
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

char *text_file_line(struct text_file *file)
{
	while (file->next < file->text.size) {
		char *line = (char *)file->text.data + file->next;
		char *end = memchr(line, '\n', file->text.size - file->next);

		file->next += (size_t)(end - line) + 1;
		while (end > line && is_blank(end[-1]))
			end--;
		*end = 0;
		while (is_blank(*line))
			line++;
		if (*line)
			return line;
	}
	return NULL;
}

bool text_take_hex(char **text, uint64_t *value)
{
	char *start = *text + ((*text)[0] == '0' && ((*text)[1] | 0x20) == 'x' ? 2 : 0), *p = start;
	uint64_t number = 0;

	for (unsigned c; c = (unsigned char)*p, (c - '0' < 10) | ((c | 0x20) - 'a' < 6); p++)
		number = number << 4 | ((c & 15) + 9 * (c >> 6));
	if (p == start || !is_blank(*p))
		return false;
	while (is_blank(*p))
		p++;
	*text = p;
	*value = number;
	return true;
}
