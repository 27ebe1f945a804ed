// The choices that change the stacks themselves: the split, focus, hiding, and a bar of a distribution.
/* global PackedRows, byId, element, focusOn, hideFunctions, keepLengths, octaveText, splitRows */
/* exported Shaping */
"use strict";

class Shaping {
	/** @param {Profile} profile @param {Threads | undefined} threads @param {Store} store */
	constructor(profile, threads, store) {
		const { functions, cells, columns, baseline } = profile;
		this.profile = profile;
		this.store = store;
		/** @type {Map<EventData, PackedRows>} */
		this.unpacked = new Map();
		/** @type {Map<number, number>} By process: the function that names it. */
		const processes = new Map();
		for (const [process] of threads ? threads.all : []) {
			const name = threads && threads.processNames.get(process) || "process";
			if (!processes.has(process))
				processes.set(process, functions.push([`${name} ${process}`, "process", "c", 0]) - 1);
		}
		this.processOf = Int32Array.from(threads ? threads.all : [], ([process]) => processes.get(process) || 0);
		/** By function, for commands and processes: the cell that has its name. */
		this.cellOf = functions.map(([name, , kind]) => kind === "c" ? cells.push(name) - 1 : 0);
		const joined = !columns.some(({ heading }) => ["Command", "Pid", "Tgid"].includes(heading));
		/** @type {Record<string, string | false>} The heading of each split that would change something. */
		this.splits = { command: joined && functions.filter(([, object, kind]) => kind === "c" && !object).length > 1 && "Command",
			process: joined && processes.size > 1 && !baseline && "Process" };
		this.selector = /** @type {HTMLSelectElement} */ (byId("split"));
		for (const option of [...this.selector.options].filter(({ value }) => value && !this.splits[value]))
			option.remove();
		this.selector.hidden = this.selector.length < 2;
		this.selector.addEventListener("change", () => store.set({ split: this.selector.value, zoom: [], calls: [] }));
		this.chips = "";
	}

	/** The store's, without what a link from another page may have. */
	get state() {
		const { split, focus, hide, calls } = this.store.state;
		/** @param {number} func */
		const exists = func => func in this.profile.functions;
		return { split: [...this.selector.options].some(({ value }) => value === split) ? split : "",
			focus: focus.filter(exists), hide: hide.filter(exists), calls };
	}

	columns() {
		const heading = this.splits[this.state.split];
		return [...heading ? [{ heading, numeric: false }] : [], ...this.profile.columns];
	}

	/** @param {EventData} event @returns {PackedRows} */
	apply(event) {
		const { profile, state: { split, focus, hide, calls: [octave, ...key] } } = this, stride = 1 + profile.columns.length;
		let packed = this.unpacked.get(event) || new PackedRows(event);
		this.unpacked.set(event, packed);
		if (focus.length)
			packed = focusOn(packed, new Set(focus), stride, profile.functions);
		if (hide.length)
			packed = hideFunctions(packed, new Set(hide), stride, profile);
		if (split)
			packed = splitRows(packed, split === "command" ? packed.command.map(func => func - 1)
				: packed.thread.map(thread => this.processOf[thread]), func => this.cellOf[func], stride);
		const { fields } = packed;
		return !key.length ? packed : keepLengths(packed, octave,
			row => key.every((field, n) => fields[row * key.length + n] === field), profile.bucketBits);
	}

	/** A button for each choice, which undoes it. */
	showControls() {
		const { store, state, profile: { functions } } = this, { focus, hide, calls: [octave, func] } = state;
		this.selector.value = state.split;
		if (this.chips === JSON.stringify(state))
			return;
		this.chips = JSON.stringify(state);
		/** @type {(n: number) => string} */
		const name = n => functions[n][4] || functions[n][0];
		/** @type {(text: string, undo: Partial<State>) => Element} */
		const chip = (text, undo) => {
			const button = element("button", "", `${text} ×`);
			button.title = "Undo this choice";
			button.addEventListener("click", () => store.set(undo));
			return button;
		};
		const chips = [
			...focus.map(n => chip(`Only stacks with ${name(n)}`, { focus: focus.filter(other => other !== n) })),
			...hide.map(n => chip(`${name(n)} is hidden`, { hide: hide.filter(other => other !== n), zoom: [] })),
			...state.calls.length ? [chip(`Shares are of the calls or waits ${func - 1 in functions ? `of ${name(func - 1)} ` : ""}` +
				`that took ${octaveText(octave)}`, { calls: [] })] : []];
		byId("shaping").replaceChildren(...chips);
		byId("shaping").hidden = !chips.length;
	}
}
