// The hot lines of the chosen function, and its instructions.
/* global Table, byId, costColumns, counted, instructionsOf, shareColumn, sourceLine */
/* exported HotLines, hotLines */
"use strict";

/**
 * @typedef {object} HotLine
 * @property {string} file its path, or "" where there are no lines
 * @property {number} line
 * @property {string} address used where there are no lines
 * @property {number} self the period of the samples that fell in it
 * @property {number} total with the code that it calls, inlined or not
 * @property {boolean} inlined it is a line of another function, which was inlined into this one
 */

/**
 * By node of the sites: the location of the function's innermost frame on the way there, or -1.
 * @param {Shape} sites
 * @param {CodeLocation[]} locations
 * @param {number} func
 */
function innermostSites({ size, label, parent }, locations, func) {
	const found = new Int32Array(size).fill(-1);
	for (let node = 1; node < size; node++)
		found[node] = locations[label[node]][0] === func ? label[node] : found[parent[node]];
	return found;
}

/**
 * Where a function's cost is, in what is chosen: by line, or else by address.
 * @param {Report} report
 * @param {number} func
 * @param {number} row one of that function's, or -1 for all
 * @returns {HotLine[]}
 */
function hotLines(report, func, row) {
	const { chosen, packed, profile: { cells, detail } } = report, locations = detail ? detail.locations : [];
	const { loc, period, path, site, sites } = packed, through = report.pathsThrough(row);
	const innermost = innermostSites(sites, locations, func);
	const inside = Uint8Array.from(locations, ([owner]) => Number(owner === func));
	// By location: the samples that fell there in this function, and those under a call from there.
	const fell = new Float64Array(locations.length), called = fell.slice(), inlined = fell.slice();
	for (let at = 0; at < chosen.length; at++) {
		const n = chosen[at], from = innermost[site[n]];
		if (!packed.row[n] || through && !through[path[n]])
			continue;
		if (inside[loc[n]] && (row < 0 || packed.row[n] === row + 1))
			fell[loc[n]] += period[n];
		else if (from >= 0)
			(from === sites.label[site[n]] && sameLine(locations[from], locations[loc[n]])
				? inlined : called)[from] += period[n];
	}
	/** @type {Map<string, HotLine>} */
	const found = new Map();
	/** @type {(file: number, line: number, address: string, self: number, total: number) => HotLine} */
	const add = (file, line, address, self, total) => {
		const key = line ? `${file}:${line}` : address;
		const hot = found.get(key) ||
			{ file: line ? cells[file] : "", line, address, self: 0, total: 0, inlined: true };
		hot.self += self;
		hot.total += total;
		found.set(key, hot);
		return hot;
	};
	locations.forEach((where, n) => {
		if (!fell[n] && !called[n] && !inlined[n])
			return;
		const [, file, line, address, siteFile = file, siteLine = line] = where;
		const direct = siteFile === file && siteLine === line;
		add(siteFile, siteLine, address, inlined[n] + (direct ? fell[n] : 0),
			fell[n] + called[n] + inlined[n]).inlined = false;
		if (!direct && fell[n])
			add(file, line, address, fell[n], fell[n]);
	});
	return [...found.values()].sort((a, b) => Number(a.inlined) - Number(b.inlined));
}

/**
 * Whether a sample fell on the line of a frame's site.
 * @param {CodeLocation} frame
 * @param {CodeLocation} sample
 */
function sameLine(frame, sample) {
	return frame[4] === sample[1] && frame[5] === sample[2];
}

class HotLines {
	constructor() {
		this.table = new Table(byId("lines"), () => {}, false);
		this.code = new Table(byId("code"), () => {}, false);
		this.code.sortedBy = 1; // by address
		this.code.falling = false;
	}

	// Instructions are shown for the whole profile, whatever range or threads are chosen.
	/** @param {Report} report @param {number} func */
	showInstructions(report, func) {
		const { code } = this, [name, object] = report.profile.functions[func];
		const listings = instructionsOf(object, name).filter(({ event }) => event === report.event.name);
		const rows = listings.flatMap(listing => listing.code);
		const sum = listings.reduce((all, { period }) => all + period, 0);
		const omitted = listings.reduce((all, listing) => all + listing.omitted, 0);
		code.grid.hidden = !rows.length;
		code.current = -1;
		code.setColumns([
			shareColumn("Local", n => rows[n][1], sum),
			{ heading: "Address", width: 80, spare: 1, text: n => rows[n][0], compare: (a, b) => a - b },
			{ heading: "Code, in the whole profile" +
				(omitted ? ` (${counted(omitted, "other")} left out)` : ""),
			width: 200, grow: 1, text: n => rows[n][2],
			compare: (a, b) => rows[a][2].localeCompare(rows[b][2]) }]);
		code.setRows(rows.map((_, n) => n));
	}

	/** @param {Report} report @param {HotLine[]} lines */
	show(report, lines) {
		const { table } = this, sum = lines.reduce((all, hot) => all + (hot.inlined ? 0 : hot.total), 0);
		/** @param {number} n */
		const text = n => lines[n].line ? `${lines[n].file}:${lines[n].line}` : lines[n].address;
		/** @type {(n: number) => string} A long name is cut, so that the line's number is not. */
		const brief = n => text(n).replace(/.*\//, "").replace(/^(.{15}).{2,}(:\d+)$/, "$1…$2");
		const sources = lines.map(({ file, line }) => sourceLine(file, line).trim());
		/** @type {Column} */
		const source = { heading: "Source", width: 420, grow: 4, spare: 2, text: n => sources[n],
			compare: (a, b) => sources[a].localeCompare(sources[b]) };
		table.grid.hidden = !lines.length;
		table.current = -1;
		table.setColumns([
			...costColumns(report, "Total", n => lines[n].total, sum, 1),
			shareColumn("Self", n => lines[n].self, report.whole, sum),
			{ heading: lines.some(({ line }) => line) ? "Hot lines" : "Hot addresses", width: 180, grow: 1,
				text, brief, kind: n => lines[n].inlined ? "i" : "",
				compare: (a, b) => text(a).localeCompare(text(b), "en", { numeric: true }) },
			...sources.some(Boolean) ? [source] : []]);
		table.setRows(lines.map((_, n) => n));
	}
}
