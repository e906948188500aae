"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { ranks, simulated } = data.header;

const PALETTE = ["#3274b8", "#e07b1a", "#2f9460", "#c9423f", "#8559b3", "#1b9aa5", "#b58b00", "#cf5c9c", "#7a6149", "#6b8e23"];
const GREY = "#76808e";

/** Appends an element, whose text is never read as markup. */
function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function addLegend(list, colour, text) {
  const item = add(list, "li");
  add(item, "i").style.background = colour;
  item.append(text);
}

/** A number in the largest of `units` that it reaches, each `step` times the one before. */
function scaled(value, step, units, digits = 3) {
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= step; unit++) value /= step;
  return `${unit === 0 ? Math.round(value) : Number(value.toPrecision(digits))}${units[unit]}`;
}

const showTime = (nanoseconds, digits) => scaled(nanoseconds, 1000, [" ns", " µs", " ms", " s"], digits);
const showCount = (count) => scaled(count, 1000, ["", "k", "M", "G", "T"]);
const inFull = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${inFull(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;

document.title = byId("title").textContent = data.title;
