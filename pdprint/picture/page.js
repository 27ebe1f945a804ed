// The report's page: it ties the header, the flame graph and the three tables together.
/* global Branch, CallTree, Flame, ROW, Table, byId, count, counted, element, percent, searchFor */
"use strict";

/**
 * @typedef {object} Sampled An event.
 * @property {string} name
 * @property {string} unit of its period, or ""
 * @property {number} whole the period that shares are shares of
 * @property {number[]} tree
 * @property {number[]} rows for each, the fields below and then a cell for each column
 */
/**
 * @typedef {object} Profile
 * @property {boolean} inverted at first
 * @property {boolean} stacks whether there are any
 * @property {boolean} children whether rows are first sorted by their total
 * @property {number} limit the percentage below which nothing is shown
 * @property {number} lost
 * @property {boolean} incomplete
 * @property {[string, string][]} facts
 * @property {{heading: string, numeric: boolean}[]} columns
 * @property {Func[]} functions
 * @property {Sampled[]} events
 * @property {string[]} cells
 */

// A row's fields.  FUNC is 1 more than its function's number, or 0 if it has none.
const FUNC = 0, SAMPLES = 1, SELF = 2, TOTAL = 3, CELLS = 4;

/** @type {(a: string, b: string) => number} */
const compareTexts = (a, b) => a < b ? -1 : a > b ? 1 : 0;

/**
 * @param {string} heading
 * @param {(row: number) => number} period
 * @param {number} whole
 * @returns {Column}
 */
function shareColumn(heading, period, whole) {
	return { heading, width: "84px", amount: true,
		text: row => percent(period(row), whole),
		compare: (a, b) => period(a) - period(b),
		bar: row => whole && period(row) / whole };
}

/** @param {[string, string][]} facts */
function showHeader(facts) {
	const known = new Map(facts), line = known.get("cmdline") || "";
	const title = line.includes(" -- ") ? line.slice(line.indexOf(" -- ") + 4) : line;
	byId("title").textContent = byId("title").title = title || "Profile";
	document.title = `${title || "Profile"} – pd`;
	for (const [name, value] of facts)
		byId("facts").append(element("dt", "", name), element("dd", "", value));
	byId("header").hidden = !facts.length;
}

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.search = /** @type {HTMLInputElement} */ (byId("search"));
		this.selector = /** @type {HTMLSelectElement} */ (byId("event"));
		this.invert = /** @type {HTMLInputElement} */ (byId("invert"));
		this.event = profile.events[0];
		this.tree = new CallTree([], []);
		/** @type {Map<Sampled, CallTree>} */
		this.trees = new Map();
		this.stride = CELLS + profile.columns.length;
		this.flame = new Flame(byId("boxes"), byId("tip"), height => this.makeRoom(height));
		this.table = new Table(byId("rows"), row => this.select(this.field(row, FUNC) - 1), true);
		/** @type {Table[]} Callers and callees; a row of theirs is a function's number. */
		this.sides = ["callers", "callees"].map(id =>
			new Table(byId(id), func => this.follow(func), false));
		this.table.sortedBy = profile.stacks && profile.children ? 1 : 0;
		this.invert.checked = profile.inverted;
		for (const { name } of profile.events)
			this.selector.append(element("option", "", name));
		this.listen();
		this.showEvent();
	}

	listen() {
		const reset = /** @type {HTMLButtonElement} */ (byId("reset"));
		this.flame.onZoom = branch => {
			reset.disabled = !branch.parent;
			if (branch.parent)
				this.follow(branch.label >> 1);
		};
		reset.addEventListener("click", () => this.flame.reset());
		this.selector.addEventListener("change", () => this.showEvent());
		this.invert.addEventListener("change", () => this.showFlame());
		this.search.addEventListener("input", () => this.filter());
		this.search.addEventListener("keydown", event => {
			if ((event.key === "Enter" || event.key === "ArrowDown") && this.table.rows.length) {
				event.preventDefault();
				this.table.grid.focus();
				this.table.moveTo(0, true);
			}
		});
		document.addEventListener("keydown", event => {
			if (event.target === this.search)
				return;
			if (event.key === "Escape") {
				byId("header").removeAttribute("open");
				this.flame.reset();
			} else if (event.key === "/") {
				event.preventDefault();
				this.search.focus();
				this.search.select();
			}
		});
		new ResizeObserver(() => {
			this.flame.width = byId("graph").clientWidth;
			this.flame.draw();
			this.flame.reveal();
			for (const table of [this.table, ...this.sides])
				table.draw();
		}).observe(byId("graph"), { box: "border-box" });
	}

	/** @param {number} row @param {number} field */
	field(row, field) {
		return this.event.rows[row * this.stride + field];
	}

	/**
	 * Size the drawing, keeping its root where it is on the screen.
	 * @param {number} height
	 */
	makeRoom(height) {
		const pane = byId("graph"), below = pane.scrollHeight - pane.scrollTop;
		const room = Math.max(height, pane.clientHeight);
		byId("drawing").style.height = `${room}px`;
		if (!this.flame.hanging)
			pane.scrollTop = room - below;
		return room;
	}

	/** @param {number} func */
	dotOf(func) {
		return func < 0 ? "" : this.profile.functions[func][2];
	}

	/** @returns {Column[]} */
	makeColumns() {
		const { cells, columns, stacks } = this.profile, { whole } = this.event;
		/** @type {(field: number) => (row: number) => number} */
		const getter = field => row => this.field(row, field);
		const samples = getter(SAMPLES);
		return [
			shareColumn("Self", getter(SELF), whole),
			...stacks ? [shareColumn("Total", getter(TOTAL), whole)] : [],
			{ heading: "Samples", width: "88px", amount: true,
				text: row => count(samples(row)), compare: (a, b) => samples(a) - samples(b) },
			...columns.map(({ heading, numeric }, index) => {
				/** @type {(row: number) => string} */
				const text = row => cells[this.field(row, CELLS + index)];
				const wide = /Symbol|Trace|Line/i.test(heading);
				/** @type {Column} */
				const column = { heading, text,
					width: wide ? "minmax(160px, 4fr)"
						: heading.length > 8 ? "minmax(150px, 1fr)" : "minmax(104px, 1fr)",
					compare: numeric ? (a, b) => Number(text(a)) - Number(text(b))
						: (a, b) => compareTexts(text(a), text(b)) };
				if (heading === "Symbol") {
					column.kind = row => this.dotOf(this.field(row, FUNC) - 1);
					column.brief = row => this.profile.functions[this.field(row, FUNC) - 1][4];
				}
				return column;
			})];
	}

	showEvent() {
		const { profile, flame, table } = this;
		const event = this.event = profile.events[this.selector.selectedIndex];
		const tree = this.tree = this.trees.get(event) || new CallTree(profile.functions, event.tree);
		this.trees.set(event, tree);
		byId("summary").textContent = [counted(tree.samples[0], "sample"),
			event.unit === "nanoseconds" ? `${(tree.period[0] / 1e9).toFixed(3)} s`
				: `${count(tree.period[0])} ${event.unit || "events"}`,
			profile.lost && `${count(profile.lost)} lost`, profile.incomplete && "incomplete"].filter(Boolean).join(" · ");
		flame.whole = event.whole;
		flame.least = event.whole * profile.limit / 100;
		table.setColumns(this.makeColumns());
		this.filter();
		this.showFlame();
		if (flame.selected >= 0)
			this.follow(flame.selected);
		else if (table.rows.length)
			table.moveTo(0, true);
	}

	showFlame() {
		this.flame.hanging = this.invert.checked;
		this.flame.width = byId("graph").clientWidth;
		this.flame.zoom(new Branch(this.tree, this.invert.checked));
		this.skipStem();
	}

	/** If frames that nearly every stack has would fill the pane, start where they fork. */
	skipStem() {
		const { flame } = this, pane = byId("graph");
		const stem = flame.boxes.filter(box => box.width > 0.9 * flame.width);
		const excess = ROW * stem.length - pane.clientHeight / 2;
		if (excess > 0) {
			flame.cursor = stem[stem.length - 1].branch;
			flame.paint();
			pane.scrollTop += flame.hanging ? excess : -excess;
		}
	}

	/** Apply the search to the table and the flame graph. */
	filter() {
		const query = this.search.value, { flame, stride } = this;
		const { functions, texts: hits } = searchFor(query, this.profile.functions, this.profile.cells);
		const all = this.event.rows.length / stride, rows = [];
		for (let row = 0; row < all; row++) {
			let hit = !query;
			for (let field = CELLS; !hit && field < stride; field++)
				hit = hits[this.field(row, field)];
			if (hit)
				rows.push(row);
		}
		this.table.setRows(rows);
		flame.marked = functions;
		flame.paint();
		byId("matched").textContent = !query ? ""
			: `Matched: ${percent(this.tree.periodWith(flame.marked), flame.whole)}`;
		byId("count").textContent =
			`${query ? `${count(rows.length)} of ` : ""}${counted(all, "row")}`;
	}

	/**
	 * Select a function, and go to its first row.
	 * @param {number} func
	 */
	follow(func) {
		this.table.moveTo(this.table.rows.findIndex(row => this.field(row, FUNC) === func + 1), false);
		this.select(func);
	}

	/**
	 * Show a function's callers and callees.
	 * @param {number} func or -1
	 */
	select(func) {
		if (func < 0)
			return;
		const { functions } = this.profile, { whole } = this.event;
		const { self, total, callers, callees } = this.tree.around(func);
		const [name, object] = functions[func];
		this.flame.selected = func;
		this.flame.paint();
		byId("function").textContent = byId("function").title = name;
		byId("cost").textContent = [`self ${percent(self, whole)}`,
			`total ${percent(total, whole)}`, object].filter(Boolean).join(" · ");
		[callers, callees].forEach((edges, side) => {
			const periods = new Map(edges.map(edge => [edge.func, edge.period]));
			/** @type {(row: number) => number} */
			const period = row => periods.get(row) || 0;
			const table = this.sides[side];
			table.current = -1;
			table.setColumns([
				{ ...shareColumn("Share", period, whole), bar: row => total && period(row) / total },
				{ heading: side ? "Callees" : "Callers", width: "minmax(0, 1fr)",
					text: row => functions[row][0], brief: row => functions[row][4], compare: (a, b) => a - b,
					kind: row => this.dotOf(row) }]);
			table.setRows([...periods.keys()]);
		});
	}
}

function startPage() {
	/** @type {Profile} */
	const profile = JSON.parse(byId("data").textContent || "");
	showHeader(profile.facts);
	document.body.classList.add(!profile.events.length ? "empty" : profile.stacks ? "deep" : "flat");
	if (profile.events.length)
		new Page(profile);
}

startPage();
