// The baseline's shares, for the rows and boxes of a report.
/* exported Comparison */
"use strict";

class Comparison {
	/**
	 * Match rows by their names and boxes by their labels.  What only the baseline has is added to
	 * the report's fields, as a row.
	 * @param {Report} report
	 * @param {Report} old
	 */
	constructor(report, old) {
		const { stride, tree, fields, packed } = report, rows = new Map();
		for (let row = fields.length / stride; row--;)
rows.set(packed.names[row], row);
		this.old = old;
		/** By the baseline's row: ours. */
		this.rows = old.packed.names.map((name, row) => {
			if (!rows.has(name))
				rows.set(name, fields.push(...old.fields.slice(row * stride, (row + 1) * stride)) / stride - 1);
			return rows.get(name);
		});
		/** By our node: the baseline's, or -1. */
		this.peers = new Int32Array(tree.size).fill(-1).fill(0, 0, 1);
		const { label, end } = old.tree;
		this.peers.forEach((peer, node, peers) => {
			for (let ours = node + 1, other = peer + 1; peer >= 0 && ours < tree.end[node]; ours = tree.end[ours]) {
				while (other < end[peer] && label[other] < tree.label[ours])
					other = end[other];
				if (other < end[peer] && label[other] === tree.label[ours])
					peers[ours] = other;
			}
		});
		this.narrowed = false;
		// By row, in percent.
		this.self = new Float64Array(fields.length / stride);
		this.total = this.self.slice();
	}

	/**
	 * Filter the baseline as the report is filtered.  Thread ids and times mean nothing in another
	 * run, so this works only if the choice is all the samples of some commands.
	 * @param {Report} report
	 * @returns {boolean} whether the two can be compared
	 */
	follow({ chosen, packed }) {
		const { old } = this, ourCommands = packed.command, theirCommands = old.packed.command;
		this.narrowed = chosen.length < packed.count;
		const commands = new Set(this.narrowed ? chosen.map(n => ourCommands[n]) : []);
commands.delete(0);
		if (this.narrowed && ourCommands.filter(command => commands.has(command)).length !==
			chosen.filter(n => ourCommands[n] > 0).length)
			return false;
		old.chosen = Int32Array.from(theirCommands.keys())
			.filter(n => !this.narrowed || commands.has(theirCommands[n]));
		old.addUp(!this.narrowed);
		this.self.fill(0);
		this.total.fill(0);
		this.rows.forEach((ours, row) => {
			this.self[ours] += old.share(old.self[row]);
			this.total[ours] += old.share(old.total[row]);
		});
		return !this.narrowed || old.whole > 0;
	}

	/** @param {number} node of the report's tree @returns {number} in percent */
	shareOf(node) {
		return this.peers[node] < 0 ? 0 : this.old.share(this.old.tree.periodOf(this.peers[node]));
	}
}
