// Which lanes there are, and which threads the state chooses.
/* global count */
/* exported Threads */
"use strict";

const GROUP_LEAST = 8; // threads of one name
const SHORT_LIFE = 0.1; // of the profile

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} note
 * @property {string} kind its class
 * @property {number[]} threads by number: all that it shows
 * @property {number[]} groups those that ticking it adds to the state
 */

class Threads {
	/** @param {Detail} detail */
	constructor({ threads, slices }) {
		this.all = threads;
		/** By process.  Its name is that of its first thread, which may have no samples. */
		this.processNames = new Map(threads.filter(([process, id]) => process === id).map(([id, , name]) => [id, name]));
		/** By thread: the number of its group, or -1. */
		this.group = new Int32Array(threads.length).fill(-1);
		/** @type {Lane[]} */
		this.lanes = [];
		/** @type {number[]} The first thread of each process, and then their count. */
		const starts = [];
		threads.forEach(([process], n) => n && process === threads[n - 1][0] || starts.push(n));
		starts.push(threads.length);
		const groups = this.findGroups(starts, SHORT_LIFE * slices);
		for (let n = 1; n < starts.length; n++)
			this.addProcess(starts[n - 1], starts[n], groups);
	}

	/**
	 * Group the short-lived threads of one name.  A group spans processes only if they are short too.
	 * @param {number[]} starts
	 * @param {number} short slices
	 */
	findGroups(starts, short) {
		/** @type {Map<string, number[]>} */
		const alike = new Map(), { all } = this;
		for (let p = 1; p < starts.length; p++) {
			let lasting = false;
			for (let n = starts[p - 1]; n < starts[p]; n++)
				lasting = lasting || all[n][3] > short;
			for (let n = starts[p - 1]; n < starts[p]; n++) {
				const key = `${lasting ? p : ""} ${all[n][2]}`, members = alike.get(key) || [];
				if (all[n][3] <= short && members.push(n) === 1)
					alike.set(key, members);
			}
		}
		const groups = [...alike.values()].filter(members => members.length >= GROUP_LEAST);
		groups.forEach((members, number) => members.forEach(n => { this.group[n] = number; }));
		return groups;
	}

	/** @param {number} start @param {number} end threads @param {number[][]} groups */
	addProcess(start, end, groups) {
		const { all, group } = this, [process] = all[start];
		/** @type {Lane[][]} Those of this process alone, and the groups that begin in it. */
		const [own, shared] = [[], []];
		for (let n = start; n < end; n++) {
			const [, id, name] = all[n], members = group[n] >= 0 && groups[group[n]];
			if (!members)
				own.push({ name, note: String(id), kind: "", threads: [n], groups: [] });
			else if (members[0] === n)
				(members[members.length - 1] < end ? own : shared).push({ name, kind: "group",
					note: `${count(members.length)} short-lived`, threads: members, groups: [group[n]] });
		}
		if (own.length > 1) {
			const threads = own.flatMap(lane => lane.threads);
			this.lanes.push({ name: this.processNames.get(process) || "process", kind: "process",
				note: `${process}, ${count(threads.length)} threads`, threads,
				groups: own.flatMap(lane => lane.groups) });
			own.forEach(lane => { lane.kind += " inner"; });
		}
		for (const lane of own.concat(shared))
			this.lanes.push(lane);
	}

	/** @param {State} state @returns {Uint8Array | null} by thread: 1 if it is ticked; null if none is */
	ticked(state) {
		const ids = new Set(state.threads), groups = new Set(state.groups), { all, group } = this;
		return !ids.size && !groups.size ? null
			: new Uint8Array(all.length).map((_, n) => Number(groups.has(group[n]) || ids.has(all[n][1])));
	}

	/** @param {State} state @param {Lane} lane @param {boolean} on @returns {Partial<State>} */
	tick(state, lane, on) {
		/** @type {(old: number[], gone: number[], added: number[]) => number[]} */
		const replace = (old, gone, added) => {
			const out = new Set(gone);
			return old.filter(n => !out.has(n)).concat(on ? added : []).sort((a, b) => a - b);
		};
		/** @param {number} n */
		const id = n => this.all[n][1];
		return { groups: replace(state.groups, lane.groups, lane.groups),
			threads: replace(state.threads, lane.threads.map(id),
				lane.threads.filter(n => this.group[n] < 0).map(id)) };
	}
}
