# shellcheck shell=sh
# The packages that pd needs, by their Debian names, and how to build it.  Sourced by
# quickstart, t/run and .ci/run.

# packages build|test|lint: print one of the lists.
packages() {
	case $1 in
	build)
		echo gcc libc6-dev meson ninja-build pkg-config
		echo libbsd-dev libmd-dev libelf-dev libzstd-dev
		# Each of these adds a feature.
		echo libdw-dev libiberty-dev libtraceevent-dev liblzma-dev zlib1g-dev
		echo libisal-dev libdebuginfod-dev libncurses-dev libseccomp-dev
		echo libcapstone-dev libjson-c-dev libpfm4-dev
		echo libbz2-dev # for a static libdw
		case $(uname -m) in x86_64 | i?86) echo libipt-dev ;; esac # Debian has it only there
		;;
	test)
		echo sharness python3 binutils g++ lld dwz zstd xz-utils time tmux parallel golang-go
		# Ubuntu's perf is tied to its kernel; without perf, the comparisons are skipped.
		# Its browsers are snaps; without them, the tests that need a browser are skipped.
		if grep -qsx ID=debian /etc/os-release; then echo linux-perf chromium firefox-esr; fi
		;;
	lint)
		echo clang clang-format clang-tidy libclang-rt-dev shellcheck mandoc
		echo eslint node-typescript flake8 mypy
		echo llvm # for the acceptance checks
		;;
	esac
}

is_installed() {
	case $1 in
	meson | python3 | pkg-config) command -v "$1" >/dev/null && return ;;
	ninja-build) command -v ninja >/dev/null && return ;;
	esac
	dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# install_packages LIST...: install what is missing.  Where there is no apt, do nothing: the
# build finds out, and build_pd gives the list.
install_packages() (
	command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || return 0
	missing=
	for package in $(for list; do packages "$list"; done); do
		is_installed "$package" || missing="$missing $package"
	done
	[ -n "$missing" ] || return 0
	echo "Installing:$missing" >&2
	as_root apt-get update -qq >&2 # an unrelated source may be broken
	# shellcheck disable=SC2086
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends $missing >&2 && return
	echo "Could not install them. As root, run: apt-get install$missing" >&2
	return 1
)

# build_pd SOURCE BUILD [MESON-OPTION...]: configure if need be, and build.  Silent on success.
build_pd() (
	source=$1 build=$2
	shift 2
	if [ ! -f "$build/build.ninja" ] && ! log=$(meson setup "$@" "$build" "$source" 2>&1); then
		printf '%s\n' "$log" "" "pd needs these packages, or your system's equivalents:" >&2
		packages build | sed 's/^/    /' >&2
		return 1
	fi
	log=$(ninja -C "$build" 2>&1) && return
	printf '%s\n' "$log" >&2
	return 1
)
