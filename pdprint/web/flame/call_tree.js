// The stacks of one event, and the sums that are drawn from them.
/* exported CallTree, Branch, count, counted, duration, percent, points, share, wokenBy */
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

/** @param {number} part @param {number} whole @returns {number} in percent */
function share(part, whole) {
	return whole && 100 * part / whole;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
	return `${share(part, whole).toFixed(2)}%`;
}

/**
 * As put_duration() of text.c.
 * @param {number} time in nanoseconds
 */
function duration(time) {
	let unit = 0;
	for (; time >= 999.5 && unit < 3; unit++)
		time /= 1000;
	const digits = !unit || time >= 99.95 ? 0 : time >= 9.995 ? 1 : 2;
	// An exact half goes to the even digit in printf, but up in toFixed().
	const tie = time * 2 ** (digits + 1) % 2 === 1, below = Math.floor(time * 10 ** digits);
	return `${(tie && below % 2 === 0 ? below / 10 ** digits : time).toFixed(digits)} ${["ns", "us", "ms", "s"][unit]}`;
}

/**
 * A sentence that names who ended the waits under some nodes, or "" if no waker is known.
 * @param {CallTree} tree
 * @param {number[]} nodes of which none is under another
 * @param {Float64Array} periods running sums
 */
function wokenBy(tree, nodes, periods) {
	/** @type {Map<string, number>} */
	const sums = new Map(), named = 4;
	for (const top of tree.hasWakers ? nodes : []) {
		for (let node = Math.max(top, 1); node < tree.end[top]; node++) {
			const [name, , kind] = tree.functions[tree.label[node] >> 1];
			if (kind === "a" && tree.under(node, periods))
				sums.set(name, (sums.get(name) || 0) + tree.under(node, periods));
		}
	}
	const wakers = [...sums].sort((a, b) => b[1] - a[1])
		.map(([name, period]) => `${name.slice("[woken by ".length, -1)} (${duration(period)})`);
	return !wakers.length ? "" : `Woken by ${wakers.slice(0, named).join(", ")}` +
		(wakers.length > named ? ` and ${counted(wakers.length - named, "other")}` : "");
}

/** @param {number} change of a share */
function points(change) {
	return `${change <= -0.005 ? "-" : "+"}${Math.abs(change).toFixed(2)}`;
}

/**
 * Nodes are numbered in a walk from the root, 0, so those under n run from n to end[n].  Stacks are
 * numbered in the same walk and their costs are kept as running sums.  So a node's cost is one
 * subtraction, and new costs need no pass over the nodes.
 */
class CallTree {
	/**
	 * @param {Func[]} functions
	 * @param {number[] | Shape} code A label (twice a function's number, plus 1 if it is inlined)
	 *   adds a child and goes to it.  -1 - UPS is followed by the samples and the period that end
	 *   at the present node, and then goes up so many levels.  A shape gives a tree with no costs.
	 * @param {Int32Array} [ends] with a shape, the nodes at which stacks end, in any order
	 */
	constructor(functions, code, ends) {
		const shape = Array.isArray(code) ? null : code, steps = Array.isArray(code) ? code : [];
		let size = shape ? shape.size : 1;
		for (let at = 0; at < steps.length; at += steps[at] < 0 ? 3 : 1)
			size += steps[at] < 0 ? 0 : 1;
		this.functions = functions;
		this.size = size;
		this.label = shape ? shape.label : new Int32Array(size).fill(-1);
		this.parent = shape ? shape.parent : new Int32Array(size);
		this.end = shape ? shape.end : new Int32Array(size).fill(size);
		const nodes = [], samples = [0], periods = [0];
		for (let at = 0, node = 0, next = 1; at < steps.length; at++) {
			if (steps[at] >= 0) {
				this.label[next] = steps[at];
				this.parent[next] = node;
				node = next++;
				continue;
			}
			nodes.push(node);
			samples.push(steps[at + 1]);
			periods.push(steps[at + 2]);
			for (let ups = -1 - steps[at]; ups; ups--, node = this.parent[node])
				this.end[node] = next;
			at += 2;
		}
		/** By node: the first stack that ends there or later. */
		this.first = new Int32Array(size + 1);
		/** By stack: its last node. */
		this.lasts = this.numberStacks(ends || Int32Array.from(nodes));
		// By stack: the sum of those before it.
		this.samples = new Float64Array(this.lasts.length + 1);
		this.periods = this.samples.slice();
		this.waits = this.samples.slice();
		this.samples.set(samples);
		this.periods.set(periods);
		this.hasWakers = functions.some(([, , kind]) => kind === "a");
		/** By node: 1 if it lies beyond a "[woken by …]", and so is a frame of another thread. */
		this.isWakers = new Uint8Array(size);
		for (let node = this.hasWakers ? 1 : size; node < size; node++)
			if (!this.isWakers[node] && functions[this.label[node] >> 1][2] === "a")
				this.isWakers.fill(1, node + 1, this.end[node]);
		this.waiting = this.findWaits();
		this.addUp();
	}

	/** @param {Int32Array} ends */
	numberStacks(ends) {
		const isLast = new Uint8Array(this.size + 1), lasts = new Int32Array(this.size);
		let stacks = 0;
		for (let at = 0; at < ends.length; at++)
			isLast[ends[at]] = 1;
		for (let node = 0; node <= this.size; node++) {
			this.first[node] = stacks;
			if (isLast[node])
				lasts[stacks++] = node;
		}
		return lasts.slice(0, stacks);
	}

	/** By stack: 1 if it was waiting. */
	findWaits() {
		const { label, first, end } = this, waiting = new Uint8Array(this.lasts.length);
		const marks = this.functions.map(([, , kind]) => kind === "w");
		for (let node = marks.includes(true) ? 1 : this.size; node < this.size; node++)
			if (marks[label[node] >> 1])
				waiting.fill(1, first[node], first[end[node]]);
		return waiting;
	}

	/** Turn samples and periods into running sums.  On entry, index n + 1 has stack n's own. */
	addUp() {
		const { samples, periods, waits, waiting } = this;
		for (let stack = 0; stack < waiting.length; stack++) {
			waits[stack + 1] = waits[stack] + waiting[stack] * periods[stack + 1];
			samples[stack + 1] += samples[stack];
			periods[stack + 1] += periods[stack];
		}
	}

	/** @param {number} node @param {Float64Array} sums */
	under(node, sums) {
		return sums[this.first[this.end[node]]] - sums[this.first[node]];
	}

	/** @param {number} node */
	periodOf(node) {
		return this.under(node, this.periods);
	}

	/** @param {number} node */
	samplesOf(node) {
		return this.under(node, this.samples);
	}

	/**
	 * The period of the stacks that hold any of these functions: in their own thread, or else in
	 * the one that woke it.
	 * @param {boolean[]} marked
	 */
	periodWith(marked, asWaker = false) {
		let sum = 0;
		for (let node = 1; node < this.size; node++) {
			if (marked[this.label[node] >> 1] && Boolean(this.isWakers[node]) === asWaker) {
				sum += this.periodOf(node);
				node = this.end[node] - 1;
			}
		}
		return sum;
	}

	/**
	 * A function's cost, and the periods of its callers and callees.  Where it recurses, a stack
	 * counts for the caller of the outermost call and the callee of the innermost.  The result also
	 * has its outermost nodes, and the period of the stacks that end where it was inlined.
	 * @param {number} func
	 * @param {Float64Array} periods running sums, which may be of only some stacks
	 */
	around(func, periods) {
		const { label, parent, end, size, isWakers } = this;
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
		const nodes = [];
		let total = 0, inlined = 0, recursive = false;
		for (let node = 1, until = 0; node < size; node++) {
			const period = label[node] >> 1 === func && !isWakers[node] && this.under(node, periods);
			if (!period)
				continue;
			if (label[node] % 2 && !"wp".includes(this.functions[func][2]))
				inlined += periods[this.first[node + 1]] - periods[this.first[node]];
			if (node >= until) {
				nodes.push(node);
				total += period;
				until = end[node];
				if (parent[node])
					add(callers, parent[node], period);
			} else {
				let callee = node;
				while (label[parent[callee]] >> 1 !== func)
					callee = parent[callee];
				add(callees, callee, -period);
				recursive = true;
			}
			for (let child = node + 1; child < end[node] && !isWakers[child]; child = end[child])
				add(callees, child, this.under(child, periods));
		}
		return { total, inlined, recursive, callers, callees, nodes };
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
		this.samples = inverted && parent ? 0 : tree.samplesOf(node);
		this.period = inverted && parent ? 0 : tree.periodOf(node);
		this.waited = inverted && parent ? 0 : tree.under(node, tree.waits);
		/** @type {number[]} If inverted, for each stack: this frame's node, and its number. */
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
			if (tree.samplesOf(node) || tree.periodOf(node))
				found.push(new Branch(tree, false, this, node));
		return found;
	}

	/** @returns {Branch[]} */
	callers() {
		const { tree, stacks } = this, { samples, periods, waits, lasts } = tree;
		/** @type {Map<number, Branch>} */
		const found = new Map();
		/** @type {(node: number, stack: number) => void} */
		const add = (node, stack) => {
			let branch = found.get(tree.label[node]);
			if (!branch)
				found.set(tree.label[node], branch = new Branch(tree, true, this, node));
			branch.samples += samples[stack + 1] - samples[stack];
			branch.period += periods[stack + 1] - periods[stack];
			branch.waited += waits[stack + 1] - waits[stack];
			branch.stacks.push(node, stack);
		};
		for (let n = 0; !this.parent && n < lasts.length; n++) {
			let last = lasts[n];
			while (tree.isWakers[last])
				last = tree.parent[last];
			if (last && (samples[n + 1] > samples[n] || periods[n + 1] > periods[n]))
				add(last, n);
		}
		for (let at = 0; at < stacks.length; at += 2)
			if (tree.parent[stacks[at]])
				add(tree.parent[stacks[at]], stacks[at + 1]);
		this.stacks = [];
		return [...found.values()].sort((a, b) => a.label - b.label);
	}
}
