#!/bin/sh
test_description='quickstart ends in a report, whether or not it may sample'
. "$(dirname "$0")/lib.sh"

test_expect_success SAMPLING 'it profiles an example' '
	"$TESTS/../quickstart" >out && grep "%.* gzip" out
'
test_expect_success SAMPLING 'it passes on the status of a command' '
	test_expect_code 7 "$TESTS/../quickstart" sh -c "exit 7"
'
test_expect_success 'where sampling is refused, it says why and reports on a canned stream' '
	mkdir -p refusing/pdrecord && ln -s "$PD_BUILD/pdhist" "$PD_BUILD/pdprint" refusing &&
	printf "#!/bin/sh\necho no permission >&2; exit 1\n" >refusing/pdrecord/pdrecord &&
	chmod +x refusing/pdrecord/pdrecord &&
	PD_BUILD=$PWD/refusing "$TESTS/../quickstart" >out 2>err &&
	grep "no permission" err && grep "made-up example" err && grep "%.* cc1 .*libc.so.6" out
'
test_expect_success 'the canned stream is what its script makes' '
	PYTHONPATH=$TESTS/lib "$PYTHON" "$FIXTURES/example.py" >made && cmp made "$FIXTURES/example.pipe"
'
test_done
