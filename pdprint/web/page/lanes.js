// The timeline's lanes.  Only those in sight are in the document.
/* global byId, count, duration, element, showTip */
/* exported Lanes */
"use strict";

const LANE = 18; // a canvas's height, in pixels
/** Each has its name, its dot's class in page.css, and that colour. */
const STATES = [["running", "u", "#f59148"], ["preempted", "p", "#7fd0cc"], ["waiting", "w", "#a49ee2"]];

/**
 * @typedef {object} DrawnLane
 * @property {HTMLElement} row
 * @property {HTMLInputElement} box
 * @property {HTMLElement} times
 * @property {HTMLElement} track
 * @property {Float64Array} sums by slice and state
 * @property {Float64Array} marked the part of those that stands out
 * @property {Lanes["marked"] | undefined} markedBy what it was last painted with
 */

class Lanes {
	/** @param {Detail} detail @param {Threads} threads @param {Store} store @param {(slice: number) => string} timeOf */
	constructor(detail, threads, store, timeOf) {
		this.timeOf = timeOf;
		/** @type {{name: string, rows: Uint8Array} | null} What stands out: by packed row, 1 or 0. */
		this.marked = null;
		this.detail = detail;
		this.threads = threads;
		this.store = store;
		this.list = byId("lanes");
		this.body = this.list.appendChild(element("div", "stack"));
		this.body.style.setProperty("--count", String(threads.lanes.length));
		/** @type {Report | null} The report whose event is drawn. */
		this.report = null;
		/** @type {Uint8Array | null} */
		this.ticked = null;
		// The packed rows of thread n are those in order from starts[n] to starts[n + 1].
		this.starts = this.order = new Int32Array(0);
		this.peak = 0; // the period that fills one thread's slice
		/** @type {number[]} The states that the event has. */
		this.states = [];
		this.named = false; // an event with no states may be of calls, which also wait
		/** @type {Map<number, DrawnLane>} By lane. */
		this.drawn = new Map();
		this.list.addEventListener("scroll", () => this.draw());
		addEventListener("resize", () => this.draw());
	}

	/** @param {Report} report */
	measure(report) {
		const { count, thread, slice, state, period, row } = report.packed, { threads, slices } = this.detail;
		const starts = this.starts = new Int32Array(threads.length + 1);
		const order = this.order = new Int32Array(count), sums = new Float64Array(slices);
		for (let n = 0; n < count; n++)
			starts[thread[n]] += row[n] && 1;
		for (let n = 1; n < starts.length; n++)
			starts[n] += starts[n - 1];
		for (let n = 0; n < count; n++)
			if (row[n])
				order[--starts[thread[n]]] = n;
		let peak = 0;
		for (let t = 0; !report.event.timed && t < threads.length; t++) {
			for (let at = starts[t]; at < starts[t + 1]; at++)
				peak = Math.max(peak, sums[slice[order[at]]] += period[order[at]]);
			for (let at = starts[t]; at < starts[t + 1]; at++)
				sums[slice[order[at]]] = 0;
		}
		this.peak = peak || this.detail.slice;
		this.report = report;
		this.marked = null;
		this.drawn.clear();
		this.body.replaceChildren();
		this.states = [...STATES.keys()].filter(n => state.includes(n));
		this.named = state.some(Boolean);
		byId("states").hidden = !this.named;
		this.list.style.setProperty("--times", String(report.event.timed ? this.states.length : 0));
	}

	/** @param {Lane} lane @param {PackedRows} packed @param {Uint8Array | null} only by packed row */
	addUp({ threads }, { slice, state, period }, only) {
		const { starts, order } = this, sums = new Float64Array(STATES.length * this.detail.slices);
		for (const thread of threads) {
			for (let at = starts[thread]; at < starts[thread + 1]; at++) {
				const n = order[at];
				sums[STATES.length * slice[n] + state[n]] += only ? only[n] * period[n] : period[n];
			}
		}
		return sums;
	}

	/**
	 * @param {Float64Array} sums
	 * @param {Float64Array} marked the part of those that is drawn in full colour
	 * @param {boolean} several whether it sums several threads, and so may exceed the peak
	 */
	paint(sums, marked, several) {
		const canvas = /** @type {HTMLCanvasElement} */ (element("canvas", ""));
		canvas.width = this.detail.slices;
		canvas.height = LANE;
		const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
		let { peak } = this;
		for (let at = 0; several && at < sums.length; at += STATES.length)
			peak = Math.max(peak, sums[at] + sums[at + 1] + sums[at + 2]);
		for (let x = 0; x < canvas.width; x++) {
			let y = LANE;
			for (const faint of [false, true]) {
				pen.globalAlpha = faint ? 0.2 : 1;
				STATES.forEach(([, , colour], state) => {
					const at = STATES.length * x + state, period = faint ? sums[at] - marked[at] : marked[at];
					const height = period && Math.max(1, LANE * period / peak);
					pen.fillStyle = colour;
					pen.fillRect(x, y -= height, 1, height);
				});
			}
		}
		return canvas;
	}

	/** @param {Lane} lane @param {Report} report @param {number} x a slice @returns {string} its costliest function */
	hottest({ threads }, report, x) {
		const { starts, order } = this, { slice, row, period } = report.packed;
		/** @type {Map<number, number>} */
		const sums = new Map();
		for (const thread of threads) {
			for (let at = starts[thread]; at < starts[thread + 1]; at++) {
				const n = order[at], func = slice[n] === x ? report.funcOf(row[n] - 1) : -1;
				if (func >= 0)
					sums.set(func, (sums.get(func) || 0) + period[n]);
			}
		}
		const [top] = [...sums].sort((a, b) => b[1] - a[1]), func = top && report.profile.functions[top[0]];
		return func ? `most in ${func[4] || func[0]}` : "";
	}

	/** @param {MouseEvent} event @param {Lane} lane @param {Report} report @param {Float64Array[]} sums all, and the marked */
	describe({ currentTarget, clientX, clientY, buttons }, lane, report, sums) {
		const { left, width } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
		const x = Math.max(0, Math.min(this.detail.slices - 1, Math.floor((clientX - left) / width * this.detail.slices)));
		const [all, marked] = sums.map(part => STATES.flatMap(([name], state) => {
			const period = part[STATES.length * x + state];
			return !period ? [] : [!report.event.timed ? count(period)
				: this.named ? `${duration(period)} ${name}` : duration(period)];
		}).join(", "));
		showTip(byId("tip"), clientX, clientY, buttons ? [] : [
			element("div", "name", `${lane.name} ${lane.note}`),
			element("div", "", `${this.timeOf(x)} to ${this.timeOf(x + 1)}: ${all || "no samples"}`),
			element("div", "", this.marked ? `${this.marked.name}: ${marked || "none"}` : ""),
			element("div", "faint", this.hottest(lane, report, x))]);
	}

	/** @param {number} position @param {Report} report @returns {DrawnLane} */
	make(position, report) {
		const { store, threads } = this, lane = threads.lanes[position], { name, note, kind } = lane;
		const box = /** @type {HTMLInputElement} */ (element("input", ""));
		const label = element("label", "", box, element("span", "name", name), element("span", "faint", note));
		const sums = this.addUp(lane, report.packed, null), times = element("div", "times");
		const track = element("div", "track"), row = element("div", `lane ${kind}`, label, track, times);
		const drawn = { row, box, times, track, sums, marked: sums, markedBy: undefined };
		track.addEventListener("mousemove", event => this.describe(event, lane, report, [sums, drawn.marked]));
		track.addEventListener("mouseleave", () => showTip(byId("tip"), 0, 0, []));
		box.type = "checkbox";
		box.autocomplete = "off";
		box.addEventListener("change", () => store.set(threads.tick(store.state, lane, box.checked)));
		label.title = `${name} ${note}`;
		row.style.setProperty("--position", String(position));
		return drawn;
	}

	/**
	 * The time in each state, within the range.
	 * @param {Float64Array} sums
	 */
	timesOf(sums) {
		const [from = 0, to = this.detail.slices] = this.store.state.range;
		return this.states.map(state => {
			const [name, dot] = STATES[state];
			let sum = 0;
			for (let slice = from; slice < to; slice++)
				sum += sums[STATES.length * slice + state] || 0;
			const time = element("span", "", ...sum ? [element("span", `dot ${dot}`), duration(sum)] : []);
			time.title = this.named ? name : "";
			return time;
		});
	}

	draw() {
		const { list, body, drawn, report, ticked, marked, threads: { lanes } } = this;
		if (!report)
			return;
		const height = body.offsetHeight / lanes.length;
		const first = Math.max(0, Math.floor(list.scrollTop / height) - 3);
		const end = Math.min(lanes.length, first + Math.ceil(list.clientHeight / height) + 6);
		for (const [position, { row }] of drawn) {
			if (position < first || position >= end) {
				row.remove();
				drawn.delete(position);
			}
		}
		// Rows that stay are not moved, so they keep the focus.
		for (let position = end - 1, next = null; position >= first; position--) {
			const lane = drawn.get(position) || this.make(position, report), { row, box, times, sums } = lane;
			const some = Boolean(ticked && lanes[position].threads.some(n => ticked[n]));
			if (!drawn.has(position))
				body.insertBefore(row, next);
			drawn.set(position, lane);
			if (lane.markedBy !== marked) {
				lane.markedBy = marked;
				lane.marked = marked ? this.addUp(lanes[position], report.packed, marked.rows) : sums;
				lane.track.replaceChildren(this.paint(sums, lane.marked, lanes[position].threads.length > 1));
			}
			next = row;
			box.checked = Boolean(ticked && lanes[position].threads.every(n => ticked[n]));
			box.indeterminate = some && !box.checked;
			row.classList.toggle("out", Boolean(ticked) && !some);
			times.replaceChildren(...report.event.timed ? this.timesOf(sums) : []);
		}
	}

	/** @param {Lanes["marked"]} marked */
	mark(marked) {
		this.marked = marked;
		byId("marked").textContent = marked ? `in full colour: ${marked.name}` : "";
		this.draw();
	}

	/** @param {Report} report @param {Uint8Array | null} ticked */
	show(report, ticked) {
		if (report !== this.report)
			this.measure(report);
		this.ticked = ticked;
		this.draw();
	}
}
