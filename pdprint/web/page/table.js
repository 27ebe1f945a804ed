// A sortable table of any length: only the rows in sight are in the document.
/* global element */
/* exported Table */
"use strict";

// In pixels, as in page.css: a line of a row, the room around its lines, and a letter of a label.
const LINE = 18, GAP = 6, LETTER = 7;

/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} [title] of the heading
 * @property {number} width the least, in pixels
 * @property {number} [grow] its part of the room that is left over
 * @property {number} [spare] where room is short, columns go to a further line, the highest first
 * @property {boolean} [amount] it is set to the right, and sorts largest first
 * @property {(row: number) => string} text
 * @property {(row: number) => string | undefined} [brief] shown in the place of the text
 * @property {(row: number) => number} [size] what it sorts by, which is not negative
 * @property {(a: number, b: number) => number} [compare] where it has no size
 * @property {(row: number) => number} [bar] from 0 to 1
 * @property {(row: number) => string} [kind] a class for a dot of colour
 */

/**
 * A stable radix sort, by the bytes of each size.  It runs at every step of a drag, and on 200,000
 * rows takes 19 ms where Array.sort() takes 48.
 * @param {number[]} rows
 * @param {(row: number) => number} size
 * @param {boolean} falling
 */
function sortedBySize(rows, size, falling) {
	const { length } = rows, bytes = new Uint8Array(8 * length), view = new DataView(bytes.buffer);
	const flip = falling ? 255 : 0;
	let order = new Int32Array(length), next = order.slice();
	for (let n = 0; n < length; n++)
		view.setFloat64(8 * (order[n] = n), size(rows[n]), true);
	for (let byte = 0; byte < 8; byte++) {
		const starts = new Int32Array(257);
		for (let n = 0; n < length; n++)
			starts[1 + (bytes[8 * n + byte] ^ flip)]++;
		if (starts.includes(length))
			continue;
		for (let digit = 1; digit < 256; digit++)
			starts[digit] += starts[digit - 1];
		for (let n = 0; n < length; n++)
			next[starts[bytes[8 * order[n] + byte] ^ flip]++] = order[n];
		[order, next] = [next, order];
	}
	return rows.map((_, n) => rows[order[n]]);
}

/**
 * Where each column goes.  None is ever left out: a row takes as many lines as it needs.  A number on
 * a further line stands under another's heading, so it carries its own as a label.
 * @param {Column[]} columns
 * @param {number} room
 */
function layOutColumns(columns, room) {
	/** @param {Column[]} line @param {"width" | "grow"} field */
	const sum = (line, field) => line.reduce((all, column) => all + (column[field] || 0), 0);
	let first = columns;
	while (sum(first, "width") > room && first.some(({ spare }) => spare)) {
		const most = Math.max(...first.map(({ spare }) => spare || 0));
		first = first.filter(({ spare }) => spare !== most);
	}
	const lines = [first];
	const labels = columns.map(column => column.amount && !first.includes(column) ? column.title || column.heading : "");
	/** @type {(column: Column) => number} */
	const least = column => column.width + LETTER * `${labels[columns.indexOf(column)]} `.trimStart().length;
	/** @type {(line: Column[]) => number} */
	const needs = line => line.reduce((all, column) => all + least(column), 0);
	for (const column of columns.filter(c => !first.includes(c)).sort((a, b) => Number(a.spare) - Number(b.spare))) {
		// Columns that left the first line together stay together, if a line can hold them.
		const peers = columns.filter(({ spare }) => spare === column.spare);
		if (lines.length === 1 || needs(lines[lines.length - 1]) + needs(peers[0] === column ? peers : [column]) > room)
			lines.push([]);
		lines[lines.length - 1].push(column);
	}
	/** @type {string[]} By column. */
	const styles = [];
	lines.forEach((line, n) => {
		const each = (room - needs(line)) / (sum(line, "grow") || 1);
		let left = 0;
		for (const column of line) {
			const width = Math.max(0, least(column) + each * (column.grow || 0));
			styles[columns.indexOf(column)] = `left: ${left}px; top: ${GAP / 2 + LINE * n}px; width: ${width}px`;
			left += width;
		}
	});
	return { styles, labels, height: GAP + LINE * lines.length };
}

class Table {
	/**
	 * @param {HTMLElement} grid
	 * @param {(row: number) => void} onChoose
	 * @param {boolean} eager whether moving to a row chooses it, or only Enter and a click do
	 */
	constructor(grid, onChoose, eager) {
		this.grid = grid;
		this.onChoose = onChoose;
		this.eager = eager;
		this.head = element("div", "row head");
		this.body = element("div", "body");
		/** @type {Column[]} */
		this.columns = [];
		this.layout = layOutColumns([], 0);
		/** @type {number[]} In the order shown. */
		this.rows = [];
		this.current = -1; // a row
		this.sortedBy = 0;
		this.falling = true;

		grid.tabIndex = 0;
		grid.setAttribute("role", "grid");
		this.head.setAttribute("role", "row");
		this.body.setAttribute("role", "rowgroup");
		grid.append(this.head, this.body);
		grid.addEventListener("scroll", () => this.draw());
		grid.addEventListener("keydown", event => this.press(event));
		this.body.addEventListener("click", event => {
			const position = Math.floor((event.clientY - this.body.getBoundingClientRect().top) / this.layout.height);
			if (position < this.rows.length)
				this.moveTo(position, true);
		});
		// Drawing may change the size, which an observer must not do.
		new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(grid, { box: "border-box" });
	}

	/** @param {Column[]} columns */
	setColumns(columns) {
		// The order outlives a change of columns if its own column does.
		const by = this.columns[this.sortedBy];
		if (by)
			this.sortedBy = columns.findIndex(c => (c.title || c.heading) === (by.title || by.heading));
		if (this.sortedBy < 0) {
			this.sortedBy = 0;
			this.falling = true;
		}
		this.columns = columns;
		this.head.replaceChildren(...columns.map((column, index) => {
			const button = element("button", "", column.heading);
			const cell = element("div", column.amount ? "amount" : "", button);
			cell.title = column.title || column.heading;
			cell.setAttribute("role", "columnheader");
			button.addEventListener("click", () => {
				this.falling = index === this.sortedBy ? !this.falling : Boolean(column.amount);
				this.sortedBy = index;
				this.setRows(this.rows.sort((a, b) => a - b));
			});
			return cell;
		}));
	}

	/** @param {number[]} rows */
	setRows(rows) {
		const { size, compare = () => 0 } = this.columns[this.sortedBy], sign = this.falling ? -1 : 1;
		this.rows = size ? sortedBySize(rows, size, this.falling)
			: rows.sort((a, b) => sign * compare(a, b) || a - b);
		[...this.head.children].forEach((cell, index) => cell.setAttribute("aria-sort",
			index !== this.sortedBy ? "none" : this.falling ? "descending" : "ascending"));
		this.grid.setAttribute("aria-rowcount", String(rows.length + 1));
		this.grid.scrollTop = 0;
		this.draw();
	}

	/** @param {number} index of the column @param {number} row */
	makeCell(index, row) {
		const column = this.columns[index], label = this.layout.labels[index];
		const text = column.text(row), kind = column.kind && column.kind(row);
		const cell = element("div", column.amount ? "amount" : "", column.brief && column.brief(row) || text);
		cell.setAttribute("role", "gridcell");
		cell.style.cssText = this.layout.styles[index];
		if (label && text)
			cell.dataset.label = label;
		if (column.bar)
			cell.style.setProperty("--bar", `${100 * column.bar(row)}%`);
		if (kind)
			cell.prepend(element("span", `dot ${kind}`));
		if (!column.amount)
			cell.title = text;
		return cell;
	}

	fit() {
		const { grid, columns } = this;
		// The rows' height may bring a scroll bar, which takes room from the columns.
		for (let pass = 0, room = -1; pass < 3 && room !== grid.clientWidth; pass++) {
			room = grid.clientWidth;
			this.layout = layOutColumns(columns, room - 1); // it may have been rounded up
			grid.style.setProperty("--row", `${this.layout.height}px`);
			this.body.style.height = `${this.layout.height * this.rows.length}px`;
		}
		[...this.head.children].forEach((cell, n) => {
			/** @type {HTMLElement} */ (cell).style.cssText = this.layout.styles[n];
			cell.children[0].textContent = this.layout.labels[n] || columns[n].heading;
		});
	}

	draw() {
		this.fit();
		const { grid, layout: { height } } = this;
		const first = Math.max(0, Math.floor(grid.scrollTop / height) - 4);
		const shown = this.rows.slice(first, first + Math.ceil(grid.clientHeight / height) + 8);
		this.body.replaceChildren(...shown.map((row, offset) => {
			const line = element("div", "row", ...this.columns.map((_, n) => this.makeCell(n, row)));
			line.id = `${grid.id}-${row}`;
			line.style.top = `${height * (first + offset)}px`;
			line.setAttribute("role", "row");
			line.setAttribute("aria-rowindex", String(first + offset + 2));
			line.setAttribute("aria-selected", String(row === this.current));
			return line;
		}));
		grid.setAttribute("aria-activedescendant", `${grid.id}-${this.current}`);
	}

	/**
	 * Make a row the current one, and bring it into sight.
	 * @param {number} position among those shown, or -1 for none
	 * @param {boolean} choose
	 */
	moveTo(position, choose) {
		const { grid, layout: { height } } = this;
		this.current = position < 0 ? -1 : this.rows[position];
		if (position >= 0)
			grid.scrollTop = Math.min(height * position,
				Math.max(grid.scrollTop, height * (position + 2) - grid.clientHeight));
		this.draw();
		if (choose && position >= 0)
			this.onChoose(this.current);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const page = Math.max(1, Math.floor(this.grid.clientHeight / this.layout.height) - 2);
		/** @type {Record<string, number | undefined>} */
		const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page,
			End: Infinity, Home: -Infinity, Enter: 0 };
		const step = steps[event.key];
		if (step === undefined || event.target !== this.grid)
			return;
		event.preventDefault();
		const position = Math.max(0, this.rows.indexOf(this.current) + step);
		this.moveTo(Math.min(position, this.rows.length - 1), this.eager || !step);
	}
}
