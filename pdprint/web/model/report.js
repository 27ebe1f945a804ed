// The sums of one event, over the threads and the time that are chosen.
/* global CallTree, Comparison, distributionsOf, duration, nodesUnder, percent, share */
/* exported Report */
"use strict";

/**
 * By node: 1 if a node on the way to it has its label.
 * @param {Shape} shape
 * @param {number} labels how many there are
 */
function nestedNodes({ size, label, end }, labels) {
	const nested = new Uint8Array(size), until = new Int32Array(labels);
	for (let node = 1; node < size; node++) {
		if (node < until[label[node]])
			nested[node] = 1;
		else
			until[label[node]] = end[node];
	}
	return nested;
}

class Report {
	/** @param {Profile} profile @param {EventData} event @param {Shaping} shaping @param {EventData[]} baseline */
	constructor(profile, event, shaping, baseline = []) {
		this.profile = profile;
		this.event = event;
		this.packed = shaping.apply(event);
		this.columns = shaping.columns();
		this.stride = 1 + this.columns.length;
		this.fields = this.packed.fields.slice();
		this.byLength = shaping.state.calls.length > 0; // only the calls of one bar are left
		this.tree = new CallTree(profile.functions, this.packed.calls, this.packed.call);
		/** By packed row. */
		this.stack = this.packed.call.map(node => this.tree.first[node]);
		this.reached = new Float64Array(this.packed.paths.size); // by node of paths
		/** The nodes of paths that lead through a row, cached because a drag asks repeatedly. */
		this.through = { row: -1, paths: new Uint8Array(0) };
		const old = baseline.find(({ name }) => name === event.name);
		/** @type {Comparison | null} */
		this.counterpart = old ? new Comparison(this, new Report(profile, old, shaping)) : null;
		/** @type {Comparison | null} The counterpart, or null if the chosen samples cannot be compared. */
		this.comparison = null;
		this.size = this.fields.length / this.stride; // in rows
		this.nested = nestedNodes(this.packed.paths, this.size); // recursion counts once
		this.whole = event.whole;
		this.chosen = new Int32Array(this.packed.count); // packed rows
		this.choice = "none yet";
		// By row.
		this.samples = new Float64Array(this.size);
		this.self = new Float64Array(this.size);
		this.total = new Float64Array(this.size);
		/** @type {Map<number, Distribution>} */
		this.distributions = new Map();
	}

	/** @param {number} row @returns {number} its function, or -1 */
	funcOf(row) {
		return this.fields[row * this.stride] - 1;
	}

	/** @param {number} row @returns {number[]} what tells it from the others, for the link */
	keyOf(row) {
		return this.fields.slice(row * this.stride, (row + 1) * this.stride);
	}

	/** @param {number[]} key @returns {number} the row, or -1 */
	rowWith(key) {
		for (let row = 0; key.length === this.stride && row < this.size; row++)
			if (key.every((field, n) => this.fields[row * this.stride + n] === field))
				return row;
		return -1;
	}

	/** @param {number} row @param {number} column */
	cellOf(row, column) {
		return this.fields[row * this.stride + 1 + column];
	}

	/**
	 * Add up what is chosen.  Shares are then shares of that.
	 * @param {State} state
	 * @param {Uint8Array | null} ticked by thread
	 * @returns {boolean} whether that is a change
	 */
	choose({ range, threads, groups }, ticked) {
		const { packed, profile: { detail } } = this, { thread, slice } = packed;
		const choice = `${range} ${threads} ${groups}`;
		if (this.choice === choice)
			return false;
		this.choice = choice;
		const all = !detail || !range.length && !ticked;
		const wanted = ticked || new Uint8Array(detail ? detail.threads.length : 0).fill(1);
		const [from, to] = range.length ? range : [0, Infinity];
		const chosen = new Int32Array(this.chosen.buffer);
		const within = new Uint8Array(detail ? detail.slices : 0).fill(1, from, to);
		let filled = 0;
		for (let n = 0; n < chosen.length; n++) { // with no branch that the data decides
			chosen[filled] = n;
			filled += all ? 1 : wanted[thread[n]] & within[slice[n]];
		}
		this.chosen = chosen.subarray(0, filled);
		this.addUp(all);
		this.distributions = distributionsOf(this);
		this.comparison = this.counterpart && this.counterpart.follow(this) ? this.counterpart : null;
		return true;
	}

	/** @param {boolean} all whether nothing was left out of what is chosen */
	addUp(all) {
		this.addUpStacks();
		const sum = this.addUpRows();
		this.whole = all && !this.byLength ? this.event.whole : sum;
	}

	addUpStacks() {
		const { chosen, stack, tree } = this, { call, samples, period } = this.packed;
		const counts = tree.samples.fill(0), periods = tree.periods.fill(0);
		for (let at = 0; at < chosen.length; at++) {
			const n = chosen[at];
			if (call[n]) {
				counts[stack[n] + 1] += samples[n];
				periods[stack[n] + 1] += period[n];
			}
		}
		tree.addUp();
	}

	/** @returns {number} the period of all that is chosen */
	addUpRows() {
		const { chosen } = this, { row, path, samples, period, paths } = this.packed;
		const { size, label, parent } = paths;
		const self = this.self.fill(0), total = this.total.fill(0), counts = this.samples.fill(0);
		const reached = this.reached.fill(0), { nested } = this;
		for (let at = 0; at < chosen.length; at++) {
			const n = chosen[at];
			reached[path[n]] += period[n];
			if (row[n]) {
				counts[row[n] - 1] += samples[n];
				self[row[n] - 1] += period[n];
			}
		}
		for (let node = size - 1; node; node--) {
			if (!reached[node])
				continue;
			reached[parent[node]] += reached[node];
			if (!nested[node])
				total[label[node]] += reached[node];
		}
		return reached[0];
	}

	/** @param {number} period @returns {number} in percent */
	share(period) {
		return share(period, this.whole);
	}

	/**
	 * A period as text: its time, if the event is timed, and its share.
	 * @param {number} period
	 */
	cost(period) {
		return `${this.event.timed ? `${duration(period)}, ` : ""}${percent(period, this.whole)}`;
	}

	/** The rows that have a cost, now or in the baseline, and reach the limit. */
	rows() {
		const rows = [];
		for (let row = 0; row < this.size; row++) {
			const most = Math.max(this.share(this.total[row]), this.comparison ? this.comparison.total[row] : 0);
			if ((most || this.samples[row]) && most >= this.profile.limit)
				rows.push(row);
		}
		return rows;
	}

	/**
	 * By packed row: 1 if its stack holds any of these functions or rows.  A waker's do not count.
	 * @param {boolean[]} functions
	 * @param {boolean[]} rows
	 */
	matches(functions, rows) {
		const { calls, paths, call, path, count } = this.packed, { isWakers } = this.tree;
		const byCall = nodesUnder(calls, (label, node) => functions[label >> 1] && !isWakers[node]);
		const byPath = nodesUnder(paths, row => rows[row]), found = new Uint8Array(count);
		for (let n = 0; n < count; n++)
			found[n] = byCall[call[n]] | byPath[path[n]];
		return found;
	}

	/** @param {Uint8Array} matches @returns {number} the period of those that are chosen */
	periodOf(matches) {
		const { chosen, packed: { period } } = this;
		let sum = 0;
		for (let at = 0; at < chosen.length; at++)
			sum += matches[chosen[at]] * period[chosen[at]];
		return sum;
	}

	/**
	 * By node of paths: 1 if it leads through the row.
	 * @param {number} row or -1, which gives null
	 */
	pathsThrough(row) {
		if (row >= 0 && this.through.row !== row)
			this.through = { row, paths: nodesUnder(this.packed.paths, label => label === row) };
		return row < 0 ? null : this.through.paths;
	}

	/**
	 * The tree's running sums, of only the stacks of one row.
	 * @param {number} row or -1 for all stacks
	 */
	periodsThrough(row) {
		const { chosen, stack, tree } = this, { path, period } = this.packed, paths = this.pathsThrough(row);
		if (!paths)
			return tree.periods;
		const periods = new Float64Array(tree.periods.length);
		for (let at = 0; at < chosen.length; at++)
			if (paths[path[chosen[at]]])
				periods[stack[chosen[at]] + 1] += period[chosen[at]];
		for (let n = 1; n < periods.length; n++)
			periods[n] += periods[n - 1];
		return periods;
	}

	/**
	 * The row of a function that has the most of some stacks, or -1.
	 * @param {number} func
	 * @param {(call: number, path: number) => boolean} test of a stack's two nodes
	 */
	rowOf(func, test) {
		const { chosen } = this, { paths, call, path, period } = this.packed;
		const owner = new Int32Array(paths.size).fill(-1), sums = new Float64Array(this.size);
		for (let node = 1; node < paths.size; node++)
			owner[node] = this.funcOf(paths.label[node]) === func ? paths.label[node]
				: owner[paths.parent[node]];
		let best = -1;
		for (let at = 0; at < chosen.length; at++) {
			const n = chosen[at], row = owner[path[n]];
			if (row < 0 || !test(call[n], path[n]))
				continue;
			sums[row] += period[n];
			best = best < 0 || sums[row] > sums[best] ? row : best;
		}
		return best;
	}
}
