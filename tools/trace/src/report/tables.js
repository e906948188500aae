/** A larger job's ranks are shown in so many groups. */
const MOST_COLUMNS = 24;

function showTraffic() {
  const measure = byId("measure").value;
  const size = Math.ceil(ranks / MOST_COLUMNS);
  const groups = Array.from({ length: Math.ceil(ranks / size) }, (_, index) => {
    const [first, last] = [index * size, Math.min((index + 1) * size, ranks) - 1];
    return first === last ? `${first}` : `${first}–${last}`;
  });
  const matrix = groups.map(() => groups.map(() => 0));
  for (const [from, sent] of data.traffic.filter(([from, { to }]) => from < ranks && to < ranks)) {
    matrix[Math.floor(from / size)][Math.floor(sent.to / size)] += sent[measure];
  }
  const greatest = Math.max(...matrix.flat());
  const table = byId("traffic");
  table.replaceChildren();
  const head = add(table, "tr");
  for (const text of ["", ...groups.map((group) => `to ${group}`)]) add(head, "th", text);
  matrix.forEach((amounts, from) => {
    const row = add(table, "tr");
    add(row, "th", `from ${groups[from]}`);
    for (const amount of amounts) {
      const cell = add(row, "td", amount ? showCount(amount) : "");
      if (!amount) continue;
      const share = amount / greatest;
      cell.title = inFull(amount);
      cell.style.background = `hsl(210 60% ${90 - 52 * share}%)`;
      cell.style.color = share > 0.65 ? "#fff" : "";
    }
  });
}

/** Work is green, the pipeline's stalls are warm, and waits are blue. */
const BUCKET_COLOURS = new Map(Object.entries({
  dual_issue: "#1e7a4a", single_issue: "#5cb380", nop: "#b5dcc2",
  dependency: "#e8a33d", branch_miss: "#c9423f", fetch_miss: "#8f2d2b", hint_wait: "#ea8f8c",
  float_conflict: "#b58b00", double_precision: "#d96c1a", port_conflict: "#7a6149",
  channel_dma: "#3274b8", channel_queue_full: "#1d4a7a", channel_atomic: "#8559b3",
  channel_signal: "#a9c8e8", channel_mailbox: "#1b9aa5", channel_event: "#c3a9e0", stopped: "#d3d8df",
}));

function showCycles() {
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const spes = Object.entries(data.cycles).map(([rank, buckets]) => [rank, new Map(Object.entries(buckets))]);
  const names = new Set([...BUCKET_COLOURS.keys(), ...spes.flatMap(([, buckets]) => [...buckets.keys()])]);
  const totalOf = (name) => sum(spes.map(([, buckets]) => buckets.get(name) ?? 0));
  const shown = [...names].filter(totalOf);
  const colourOf = (name) => BUCKET_COLOURS.get(name) ?? GREY;
  const titleOf = (name) => name.replaceAll("_", " ");
  for (const [rank, buckets] of spes) {
    const total = sum([...buckets.values()]);
    const row = add(byId("cycles"), "tr");
    add(row, "th", `rank ${rank}`);
    const bar = add(add(row, "td"), "div");
    bar.className = "bar";
    for (const name of shown.filter((name) => buckets.get(name))) {
      const [part, cycles] = [add(bar, "span"), buckets.get(name)];
      Object.assign(part.style, { flex: cycles, background: colourOf(name) });
      part.title = `${titleOf(name)}: ${counted(cycles, "cycle")}, ${percent(cycles, total)}`;
    }
    add(row, "th", showCount(total));
  }
  const all = sum(shown.map(totalOf));
  for (const name of shown) addLegend(byId("buckets"), colourOf(name), `${titleOf(name)} ${percent(totalOf(name), all)}`);
  byId("spes").hidden = spes.length === 0;
}

const has = (measure) => data.traffic.some(([, sent]) => sent[measure] > 0);
byId("measure").value = ["bytes", "messages", "library_bytes"].find(has) ?? "bytes";
byId("measure").onchange = showTraffic;
showTraffic();
showCycles();
