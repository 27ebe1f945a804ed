#!/bin/sh
test_description='pdhist: a type after the name of a field, as in trace:arg1:s32'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# fields ORDER: call.pipe has a call whose arg1 ends in an int of -2; point.pipe has a short of -3.
fields() {
	synthesize "$1" <<-\EOF
		import sys
		from calls import *
		from nested import Timed
		byte_order(sys.argv[1])
		s = Timed()
		s.call(1, 0x1000, arg1=0x80000001_FFFFFFFE)
		s.save("call")
		s = Calls()
		s.hit(1, NAMED, raw=pack("8sIh", b"text", 0, -3))
		s.hit(1, F, 900, 0x1_FFFFFF80)
		s.save("point")
	EOF
}

# reads FILE FIELD VALUE
reads() {
	rows "trace:$2" -q -s "trace:$2" -i "$1" >actual && grep -x -e "$3" actual
}

for order in little big; do
	test_expect_success "each type reads the low bits of a $order-endian number" '
		given fields $order &&
		for pair in s8=-2 s16=-2 s32=-2 s64=-9223372028264841218 u8=254 u16=65534 u32=4294967294 \
			u64=9223372045444710398; do
			reads call.pipe arg1:${pair%=*} ${pair#*=} || return
		done &&
		reads point.pipe arg1:s8 -128 && reads point.pipe arg1:u32 4294967168 &&
		reads point.pipe small:u8 253 && reads point.pipe small:s64 -3 && reads point.pipe small:u64 65533
	'
done

test_expect_success 'a weight can have a type' '
	given fields little &&
	rows period -q -s comm --weight arg1:u8 -i call.pipe >actual && lines_are actual 254 &&
	rows period -q -s comm --weight arg1:s32 -i call.pipe >actual && lines_are actual 0
'

test_expect_success 'a histogram keeps each type as a key of its own' '
	given fields little && pdhist -q -s trace:arg1:u8,trace:arg1:s32 -i call.pipe >both.hist &&
	reads both.hist arg1:s32 -2 && reads both.hist arg1:u8 254 &&
	test_expect_code 1 pdhist -s trace:arg1:u16 -i both.hist >out 2>err && grep "without the key trace:arg1:u16" err
'

test_expect_success 'an unknown type is misuse, and text cannot have one' '
	given fields little &&
	for flag in --sort=trace:arg1:int --sort=trace:arg1: --sort=trace::s32 --weight=arg1:s24; do
		test_expect_code 2 pdhist $flag -i call.pipe >out 2>err && grep "s8 s16" err || return
	done &&
	test_expect_code 1 pdhist -s trace:comm:u8 -i point.pipe >out 2>err && grep "is not a number$" err &&
	test_expect_code 1 pdhist -s trace:arg9:u8 -i call.pipe >out 2>err && grep "no event has that field" err
'

test_done
