# shellcheck shell=bash
# Completion for the pd programs.  Options come from --help, so they cannot fall out of step.

# Complete the last item of a list such as comm,dso from the words given.
_pd_list() {
	local before=${word%"${word##*,}"}

	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$1" -- "${word##*,}")
}

# A program's long options, less those that follow a name, as in "after pdhist --sort".
_pd_options() {
	"$1" --help | sed 's/pd[a-z]* --[a-z-]*//g' | grep -oE -- '--[a-z][a-z-]*' | sort -u
}

_pd() {
	local program=$1 word=$2 previous=$3 n

	for ((n = 1; n < COMP_CWORD; n++)); do
		if [[ ${COMP_WORDS[n]} == -- ]]; then # what follows is pdrecord's command
			! declare -F _command_offset >/dev/null || _command_offset $((n + 1))
			return
		fi
	done
	case "${program##*/} $previous" in
	'pdhist -s' | 'pdhist --sort')
		_pd_list "$("$program" --sort , 2>&1 | sed 's/.*the keys are//')"
		;;
	'pdprint --format')
		_pd_list "$("$program" --format , 2>&1 | sed 's/.*one of//; s/,//g')"
		;;
	'pdrecord -e' | 'pdrecord --event')
		_pd_list "$("$program" --list 2>/dev/null | awk '{ print $1 }' | grep -x '[[:alnum:]_:/.-]*')"
		;;
	'pdrecord --call-graph')
		_pd_list 'fp dwarf lbr'
		;;
	*)
		if [[ $word == -* ]]; then
			_pd_list "$(_pd_options "$program")"
		fi
		;;
	esac
}

complete -o default -F _pd pdrecord pdauxdecode pdinject pdsort pdhist pdprint
