// What a search finds, in the page, its table and the SVG alike.
/* exported searchFor */
"use strict";

/**
 * The query as a regular expression, or null if it is invalid or is surely meant as a name.
 * @param {string} query
 * @param {string} flags
 */
function patternOf(query, flags) {
	// "[unknown]" is not a set of letters, and "operator()" has no empty group.
	if (/^\[[^\]]*\]$|(^|[^\\])\(\)/.test(query))
		return null;
	try {
		return new RegExp(query, flags);
	} catch (error) {
		return null;
	}
}

/**
 * Which functions, by name or object, and which other texts match.  Names are full of brackets and
 * stars, so the query is a regular expression only if nothing holds it as plain text.  Case matters
 * only if it has a capital.  Names are matched in their short form, unless the query seems to hold
 * what that leaves out: template arguments, a path, or a package.
 * @param {string} typed blanks around it, as from pasting, are ignored
 * @param {Func[]} functions
 * @param {string[]} texts
 * @param {Map<string, string>} briefs what is shown in the place of some texts
 * @returns {{functions: boolean[], texts: boolean[]}}
 */
function searchFor(typed, functions, texts = [], briefs = new Map()) {
	const query = typed.trim();
	if (!query)
		return { functions: [], texts: [] };
	const flags = query === query.toLowerCase() ? "i" : "";
	const whole = /<(?!>)|\/|py::|js::|[a-z]\.[A-Za-z]/.test(query);
	/** @param {RegExp} test */
	const find = test => ({
		functions: functions.map(([name, object, , , brief]) =>
			[whole || !brief ? name : "", object, brief].some(text => text && test.test(text))),
		texts: texts.map(text => test.test(briefs.get(text) || text) || whole && test.test(text)) });
	const plain = find(new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags));
	const pattern = patternOf(query, flags);
	return !pattern || plain.functions.includes(true) || plain.texts.includes(true) ? plain
		: find(pattern);
}
