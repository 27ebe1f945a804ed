// Makes the SVG interactive: it takes the window's width, and gains zoom and search.
/* global Branch, CallTree, Flame, MARGIN, ROW, byId, duration, element, percent, searchFor, shape,
   share, shareChange */
"use strict";

/**
 * @typedef {object} Drawn
 * @property {number} whole the period that is 100%
 * @property {number} cutoff the period below which frames were left out, or 0
 * @property {number[]} tree
 */
/**
 * @typedef {object} Changes
 * @property {number[]} periods the baseline's, by node of the picture's tree
 * @property {number} scale
 */
/**
 * The data that svg.c writes.  If `inverted` is set, the tree is already inverted.  The baseline's
 * tree includes the stacks that are gone, and runtimeOnly's has no native frames.
 * @typedef {Drawn & {inverted: boolean, timed: boolean, unit: string | null, functions: Func[],
 *   runtimeOnly?: Drawn & {name: string}, baseline?: Drawn & Changes}} Picture
 */

/**
 * What a search found, in words.
 * @param {Picture} picture
 * @returns {(tree: CallTree, marked: boolean[]) => string}
 */
function searchReport({ baseline, cutoff, functions, timed, whole }) {
	const old = baseline && new CallTree(functions, baseline.tree);
	/** @param {number} period */
	const cost = period => `${cutoff ? "at least " : ""}${timed ? `${duration(period)}, ` : ""}${percent(period, whole)}`;
	return (tree, marked) => {
		const now = tree.periodWith(marked);
		const woke = tree.hasWakers && tree.periodWith(marked, true);
		const matched = `Matched: ${cost(now)}`, asWaker = woke ? `; as a waker, ${cost(woke)}` : "";
		const before = old ? old.periodWith(marked) : 0;
		if (!baseline || !now && !before)
			return matched + asWaker;
		return `${matched}, ${cutoff || baseline.cutoff ? "about " : ""}` +
			shareChange(share(now, whole), share(before, baseline.whole)) + asWaker;
	};
}

/**
 * The box of a tree's node, or the root if it has no such node.
 * @param {CallTree} tree
 * @param {number} node
 */
function branchOf(tree, node) {
	let branch = new Branch(tree, false);
	for (;;) {
		const next = branch.children().find(child => child.node <= node && node < tree.end[child.node]);
		if (!next || !next.period)
			return branch;
		branch = next;
	}
}

/**
 * Keeps the zoom, the search and the switch in the link.
 * @param {(link: URLSearchParams) => void} show makes the picture what a link says
 * @param {() => Record<string, string>} read what the picture shows; a default is empty
 */
function makeLink(show, read) {
	let restoring = false, typing = false;
	const restore = () => {
		restoring = true;
		show(new URLSearchParams(location.hash.slice(1)));
		restoring = typing = false;
	};
	/** @param {boolean} typed Back undoes a run of typing in one step. */
	const save = typed => {
		const link = new URLSearchParams(Object.entries(read()).filter(([, value]) => value)).toString();
		if (restoring || link === location.hash.slice(1))
			return;
		const url = location.href.split("#")[0] + (link && `#${link}`);
		try {
			history[typed && typing ? "replaceState" : "pushState"](null, "", url);
		} catch (error) {
			// A sandboxed frame may have no history, and the picture works without it.
		}
		typing = typed;
	};
	history.scrollRestoration = "manual";
	addEventListener("popstate", restore);
	return { restore, save };
}

/** A flame graph that scrolls with the window, under a heading that stays. */
class WindowFlame extends Flame {
	/** @param {Branch | null} branch */
	zoom(branch) {
		super.zoom(branch);
		const rect = this.rectOf(branch), heading = document.querySelector(".top");
		if (!branch || !rect || !heading)
			return;
		// Scroll until all of its callees are in sight, or it is itself at the edge.
		const { top, bottom } = rect.getBoundingClientRect();
		const over = top - heading.getBoundingClientRect().height - 2, under = innerHeight - MARGIN - bottom;
		const [ahead, behind] = this.hanging ? [under, over] : [over, under];
		const needed = ROW * (this.boxes[this.boxes.length - 1].branch.depth - branch.depth);
		scrollBy(0, (this.hanging ? 1 : -1) * Math.max(0, Math.min(needed - ahead, behind)));
	}
}

/** @param {Flame} flame @param {CallTree} tree @param {Picture} picture */
function makeControls(flame, tree, picture) {
	const search = /** @type {HTMLInputElement} */ (element("input", ""));
	const reset = /** @type {HTMLButtonElement} */ (element("button", "", "Reset zoom"));
	const status = element("div", ""), zoomed = element("div", "");
	const report = searchReport(picture);
	const least = +(100 * picture.cutoff / picture.whole).toPrecision(2);
	const only = /** @type {HTMLInputElement} */ (element("input", ""));
	const runtimeOnly = picture.runtimeOnly && new CallTree(picture.functions, picture.runtimeOnly.tree);
	const shown = () => only.checked && runtimeOnly || tree;
	const find = () => {
		flame.marked = searchFor(search.value, tree.functions).functions;
		flame.paint();
		status.textContent = search.value.trim() ? report(shown(), flame.marked) :
			picture.cutoff ? `Frames under ${least}% are left out` : "";
		const heading = status.closest(".top");
		const match = heading && flame.hiddenMatch(heading.getBoundingClientRect().bottom, innerHeight);
		if (match) {
			flame.cursor = match;
			flame.reveal();
		}
	};
	const link = makeLink(given => {
		only.checked = !!runtimeOnly && given.get("runtime") === "true";
		search.value = given.get("search") || "";
		flame.zoom(branchOf(shown(), Number(given.get("zoom"))));
		find();
	}, () => ({ runtime: only.checked ? "true" : "", zoom: String(flame.zoomed && flame.zoomed.node || ""),
		search: search.value }));
	search.type = "search";
	search.placeholder = "Search ( / )";
	search.setAttribute("aria-label", "Search");
	search.addEventListener("input", () => {
		find();
		link.save(true);
	});
	status.id = "status";
	zoomed.id = "zoomed";
	reset.addEventListener("click", () => flame.reset());
	flame.onZoom = branch => {
		if (!branch.parent && document.activeElement === reset) // a disabled button loses it
			byId("boxes").focus({ preventScroll: true });
		reset.disabled = !branch.parent;
		zoomed.textContent = branch.parent ? `${flame.summary(branch)}: ${branch.func[0]}`
			: "Click a frame to zoom";
		link.save(false);
	};
	document.addEventListener("keydown", event => {
		const typing = event.target === search;
		if (event.key === "Escape") {
			// Escape undoes either the search or the zoom, beginning with the one that has the focus.
			event.preventDefault();
			if (search.value && (typing || reset.disabled)) {
				search.value = "";
				find();
				link.save(false);
			} else {
				flame.reset();
			}
		} else if (event.key === "/" && !typing ||
			event.key === "f" && (event.ctrlKey || event.metaKey)) {
			event.preventDefault();
			search.focus();
			search.select();
		}
	});
	const tools = [element("div", "tools", reset, search)];
	if (picture.runtimeOnly) {
		only.type = "checkbox";
		only.id = "runtime";
		only.autocomplete = "off";
		only.addEventListener("change", () => {
			flame.zoom(new Branch(shown(), false));
			find();
		});
		tools.unshift(element("label", "", only, `${picture.runtimeOnly.name} only`));
	}
	return { controls: [element("div", "bar report", status, zoomed), ...tools], restore: link.restore };
}

/**
 * The heading that svg.c drew, as text that can wrap, with the controls.
 * @param {Element} drawn
 * @param {HTMLElement[]} controls
 */
function makeTop(drawn, [report, ...tools]) {
	const [, title, ...parts] = drawn.children; // the first is the background
	const notes = element("div", "notes faint"), legend = element("div", "");
	let key = element("span", "key");
	for (const part of parts) {
		if (part.tagName === "rect") {
			key.appendChild(shape("svg", { width: 11, height: 11 })).append(
				shape("rect", { class: part.classList[0], width: 11, height: 11 }));
		} else if (key.firstChild) {
			legend.appendChild(key).append(element("span", "", part.textContent || ""));
			key = element("span", "key");
		} else {
			notes.append(element("div", "", part.textContent || ""));
		}
	}
	notes.append(legend);
	drawn.remove();
	return element("div", "top",
		element("div", "bar", element("div", "title", title.textContent || ""), ...tools),
		notes, report);
}

function startPicture() {
	/** @type {Picture} */
	const picture = JSON.parse(byId("data").textContent || "");
	const svg = document.documentElement, layer = byId("boxes"), tip = element("div", "tip");
	const tree = new CallTree(picture.functions, picture.tree);
	let room = 0, above = 0;
	// It never shrinks, so that a zoom leaves the rows where they were.
	const flame = new WindowFlame(layer, tip, height => {
		room = Math.max(room, height);
		svg.setAttribute("height", String(Math.max(above + room + MARGIN, innerHeight)));
		return room;
	});
	const overlay = shape("foreignObject", { class: "overlay", width: "100%", height: "100%" });
	const { controls, restore } = makeControls(flame, tree, picture);
	const top = makeTop(byId("heading"), controls);
	const fit = () => {
		above = top.offsetHeight + 2;
		flame.padding = `${above}px 0 ${MARGIN}px`;
		layer.setAttribute("transform", `translate(${MARGIN} ${above})`);
		flame.width = svg.getBoundingClientRect().width - 2 * MARGIN;
		flame.draw();
	};
	flame.hanging = picture.inverted;
	flame.whole = picture.whole;
	flame.timed = picture.timed;
	flame.unit = picture.unit;
	if (picture.baseline) {
		const { periods, whole, scale } = picture.baseline;
		flame.before = ({ node }) => share(periods[node], whole);
		flame.scale = scale;
	}
	// The heading and the controls stay in sight, however tall the graph is.
	const pin = () => { top.style.transform = `translateY(${scrollY}px)`; };
	addEventListener("scroll", pin);
	overlay.append(top, tip);
	svg.append(overlay);
	svg.removeAttribute("viewBox");
	svg.setAttribute("width", "100%");
	layer.replaceChildren();
	fit();
	restore();
	fit(); // a scroll bar may have come
	pin();
	addEventListener("resize", fit);
}

startPicture();
