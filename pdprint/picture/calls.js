// The stacks of one event, and the sums that are drawn from them.
/* exported CallTree, Branch, count, counted, percent */
"use strict";

/** @typedef {[name: string, object: string, kind: string, shade: number, brief?: string]} Func */
/** @typedef {{func: number, period: number}} Edge */

/** @param {number} number */
function count(number) {
	return number.toLocaleString("en-US");
}

/** @param {number} number @param {string} noun */
function counted(number, noun) {
	return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
	return `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
}

/** Nodes are numbered in a walk from the root, 0, so those under n run from n to end[n]. */
class CallTree {
	/**
	 * @param {Func[]} functions
	 * @param {number[]} code A label (twice a function's number, plus 1 if it is inlined) adds
	 *   a child and goes to it.  -1 - UPS is followed by the samples and the period that end
	 *   at the present node, and then goes up so many levels.
	 */
	constructor(functions, code) {
		let size = 1;
		for (let at = 0; at < code.length; at += code[at] < 0 ? 3 : 1)
			size += code[at] < 0 ? 0 : 1;
		this.functions = functions;
		this.size = size;
		this.label = new Int32Array(size).fill(-1);
		this.parent = new Int32Array(size);
		this.end = new Int32Array(size).fill(size);
		this.ownSamples = new Float64Array(size);
		this.ownPeriod = new Float64Array(size);
		for (let at = 0, node = 0, next = 1; at < code.length; at++) {
			if (code[at] >= 0) {
				this.label[next] = code[at];
				this.parent[next] = node;
				node = next++;
				continue;
			}
			this.ownSamples[node] = code[at + 1];
			this.ownPeriod[node] = code[at + 2];
			for (let ups = -1 - code[at]; ups; ups--, node = this.parent[node])
				this.end[node] = next;
			at += 2;
		}
		this.samples = this.ownSamples.slice();
		this.period = this.ownPeriod.slice();
		// As in the table, what is spent in inlined code is the cost of the function it is in.
		this.self = this.ownPeriod.slice();
		this.waited = new Float64Array(size);
		for (let node = size - 1; node; node--) {
			if (functions[this.label[node] >> 1][2] === "w")
				this.waited[node] = this.period[node];
			this.waited[this.parent[node]] += this.waited[node];
			if (this.label[node] % 2) {
				this.self[this.parent[node]] += this.self[node];
				this.self[node] = 0;
			}
			this.samples[this.parent[node]] += this.samples[node];
			this.period[this.parent[node]] += this.period[node];
		}
	}

	/**
	 * The period of the stacks that hold any of these functions.
	 * @param {boolean[]} marked
	 */
	periodWith(marked) {
		let sum = 0;
		for (let node = 1; node < this.size; node++) {
			if (marked[this.label[node] >> 1]) {
				sum += this.period[node];
				node = this.end[node] - 1;
			}
		}
		return sum;
	}

	/**
	 * A function's cost, callers and callees.  However it recurses, a stack counts once in each.
	 * @param {number} func
	 */
	around(func) {
		/** @type {Map<number, Edge & {until: number}>[]} */
		const [callers, callees] = [new Map(), new Map()];
		/** @type {(edges: typeof callers, other: number, node: number) => void} */
		const add = (edges, other, node) => {
			const edge = edges.get(other) || { func: other, period: 0, until: 0 };
			if (node >= edge.until) {
				edge.period += this.period[node];
				edge.until = this.end[node];
				edges.set(other, edge);
			}
		};
		let self = 0, total = 0, until = 0;
		for (let node = 1; node < this.size; node++) {
			if (this.label[node] >> 1 !== func)
				continue;
			self += this.self[node];
			if (node >= until) {
				total += this.period[node];
				until = this.end[node];
			}
			if (this.parent[node])
				add(callers, this.label[this.parent[node]] >> 1, node);
		}
		for (let node = 1; node < this.size; node++)
			if (this.label[this.parent[node]] >> 1 === func)
				add(callees, this.label[node] >> 1, node);
		/** @type {(edges: typeof callers) => Edge[]} */
		const ranked = edges =>
			[...edges.values()].sort((a, b) => b.period - a.period || a.func - b.func);
		return { self, total, callers: ranked(callers), callees: ranked(callees) };
	}
}

/** A box of a flame graph.  Its children are worked out when they are first wanted. */
class Branch {
	/**
	 * @param {CallTree} tree
	 * @param {boolean} inverted whether children are callers, rather than callees
	 * @param {Branch | null} parent
	 * @param {number} node
	 */
	constructor(tree, inverted, parent = null, node = 0) {
		this.tree = tree;
		this.inverted = inverted;
		this.parent = parent;
		this.node = node;
		this.label = tree.label[node];
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.samples = inverted && parent ? 0 : tree.samples[node];
		this.period = inverted && parent ? 0 : tree.period[node];
		this.waited = inverted && parent ? 0 : tree.waited[node];
		/** @type {number[]} If inverted, two nodes for each stack: this frame's, and its last. */
		this.stacks = [];
		/** @type {Branch[] | null} */
		this.known = null;
	}

	/** @returns {Func} */
	get func() {
		return this.parent ? this.tree.functions[this.label >> 1] : ["all", "", "c", 0];
	}

	get inlined() {
		return this.label % 2 === 1 && !"wp".includes(this.func[2]);
	}

	/** @returns {Branch[]} */
	children() {
		if (!this.known)
			this.known = this.inverted ? this.callers() : this.callees();
		return this.known;
	}

	/** @returns {Branch[]} */
	callees() {
		const { tree } = this, found = [];
		for (let node = this.node + 1; node < tree.end[this.node]; node = tree.end[node])
			found.push(new Branch(tree, false, this, node));
		return found;
	}

	/** @returns {Branch[]} */
	callers() {
		const { tree, stacks } = this;
		/** @type {Map<number, Branch>} */
		const found = new Map();
		/** @type {(node: number, last: number) => void} */
		const add = (node, last) => {
			let branch = found.get(tree.label[node]);
			if (!branch)
				found.set(tree.label[node], branch = new Branch(tree, true, this, node));
			branch.samples += tree.ownSamples[last];
			branch.period += tree.ownPeriod[last];
			if (tree.functions[tree.label[last] >> 1][2] === "w")
				branch.waited += tree.ownPeriod[last];
			branch.stacks.push(node, last);
		};
		for (let node = 1; !this.parent && node < tree.size; node++)
			if (tree.ownSamples[node])
				add(node, node);
		for (let at = 0; at < stacks.length; at += 2)
			if (tree.parent[stacks[at]])
				add(tree.parent[stacks[at]], stacks[at + 1]);
		this.stacks = [];
		return [...found.values()].sort((a, b) => a.label - b.label);
	}
}
