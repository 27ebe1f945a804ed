"""Write the seeds of the target that is named, into the working folder: the fixtures, and what
the function of that name yields."""
import re
import gzip
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import forms
import simpleperf as android
from rich import RichStream
from stream import REGS_AND_STACK, JitDump, Stream, byte_order, pack
from waits import Timed


def simpleperf() -> Iterator[bytes]:
    for feature in android.FILES, android.FILES_2:
        yield 2 * android.entry(feature, "/lib", android.OF_ELF, {"f": (64, 8), "g": (80, 0)}, 64, 8)


def stream() -> Iterator[bytes]:
    byte_order("little")
    a = android.Simpleperf(tracepoint=True)
    for kind, data in (android.KALLSYMS, b"40 T f"), (android.OWN_TRACING_DATA, b"\x17\x08D"):
        a.records += android.split(android.own_record(kind, android.with_length(data)), 48)
    a.kernel(0, 128)
    a.sample(1, 1, 64)
    yield a.as_file()
    for order in "little", "big":
        for fields in forms.BASIC, forms.EVERY_FIELD:
            yield from forms.forms(order, 0, fields).values()
        s = forms.Varied(order, rounds=1)
        s.add_aux(bytes(64))
        s.list_build_id("/example/first", bytes(range(20)))
        s.lost(3)
        yield from (s.as_pipe() + s.as_file(), s.as_file(killed=True))


def go() -> Iterator[bytes]:
    """An ELF file with one function, into which another is inlined, in both layouts."""
    base, text, section_names = 0x1000, 0x8000, b"\0.gopclntab\0.noptrdata\0"
    for magic, start_line, call in ((0xFFFFFFF0, b"", pack("12xII", 3, 0)),
                                    (0xFFFFFFF1, bytes(4), pack("4xII4x", 3, 0))):
        function = (pack("9I", 0, 1, 0, 0, 1, 1, 1, 3, 0) + start_line
                    + pack("3xB7I", 4, 0, 0, 4, 0, 0, 0, 0))
        parts = [pack("I2xBB", magic, 1, 8), b"\0f\0g\0", pack("I", 0), b"f.go\0",
                 bytes([0, 2, 16, 0, 0, 8, 2, 8, 0]), pack("4I", 0, 16, 16, 0) + function, call]
        at = [base + sum(map(len, parts[:n])) for n in range(len(parts))]
        slices = [word for n in range(1, 6) for word in (at[n], len(parts[n]), len(parts[n]))]
        module = pack("23Q120x4Q", base, *slices, at[5], 2, 2, 0, text, text + 16, text,
                      at[6], base, 1, 1)
        offset, headers, body = 64 + 4 * 64, bytes(64), b""
        for name, kind, address, data in ((1, 1, base, b"".join(parts)), (12, 1, 2 * base, module),
                                          (0, 3, 0, section_names)):
            headers += pack("IIQQQQ24x", name, kind, 2, address, offset + len(body), len(data))
            body += data
        yield (b"\x7fELF\2\1\1" + pack("9xHHIQQQI6H", 2, 62, 1, 0, 0, 64, 0, 64, 0, 0, 64, 4, 3)
               + headers + body)


def histogram() -> Iterator[bytes]:
    """One of each item, in the order of pd-stream(5); every number fits in a byte."""
    head, strings = [1, 0, 5, 9, 0, 3, 0, 3, 4], [2, *b"main\0cycles\0"]
    objects, frames, nodes = [1, 1, 1, 0, 0], [1, 1, 1, 64, 4, 1, 7, 0], [2, 1, 1, 1, 1]
    events, threads, rows = [1, 2, 0, 0, 1, 9, 1, 9], [1, 0, 1, 1, 9], [1, 63, 1, 9, 1, 1, 2, 2]
    yield bytes(head + strings + objects + frames + nodes + events + threads + rows)


def cpumsf() -> Iterator[bytes]:
    from cpumsf import Sampling, block, entry

    byte_order("big")
    for machine, sizes in (3906, None), (2097, (0, 0)):
        s = Sampling(machine=machine, counters=True)
        s.comm(1, "job", tid=2)
        s.counter_sets([1, 2], [3])
        s.truncated()
        for cpu in 0, 1:
            s.blocks(cpu, block(2 * 10**9, [entry(64, 2), entry(8, level=0x80)], 64, sizes=sizes))
            s.finish_round()
        yield from (s.as_pipe(), s.as_file())


def pt() -> Iterator[bytes]:
    import traces as t

    byte_order("little")
    t.assemble("../traced")
    s = t.Traced(t.KIND_PT, t.WANT_TSC | t.WANT_BRANCHES)
    app = t.start(s, 1, "../traced")
    s.switch(1, "in")
    s.fork(1, 2)
    s.trace(t.sync(s.time) + t.whole_run(app, 30) + t.enable(app["outer"]) + t.interrupt(app["back"]), 0)
    s.truncated(0)
    s.trace(t.overflow(app["again"]) + t.answers("TTT") + t.sync(s.time, app["again"]) + t.answers("TTN"), 0)
    yield s.as_pipe()
    s = t.Traced(t.KIND_PT, t.WANT_BRANCHES, per_cpu=False, snapshots=True)
    s.exclude_kernel, app = False, t.start(s, 1, "../traced")
    data = (t.sync() + t.enable(app["_start"]) + t.interrupt_to(app["outer"], 1 << 63) + t.jump(app["outer"])
            + t.leave(64) + t.whole_run(app, 3))
    s.trace(data, tid=1)
    s.trace(data * 2, tid=1)
    yield s.as_pipe()


def spe() -> Iterator[bytes]:
    import traces as t

    byte_order("little")
    s = t.Traced(t.KIND_SPE)
    s.switch(1, "in")
    s.trace(t.operation(64, s.time, 0x7FF, 128, source=9) + t.operation(64, s.time, tid=2), 0)
    yield s.as_pipe()
    s.describe(t.KIND_SPE, *t.cores(0x410FD840, 0))
    yield s.as_pipe()


def events() -> Iterator[bytes]:
    import machines

    machines.make(machines.hybrid(), Path("../machine"))
    yield from b"""cycles:uppp,cs:kD,r1a8:GH L1-dcache-load-misses,branch-loads:P
        g{cycles,instructions:k,faults}:S {slots,mem-loads/ldlat=9/p}:u cpu_atom/cycles/u
        cpu/event=0x1cd,umask=1,edge,name='a,b',period=9/ imc/ranked,rank=2/,reads
        sched:sched_stat_*:k,*:*entry/call-graph=dwarf,stack-size=64/ mem:0x1000/8:w:u
        mem:16:x/freq=9,no-inherit/ cycles/branch_type=any_call,max-stack=4,config1=1/""".split()


def filter() -> Iterator[bytes]:
    yield b"period > 1000 && cpu == 1"
    yield b"!(ip >= 0xffff800000000000 || addr & 7), pid != 1 && (tid < 9 || time <= 5)"
    yield b"cpu==1||cpu==1&&(" * 30 + b"cpu==1||cpu==0&&ip>1" + b")" * 30


def counting() -> Iterator[bytes]:
    yield from stream()
    byte_order("little")
    s = Timed("callchain", events=("cpu-clock", "offcpu-time"))
    s.execve(1, "app")
    for how, other in ("out", None), ("in", None), ("preempted", 2), ("in", 2):
        s.sample(1, 1000, 64, 128, event=how == "out")
        s.switch(1, how, other=other)
    yield from (s.as_pipe(), s.as_pipe() + b"\0")  # the length chooses the options
    s = RichStream(REGS_AND_STACK, registers=1 << 6 | 1 << 7 | 1 << 8)
    s.mmap(1, 0, 4096, 0, "//anon")
    for readings in (((0, 0, 64, 4104, pack("4Q", 4120, 80, 0, 96), 1), (0, 1, 16, 8192, bytes(8), 0)),
                     ((s.time + 999, 0, 65, 4104, 0),)):
        s.time += 999
        for reading in readings:
            s.private(0x70640103, 4096, *reading, pid=1)
        s.time -= 999
        s.rich_sample(1, 1, 64, pack("4Q", 2, 4104, 4096, 64) + pack("3Q", 8, 0, 8))
    yield s.as_pipe()


def formats() -> Iterator[bytes]:
    for path in (Path(__file__).parent.parent / "fixtures/formats").iterdir():
        yield path.read_bytes()
    yield gzip.decompress((Path(__file__).parent.parent / "fixtures/formats/heap.pb.gz").read_bytes())


def jitdump() -> Iterator[bytes]:
    dump = JitDump(Stream(), 1)
    dump.add(2, pack("QQQII", 0x7100, 1, 0x7108, 11, 0) + b"app.js\0")
    dump.add(4, pack("QQQ24x", 24, 8, 24))
    dump.move(dump.load(0x7100, 64, "first"), 0x7100, 0x8000, 64)
    yield dump.path.read_bytes()


def debug() -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        script = """echo 'struct s { int a, b; } v; int f(void) { return v.a; }' >a.c
            for v in 4 5; do
                clang -gdwarf-$v -gsplit-dwarf -c a.c && llvm-dwp -o $v.seed a.dwo
            done
            gcc -g -c a.c && objcopy --compress-debug-sections=zstd a.o zstd.seed
            gcc -g -fPIC -shared -nostdlib a.c -o a.so && objcopy --compress-debug-sections=zlib a.so zlib.seed
            objcopy --compress-debug-sections=zlib-gnu a.o gnu.seed
            printf 'path\\0buildid' >link && objcopy --add-section .gnu_debugaltlink=link a.o alt.seed
            printf '\\5\\0\\0path\\0\\2id' >link && objcopy --add-section .debug_sup=link a.o sup.seed"""
        subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
        for path in sorted(Path(folder).glob("*.seed")):
            yield path.read_bytes()


def java() -> Iterator[bytes]:
    """A compiled method that an interpreted one has called.  Every field is a word of its own."""
    root, base = Path(__file__).parents[2] / "pdrecord", 0x1000_0000
    entries = re.findall(r"\tX\((\w+),", (root / "java/vm.h").read_text())
    registers = int(re.findall(r"REGISTERS_MAX = (\d+)", (root / "syntax/call_graph.h").read_text())[0])
    at = {name: 8 * n for n, name in enumerate(entries)}
    at |= {"THREAD_FIRST": base + 0xE00, "THREAD_COUNT": base + 0xE08, "PC_SIZE": 16, "PC_OFFSET": 0,
           "PC_SCOPE": 8, "BLOCK_SIZE": 0x40, "BLOCK_USED": 0, "WRAPPER_SLOT": 2, "SYMBOL_LENGTH": 0,
           "SYMBOL_BODY": 8}
    absent = {"THREAD_LIST", "NMETHOD_IMMUTABLE"}
    blob, interpreter, stub, queue, sp = 0x1040, 0x1400, 0x1600, 0x5400, 0x6000
    thread, method, const, pool, klass, symbol, kind, code = range(0x3000, 0x5000, 0x400)
    fields = {
        thread: {"THREAD_STACK_BASE": base + 0x7000, "THREAD_STACK_SIZE": 0x2000},
        blob: {"BLOB_NAME": base + kind, "BLOB_SIZE": 0x3C0, "BLOB_FRAME_SIZE": 2, "BLOB_CODE": base + 0x1300,
               "NMETHOD_METHOD": base + method, "NMETHOD_STUBS": 0x3C0, "NMETHOD_PCS": code - blob,
               "NMETHOD_DEPENDENCIES": code - blob + 32, "NMETHOD_SCOPES": base + code + 32,
               "NMETHOD_METADATA": code - blob + 40},
        queue: {"QUEUE_SIZE": 0x100},
        method: {"METHOD_CONST": base + const},
        const: {"CONST_POOL": base + pool, "CONST_CODE_SIZE": 8, "CONST_NAME": 40, "CONST_SIGNATURE": 40,
                "CONST_FLAGS": at["CONST_HAS_LINES"]},
        pool: {"POOL_CLASS": base + klass, "POOL_LENGTH": 41},
        klass: {"CLASS_NAME": base + symbol},
    }
    words = {owner + at[name]: value for owner, all_of in fields.items() for name, value in all_of.items()}
    fp, entry = sp + 0x80, sp + 0x100
    words |= {0xE00: base + thread, 0xF00: 0x03020100, 0x1000: 1, symbol: 8, code + 16: 32, code + 24: 1,
              code + 32: 0x01010000, code + 40: base + method, pool + at["POOL_SIZE"] + 320: base + symbol,
              kind: int.from_bytes(b"nmethod", "little"), symbol + 8: int.from_bytes(b"([La/B;I", "little"),
              sp: base + fp, sp + 8: base + interpreter, fp - 64: base + const + at["CONST_SIZE"],
              fp - 24: base + method, fp - 8: base + fp + 16, fp: base + entry, fp + 8: base + stub,
              entry + 8: 1, entry + 16: base + entry}
    for pc, top in (0x1310, sp), (interpreter, sp), (0x5000, sp - 16):
        header = [17, *[0] * 6, base + (fp if pc == interpreter else 0), base + top, base + pc]
        header += [0] * (1 + registers - len(header))
        header += [n for name in entries for n in (at[name], 0 if name in absent else 3)]
        memory = bytearray(b"".join(n.to_bytes(4, "little") for n in header).ljust(0x7000, b"\0"))
        for address, value in words.items():
            memory[address:address + 8] = value.to_bytes(8, "little")
        yield bytes(memory)


def node() -> Iterator[bytes]:
    """Generated code of each kind, which an interpreted function has called."""
    base = 0x1000_0000
    entries = re.findall(r"\tX\((\w+),", (Path(__file__).parents[2] / "pdrecord/node/v8.h").read_text())
    at = dict(FRAME_FUNCTION=-16, FRAME_MARKER=-8, FRAME_BYTECODE=-32, FRAME_OFFSET=-40, MAP_TYPE=8,
              ARRAY_LENGTH=8, ARRAY_DATA=16, STRING_LENGTH=12, STRING_DATA=16, CONS_FIRST=16,
              CONS_SECOND=24, FUNCTION_SHARED=8, SHARED_NAME=8, SHARED_SCRIPT=16, SHARED_FLAGS=24,
              SCOPE_LOCALS=2, SCOPE_FIRST=5, SCRIPT_SOURCE=8, SCRIPT_NAME=16, SCRIPT_LINE_ENDS=56,
              BYTECODE_DATA=64, DEOPT_LITERALS=3, DEOPT_ID=6, DEOPT_INLININGS=8, KIND_MASK=15,
              KIND_BASELINE=10, TYPE_SHARED=200, TYPE_SCOPE=201, TYPE_SCRIPT=202, TYPE_BYTECODE=203,
              TYPE_CODE=204)
    isolate, stream, sp = 0x400, 0x500, 0x6000
    inner, outer, entry = sp + 0x40, sp + 0x80, sp + 0x100
    for kind in 3, 10, 11, 12:
        memory = bytearray(0x7000)
        free = iter(range(0x1000, 0x5000, 0x100))

        def put(address: int, *words: int, into: bytearray = memory) -> None:
            into[address:address + 8 * len(words)] = b"".join(w.to_bytes(8, "little") for w in words)

        def new(of_type: int, *words: int, places: Iterator[int] = free) -> int:
            address = next(places)
            put(address, base + address + 0xE1, *words)
            put(address + 0xE8, of_type)
            return base + address + 1

        text = new(40, 4 << 32, int.from_bytes(b"a\nb\n", "little"))
        script = new(202, new(33, 8 << 32, text, text), text)
        shared = new(200, new(201, 0, 0, 0, 1 << 32, 0, text), script, 1 << 32)
        function, table = new(300, shared), new(205, 6 << 32, 0x10_8080_8084_02)
        bytecode, literals = new(203, 0, 0, table), new(205, 1 << 32, shared)
        translation = new(205, 9 << 32, 0x0102_0200_04)
        data = new(205, 15 << 32, translation, 0, literals, literals, 0, 0, 0, shared, new(205, 16 << 32, 4, 0))
        code = new(204, bytecode if kind == 10 else data, table, 0, base + stream + 1, base + stream + 32,
                   kind << 32, 64)
        put(stream + 8, code)
        put(stream + 96, 1 << 32, 0x91, 0x0109)
        put(isolate + 16, base + entry)
        for fp, caller in (inner, outer), (outer, entry):
            put(fp - 40, 63 << 32, bytecode, 0, function, function, base + caller, 0x1100)
        put(entry - 8, 2, 0, 0x1100)
        registers = {6: base + inner, 7: base + sp, 8: base + stream + 40, 21: base + isolate + 128}
        header = b"".join(registers.get(n, 0).to_bytes(4, "little") for n in range(64))
        header += b"".join(at.get(name, 0).to_bytes(2, "little", signed=True) for name in entries)
        memory[:len(header)] = header
        yield bytes(memory)


def python() -> Iterator[bytes]:
    """For each version, a thread with two frames, laid out by pdrecord's own tables."""
    source = (Path(__file__).parents[2] / "pdrecord/python/layout.c").read_text()
    base, runtime = 0x1000_0000, 8
    interpreter, state, cframe, root, inner, outer, code, text, lines = range(0x400, 0xD00, 0x100)
    for minor, table in re.findall(r"\[(\d+) - MINOR_MIN\] = {(.*?)}", source, re.S):
        at = {name: int(offset) for name, offset in re.findall(r"\[(\w+)\] = (\d+)", table)}
        memory = bytearray(int(minor).to_bytes(runtime, "little") + b"xdebugpy" + bytes(0xD00))

        def put(where: int, value: int) -> None:
            memory[where:where + 8] = value.to_bytes(8, sys.byteorder)

        if int(minor) >= 13:
            for n, (name, place) in enumerate(at.items()):
                at[name] = 24 if name == "RUNTIME_INTERPRETERS" else 8 * n
                put(runtime + place, at[name])
        for owner, field, target in (
                (runtime, "RUNTIME_INTERPRETERS", interpreter), (state, "STATE_CFRAME", cframe),
                (interpreter, "INTERPRETER_THREADS", state), (state, "STATE_FRAME", inner),
                (state, "STATE_INTERPRETER", interpreter), (cframe, "CFRAME_FRAME", inner),
                (cframe, "CFRAME_PREVIOUS", root), (inner, "FRAME_PREVIOUS", outer),
                (inner, "FRAME_CODE", code), (outer, "FRAME_CODE", code), (code, "CODE_NAME", text),
                (code, "CODE_FILE", text), (code, "CODE_LINES", lines)):
            if field in at or int(minor) == 12 and field in ("FRAME_CODE", "CFRAME_FRAME"):
                put(owner + at.get(field, 0), base + target)
        if int(minor) >= 11:
            put(inner + at["FRAME_INSTRUCTION"], base + code + at["CODE_INSTRUCTIONS"] + 4)
        for owner, field, value in (
                (code, "OBJECT_TYPE", 1), (code, "CODE_FIRST_LINE", 1), (text, "STRING_LENGTH", 2),
                (text, "STRING_STATE", 0x64), (text, "STRING_ASCII", 0x6261),
                (lines, "BYTES_SIZE", 6), (lines, "BYTES_DATA", 0x01D9_02E8_0102)):
            put(owner + at[field], value)
        yield bytes(memory)


def symbols() -> Iterator[bytes]:
    yield b"ffffffff81000000 T _text\nffffffff81000100 t a\r\nffffffffc0000000 t b\t[module]"
    yield "7000 100 old\n0x7010 20 new\n".encode("utf-16")
    for path in (Path(__file__).parent.parent / "fixtures/unwind").glob("*.elf"):
        yield path.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        for index in "--eh-frame-hdr", "--no-eh-frame-hdr":
            subprocess.run(["clang", "--target=x86_64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld",
                            f"-Wl,{index}", "-DTABLE=.eh_frame", "-DVAST=400", "-o", f"{folder}/seed",
                            Path(__file__).parent.parent / "fixtures/unwind/frames.S"], check=True)
            yield Path(folder, "seed").read_bytes()


for fixture in (Path(__file__).parent.parent / "fixtures").glob("*.pipe"):
    shutil.copyfile(fixture, fixture.name)
for number, seed in enumerate(globals().get(sys.argv[1], tuple)()):
    Path(f"made{number}").write_bytes(seed)
