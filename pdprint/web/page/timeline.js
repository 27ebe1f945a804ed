// The timeline: its scales, its lanes, and the choice of a range of time.
/* global Lanes, byId, clockAxis, counted, element, percent, secondsAxis, timeOfDay */
/* exported Timeline */
"use strict";

const IDS_MAX = 1000; // in a hint of pdhist's flags

class Timeline {
	/** @param {Detail} detail @param {number | undefined} date @param {Threads} threads @param {Store} store */
	constructor(detail, date, threads, store) {
		this.detail = detail;
		this.date = date && date / 1000; // of the first sample, in seconds
		this.store = store;
		this.list = byId("lanes");
		this.bounds = ["from", "to"].map(id => /** @type {HTMLInputElement} */ (byId(id)));
		this.digits = Math.max(0, Math.min(9, Math.ceil(9.5 - Math.log10(detail.slice))));
		const first = this.seconds(0), span = this.seconds(detail.slices) - first;
		this.bounds[0].placeholder = "0";
		this.bounds[1].placeholder = (first + span).toFixed(this.digits);
		this.list.append(element("div", "axis", ...this.date ? [clockAxis(this.date + first, span)] : [],
			secondsAxis(counted(detail.threads.length, "thread"), first, span)));
		this.lanes = new Lanes(detail, threads, store, slice => `${this.seconds(slice).toFixed(this.digits)} s`);
		this.listen();
		byId("timeline").hidden = false;
	}

	/** @param {number} slice @returns {number} where it begins, in seconds from the first sample */
	seconds(slice) {
		return (this.detail.origin + slice * this.detail.slice) / 1e9;
	}

	/** Take the range that was typed, or say what is wrong with it. */
	takeBounds() {
		const { slices, slice, origin } = this.detail;
		const [from, to] = this.bounds.map(({ value }, n) =>
			value ? (Number(value) * 1e9 - origin) / slice : n * slices);
		if (from >= slices || to <= Math.max(from, 0)) {
			this.complain(from >= slices ? `From is past the end, ${this.bounds[1].placeholder} s`
				: "To must be later than From");
			return;
		}
		const first = Math.max(0, Math.min(Math.round(from), slices - 1));
		const end = Math.min(slices, Math.max(Math.round(to), first + 1));
		this.store.set({ range: end - first === slices ? [] : [first, end] });
	}

	/** @param {string} problem or "" */
	complain(problem) {
		byId("problem").textContent = problem;
		for (const input of this.bounds)
			input.setAttribute("aria-invalid", String(Boolean(problem)));
	}

	listen() {
		const { list, store, detail: { slices } } = this;
		/** @param {number} edge */
		const clamp = edge => Math.max(0, Math.min(slices, edge));
		/** @type {{box: DOMRect, x: number, moved: boolean, before: number[]} | null} */
		let drag = null;
		/** @param {number} x */
		const rangeTo = x => {
			if (!drag || !(drag.moved = drag.moved || Math.abs(x - drag.x) > 3))
				return [];
			const { left, width } = drag.box;
			const [a, b] = [Math.min(x, drag.x), Math.max(x, drag.x)].map(at => (at - left) / width * slices);
			const from = Math.min(clamp(Math.floor(a)), slices - 1);
			return [from, Math.max(from + 1, clamp(Math.ceil(b)))];
		};
		list.addEventListener("pointerdown", event => {
			const track = /** @type {Element} */ (event.target).closest(".track");
			if (!track || event.button)
				return;
			drag = { box: track.getBoundingClientRect(), x: event.clientX, moved: false,
				before: store.state.range };
			list.setPointerCapture(event.pointerId);
		});
		list.addEventListener("pointermove", event => {
			const range = rangeTo(event.clientX);
			if (range.length)
				store.preview({ range });
		});
		list.addEventListener("pointerup", event => {
			if (drag)
				store.set({ range: rangeTo(event.clientX) });
			drag = null;
		});
		list.addEventListener("pointercancel", () => {
			if (drag)
				store.set({ range: drag.before });
			drag = null;
		});
		for (const input of this.bounds)
			input.addEventListener("change", () => this.takeBounds());
		byId("everything").addEventListener("click", () => {
			store.set({ range: [], threads: [], groups: [] });
			list.focus();
		});
	}

	/** @param {Report} report @param {Uint8Array | null} ticked by thread */
	show(report, ticked) {
		const { date, digits, detail: { slices, threads }, store: { state: { range } } } = this;
		const [from = 0, to = slices] = range, edges = [from, to].map(edge => this.seconds(edge));
		const times = edges.map(edge => edge.toFixed(digits));
		const ids = ticked ? threads.filter((_, n) => ticked[n]).map(([, id]) => id) : [];
		this.lanes.show(report, ticked);
		this.list.classList.toggle("ranged", range.length > 0);
		this.list.style.setProperty("--from", `${100 * from / slices}%`);
		this.list.style.setProperty("--to", `${100 - 100 * to / slices}%`);
		// An open end stays empty, ready to be typed in.
		this.bounds[0].value = from > 0 ? times[0] : "";
		this.bounds[1].value = to < slices ? times[1] : "";
		this.complain("");
		const clock = date ? ` (${edges.map(edge => timeOfDay(date + edge, digits)).join(" to ")})` : "";
		const what = [range.length && `${edges[0] < 0 ? "the start" : `${times[0]} s`} to ${times[1]} s${clock}`,
			ticked && (ids.length > 3 || !ids.length ? counted(ids.length, "thread")
				: `thread${ids.length > 1 ? "s" : ""} ${ids.join(", ")}`)].filter(Boolean).join(", ");
		const flags = [range.length && `--time ${edges.map(edge => `+${Math.max(0, edge).toFixed(9)}`)}`,
			ids.length && `--tid ${ids.length > IDS_MAX ? "…" : ids}`].filter(Boolean).join(" ");
		const chosen = byId("chosen");
		chosen.className = what ? "" : "faint";
		chosen.title = flags && `pdhist ${flags}`;
		chosen.textContent = !what ? "Drag across the lanes, or tick threads, to filter"
			: `Shares are of ${what}: ${percent(report.whole, report.event.whole)} of the profile`;
		byId("everything").toggleAttribute("disabled", !what);
	}
}
