// Brings the SVG to life.  It takes the window's width, and gains controls.
/* global Branch, CallTree, Flame, byId, element, percent, searchFor, shape */
"use strict";

/**
 * @typedef {object} Picture
 * @property {boolean} inverted the tree is so already
 * @property {number} cutoff the period below which frames were left out, or 0
 * @property {number} whole
 * @property {Func[]} functions
 * @property {number[]} tree
 * @property {{whole: number, periods: number[], levels: number[]}} [baseline] by node
 */

// In pixels; svg.c has the same.
const MARGIN = 12, TOP = 76;

/** @param {Flame} flame @param {NonNullable<Picture["baseline"]>} baseline */
function showChanges(flame, { whole, periods, levels }) {
	flame.colour = ({ node }) => levels[node] < 0 ? `b${-levels[node]}` : `r${levels[node]}`;
	flame.remark = ({ node, period }) => {
		const change = 100 * (period / flame.whole - (whole && periods[node] / whole));
		const before = periods[node] ? `from ${percent(periods[node], whole)}` : "new";
		return `${change < 0 ? "" : "+"}${change.toFixed(2)} points, ${before}`;
	};
}

/** @param {Flame} flame @param {CallTree} tree @param {number} cutoff */
function makeControls(flame, tree, cutoff) {
	const search = /** @type {HTMLInputElement} */ (element("input", ""));
	const reset = /** @type {HTMLButtonElement} */ (element("button", "", "Reset zoom"));
	const status = element("div", "faint");
	const find = () => {
		flame.marked = searchFor(search.value, tree.functions).functions;
		flame.paint();
		if (search.value)
			status.textContent = `Matched: ${cutoff ? "at least " : ""}` +
				percent(tree.periodWith(flame.marked), flame.whole);
		else if (cutoff)
			status.textContent =
				`Frames under ${+(100 * cutoff / flame.whole).toPrecision(2)}% are left out`;
		else
			status.textContent = "Click a frame to zoom";
	};
	search.type = "search";
	search.placeholder = "Search ( / )";
	search.setAttribute("aria-label", "Search");
	search.addEventListener("input", find);
	status.id = "status";
	reset.addEventListener("click", () => flame.reset());
	flame.onZoom = branch => { reset.disabled = !branch.parent; };
	document.addEventListener("keydown", event => {
		if (event.key === "Escape" && event.target !== search) {
			flame.reset();
		} else if (event.key === "/" && event.target !== search ||
			event.key === "f" && (event.ctrlKey || event.metaKey)) {
			event.preventDefault();
			search.focus();
			search.select();
		}
	});
	find();
	return element("div", "controls", reset, search, status);
}

function startPicture() {
	/** @type {Picture} */
	const picture = JSON.parse(byId("data").textContent || "");
	const svg = document.documentElement, layer = byId("boxes"), tip = element("div", "tip");
	const tree = new CallTree(picture.functions, picture.tree);
	let room = 0;
	// It never shrinks, so that a zoom leaves the rows where they were.
	const flame = new Flame(layer, tip, height => {
		room = Math.max(room, height);
		svg.setAttribute("height", String(Math.max(TOP + room + MARGIN, innerHeight)));
		return room;
	});
	const overlay = shape("foreignObject", { class: "overlay", width: "100%", height: "100%" });
	const fit = () => {
		flame.width = svg.getBoundingClientRect().width - 2 * MARGIN;
		flame.draw();
	};
	flame.hanging = picture.inverted;
	flame.whole = picture.whole;
	if (picture.baseline)
		showChanges(flame, picture.baseline);
	const controls = makeControls(flame, tree, picture.cutoff);
	// The heading and the controls stay in sight, however tall the graph is.
	const pin = () => {
		for (const part of [byId("heading"), controls])
			part.style.transform = `translateY(${scrollY}px)`;
	};
	addEventListener("scroll", pin);
	flame.padding = `${TOP}px 0 ${MARGIN}px`;
	overlay.append(controls, tip);
	svg.append(overlay);
	svg.removeAttribute("viewBox");
	svg.setAttribute("width", "100%");
	layer.setAttribute("transform", `translate(${MARGIN} ${TOP})`);
	layer.replaceChildren();
	fit();
	flame.zoom(new Branch(tree, false));
	fit(); // a scroll bar may have come
	pin();
	addEventListener("resize", fit);
}

startPicture();
