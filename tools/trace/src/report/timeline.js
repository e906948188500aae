const LEFT = 84;
const TOP = 22;
const canvas = byId("timeline");
const pen = canvas.getContext("2d");

for (const track of data.tracks) {
  let reach = 0;
  track.slices = track.slices.map(([[start, length, busy, waited], count, strings, [peer, tag, bytes], unfinished]) => {
    const [name, site, comm] = strings.map((number) => data.strings[number]);
    // The latest end so far, which unlike the ends themselves is in order.
    reach = Math.max(reach, start + length);
    return { start, end: start + length, reach, busy, waited, count, name, site, comm, peer, tag, bytes, unfinished };
  });
}
const used = data.tracks.filter((track) => track.slices.length > 0);
const whole = {
  start: used.reduce((first, track) => Math.min(first, track.slices[0].start), used.length ? Infinity : 0),
  end: used.reduce((last, track) => Math.max(last, track.slices.at(-1).reach), 0) + 1,
};
let view = { ...whole };
let rows = [];

/** The calls that take the most time get the colours. */
const colours = new Map();
{
  const totals = new Map();
  for (const track of used.filter((track) => !track.is_dma)) {
    for (const { name, busy } of track.slices) totals.set(name, (totals.get(name) ?? 0) + busy);
  }
  const names = [...totals.keys()].filter((name) => !/_(Init|Init_thread|Finalize)$/.test(name));
  for (const name of names.sort((a, b) => totals.get(b) - totals.get(a)).slice(0, PALETTE.length)) {
    colours.set(name, PALETTE[colours.size]);
    addLegend(byId("calls"), colours.get(name), name);
  }
  if (totals.size > colours.size) addLegend(byId("calls"), GREY, "other calls");
}

const xOf = (time) => LEFT + ((time - view.start) / (view.end - view.start)) * (canvas.clientWidth - LEFT);
const timeAt = (x) => view.start + ((x - LEFT) / (canvas.clientWidth - LEFT)) * (view.end - view.start);

/** The index of the first item for which `isLate` holds, as it does for all that follow. */
function firstOf(items, isLate) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isLate(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

function layOut() {
  const height = Math.max(3, Math.min(22, Math.floor(1400 / ranks)));
  let y = TOP;
  rows = [];
  const place = (row, rowHeight, gap) => {
    rows.push({ ...row, y, height: rowHeight });
    y += rowHeight + gap;
  };
  for (let rank = 0; rank <= ranks; rank++) {
    const tracks = data.tracks.filter((track) => track.rank === rank);
    const threads = tracks.filter((track) => !track.is_dma);
    if (threads.length === 0 && rank < ranks) threads.push({ rank, name: "", slices: [] });
    threads.forEach((track, index) => place({ track, label: index ? track.name : `rank ${rank}` }, height, 1));
    if (byId("show-dma").checked) tracks.filter((track) => track.is_dma).forEach((track) => place({ track }, 2, 0));
    for (const counter of data.counters.filter((counter) => counter.rank === rank)) {
      counter.peak ??= counter.points.reduce((peak, point) => Math.max(peak, point[1]), 0);
      if (rank === ranks) place({ counter, label: counter.name }, 26, 1);
      else if (byId("show-counters").checked) place({ counter, label: counter.name }, 13, 1);
    }
    y += height >> 2;
  }
  canvas.style.height = `${y}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = y * devicePixelRatio;
  draw();
}

function drawAxis() {
  const least = ((view.end - view.start) * 110) / (canvas.clientWidth - LEFT);
  const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
  for (let tick = Math.ceil(view.start / step), left = 100; tick * step < view.end && left > 0; tick++, left--) {
    const x = Math.round(xOf(tick * step));
    pen.fillStyle = "#e6e9ee";
    pen.fillRect(x, 4, 1, canvas.clientHeight);
    pen.fillStyle = "#5b6675";
    pen.fillText(showTime(tick * step, 12), x + 4, 10);
  }
}

function drawSlices({ track, y, height }) {
  let drawnTo = -1;
  for (let index = firstOf(track.slices, (slice) => slice.reach >= view.start); index < track.slices.length; index++) {
    const slice = track.slices[index];
    if (slice.start > view.end) break;
    const [from, to] = [xOf(slice.start), xOf(slice.end)];
    if (to - from < 1 && Math.floor(from) === drawnTo) continue;
    drawnTo = Math.floor(from);
    const x = Math.max(from, LEFT);
    const width = Math.max(Math.min(to, canvas.clientWidth) - x - 0.5, 1);
    const pale = track.is_dma ? 0 : height * Math.min(slice.waited / (slice.busy || 1), 1);
    pen.fillStyle = track.is_dma ? "#3a4656" : (colours.get(slice.name) ?? GREY);
    pen.fillRect(x, y, width, height);
    pen.fillStyle = "#ffffff99";
    pen.fillRect(x, y, width, pale);
    if (height >= 14 && width > 30 && pen.measureText(slice.name).width + 8 < width) {
      pen.fillStyle = pale > height / 2 ? "#1d2530" : "#fff";
      pen.fillText(slice.name, x + 4, y + height / 2);
    }
  }
}

function drawCounter({ counter: { points, peak }, y, height }) {
  pen.fillStyle = "#6f8fb3";
  const fill = (start, end, value) => {
    const [x, level] = [Math.max(xOf(start), LEFT), (height * value) / (peak || 1)];
    if (end > view.start) pen.fillRect(x, y + height - level, Math.max(Math.min(xOf(end), canvas.clientWidth) - x, 0.5), level);
  };
  for (let index = Math.max(firstOf(points, ([time]) => time > view.start) - 1, 0); index < points.length; index++) {
    const [time, greatest, last] = points[index];
    if (time > view.end) break;
    const next = points[index + 1]?.[0] ?? whole.end;
    if (greatest > last) fill(time, Math.min(time + data.grain, next), greatest);
    fill(time, next, last);
  }
}

function drawArrows() {
  const middles = new Map(rows.filter((row) => row.track).map((row) => [row.track.id, row.y + row.height / 2]));
  const shown = data.arrows.filter(([[, start], [, end]]) => end >= view.start && start <= view.end);
  // Many arrows fade, so that they do not hide the calls.
  pen.globalAlpha = Math.max(0.03, Math.min(0.7, 60 / shown.length));
  pen.strokeStyle = pen.fillStyle = "#1d2530";
  for (const [[sender, start], [receiver, end]] of shown) {
    const [x0, y0, x1, y1] = [xOf(start), middles.get(sender), xOf(end), middles.get(receiver)];
    const angle = Math.atan2(y1 - y0, x1 - x0);
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    pen.stroke();
    if (shown.length > 2000) continue;
    pen.beginPath();
    pen.moveTo(x1, y1);
    for (const side of [-0.4, 0.4]) pen.lineTo(x1 - 7 * Math.cos(angle + side), y1 - 7 * Math.sin(angle + side));
    pen.fill();
  }
  pen.globalAlpha = 1;
}

function draw() {
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  drawAxis();
  for (const row of rows) (row.track ? drawSlices : drawCounter)(row);
  if (byId("show-arrows").checked) drawArrows();
  pen.clearRect(0, 0, LEFT, canvas.clientHeight);
  let labelledTo = 0;
  for (const { label, counter, y, height } of rows) {
    if (!label || y < labelledTo) continue;
    labelledTo = y + 12;
    pen.fillStyle = counter ? "#5b6675" : "#1d2530";
    pen.fillText(label, 0, y + height / 2, LEFT - 6);
  }
  byId("view").textContent = `${showTime(view.end - view.start)} from ${showTime(view.start, 6)}`;
}

/** Shows so long a stretch, as near to `start` as the run allows. */
function show(start, length) {
  start = Math.max(whole.start, Math.min(start, whole.end - length));
  view = { start, end: start + length };
  draw();
}

function zoom(factor, centre = (view.start + view.end) / 2) {
  const old = view.end - view.start;
  const length = Math.min(Math.max(old * factor, 10), whole.end - whole.start);
  show(centre - ((centre - view.start) * length) / old, length);
}

const move = (share) => show(view.start + share * (view.end - view.start), view.end - view.start);

const CONSTANTS = {
  peer: { "-1": "MPI_ANY_SOURCE", "-3": "MPI_PROC_NULL", "-4": "MPI_ROOT" },
  tag: { "-2": "MPI_ANY_TAG" },
};

function describeSlice(slice, track) {
  const lines = [`rank ${track.rank}, ${track.name}`];
  const time = `${showTime(slice.busy)} at ${showTime(slice.start, 9)}`;
  lines.push(slice.count > 1 ? `${inFull(slice.count)} together, ${time}; the longest:\n${slice.name}` : `${slice.name}, ${time}`);
  if (slice.waited) lines.push(`${percent(slice.waited, slice.busy)} waiting`);
  const known = ["peer", "tag", "comm", "bytes"].filter((field) => slice[field] != null);
  lines.push(known.map((field) => `${field} ${CONSTANTS[field]?.[slice[field]] ?? slice[field]}`).join(", "), slice.site);
  if (slice.unfinished) lines.push("The job ended in this call.");
  return lines.filter(Boolean).join("\n");
}

function describe(x, y) {
  const row = rows.find((row) => y >= row.y && y < row.y + row.height);
  if (!row || x < LEFT) return row?.track?.name;
  if (row.counter) {
    const { name, unit, points, peak } = row.counter;
    return `${name}: ${points[firstOf(points, ([time]) => time > timeAt(x)) - 1]?.[2] ?? 0} ${unit}; at most ${peak}`;
  }
  for (const slack of [0, 2]) {
    const [early, late] = [timeAt(x - slack), timeAt(x + slack)];
    const slice = row.track.slices.findLast((slice) => slice.start <= late && slice.end >= early);
    if (slice) return describeSlice(slice, row.track);
  }
}

const tip = byId("tip");
canvas.onpointermove = (event) => {
  if (event.buttons) move(-event.movementX / (canvas.clientWidth - LEFT));
  const box = canvas.getBoundingClientRect();
  tip.textContent = event.buttons ? "" : describe(event.clientX - box.left, event.clientY - box.top);
  tip.hidden = !tip.textContent;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
};
canvas.onpointerleave = () => (tip.hidden = true);
canvas.onwheel = (event) => {
  // Over the labels, the wheel scrolls the page.
  const x = event.clientX - canvas.getBoundingClientRect().left;
  if (x < LEFT) return;
  event.preventDefault();
  move(event.deltaX / canvas.clientWidth);
  zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.06 : 0.002)), timeAt(x));
};
canvas.onkeydown = ({ key }) => {
  const actions = { "+": () => zoom(0.5), "-": () => zoom(2), ArrowLeft: () => move(-0.2), ArrowRight: () => move(0.2) };
  actions[key]?.();
};
byId("zoom-in").onclick = () => zoom(0.5);
byId("zoom-out").onclick = () => zoom(2);
byId("zoom-all").onclick = () => zoom(Infinity);
for (const id of ["show-arrows", "show-dma", "show-counters"]) byId(id).onchange = layOut;
for (const id of ["show-dma", "show-counters"]) byId(id).parentElement.hidden = !simulated;
addEventListener("resize", layOut);

byId("summary").textContent =
  `${counted(ranks, "rank")}, ${showTime(whole.end - whole.start)}${simulated ? " of simulated time" : ""}, ` +
  `${counted(data.calls, "call")}, ${counted(data.messages, "message")}`;
if (data.grain) byId("help").append(` This trace is long: neighbours within ${showTime(data.grain)} are drawn as one.`);
if (data.stride > 1) byId("help").append(` One message in ${data.stride} has its arrow.`);
layOut();
