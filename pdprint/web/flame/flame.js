// Draws a flame graph, with zoom, tooltips and keys.  Names only ever become text nodes.
/* global BOXES_MAX, INSET, LETTER_WIDTH, LEVELS, ROW, count, counted, duration, percent, points, share,
   wokenBy */
/* exported Flame, byId, element, shareChange, showTip */
"use strict";

/** @typedef {{branch: Branch, x: number, width: number}} Box */

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {(string | Node)[]} content */
function element(tag, className, ...content) {
	const made = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
	made.className = className;
	made.append(...content);
	return made;
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes) {
	const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
	for (const name in attributes)
		made.setAttribute(name, String(attributes[name]));
	return made;
}

/**
 * As much of a name as fits.
 * @param {string} name
 * @param {number} width
 */
function fitted(name, width) {
	let room = Math.floor((width - 2 * INSET) / LETTER_WIDTH), kept = "";
	if (room < 3)
		return "";
	for (const letter of name) {
		room -= letter >= "\u2e80" ? 2 : 1;
		if (room < 0)
			return `${kept}…`;
		if (room)
			kept += letter;
	}
	return name;
}

/**
 * Show a tooltip near a point of the window, or hide it if it has no lines.
 * @param {HTMLElement} tip
 * @param {number} x
 * @param {number} y
 * @param {Element[]} lines
 */
function showTip(tip, x, y, lines) {
	tip.hidden = !lines.length;
	if (!lines.length)
		return;
	tip.replaceChildren(...lines);
	tip.style.left = tip.style.top = "0";
	const { width, height } = tip.getBoundingClientRect();
	const top = y + height + 24 > innerHeight ? y - height - 20 : y + 16;
	tip.style.left = `${scrollX + Math.max(0, Math.min(x + 12, innerWidth - width - 24))}px`;
	tip.style.top = `${scrollY + Math.max(0, top)}px`;
}

/** @param {number} now @param {number} before both in percent */
function shareChange(now, before) {
	return `${points(now - before)} points, ${before ? `from ${percent(before, 100)}` : "new"}`;
}

class Flame {
	/**
	 * @param {Element} layer where the boxes go; it takes the keyboard's focus
	 * @param {HTMLElement} tip
	 * @param {(height: number) => number} makeRoom gives the height to draw in, at least that
	 */
	constructor(layer, tip, makeRoom) {
		this.layer = layer;
		this.tip = tip;
		this.makeRoom = makeRoom;
		this.width = 0;
		this.narrowest = 0.5; // the width of a box, in pixels
		this.hanging = false; // from the top
		this.padding = ""; // the edges of the window that the cursor stays out of, in CSS
		this.whole = 0; // the period that is 100%
		this.timed = false; // periods are nanoseconds
		/** @type {string | null} null unless periods are shown in it, or in place of unknown samples */
		this.unit = null;
		this.least = 0; // the period below which nothing is drawn
		/** @type {boolean[]} By function. */
		this.marked = [];
		this.selected = -1; // a function
		/** @type {Branch | null} */
		this.zoomed = null;
		/** @type {Branch | null} */
		this.cursor = null;
		/** @type {Box[]} */
		this.boxes = [];
		/** @type {Element[]} One for each box. */
		this.rects = [];

		/** @type {((branch: Branch) => number) | null} Its share in a baseline, in percent. */
		this.before = null;
		this.scale = 0; // the change from that, in points, that has the deepest colour
		/** @type {(branch: Branch) => void} */
		this.onZoom = () => {};

		layer.setAttribute("tabindex", "0");
		layer.setAttribute("role", "application");
		layer.setAttribute("aria-label", "Flame graph: arrows move, Enter zooms, Escape resets");
		tip.setAttribute("role", "status");
		layer.addEventListener("click", event => this.zoom(this.branchAt(event)));
		layer.addEventListener("mousemove", event => {
			const { clientX, clientY } = /** @type {MouseEvent} */ (event);
			this.describe(this.branchAt(event), clientX, clientY);
		});
		for (const type of ["mouseleave", "blur"])
			layer.addEventListener(type, () => this.describe(null, 0, 0));
		document.addEventListener("keydown", event => event.key === "Escape" && this.describe(null, 0, 0));
		layer.addEventListener("keydown", event => this.press(/** @type {KeyboardEvent} */ (event)));
	}

	/** @param {Branch} branch @returns {string} a class in flame.css, as svg.c chooses it */
	colour(branch) {
		const { func: [, , kind, shade], inlined, waited, period } = branch;
		if (this.before) {
			const change = share(period, this.whole) - this.before(branch);
			const level = Math.min(LEVELS, Math.round(LEVELS * Math.sqrt(Math.abs(change) / this.scale)));
			return `${level && change < 0 ? "b" : "r"}${level}`;
		}
		return (!"ca".includes(kind) && waited > period / 2 ? "w" : inlined && kind === "u" ? "i" : kind) + shade;
	}

	/** @param {Branch} branch */
	changeText(branch) {
		return this.before ? shareChange(share(branch.period, this.whole), this.before(branch)) : "";
	}

	/** @param {Branch} branch */
	cost({ period, samples }) {
		const amount = this.timed ? duration(period) : this.unit !== null && `${count(period)} ${this.unit}`.trim();
		return [amount, percent(period, this.whole), (samples || this.unit === null) && counted(samples, "sample")]
			.filter(Boolean).join(", ");
	}

	/** @param {Branch} branch */
	summary(branch) {
		return [this.cost(branch), this.changeText(branch)].filter(Boolean).join(", ");
	}

	/**
	 * The time follows the name if both fit, as in svg.c.
	 * @param {Branch} branch
	 * @param {number} width
	 */
	label({ func, period }, width) {
		const name = func[4] || func[0], both = this.timed && `${name} · ${duration(period)}`;
		return both && fitted(both, width) === both ? both : fitted(name, width);
	}

	/**
	 * The widest box that the search has marked, or null if a match is already in sight.
	 * @param {number} top of what is in sight, in the window
	 * @param {number} bottom
	 */
	hiddenMatch(top, bottom) {
		const origin = this.rects.length && this.rects[0].getBoundingClientRect().top;
		const matches = this.boxes.filter(({ branch }) => this.marked[branch.label >> 1])
			.sort((a, b) => b.width - a.width);
		// A sliver does not count as seen, if there is more to see.
		const seen = matches.some(({ branch, width }) => {
			const y = origin + ROW * (this.hanging ? branch.depth : -branch.depth);
			return width >= matches[0].width / 4 && y >= top - 1 && y + ROW <= bottom + 2;
		});
		return seen || !matches.length ? null : matches[0].branch;
	}

	/** @param {Event} event */
	branchAt(event) {
		const box = this.boxes[this.rects.indexOf(/** @type {Element} */ (event.target))];
		return box ? box.branch : null;
	}

	/** @param {Branch | null} branch */
	rectOf(branch) {
		return this.rects[this.boxes.findIndex(box => box.branch === branch)];
	}

	/**
	 * Fill the width with a branch.
	 * @param {Branch | null} branch
	 */
	zoom(branch) {
		if (!branch)
			return;
		this.zoomed = this.cursor = branch;
		this.describe(null, 0, 0);
		this.onZoom(branch);
		this.draw();
		this.reveal();
	}

	reset() {
		let root = this.zoomed;
		while (root && root.parent)
			root = root.parent;
		this.zoom(root);
	}

	reveal() {
		const rect = this.rectOf(this.cursor);
		if (!rect)
			return;
		// The padding is removed again, or typing in a control within it would scroll too.
		document.documentElement.style.scrollPadding = this.padding;
		rect.scrollIntoView({ block: "nearest" });
		document.documentElement.style.scrollPadding = "";
	}

	/** @param {Branch} zoomed @param {number} narrowest in pixels */
	layOut(zoomed, narrowest) {
		const scale = this.width / zoomed.period;
		/** @type {Box[]} A row's boxes are together, from left to right. */
		const boxes = [];
		for (let branch = zoomed.parent; branch; branch = branch.parent)
			boxes.push({ branch, x: 0, width: this.width });
		boxes.reverse().push({ branch: zoomed, x: 0, width: this.width });
		for (let at = boxes.length - 1; at < boxes.length; at++) {
			let { x } = boxes[at];
			for (const branch of boxes[at].branch.children()) {
				const width = branch.period * scale;
				if (width >= narrowest && branch.period >= this.least)
					boxes.push({ branch, x, width });
				x += width;
			}
			if (boxes.length > BOXES_MAX && narrowest < this.width / 2)
				return null;
		}
		return boxes;
	}

	draw() {
		const { zoomed } = this;
		if (!zoomed || !zoomed.period) {
			this.boxes = [];
			this.rects = [];
			this.layer.replaceChildren();
			return;
		}
		let boxes = null;
		for (let narrowest = this.narrowest; !boxes; narrowest *= 1.5)
			boxes = this.layOut(zoomed, narrowest);
		const height = this.makeRoom(ROW * (boxes[boxes.length - 1].branch.depth + 1));
		const drawing = document.createDocumentFragment();
		this.boxes = boxes;
		this.rects = boxes.map(({ branch, x, width }) => {
			const y = this.hanging ? ROW * branch.depth : height - ROW * (branch.depth + 1);
			const rect = shape("rect", { x, y, width: width > 2 ? width - 0.7 : width,
				height: ROW - 1 });
			const label = this.label(branch, width);
			drawing.append(rect);
			if (label)
				drawing.appendChild(shape("text", { x: x + INSET, y: y + ROW - 5 })).append(label);
			return rect;
		});
		this.paint();
		this.layer.replaceChildren(drawing);
	}

	/** Bring the colours up to date. */
	paint() {
		const depth = this.zoomed ? this.zoomed.depth : 0;
		this.boxes.forEach(({ branch }, at) => {
			const func = branch.label >> 1;
			const classes = (this.marked[func] ? "match" : this.colour(branch)) +
				(branch.depth < depth ? " outer" : "") +
				(branch.parent && func === this.selected && !branch.tree.isWakers[branch.node] ? " selected" : "") +
				(branch === this.cursor ? " cursor" : "");
			if (this.rects[at].getAttribute("class") !== classes)
				this.rects[at].setAttribute("class", classes);
		});
	}

	/**
	 * Show a tooltip near a point of the window.
	 * @param {Branch | null} branch
	 * @param {number} x
	 * @param {number} y
	 */
	describe(branch, x, y) {
		const { tip } = this;
		tip.hidden = !branch;
		if (!branch)
			return;
		const [name, object, kind] = branch.func;
		const origin = [object, kind === "k" && "kernel", kind === "j" && "JIT",
			kind === "c" && branch.parent && !object && "command", branch.inlined && "inlined",
			branch.tree.isWakers[branch.node] && "in the thread that ended the wait",
			branch.waited && `${this.timed ? duration(branch.waited) : percent(branch.waited, branch.period)} of it waiting`];
		const { tree, node, inverted } = branch;
		showTip(tip, x, y, [
			element("div", "name", name),
			element("div", "", this.cost(branch)),
			element("div", "", inverted || this.hanging ? "" : wokenBy(tree, [node], tree.periods)),
			element("div", "", this.changeText(branch)),
			element("div", "faint", origin.filter(Boolean).join(", "))]);
	}

	/**
	 * The box that an arrow key leads to.
	 * @param {Branch} from
	 * @param {string} key
	 */
	neighbour(from, key) {
		if (key === (this.hanging ? "ArrowUp" : "ArrowDown"))
			return from.parent;
		if (key === "ArrowUp" || key === "ArrowDown") {
			const children = this.boxes.filter(box => box.branch.parent === from);
			return children.length ? children.sort((a, b) => b.width - a.width)[0].branch : null;
		}
		const at = this.boxes.findIndex(box => box.branch === from);
		const box = this.boxes[key === "ArrowLeft" ? at - 1 : at + 1];
		return box && box.branch.depth === from.depth ? box.branch : null;
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (!this.cursor || event.altKey || event.ctrlKey || event.metaKey)
			return;
		if (event.key === "Enter" || event.key === " ") {
			this.zoom(this.cursor);
		} else if (event.key.startsWith("Arrow")) {
			this.cursor = this.neighbour(this.cursor, event.key) || this.cursor;
			this.paint();
			this.reveal();
		} else {
			return;
		}
		event.preventDefault();
		const rect = this.rectOf(this.cursor);
		if (rect) {
			const { left, bottom } = rect.getBoundingClientRect();
			this.describe(this.cursor, left, bottom - 8);
		}
	}
}
