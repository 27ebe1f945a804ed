#!/bin/sh
# usage: embed.sh NAME FILE
#
# Print C source that defines the string NAME as the text of FILE.
set -eu
if grep -n -i -e ']]>' -e '</script' -e '</style' -e '<!--' "$2" >&2; then
	echo "$2: that would end the element that this file is put in" >&2
	exit 1
fi
echo '#include "pdprint/picture/assets.h"'
echo "const char $1[] = {"
od -A n -v -t o1 "$2" | sed "s/ \([0-7]*\)/'\\\\\1',/g"
echo '0 };'
