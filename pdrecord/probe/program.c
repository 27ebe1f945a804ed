#include "pdrecord/probe/program.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/base/message.h"
#include "pdrecord/system/maps.h"
#include "pdrecord/system/proc.h"

enum { SCRIPTS_MAX = 4 }; /* that the kernel follows to an interpreter */

/* Takes over b, which may be NULL, and gives the one that stands for it. */
static struct binary *add(struct binaries *all, struct binary *b)
{
	for (size_t i = 0; b && i < all->count; i++) {
		if (all->items[i]->device == b->device && all->items[i]->inode == b->inode) {
			binary_close(b);
			return all->items[i];
		}
	}
	if (b)
		*PD_PUSH(*all) = b;
	return b;
}

static struct binary *add_file(struct binaries *all, const char *file)
{
	char path[PATH_MAX];

	return realpath(file, path) ? add(all, binary_open(path, "", path)) : NULL;
}

/* As execvp() would find it, or else the name itself. */
static char *find_command(const char *name)
{
	const char *list = getenv("PATH");
	char *folders = pd_strdup(list ? list : "/bin:/usr/bin"), *rest = folders, *path = NULL;
	struct stat status;

	for (const char *folder; !path && !strchr(name, '/') && (folder = strsep(&rest, ":"));) {
		path = pd_format("%s/%s", *folder ? folder : ".", name);
		if (access(path, X_OK) != 0 || stat(path, &status) != 0 ||
		    !S_ISREG(status.st_mode)) {
			free(path);
			path = NULL;
		}
	}
	free(folders);
	return path ? path : pd_strdup(name);
}

/* The program that a script's first line names, also by way of env; or NULL. */
static char *find_interpreter(const char *script)
{
	FILE *file = fopen(script, "re");
	char line[256], first[256], second[256];
	int count = file && fgets(line, sizeof(line), file)
			? sscanf(line, "#!%255s %255s", first, second)
			: 0;

	if (file)
		fclose(file);
	if (count < 1)
		return NULL;
	return find_command(count == 2 && strcmp(basename(first), "env") == 0 ? second : first);
}

/* Only its loader knows where it will find them.  Its lines end in "PATH (0xADDRESS)". */
static void add_libraries(struct binaries *all, const struct binary *program)
{
	char *loader = binary_loader(program);
	char *text =
	    loader ? pd_child_run((const char *[]){ loader, "--list", program->path, NULL }, false)
			 .output
		   : NULL;

	if (loader && !text)
		pd_warn("%s cannot list the libraries of %s", loader, program->path);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => "), *end = strstr(line, " (0x");

		if (end)
			*end = '\0';
		if (end && (arrow || strchr(line, '/')))
			add_file(all, arrow ? arrow + 4 : line + strspn(line, "\t "));
	}
	free(text);
	free(loader);
}

static void add_command(struct binaries *all, const char *name)
{
	char *path = find_command(name);
	struct binary *program = NULL;

	for (int n = 0; path && n <= SCRIPTS_MAX && !(program = add_file(all, path)); n++) {
		if (errno != ENOEXEC)
			pd_fail_errno("cannot look for functions in %s", path);

		char *next = find_interpreter(path);

		free(path);
		path = next;
	}
	free(path);
	if (!program)
		return;
	program->is_program = true;
	add_libraries(all, program);
}

static void add_mapped(struct binaries *all, int tid)
{
	char *root = pd_format("/proc/%d/root", tid);
	struct maps maps = { 0 };

	maps_read(&maps, tid, tid);
	for (size_t n = 0; n < maps.all.count; n++) {
		const struct pd_mmap *map = &maps.all.items[n];
		int fd = map->ino && map->prot & PROT_EXEC ? maps_open_file(&maps, map) : -1;

		if (fd < 0)
			continue;

		const char *deleted = strstr(map->filename, " (deleted)");
		char *path = pd_format("%.*s", deleted ? (int)(deleted - map->filename) : PATH_MAX,
				       map->filename);
		struct binary *b = add(all, binary_adopt(fd, root, path));

		if (b)
			b->is_program |= maps_is_program(&maps, map);
		free(path);
	}
	maps_free(&maps);
	free(root);
}

struct binaries program_binaries(const struct target *target, char *const command[])
{
	const struct id_set *tasks =
	    target->kind == TARGET_THREADS ? &target->threads : &target->processes;
	struct binaries all = { 0 };

	if (target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS)
		for (size_t i = 0; i < tasks->count; i++)
			add_mapped(&all, proc_live_thread(tasks->items[i]));
	else if (command)
		add_command(&all, command[0]);
	return all;
}

static bool goes_by(const struct binary *b, const char *name)
{
	const char *base = basename(b->path);
	size_t length = strlen(name);

	return strcmp(b->path, name) == 0 ||
	       (strncmp(base, name, length) == 0 &&
		(!base[length] || base[length] == '.' ||
		 (base[length] == '-' && strspn(base + length + 1, "0123456789"))));
}

/* With no link and no "..", as /proc has it.  The file itself may be gone. */
static char *real_path(const char *path)
{
	char *real = realpath(path, NULL);
	const char *name = basename(path);

	if (real)
		return real;

	char *folder = pd_format("%.*s.", (int)(name - path), path);
	char *real_folder = realpath(folder, NULL);

	real = pd_format("%s/%s", real_folder ? real_folder : "", name);
	free(real_folder);
	free(folder);
	return real;
}

/* A file that has been replaced means the one that is running under its name. */
static struct binary *find_named(const struct binaries *all, const char *name, const char *path)
{
	char *real = real_path(path);
	struct binary *found = NULL;

	for (size_t i = 0; i < all->count && !found; i++)
		if (goes_by(all->items[i], name) || strcmp(all->items[i]->path, real) == 0)
			found = all->items[i];
	free(real);
	return found;
}

/* As when a link has been pointed at a new release. */
static void warn_of_same_name(const struct binaries *all, const struct binary *b, const char *name)
{
	for (size_t i = 0; i < all->count && all->items[i] != b; i++)
		if (*all->items[i]->root && goes_by(all->items[i], basename(name)))
			pd_warn("%s is not the file that is running; for that, name %s", name,
				all->items[i]->path);
}

struct binary *binaries_named(struct binaries *all, const char *name)
{
	char *path = access(name, F_OK) == 0 ? pd_strdup(name) : find_command(name);
	struct binary *b = find_named(all, name, path);

	if (!b && (b = add_file(all, path)) && !*b->root)
		warn_of_same_name(all, b, name);

	if (!b && errno == ENOEXEC)
		pd_fail("cannot probe %s: it is not an ELF file", path);
	if (!b)
		pd_fail_errno("cannot probe %s", path);
	free(path);
	return b;
}

void binaries_free(struct binaries *all)
{
	for (size_t i = 0; i < all->count; i++)
		binary_close(all->items[i]);
	free(all->items);
}
