// Uses a report's page as a person would, and appends what it finds.
{
  const timeline = document.getElementById("timeline");
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = timeline.getBoundingClientRect();
  const at = (x, more) => ({ clientX: box.left + x, clientY: box.top + 30, ...more });

  let tip = "";
  for (let x = 0; x < box.width && !tip.includes("MPI_Recv"); x++) {
    timeline.dispatchEvent(new PointerEvent("pointermove", at(x)));
    tip = document.getElementById("tip").textContent;
  }
  const [track] = data.tracks;
  const wildcards = describeSlice(track.slices.find(({ name }) => name === "MPI_Irecv"), track);

  const first = timeline.toDataURL();
  timeline.dispatchEvent(new WheelEvent("wheel", at(600, { deltaY: -500 })));
  const zoomed = timeline.toDataURL();
  timeline.dispatchEvent(new PointerEvent("pointermove", at(600, { buttons: 1, movementX: 50 })));
  const dragged = timeline.toDataURL();
  document.getElementById("zoom-all").click();

  const filled = (bar) => [...bar.children].reduce((sum, part) => sum + part.getBoundingClientRect().width, 0);
  const found = {
    title: document.title,
    foreign: all("img, [src], [href]").length,
    tip,
    wildcards,
    changes: { wheel: zoomed !== first, drag: dragged !== zoomed, whole: timeline.toDataURL() !== first },
    traffic: all("#traffic td[title]").map((cell) => cell.title),
    bars: all(".bar").map((bar) => Math.round((100 * filled(bar)) / bar.getBoundingClientRect().width)),
  };
  const result = Object.assign(document.createElement("script"), { id: "found", type: "text/plain" });
  result.textContent = JSON.stringify(found).replaceAll("<", "\\u003c");
  document.body.append(result);
}
