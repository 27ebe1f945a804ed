// How long each row's calls or waits took.  The figures are those of model/latency.c.
/* global byId, count, duration, element */
/* exported Distribution, distributionsOf, octaveOf, octaveText, showDistribution, spanOf */
"use strict";

/** @param {number} bucket its number @param {number} bits how many of its bits divide each doubling */
function spanOf(bucket, bits) {
	const shift = Math.max(0, (bucket >> bits) - 1);
	return { start: (bucket - (shift << bits)) * 2 ** shift, width: 2 ** shift };
}

/** @param {number} length @returns {number} the number of its bar: that of its bits */
function octaveOf(length) {
	return length && length.toString(2).length;
}

/** @param {number} octave */
function octaveText(octave) {
	return `${duration(octave && 2 ** (octave - 1))} to ${duration(2 ** octave)}`;
}

class Distribution {
	/** @param {number} bits how many bits of a bucket's number divide each doubling */
	constructor(bits) {
		this.bits = bits;
		this.count = this.sum = this.max = 0;
		this.min = Infinity;
		/** @type {Map<number, number>} Counts, by the bucket's number. */
		this.buckets = new Map();
	}

	/** @returns {{start: number, width: number, held: number}[]} by rising length */
	spans() {
		return [...this.buckets].sort((a, b) => a[0] - b[0])
			.map(([number, held]) => ({ ...spanOf(number, this.bits), held }));
	}

	/** @param {number} percent by nearest rank; 0 gives the mean @returns {number} nanoseconds */
	figure(percent) {
		let rank = Math.ceil(this.count * percent / 100);
		if (!percent)
			return Math.round(this.sum / this.count);
		if (rank === 1 && this.count > 1)
			return this.min;
		const span = rank < this.count && this.spans().find(({ held }) => (rank -= held) <= 0);
		return !span ? this.max
			: Math.min(Math.max(span.start + Math.floor(span.width / 2), this.min), this.max);
	}
}

/**
 * The distribution of the chosen samples, for each row of the table.
 * @param {Report} report
 */
function distributionsOf({ chosen, packed, profile }) {
	const { durations } = packed;
	/** @type {Map<number, Distribution>} */
	const found = new Map();
	for (let at = 0, next = 0; at < durations.length;) {
		const [index, sum, min, max, buckets] = durations.slice(at, at += 5), end = at + 2 * buckets;
		while (chosen[next] < index)
			next++;
		if (chosen[next] === index && packed.row[index]) {
			const row = packed.row[index] - 1, d = found.get(row) || new Distribution(profile.bucketBits);
			d.sum += sum;
			d.min = Math.min(d.min, min);
			d.max = Math.max(d.max, max);
			for (; at < end; at += 2) {
				d.count += durations[at + 1];
				d.buckets.set(durations[at], (d.buckets.get(durations[at]) || 0) + durations[at + 1]);
			}
			found.set(row, d);
		}
		at = end;
	}
	return found;
}

/**
 * A bar for each doubling of the length.
 * @param {Distribution | undefined} distribution
 * @param {(octave: number) => void} keep is given a bar that is clicked
 */
function showDistribution(distribution, keep = () => {}) {
	/** @type {Map<number, number>} */
	const octaves = new Map(), bars = [];
	for (const { start, held } of distribution ? distribution.spans() : []) {
		const octave = octaveOf(start);
		octaves.set(octave, (octaves.get(octave) || 0) + held);
	}
	const most = Math.max(...octaves.values());
	for (let n = Math.min(...octaves.keys()); n <= Math.max(...octaves.keys()); n++) {
		const held = octaves.get(n) || 0, bar = element("span", "length");
		bar.style.width = held ? `max(2px, ${100 * held / most}%)` : "0"; // the rare ones matter most
		const button = element("button", "", element("span", "", octaveText(n)), element("span", "", count(held)), bar);
		button.toggleAttribute("disabled", !held);
		button.addEventListener("click", () => keep(n));
		bars.push(button);
	}
	byId("distribution").replaceChildren(...!distribution ? []
		: [element("p", "faint", `Its own calls or waits, ${count(distribution.count)} in all, by length. Click a bar to keep only those.`), ...bars]);
}
