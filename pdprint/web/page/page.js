// The report's page.  Controls change the store, and render() makes every part agree with it.
/* global Branch, Flame, LEAST_SCALE, Pane, ROW, Report, Shaping, Store, Table, Threads, Timeline, byId,
   count, counted, element, points, reportColumns, searchFor */
"use strict";

/**
 * @typedef {object} Profile
 * @property {boolean} inverted at first
 * @property {boolean} stacks whether there are any
 * @property {boolean} children whether rows are first sorted by their total
 * @property {number} limit the percentage below which nothing is shown
 * @property {number} lost
 * @property {number} missing the percentage of the CPU time that has no samples
 * @property {boolean} incomplete
 * @property {[string, string][]} facts
 * @property {{heading: string, numeric: boolean}[]} columns
 * @property {Func[]} functions
 * @property {EventData[]} events
 * @property {EventData[]} [baseline]
 * @property {EventData[]} [runtimeOnly] the events with no native frames, if there are a runtime's
 * @property {EventData[]} [runtimeOnlyBaseline]
 * @property {string} [runtime] its name
 * @property {number} [date] of the first sample, in milliseconds since 1970
 * @property {number} bucketBits
 * @property {[heading: string, percent: number][]} latencies
 * @property {Detail} [detail]
 * @property {string} filters pdhist's
 * @property {string[]} cells
 */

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

/**
 * Leave in the legend only the colours that the graph can have.
 * @param {Report} report
 */
function showLegend({ tree: { label, functions } }) {
	const used = new Uint8Array(2 * functions.length), kinds = new Set();
	for (let node = 1; node < label.length; node++)
		used[label[node]] = 1;
	used.forEach((present, n) => {
		const kind = functions[n >> 1][2];
		if (present)
			kinds.add(n % 2 && kind === "u" ? "i" : kind);
	});
	for (const key of byId("kinds").children)
		key.toggleAttribute("hidden", !kinds.has(key.children[0].classList[1]));
}

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.search = /** @type {HTMLInputElement} */ (byId("search"));
		this.selector = /** @type {HTMLSelectElement} */ (byId("event"));
		this.invert = /** @type {HTMLInputElement} */ (byId("invert"));
		this.runtime = /** @type {HTMLInputElement} */ (byId("runtime"));
		/** @type {Map<string, string>} The names that are shown shorter. */
		this.briefs = new Map(profile.functions.flatMap(([name, , , , brief]) => brief ? [[name, brief]] : []));
		this.picked = false; // the pane's function was chosen by the reader
		/** Events are chosen by these, so no two are the same. */
		this.names = profile.events.map(({ name }, n) =>
			profile.events.findIndex(other => other.name === name) < n ? `${name} (${n + 1})` : name);
		this.store = new Store({ event: this.names[0], zoom: [], search: "", range: [], threads: [],
			groups: [], row: [], split: "", focus: [], hide: [], calls: [], invert: profile.inverted,
			runtime: false }, before => this.render(before));
		this.threads = profile.detail && new Threads(profile.detail);
		this.shaping = new Shaping(profile, this.threads, this.store);
		this.shown = ""; // the part of the state that the report was made for
		/** @type {{name: string, rows: Uint8Array} | null} What the search has found. */
		this.found = null;
		this.markedFor = ""; // the function and row that stand out in the lanes
		this.report = this.currentReport();
		this.flame = new Flame(byId("boxes"), byId("tip"), height => this.makeRoom(height));
		this.table = new Table(byId("rows"), row => this.pick(this.report.funcOf(row), row), true);
		this.pane = new Pane(this.store, func => this.follow(func));
		this.timeline = profile.detail && this.threads &&
			new Timeline(profile.detail, profile.date, this.threads, this.store);
		for (const name of document.querySelectorAll(".runtime"))
			name.textContent = profile.runtime || "";
		byId("runtime-switch").hidden = !profile.runtimeOnly;
		this.selector.append(...this.names.map(name => element("option", "", name)));
		this.listen();
		this.render(null);
	}

	/** @returns {Report} */
	currentReport() {
		const { profile, shaping, store: { state } } = this, n = Math.max(0, this.names.indexOf(state.event));
		const runtimeOnly = state.runtime && profile.runtimeOnly;
		const wanted = JSON.stringify([n, state.runtime, state.split, state.focus, state.hide, state.calls]);
		if (wanted === this.shown)
			return this.report;
		this.shown = wanted;
		return runtimeOnly ? new Report(profile, runtimeOnly[n], shaping, profile.runtimeOnlyBaseline)
			: new Report(profile, profile.events[n], shaping, profile.baseline);
	}

	listen() {
		const { store, flame, search } = this;
		flame.onZoom = branch => {
			const zoom = [];
			for (let at = branch; at.parent; at = at.parent)
				zoom.unshift(at.label);
			if (`${zoom}` === `${store.state.zoom}`)
				this.chooseBox(branch);
			store.set({ zoom });
		};
		byId("reset").addEventListener("click", () => {
			store.set({ zoom: [] });
			byId("boxes").focus({ preventScroll: true });
		});
		this.selector.addEventListener("change", () =>
			store.set({ event: this.names[this.selector.selectedIndex], calls: [] }));
		this.invert.addEventListener("change", () => store.set({ invert: this.invert.checked, zoom: [] }));
		this.runtime.addEventListener("change", () =>
			store.set({ runtime: this.runtime.checked, zoom: [], calls: [] }));
		search.addEventListener("input", () => store.set({ search: search.value }));
		document.addEventListener("keydown", event => this.press(event));
		addEventListener("pageshow", () => this.showControls());
		new ResizeObserver(() => {
			flame.width = byId("graph").clientWidth;
			flame.draw();
			this.reveal();
		}).observe(byId("graph"), { box: "border-box" });
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { key } = event, searching = event.target === this.search;
		if (key === "Escape") {
			this.undoOneChoice(searching);
		} else if (key === "/" && !searching) {
			this.search.focus();
			this.search.select();
		} else if (searching && (key === "Enter" || key === "ArrowDown") && this.table.rows.length) {
			this.table.grid.focus();
			this.table.moveTo(0, true);
		} else {
			return;
		}
		event.preventDefault();
	}

	/** @param {boolean} searching */
	undoOneChoice(searching) {
		const { store } = this, { search, zoom, range, calls } = store.state;
		if (byId("header").hasAttribute("open"))
			byId("header").removeAttribute("open");
		else if (search && (searching || !zoom.length))
			store.set({ search: "" });
		else
			store.set(zoom.length ? { zoom: [] } : calls.length ? { calls: [] }
				: range.length ? { range: [] } : { threads: [], groups: [] });
	}

	/** @param {State | null} before */
	render(before) {
		const { state } = this.store, old = this.report, report = this.report = this.currentReport();
		/** @param {keyof State} name */
		const changed = name => !before || `${before[name]}` !== `${state[name]}`;
		const ticked = this.threads ? this.threads.ticked(state) : null, compared = old.comparison;
		const sums = report.choose(state, ticked) || report !== old;
		this.showControls();
		if (this.timeline)
			this.timeline.show(report, ticked);
		if (!before || report !== old)
			showLegend(report);
		if (sums)
			this.showSums(!before || !report.comparison !== !compared);
		if (sums || changed("search"))
			this.showMatches();
		// Slivers are most of the boxes, so they wait until a drag has ended.
		const narrowest = this.store.previewing ? 5 : 0.5, finer = narrowest < this.flame.narrowest;
		this.flame.narrowest = narrowest;
		if (sums || finer || changed("zoom") || changed("invert"))
			this.showFlame(sums || changed("invert"));
		else if (changed("search"))
			this.flame.paint();
		if (changed("zoom") || changed("invert") || report !== old)
			this.reveal();
		const { zoomed } = this.flame;
		if (changed("zoom") && zoomed && zoomed.parent)
			this.revealCallees(zoomed);
		const linked = changed("row") ? report.rowWith(state.row) : -1;
		if (linked >= 0 || changed("row") && state.row[0] - 1 in this.profile.functions)
			this.pick(state.row[0] - 1, linked);
		else if (changed("zoom") && zoomed && zoomed.parent)
			this.chooseBox(zoomed);
		else if (sums || changed("search") || changed("row"))
			this.keepChoice(report === old, changed("row"));
		if (report !== old || changed("search"))
			this.markLanes();
		if (changed("invert") && !state.zoom.length || report !== old)
			this.scrollToFirstFork();
		if (changed("search") || sums && !this.store.previewing)
			this.revealMatch();
	}

	/**
	 * The reader's function stays while it has a cost, and passes the search.  Otherwise the pane
	 * follows the first row.
	 * @param {boolean} same whether rows are numbered as they were
	 * @param {boolean} undone whether Back has led to a link that has no row
	 */
	keepChoice(same, undone) {
		const { report, table, flame: { selected } } = this, { current } = table;
		const searched = Boolean(this.store.state.search.trim());
		const row = !this.picked || selected < 0 ? -1
			: same && report.funcOf(current) === selected && report.total[current] ? current
				: report.rowOf(selected, () => true);
		const [first = -1] = table.rows.length || searched ? table.rows : report.rows();
		this.picked = !undone && (searched ? table.rows.includes(row) : row >= 0 ||
			this.picked && selected >= 0 && report.tree.around(selected, report.tree.periods).total > 0);
		if (this.picked) {
			this.select(selected, row);
		} else if (first >= 0) {
			this.select(report.funcOf(first), first);
		} else {
			this.flame.selected = table.current = -1;
			this.store.noteRow([]);
			this.pane.clear(searched ? "No row matches the search" : undefined);
		}
	}

	showControls() {
		const { state } = this.store;
		this.selector.selectedIndex = Math.max(0, this.names.indexOf(state.event));
		this.shaping.showControls();
		this.runtime.checked = state.runtime;
		this.invert.checked = state.invert;
		if (this.search.value !== state.search)
			this.search.value = state.search;
		byId("reset").toggleAttribute("disabled", !state.zoom.length);
	}

	/** @param {boolean} rebuilt whether the table's columns are new, and so its order */
	showSums(rebuilt) {
		const { profile, report, table } = this, { tree, event: { timed, unit }, comparison } = report;
		byId("summary").textContent = [(tree.samplesOf(0) || !tree.periodOf(0)) && counted(tree.samplesOf(0), "sample"),
			timed ? `${(tree.periodOf(0) / 1e9).toFixed(3)} s`
				: `${count(tree.periodOf(0))} ${unit || "events"}`,
			profile.lost && `${count(profile.lost)} lost`, profile.incomplete && "incomplete",
			profile.missing && `lacking ${profile.missing}% of the CPU time`,
			comparison ? `against ${comparison.narrowed ? "these commands'" : "all"} ` +
				`${counted(comparison.old.tree.samplesOf(0), "sample")} of the baseline`
				: profile.baseline && !report.counterpart && "the baseline lacks this event"].filter(Boolean).join(" · ");
		byId("rows-heading").textContent = !comparison ? "Overhead"
			: `Change of ${profile.children ? "total" : "self"} share, in points`;
		byId("unmatched").hidden = !report.counterpart || Boolean(comparison);
		table.setColumns(reportColumns(report, this.briefs));
		if (rebuilt) {
			table.sortedBy = comparison || !profile.stacks || !profile.children ? 0
				: table.columns.findIndex(({ heading }) => heading === "Total");
			table.falling = true;
		}
	}

	/** Apply the search to the table, and to the flame graph when that is next painted. */
	showMatches() {
		const { report, profile, flame } = this, query = this.store.state.search.trim();
		const { functions, texts } = searchFor(query, profile.functions, profile.cells, this.briefs);
		const hits = Array.from({ length: query ? report.size : 0 }, (_, row) =>
			functions[report.funcOf(row)] || report.columns.some((_, n) => texts[report.cellOf(row, n)]));
		const all = report.rows(), rows = query ? all.filter(row => hits[row]) : all;
		this.table.setRows(rows);
		flame.marked = functions;
		let matched = "";
		this.found = query ? { name: `“${query}”`, rows: report.matches(functions, hits) } : null;
		if (this.found) {
			const period = report.periodOf(this.found.rows), share = report.share(period);
			const woke = report.tree.hasWakers && report.tree.periodWith(functions, true);
			const old = report.comparison && report.comparison.old;
			matched = `Matched: ${report.cost(period)}${woke ? `; as a waker, ${report.cost(woke)}` : ""}`;
			if (old) {
				const theirs = Array.from({ length: old.size }, (_, row) =>
					old.columns.some((_, n) => texts[old.cellOf(row, n)]));
				matched += `, ${points(share - old.share(old.periodOf(old.matches(functions, theirs))))} points`;
			}
		}
		byId("matched").textContent = matched;
		byId("count").textContent =
			`${query ? `${count(rows.length)} of ` : ""}${counted(all.length, "row")}`;
	}

	/** @param {boolean} rebuilt whether the boxes are no longer those that were drawn */
	showFlame(rebuilt) {
		const { flame, report } = this, { zoom, invert } = this.store.state;
		let branch = rebuilt || !flame.zoomed ? new Branch(report.tree, invert) : flame.zoomed;
		while (branch.parent)
			branch = branch.parent;
		// Another event, thread or range may lack the box, and then the nearest one stands in.
		for (const label of zoom) {
			const child = branch.children().find(other => other.label === label && other.period > 0);
			if (!child)
				break;
			branch = child;
		}
		flame.hanging = invert;
		flame.describe(null, 0, 0);
		flame.whole = report.whole;
		flame.timed = report.event.timed;
		flame.unit = report.tree.samplesOf(0) && (report.event.timed || !report.event.unit) ? null : report.event.unit;
		flame.least = report.whole * this.profile.limit / 100;
		flame.width = byId("graph").clientWidth;
		flame.zoomed = flame.cursor = branch;
		this.colourFlame();
		const wanted = branch.depth < zoom.length && this.profile.functions[zoom[zoom.length - 1] >> 1];
		byId("box").replaceChildren(...wanted
			? [element("span", "", wanted[4] || wanted[0]), element("span", "", "is not there in what is chosen, so the graph has zoomed out")]
			: !branch.parent ? [] : [element("span", "", branch.func[4] || branch.func[0]), element("span", "", flame.summary(branch))]);
		flame.draw();
	}

	/** Bring the cursor's box into the graph's pane, and leave the window where it is. */
	reveal() {
		const rect = this.flame.rectOf(this.flame.cursor), pane = byId("graph");
		if (!rect)
			return;
		const y = Number(rect.getAttribute("y"));
		pane.scrollTop = Math.min(y, Math.max(pane.scrollTop, y + ROW - pane.clientHeight));
	}

	/**
	 * If the box's callees do not fit in the graph's pane, give them all of it but two rows.
	 * @param {Branch} branch
	 */
	revealCallees(branch) {
		const { flame } = this, pane = byId("graph"), rect = flame.rectOf(branch);
		if (!rect)
			return;
		const y = Number(rect.getAttribute("y"));
		const height = ROW * (flame.boxes[flame.boxes.length - 1].branch.depth - branch.depth);
		pane.scrollTop = flame.hanging
			? Math.max(pane.scrollTop, Math.min(y - ROW, y + ROW + height - pane.clientHeight))
			: Math.min(pane.scrollTop, Math.max(y + 2 * ROW - pane.clientHeight, y - height));
	}

	/** Let what the search has found stand out in the lanes, or else the function that was chosen. */
	markLanes() {
		const { report, timeline, flame: { selected }, table: { current } } = this;
		const func = this.picked && this.profile.functions[selected];
		this.markedFor = `${this.picked} ${selected} ${current}`;
		if (!timeline)
			return;
		/** @type {boolean[][]} */
		const [functions, rows] = [[], []];
		(current < 0 ? functions : rows)[current < 0 ? selected : current] = true;
		timeline.lanes.mark(this.found || (func ? { name: func[4] || func[0], rows: report.matches(functions, rows) } : null));
	}

	/** If no match of the search is in the graph's pane, bring the widest to its middle. */
	revealMatch() {
		const { flame } = this, pane = byId("graph"), { top, bottom } = pane.getBoundingClientRect();
		const match = this.store.state.search && flame.hiddenMatch(top, bottom);
		if (match) {
			flame.cursor = match;
			flame.paint();
			pane.scrollTop = Number(flame.rectOf(match).getAttribute("y")) - (pane.clientHeight - ROW) / 2;
		}
	}

	/** Colour the boxes by kind of code or, with a baseline, by change, on the scale of svg.c. */
	colourFlame() {
		const { flame, report } = this, { comparison, tree } = report;
		byId("kinds").hidden = Boolean(comparison);
		byId("changes").hidden = !comparison;
		flame.before = null;
		if (!comparison)
			return;
		const baseline = comparison.old, oldRoot = new Branch(baseline.tree, true);
		/** @type {(branch: Branch) => Branch | undefined} Among the baseline's inverted boxes. */
		const peer = ({ parent, label }) => {
			const above = parent && peer(parent);
			return !parent ? oldRoot : above ? above.children().find(b => b.label === label) : undefined;
		};
		flame.before = branch => !branch.inverted ? comparison.shareOf(branch.node)
			: baseline.share((peer(branch) || { period: 0 }).period);
		flame.scale = comparison.peers.reduce((most, _, node) =>
			Math.max(most, Math.abs(report.share(tree.periodOf(node)) - comparison.shareOf(node))), LEAST_SCALE);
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

	/** If frames that nearly every stack has would fill the pane, start where they fork. */
	scrollToFirstFork() {
		const { flame } = this, pane = byId("graph");
		const stem = flame.boxes.filter(box => box.width > 0.9 * flame.width);
		const excess = ROW * stem.length - pane.clientHeight / 2;
		if (excess > 0) {
			flame.cursor = stem[stem.length - 1].branch;
			flame.paint();
			pane.scrollTop += flame.hanging ? excess : -excess;
		}
	}

	/**
	 * Select a box's function, in the row that has the most of that box.
	 * @param {Branch} branch
	 */
	chooseBox({ label, node, inverted, parent, tree }) {
		if (parent)
			this.pick(label >> 1, this.report.rowOf(label >> 1,
				call => inverted || call >= node && call < tree.end[node]));
	}

	/**
	 * Select a caller or callee, in the row that shares the most with the present one.
	 * @param {number} func
	 */
	follow(func) {
		const { report, table: { current } } = this;
		const paths = report.pathsThrough(current);
		this.pick(func, report.rowOf(func, (_, path) => !paths || paths[path] > 0));
	}

	/**
	 * Select a function and a row, and remember that the reader chose them.
	 * @param {number} func
	 * @param {number} row
	 */
	pick(func, row) {
		this.picked = true;
		this.select(func, row);
	}

	/** @param {number} func or -1 @param {number} row or -1 */
	select(func, row) {
		const { table, flame } = this;
		table.moveTo(table.rows.indexOf(row), false);
		table.current = row;
		flame.selected = func;
		flame.paint();
		this.store.noteRow(!this.picked ? [] : row < 0 ? [func + 1] : this.report.keyOf(row));
		if (this.markedFor !== `${this.picked} ${func} ${row}` && (this.picked || this.markedFor.startsWith("true")))
			this.markLanes();
		if (func >= 0)
			this.pane.show(this.report, func, row);
		else if (row >= 0)
			this.pane.showRow(this.report, row);
	}
}

function startPage() {
	/** @type {Profile} */
	const profile = JSON.parse(byId("data").textContent || "");
	const { classList } = document.body, some = profile.events.length > 0;
	showHeader(profile.facts);
	classList.add(!some ? "empty" : profile.stacks ? "deep" : "flat");
	classList.toggle("detailed", Boolean(profile.detail));
	classList.toggle("measured", profile.events.some(({ durations }) => durations.length > 0));
	byId("plain").hidden = !some || Boolean(profile.detail);
	byId("filters").hidden = !profile.filters;
	byId("filters").append("Filtered by ", element("code", "", `pdhist ${profile.filters}`));
	if (some)
		new Page(profile);
}

startPage();
