// The columns of the page's tables.
/* global count, duration, percent, points */
/* exported costColumns, reportColumns, shareColumn */
"use strict";

const AMOUNT = 63; // pixels, for "100.00%" or "1.23 ms"

/**
 * @param {string} heading
 * @param {(row: number) => number} period
 * @param {number} whole
 * @param {number} full the period that fills the bar
 * @returns {Column}
 */
function shareColumn(heading, period, whole, full = whole) {
	return { heading, width: AMOUNT, amount: true,
		text: row => percent(period(row), whole),
		size: period,
		bar: row => full && period(row) / full };
}

/**
 * A share and, where the period is nanoseconds, its time.
 * @param {Report} report
 * @param {string} heading
 * @param {(row: number) => number} period
 * @param {number} full the period that fills the bar
 * @param {number} spare the time column's; see Column
 * @returns {Column[]}
 */
function costColumns({ event, whole }, heading, period, full = whole, spare = 0) {
	const time = { heading: "Time", title: `${heading} time`, width: AMOUNT, amount: true, spare,
		size: period, text: (/** @type {number} */ row) => duration(period(row)) };
	return [shareColumn(heading, period, whole, full), ...event.timed ? [time] : []];
}

/**
 * The change, which sorts by its size, and the share before it.
 * @param {Report} report
 * @param {Comparison} comparison
 * @returns {Column[]}
 */
function changeColumns(report, comparison) {
	const [now, before] = report.profile.children ? [report.total, comparison.total]
		: [report.self, comparison.self];
	/** @param {number} row */
	const change = row => report.share(now[row]) - before[row];
	return [
		{ heading: "Change", width: 82, amount: true, text: row => points(change(row)),
			size: row => Math.abs(change(row)) },
		{ ...shareColumn("Before", row => before[row], 100), width: 74, spare: 3 }];
}

/** @param {Report} report @returns {Column[]} */
function latencyColumns({ distributions, event, profile }) {
	return (event.durations.length ? profile.latencies : []).map(([heading, rank]) => {
		/** @param {number} row */
		const size = row => {
			const distribution = distributions.get(row);
			return distribution ? distribution.figure(rank) : 0;
		};
		return { heading, width: AMOUNT, amount: true, spare: 1, size,
			text: row => distributions.has(row) ? duration(size(row)) : "" };
	});
}

/** @param {Report} report @param {Map<string, string>} briefs by name @returns {Column[]} */
function keyColumns(report, briefs) {
	const { columns, profile: { cells, functions } } = report;
	const headings = columns.map(({ heading }) => heading);
	const main = headings.includes("Symbol") ? headings.indexOf("Symbol") : columns.length - 1;
	return columns.map(({ heading, numeric }, index) => {
		/** @type {(row: number) => string} */
		const text = row => cells[report.cellOf(row, index)];
		const wide = /Symbol|Trace|Line/i.test(heading);
		/** @type {Column} */
		const column = { heading, text, brief: row => briefs.get(text(row)), grow: wide ? 4 : 1,
			width: wide ? 170 : heading.length > 8 ? 106 : 80,
			spare: index === main ? 0 : 4,
			compare: numeric ? (a, b) => Number(text(a)) - Number(text(b))
				: (a, b) => text(a) < text(b) ? -1 : Number(text(a) > text(b)) };
		if (heading === "Symbol")
			column.kind = row => functions[report.funcOf(row)][2];
		return column;
	});
}

/** @param {Report} report @param {Map<string, string>} briefs @returns {Column[]} */
function reportColumns(report, briefs) {
	const { self, total, samples, whole, comparison, profile } = report;
	const [own, ...ownTime] = costColumns(report, "Self", row => self[row], whole, 2);
	const [all, ...allTime] = costColumns(report, "Total", row => total[row], whole, 2);
	return [
		...comparison ? changeColumns(report, comparison) : [],
		{ ...own, spare: comparison && profile.children ? 1 : 0 }, ...ownTime,
		...profile.stacks ? [{ ...all, spare: comparison && !profile.children ? 1 : 0 }, ...allTime] : [],
		{ heading: "Samples", width: 76, amount: true, spare: 6,
			text: row => count(samples[row]), size: row => samples[row] },
		...latencyColumns(report), ...keyColumns(report, briefs)];
}
