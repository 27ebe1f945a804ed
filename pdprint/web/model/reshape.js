// Making other packed rows of the ones that the page came with.  A row that is left out keeps its place,
// with no cost and no stack.
/* global nodesUnder, octaveOf, spanOf */
/* exported focusOn, hideFunctions, keepLengths, splitRows */
"use strict";

/** A prefix tree that is built in any order, and then numbered as a Shape is. */
class TreeBuilder {
	constructor() {
		this.label = [-1];
		this.parent = [0];
		/** @type {Map<number, number>} */
		this.index = new Map();
	}

	/** @param {number} parent @param {number} label below 2 ** 26 */
	child(parent, label) {
		const key = parent * 2 ** 26 + label;
		let node = this.index.get(key);
		if (node === undefined) {
			this.index.set(key, node = this.label.push(label) - 1);
			this.parent.push(parent);
		}
		return node;
	}

	/** @returns {{shape: Shape, number: Int32Array}} with each node's number in the shape */
	finish() {
		const size = this.label.length, sizes = new Int32Array(size).fill(1), number = new Int32Array(size);
		const shape = { size, label: new Int32Array(size).fill(-1), parent: new Int32Array(size),
			end: new Int32Array(size).fill(size) };
		for (let node = size - 1; node; node--)
			sizes[this.parent[node]] += sizes[node];
		// In the order of the keys, a parent comes before its children, and those by label.
		const next = new Int32Array(size).fill(1);
		for (const key of Float64Array.from(this.index.keys()).sort()) {
			const node = this.index.get(key) || 0, parent = this.parent[node], at = number[node] = next[parent];
			next[parent] += sizes[node];
			next[node] = at + 1;
			shape.label[at] = this.label[node];
			shape.parent[at] = number[parent];
			shape.end[at] = at + sizes[node];
		}
		return { shape, number };
	}
}

/**
 * A tree with new labels, and each packed row's node in it.
 * @param {Shape} shape
 * @param {Int32Array} nodes by packed row
 * @param {(label: number, group: number) => number} relabel -1 leaves that node out
 * @param {{of: Int32Array, order: Int32Array}} [groups] each packed row's, and the packed rows by group
 * @param {(group: number) => number} [rootOf] the label of a node that each group's stacks hang from
 */
function remap({ size, label, parent }, nodes, relabel, groups, rootOf) {
	const tree = new TreeBuilder(), moved = new Int32Array(nodes.length), path = [];
	const known = new Int32Array(size), knownFor = new Int32Array(size).fill(-1);
	for (let at = 0; at < nodes.length; at++) {
		const n = groups ? groups.order[at] : at, group = groups ? groups.of[n] : 0;
		if (!nodes[n])
			continue;
		let node = nodes[n];
		for (; node && knownFor[node] !== group; node = parent[node])
			path.push(node);
		let made = node ? known[node] : rootOf ? tree.child(0, rootOf(group)) : 0;
		while (path.length) {
			const fresh = relabel(label[node = path.pop() || 0], group);
			known[node] = made = fresh < 0 ? made : tree.child(made, fresh);
			knownFor[node] = group;
		}
		moved[n] = made;
	}
	const { shape, number } = tree.finish();
	return { shape, nodes: moved.map(node => number[node]) };
}

/** @param {PackedRows} packed @param {(n: number) => boolean} keeps @returns {PackedRows} */
function keepRows(packed, keeps) {
	const kept = new Uint8Array(packed.count).map((_, n) => Number(keeps(n)));
	/** @type {(value: number, n: number) => number} */
	const pass = (value, n) => value * kept[n];
	return { ...packed, call: packed.call.map(pass), path: packed.path.map(pass), row: packed.row.map(pass),
		samples: packed.samples.map(pass), period: packed.period.map(pass) };
}

/**
 * As pdhist --focus.
 * @param {PackedRows} packed
 * @param {Set<number>} funcs
 * @param {number} stride of the fields
 * @param {Func[]} functions
 */
function focusOn(packed, funcs, stride, functions) {
	const woken = nodesUnder(packed.calls, label => functions[label >> 1][2] === "a");
	const byCall = nodesUnder(packed.calls, (label, node) => funcs.has(label >> 1) && !woken[node]);
	const byPath = nodesUnder(packed.paths, row => funcs.has(packed.fields[row * stride] - 1));
	return keepRows(packed, n => Boolean(byCall[packed.call[n]] || byPath[packed.path[n]]));
}

/**
 * As pdhist --hide.
 * @param {PackedRows} packed
 * @param {Set<number>} funcs
 * @param {number} stride of the fields
 * @param {Profile} profile
 */
function hideFunctions(packed, funcs, stride, { functions, detail }) {
	const locations = detail ? detail.locations : [];
	/** @param {number} row */
	const funcOf = row => packed.fields[row * stride] - 1;
	const calls = remap(packed.calls, packed.call, label => funcs.has(label >> 1) ? -1 : label);
	const paths = remap(packed.paths, packed.path, row => funcs.has(funcOf(row)) ? -1 : row);
	const sites = remap(packed.sites, packed.site, at => funcs.has(locations[at][0]) ? -1 : at);
	const row = packed.row.slice(), loc = packed.loc.slice();
	for (let n = 0; n < packed.count; n++) {
		if (!row[n] || !funcs.has(funcOf(row[n] - 1)))
			continue;
		let node = paths.nodes[n];
		while (node && "wpa".includes(functions[funcOf(paths.shape.label[node])][2]))
			node = paths.shape.parent[node];
		row[n] = paths.shape.label[node] + 1;
		const site = sites.nodes[n] ? sites.shape.label[sites.nodes[n]] : -1;
		if (site >= 0 && locations[site][0] === funcOf(row[n] - 1))
			loc[n] = site;
	}
	return keepRows({ ...packed, calls: calls.shape, call: calls.nodes, paths: paths.shape, path: paths.nodes,
		sites: sites.shape, site: sites.nodes, row, loc }, n => Boolean(row[n] || !packed.row[n]));
}

/**
 * Give each group its own rows, with a first column that names it, and its own tower.
 * @param {PackedRows} packed
 * @param {Int32Array} of by packed row: the function that names its group
 * @param {(func: number) => number} cellOf
 * @param {number} stride of the fields, before
 * @returns {PackedRows}
 */
function splitRows(packed, of, cellOf, stride) {
	const groups = { of, order: of.map((_, n) => n).sort((a, b) => of[a] - of[b]) };
	/** @type {Map<number, number>} */
	const rows = new Map(), count = packed.fields.length / stride;
	/** @type {number[]} */
	const fields = [];
	/** @type {string[]} */
	const names = [];
	/** @type {(old: number, group: number) => number} */
	const rowOf = (old, group) => {
		if (!rows.has(group * count + old)) {
			const [func, ...cells] = packed.fields.slice(old * stride, (old + 1) * stride);
			rows.set(group * count + old, rows.size);
			fields.push(func, cellOf(group), ...cells);
			names.push(`${group} ${packed.names[old]}`);
		}
		return rows.get(group * count + old) || 0;
	};
	const calls = remap(packed.calls, packed.call, label => label, groups, group => 2 * group);
	const paths = remap(packed.paths, packed.path, rowOf, groups);
	return { ...packed, calls: calls.shape, call: calls.nodes, paths: paths.shape, path: paths.nodes, fields, names,
		row: packed.row.map((row, n) => row && 1 + rowOf(row - 1, of[n])) };
}

/**
 * Keep the calls or waits of one bar of a row's distribution, each at its whole length and in the
 * slice where it ended.  Where a packed row has others too, the lengths are those of the buckets.
 * @param {PackedRows} packed
 * @param {number} octave
 * @param {(row: number) => boolean} isWanted
 * @param {number} bits of Profile
 * @returns {PackedRows}
 */
function keepLengths(packed, octave, isWanted, bits) {
	const samples = new Float64Array(packed.count), period = samples.slice(), durations = [];
	for (let at = 0; at < packed.durations.length;) {
		const [n, sum, min, max, buckets] = packed.durations.slice(at, at += 5), kept = [], lengths = [];
		for (const end = at + 2 * buckets; at < end; at += 2) {
			const { start, width } = spanOf(packed.durations[at], bits), held = packed.durations[at + 1];
			if (octaveOf(start) !== octave || !packed.row[n] || !isWanted(packed.row[n] - 1))
				continue;
			kept.push(packed.durations[at], held);
			lengths.push(Math.min(Math.max(start + Math.floor(width / 2), min), max));
			samples[n] += held;
			period[n] += held * lengths[lengths.length - 1];
		}
		if (lengths.length === buckets)
			durations.push(n, period[n] = sum, min, max, buckets, ...kept);
		else if (lengths.length)
			durations.push(n, period[n], lengths[0], lengths[lengths.length - 1], lengths.length, ...kept);
	}
	return keepRows({ ...packed, samples, period, durations }, n => samples[n] > 0);
}
