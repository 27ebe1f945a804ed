// What the reader has chosen.  This is the only copy, and the URL's fragment mirrors it.
/* exported Store */
"use strict";

/**
 * @typedef {object} State
 * @property {string} event its name
 * @property {number[]} zoom the labels of the boxes from the root to the one that fills the width
 * @property {string} search
 * @property {number[]} range the first slice and the one after the last, or empty for all
 * @property {number[]} threads their ids, or empty for all
 * @property {number[]} groups of short-lived threads, which are chosen besides
 * @property {number[]} row the key of the one that the reader has chosen, or empty
 * @property {string} split "command", "process", or "" to have all threads together
 * @property {number[]} focus functions
 * @property {number[]} hide functions
 * @property {number[]} calls empty; or a bar of a distribution, and then the key of its row
 * @property {boolean} invert
 * @property {boolean} runtime whether native frames are hidden
 */

class Store {
	/**
	 * @param {State} initial the values for whatever the URL leaves out
	 * @param {(before: State) => void} onChange
	 */
	constructor(initial, onChange) {
		this.initial = initial;
		this.onChange = onChange;
		this.state = this.read();
		this.previewing = false; // the state is a preview
		this.applying = false; // the page is being made to agree with it
		this.typing = false; // the last step in the history was a change of the search
		addEventListener("popstate", () => {
			this.typing = false;
			this.apply(this.read(), false);
		});
	}

	/** @returns {State} */
	read() {
		const link = new URLSearchParams(location.hash.slice(1)), { initial } = this;
		/** @param {string} name */
		const numbers = name => ((link.get(name) || "").match(/-?\d+/g) || []).map(Number);
		const range = numbers("range"), row = numbers("row"), calls = numbers("calls");
		return { event: link.get("event") || initial.event, zoom: numbers("zoom"),
			search: link.get("search") || "", threads: numbers("threads"), groups: numbers("groups"),
			runtime: link.get("runtime") === "true", row: row[0] >= 0 ? row : [], split: link.get("split") || "",
			focus: numbers("focus"), hide: numbers("hide"),
			calls: calls.length > 1 && calls[0] >= 0 && calls[0] <= 64 ? calls : [],
			range: range.length === 2 && range[0] >= 0 && range[0] < range[1] ? range : [],
			invert: link.has("invert") ? link.get("invert") === "true" : initial.invert };
	}

	/**
	 * Change the state but not yet the link, as during a drag.
	 * @param {Partial<State>} change
	 */
	preview(change) {
		this.apply(change, true);
	}

	/** @param {Partial<State>} change @param {boolean} previewing */
	apply(change, previewing) {
		const before = this.state;
		this.previewing = previewing;
		this.state = { ...before, ...change };
		this.applying = true;
		this.onChange(before);
		this.applying = false;
	}

	/**
	 * Change the state, as a step that Back undoes.  A word that is typed is one step.
	 * @param {Partial<State>} change
	 */
	set(change) {
		this.apply(change, false);
		const link = this.linkTo(this.state), typing = "search" in change && change.search !== "";
		if (link === this.linkTo(this.read()))
			return;
		history[typing && this.typing ? "replaceState" : "pushState"](null, "", `#${link}`);
		this.typing = typing;
	}

	/**
	 * Record the row that the page already shows.  That is no step of its own for Back.
	 * @param {number[]} row
	 */
	noteRow(row) {
		if (`${row}` === `${this.state.row}`)
			return;
		this.state = { ...this.state, row };
		if (!this.applying)
			history.replaceState(null, "", `#${this.linkTo(this.state)}`);
	}

	/** @param {State} state */
	linkTo(state) {
		const names = /** @type {(keyof State)[]} */ (Object.keys(this.initial));
		return names.filter(name => `${state[name]}` !== `${this.initial[name]}`)
			.map(name => `${name}=${encodeURIComponent(`${state[name]}`).replace(/%2C/g, ",")}`).join("&");
	}
}
