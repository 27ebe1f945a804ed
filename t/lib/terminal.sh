# shellcheck shell=sh
# A terminal for tests, provided by tmux.

term() {
	tmux -u -f /dev/null -S socket "$@"
}

# begin COMMAND: run it in a new terminal, which then says how it ended and whether it is as before.
begin() {
	test_when_finished 'term kill-server' &&
		term new-session -d -x 80 -y 16 "before=\$(stty -g); trap : INT; $1; echo status \$?;
			test \$before = \$(stty -g) && echo restored; sleep 60"
}

# sees PATTERN [ABSENT]: wait until the screen shows the one, and not the other.
sees() {
	for _ in $(seq 200); do
		term capture-pane -p >screen
		grep -q -e "$1" screen && ! grep -q -e "${2:-^\$x}" screen && return
		sleep 0.05
	done
	cat screen
	return 1
}
