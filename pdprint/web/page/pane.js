// The pane beside the table: the chosen function's cost, hot lines, callers and callees.
/* global HotLines, Table, byId, costColumns, duration, hotLines, showDistribution, wokenBy */
/* exported Pane */
"use strict";

class Pane {
	/** @param {Store} store @param {(func: number) => void} follow is given a caller or callee that is clicked */
	constructor(store, follow) {
		this.store = store;
		this.func = -1;
		byId("focus").addEventListener("click", () => store.set({ focus: [this.func] }));
		byId("hide").addEventListener("click", () => {
			const { hide, calls } = store.state; // a bar goes with its function
			store.set({ hide: [...hide, this.func], zoom: [], calls: calls[1] === this.func + 1 ? [] : calls });
		});
		this.lines = new HotLines();
		/** The tables of callers and callees, whose rows are functions' numbers. */
		this.sides = ["callers", "callees"].map(id => new Table(byId(id), follow, false));
	}

	/** @param {Report} report @param {number} row */
	showLengths(report, row) {
		showDistribution(report.distributions.get(row),
			octave => this.store.set({ calls: [octave, ...report.keyOf(row)], zoom: [] }));
	}

	clear(title = "No samples in what is chosen") {
		byId("function").textContent = byId("function").title = title;
		byId("breakdown").hidden = byId("actions").hidden = true;
		showDistribution(undefined);
	}

	/**
	 * Show a row that has no function.
	 * @param {Report} report
	 * @param {number} row
	 */
	showRow(report, row) {
		this.clear(report.columns.map((_, n) => report.profile.cells[report.cellOf(row, n)]).join(" · "));
		this.showLengths(report, row);
	}

	/** @param {Report} report @param {number} func @param {HotLine[]} lines */
	explainLines({ profile: { functions, detail } }, func, lines) {
		const [, object, kind] = functions[func];
		if (lines.some(({ inlined }) => inlined))
			return "A line with a dot was inlined, and also counts for the line that calls it.";
		return !detail || lines.some(({ line }) => line) || "cwpa".includes(kind) ? ""
			: `No lines: ${object || "its object"} gives none for this code. They need debug information (-g).`;
	}

	/**
	 * @param {Report} report
	 * @param {number} func
	 * @param {number} row the one of that function's rows that all figures are for, or -1
	 */
	show(report, func, row) {
		const { tree, columns, profile: { functions, cells, detail, stacks } } = report;
		const periods = report.periodsThrough(row), lines = detail ? hotLines(report, func, row) : [];
		const { total, inlined, recursive, callers, callees, nodes } = tree.around(func, periods);
		const [name, object, kind, , brief] = functions[func], own = report.cost(inlined);
		const woke = tree.hasWakers && tree.periodWith(functions.map((_, n) => n === func), true);
		// A table gives the samples of inlined code to the function that it is in.
		const about = row < 0 ? [`total ${report.cost(total)}`, object, "in all stacks"] : [
			(report.self[row] || !inlined) && `self ${report.cost(report.self[row])}`,
			inlined && `inlined, with ${own} in its own code, which is its host's self`,
			stacks && `total ${report.cost(report.total[row])}`,
			...columns.map(({ heading }, n) => heading === "Symbol" ? ""
				: `${heading.toLowerCase()} ${cells[report.cellOf(row, n)]}`)];
		this.func = func;
		byId("breakdown").hidden = false;
		byId("actions").hidden = !stacks || "cwpa".includes(kind);
		byId("focus").hidden = Boolean(woke) && !total; // a waker's frames keep no stack
		byId("hide").hidden = row < 0;
		byId("function").textContent = brief || name;
		byId("function").title = name;
		byId("cost").textContent = [...about, woke && `it was on the waker's stack for ${duration(woke)} of others' waits`, recursive &&
			"recursive: callers are of the outermost call, and callees of the innermost"]
			.filter(Boolean).join(" · ");
		byId("wakers").textContent = wokenBy(tree, nodes, periods);
		byId("about-lines").textContent = this.explainLines(report, func, lines);
		this.showLengths(report, row);
		if (detail) {
			this.lines.show(report, lines);
			this.lines.showInstructions(report, func);
		}
		[callers, callees].forEach((edges, side) => {
			const table = this.sides[side];
			table.current = -1;
			table.setColumns([
				...costColumns(report, "Share", other => edges.get(other) || 0, total),
				{ heading: side ? "Callees" : "Callers", width: 0, grow: 1, compare: (a, b) => a - b,
					text: other => functions[other][0], brief: other => functions[other][4],
					kind: other => functions[other][2] }]);
			table.setRows([...edges.keys()].sort((a, b) => a - b));
		});
	}
}
