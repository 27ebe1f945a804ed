#!/bin/sh
test_description='the manuals and --help name the same long options'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

MAN=$TESTS/../man
export LC_ALL=C

# in_help PROGRAM: its long options, less those that follow a name, as in "pdhist --sort".
in_help() {
	"$1" --help >help && sed 's/pd[a-z]* --[a-z-]*//g' help |
		grep -oE -e '--[a-z][a-z-]*' | sort -u
}

# in_manual PROGRAM: the long options with an entry in its page, or in pd(7) for every stage.
in_manual() {
	case $1 in
	pdrecord) lacks=--input ;;
	pdprint) lacks=--compression-level ;;
	*) lacks= ;;
	esac
	{
		entries <"$MAN/$1.1"
		sed -n '/^\.Ss Every stage/,/^\.El/p' "$MAN/pd.7" | entries | grep -vxF -e "$lacks"
	} | sort -u
}

entries() {
	grep '^\.It Fl ' | grep -oE 'Fl -[a-z][a-z-]*' | sed 's/Fl /-/'
}

# offered PROGRAM: what bash completes after "PROGRAM --".
offered() {
	bash -c '. "$1" && COMP_CWORD=1 && _pd "$2" -- "$2" && printf "%s\n" "${COMPREPLY[@]}"' \
		bash "$MAN/completion.bash" "$1"
}

for stage in pdrecord pdauxdecode pdinject pdsort pdhist pdprint; do
	test_expect_success "each option in $stage --help has an entry in the manual" '
		in_help $stage >listed && grep -x -e --output listed && in_manual $stage >documented &&
		comm -23 listed documented >undocumented && test_must_be_empty undocumented
	'
	test_expect_success "each option in $stage(1) is in --help, or is a spelling that it takes" '
		in_manual $stage >documented && grep -x -e --output documented &&
		in_help $stage >listed &&
		comm -13 listed documented >unlisted && test_must_be_empty unlisted
	'
	test_expect_success "completion offers the options of $stage, and none of another stage" '
		offered $stage >words && in_manual $stage >documented &&
		sort -u words >all && test_cmp documented all
	'
done
test_done
