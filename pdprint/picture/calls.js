// The stacks of one event, and the sums that are drawn from them.
/* exported CallTree, Branch, count, counted, percent */
"use strict";

/** @typedef {[name: string, object: string, kind: string, shade: number, brief?: string]} Func */
/** @typedef {{size: number, label: Int32Array, parent: Int32Array, end: Int32Array}} Shape */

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
	 * @param {number[] | Shape} code A label (twice a function's number, plus 1 if it is inlined)
	 *   adds a child and goes to it.  -1 - UPS is followed by the samples and the period that end
	 *   at the present node, and then goes up so many levels.  A shape gives a tree with no costs.
	 */
	constructor(functions, code) {
		const shape = Array.isArray(code) ? null : code, steps = Array.isArray(code) ? code : [];
		let size = shape ? shape.size : 1;
		for (let at = 0; at < steps.length; at += steps[at] < 0 ? 3 : 1)
			size += steps[at] < 0 ? 0 : 1;
		this.functions = functions;
		this.size = size;
		this.label = shape ? shape.label : new Int32Array(size).fill(-1);
		this.parent = shape ? shape.parent : new Int32Array(size);
		this.end = shape ? shape.end : new Int32Array(size).fill(size);
		this.ownSamples = new Float64Array(size);
		this.ownPeriod = new Float64Array(size);
		this.samples = new Float64Array(size);
		this.period = new Float64Array(size);
		this.waited = new Float64Array(size);
		for (let at = 0, node = 0, next = 1; at < steps.length; at++) {
			if (steps[at] >= 0) {
				this.label[next] = steps[at];
				this.parent[next] = node;
				node = next++;
				continue;
			}
			this.ownSamples[node] = steps[at + 1];
			this.ownPeriod[node] = steps[at + 2];
			for (let ups = -1 - steps[at]; ups; ups--, node = this.parent[node])
				this.end[node] = next;
			at += 2;
		}
		if (!shape)
			this.addUp();
	}

	/** Work out what reaches each node from what ends there. */
	addUp() {
		const { label, parent, samples, period, waited } = this;
		const waits = Uint8Array.from(this.functions, ([, , kind]) => Number(kind === "w"));
		samples.set(this.ownSamples);
		period.set(this.ownPeriod);
		waited.fill(0);
		for (let node = this.size - 1; node; node--) {
			if (!period[node] && !samples[node])
				continue;
			if (waits[label[node] >> 1])
				waited[node] = period[node];
			waited[parent[node]] += waited[node];
			samples[parent[node]] += samples[node];
			period[parent[node]] += period[node];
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
	 * A function's cost, and the periods of its callers and callees.  Where it recurses, a stack
	 * counts for the caller of the outermost call and the callee of the innermost.
	 * @param {number} func
	 */
	around(func) {
		const { label, parent, end, period } = this;
		/** @type {Map<number, number>[]} */
		const [callers, callees] = [new Map(), new Map()];
		/** @type {(edges: typeof callers, node: number, amount: number) => void} */
		const add = (edges, node, amount) => {
			const sum = (edges.get(label[node] >> 1) || 0) + amount;
			if (sum > 0)
				edges.set(label[node] >> 1, sum);
			else
				edges.delete(label[node] >> 1);
		};
		let total = 0, recursive = false;
		for (let node = 1, until = 0; node < this.size; node++) {
			if (label[node] >> 1 !== func || !period[node])
				continue;
			if (node >= until) {
				total += period[node];
				until = end[node];
				if (parent[node])
					add(callers, parent[node], period[node]);
			} else {
				let callee = node;
				while (label[parent[callee]] >> 1 !== func)
					callee = parent[callee];
				add(callees, callee, -period[node]);
				recursive = true;
			}
			for (let child = node + 1; child < end[node]; child = end[child])
				add(callees, child, period[child]);
		}
		return { total, recursive, callers, callees };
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
			if (tree.samples[node] || tree.period[node])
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
			if (tree.ownSamples[node] || tree.ownPeriod[node])
				add(node, node);
		for (let at = 0; at < stacks.length; at += 2)
			if (tree.parent[stacks[at]])
				add(tree.parent[stacks[at]], stacks[at + 1]);
		this.stacks = [];
		return [...found.values()].sort((a, b) => a.label - b.label);
	}
}
