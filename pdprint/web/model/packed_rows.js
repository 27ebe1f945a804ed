// Unpacks what packed_rows.c writes: for one event, a column for each field of a histogram's rows.
/* exported PackedRows, nodesUnder */
"use strict";

/**
 * @typedef {object} EventData An event.
 * @property {string} name
 * @property {string} unit of its period, or ""
 * @property {boolean} timed whether its period is nanoseconds
 * @property {number} whole the period that is 100%
 * @property {number[]} rows for each, 1 + its function or 0, and then a cell for each column
 * @property {number[]} names with a baseline, for each row: a number that the matching row there has too
 * @property {string} calls a tree of the flame graph's labels
 * @property {string} paths a tree of the table's rows
 * @property {string} sites a tree of locations: the lines that stacks go through
 * @property {number} count of packed rows
 * @property {string[]} packed
 * @property {number[]} durations the packed rows' distributions
 */
/**
 * Each file is an index into the profile's cells.  siteFile and siteLine are in the function
 * itself, while file and line may be in code that was inlined into it.
 * @typedef {[func: number, file: number, line: number, address: string, siteFile?: number,
 *   siteLine?: number]} CodeLocation
 */
/**
 * @typedef {object} Detail
 * @property {number} origin of the first slice, in nanoseconds from the first sample
 * @property {number} slice the width of one
 * @property {number} slices
 * @property {[process: number, id: number, command: string, slices: number][]} threads
 * @property {CodeLocation[]} locations
 */

const MORE = 29, FIRST_MORE = 63, FIRST_LAST = 93; // as in packed_rows.c

/**
 * @template {Int32Array | Float64Array} T
 * @param {string} text
 * @param {T} numbers with room for them all
 * @param {boolean} repeats whether it is a column, in which 0 and 1 repeat the number before
 */
function unpack(text, numbers, repeats) {
	let filled = 0;
	for (let at = 0, number = 0, scale = 1, before = 0, run = false; at < text.length; at++) {
		const code = text.charCodeAt(at);
		if (code < FIRST_LAST) {
			number += scale * (code - FIRST_MORE);
			scale *= MORE;
			continue;
		}
		number += scale * (code - FIRST_LAST);
		if (!repeats)
			numbers[filled++] = number;
		else if (run)
			numbers.fill(before, filled, filled += number);
		else if (number)
			numbers[filled++] = before = number === 1 ? before : number - 2;
		run = !number;
		number = 0;
		scale = 1;
	}
	return /** @type {T} */ (numbers.subarray(0, filled));
}

/** @param {string} text @returns {Shape} */
function unpackShape(text) {
	const steps = unpack(text, new Int32Array(text.length), false);
	let size = 1;
	for (let at = 0; at < steps.length; at += 1 + (steps[at] & 1))
		size++;
	const label = new Int32Array(size).fill(-1), parent = new Int32Array(size);
	const end = new Int32Array(size).fill(size);
	for (let next = 1, at = 0; next < size; next++) {
		const step = steps[at++];
		let node = next - 1;
		for (let ups = step & 1 ? steps[at++] : 0; ups; ups--, node = parent[node])
			end[node] = next;
		parent[next] = node;
		label[next] = step >> 1;
	}
	return { size, label, parent, end };
}

/**
 * By node: 1 if its label, or that of a node on the way to it, passes the test.
 * @param {Shape} shape
 * @param {(label: number, node: number) => boolean} test
 */
function nodesUnder({ size, label, end }, test) {
	const under = new Uint8Array(size);
	for (let node = 1; node < size; node++) {
if (test(label[node], node)) {
			under.fill(1, node, end[node]);
			node = end[node] - 1;
		}
	}
	return under;
}

class PackedRows {
	/** @param {EventData} event */
	constructor({ calls, paths, sites, count, packed, rows, names, durations }) {
		/** @param {number} column */
		const small = column => unpack(packed[column] || "", new Int32Array(count), true);
		this.count = count;
		this.calls = unpackShape(calls);
		this.paths = unpackShape(paths);
		this.sites = unpackShape(sites);
		this.call = small(0); // a node of calls
		this.path = small(1); // a node of paths
		this.row = small(2); // 1 + the row whose own cost it is; 0 if it only adds to totals
		this.samples = unpack(packed[3], new Float64Array(count), true);
		this.period = unpack(packed[4], new Float64Array(count), true);
		this.command = small(5); // 1 + the function that names it, or 0
		// These are empty without --detail.
		this.thread = small(6);
		this.state = small(7); // running, preempted or waiting
		this.slice = small(8);
		this.loc = small(9);
		this.site = small(10); // a node of sites
		// As in EventData.
		this.fields = rows;
		/** @type {(number | string)[]} */
		this.names = names;
		this.durations = durations;
	}
}
