project('pd', 'c', version: '1.1.0', meson_version: '>= 0.61',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-Wconversion', '-Wshadow',
                      '-Wformat=2', '-Wvla', '-Wmissing-prototypes', '-Wstrict-prototypes',
                      '-DPD_VERSION="@0@"'.format(meson.project_version()), language: 'c')

assert(cc.compiles('#include <features.h>\n#if !__GLIBC_PREREQ(2, 28)\n#error\n#endif',
                   name: 'glibc 2.28 or later'), 'pd needs glibc 2.28 or later')
assert(cc.has_header_symbol('linux/perf_event.h', 'PERF_ATTR_SIZE_VER7'),
       'pd runs on Linux 4.18 and later, but building it takes the headers of 5.13 or later')

# A static build leaves out the optional libraries that have no archive, and the one that is loaded.
static = get_option('static')
wanted = {'libdebuginfod': get_option('libdebuginfod').require(
  not static, error_message: 'a static program cannot load it')}
foreach option, archive : {
  'json-c': 'json-c', 'libcapstone': 'capstone', 'libdw': 'dw', 'libiberty': 'iberty',
  'libipt': 'ipt', 'libisal': 'isal', 'liblzma': 'lzma', 'libpfm': 'pfm', 'libseccomp': 'seccomp',
  'libtraceevent': 'traceevent', 'ncursesw': 'ncursesw', 'zlib': 'z',
}
  wanted += {option: get_option(option).require(
    not static or cc.find_library(archive, static: true, required: false).found(),
    error_message: 'there is no lib@0@.a'.format(archive))}
endforeach
linked = static ? {'static': true} : {}
add_project_link_arguments(static ? '-static' : [], language: 'c')

libbsd = dependency('libbsd-overlay', kwargs: linked)
libmd = dependency('libmd', kwargs: linked) # which libbsd is built on
libm = cc.find_library('m')
libelf = dependency('libelf', kwargs: linked)
libelf_zlib = dependency('zlib', kwargs: linked) # which libelf is built on
libzstd = dependency('libzstd', kwargs: linked)
libiberty = cc.find_library('iberty', has_headers: ['libiberty/demangle.h'],
                            required: wanted['libiberty'], kwargs: linked)
libdw = dependency('libdw', required: wanted['libdw'], kwargs: linked)
liblzma = dependency('liblzma', required: wanted['liblzma'], kwargs: linked)
libdebuginfod = dependency('libdebuginfod', required: wanted['libdebuginfod'])
libtraceevent = dependency('libtraceevent', required: wanted['libtraceevent'],
                           include_type: 'system', kwargs: linked)
libisal = dependency('libisal', required: wanted['libisal'], kwargs: linked)
libipt = cc.find_library('ipt', has_headers: ['intel-pt.h'], required: wanted['libipt'],
                         kwargs: linked)
libpfm = cc.find_library('pfm', has_headers: ['perfmon/pfmlib.h'], required: wanted['libpfm'],
                         kwargs: linked)
libseccomp = dependency('libseccomp', required: wanted['libseccomp'], kwargs: linked)
libcapstone = dependency('capstone', required: wanted['libcapstone'], include_type: 'system',
                         kwargs: linked)
json_c = dependency('json-c', required: wanted['json-c'], include_type: 'system', kwargs: linked)
zlib = dependency('zlib', required: wanted['zlib'], kwargs: linked)
ncursesw = dependency('ncursesw', required: wanted['ncursesw'], include_type: 'system',
                      kwargs: linked)
summary({
  'C++ and Rust names': libiberty.found(), 'source lines and inlined frames': libdw.found(),
  'MiniDebugInfo': liblzma.found(), 'debuginfod': libdebuginfod.found(),
  'tracepoint fields': libtraceevent.found(), 'faster debug sections': libisal.found(),
  'Intel PT': libipt.found(), 'the processor\'s event names': libpfm.found(),
  'names of system calls': libseccomp.found(), 'timing calls': libcapstone.found(),
  '.cpuprofile': json_c.found(), 'pprof': zlib.found(), 'the terminal browser': ncursesw.found(),
}, bool_yn: true, section: 'Features')

root = include_directories('.')
subdir('common')
subdir('pdrecord')
subdir('pdauxdecode')
subdir('pdhist')
subdir('pdinject')
subdir('pdsort')
subdir('pdprint')
subdir('man')
if get_option('fuzzers')
  subdir('t/fuzz')
endif
