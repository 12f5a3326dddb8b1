// Lays one unit's edges over the picture of the network.
{
  const { size, names, places, ends, bends, weights } = JSON.parse(document.getElementById("overlay").textContent);
  const svg = document.querySelector(".explorer");
  const REACH = 30, MOST_LABELS = 12;
  const largest = weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0.001);
  let kept = null, current = null;
  svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);

  function shape(tag, attributes, text = "") {
    const made = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.textContent = text;
  }

  function highlight(unit) {
    if (unit === current) return;
    current = unit;
    svg.replaceChildren();
    if (unit === null) return;
    const pixel = size[0] / svg.clientWidth;
    const edges = [...ends.keys()].filter((edge) => ends[edge].includes(unit));
    const neighbours = new Set(edges.toReversed().map((edge) => ends[edge].find((end) => end !== unit)));
    shape("rect", { width: "100%", height: "100%" });
    for (const edge of edges) {
      const [from, to] = ends[edge].map((end) => places[end]);
      shape("path", {
        d: `M${from} Q${bends[edge]} ${to}`,
        class: weights[edge] > 0 ? "positive" : "negative",
        "stroke-width": pixel * (1 + (3 * Math.abs(weights[edge])) / largest),
      });
    }
    for (const each of [...neighbours, unit]) {
      shape("circle", { cx: places[each][0], cy: places[each][1], r: pixel * (each === unit ? 6.5 : 4) });
    }
    const label = (each, text, weight) => {
      const [x, y] = places[each];
      const anchor = x < 0.2 * size[0] ? "start" : x > 0.7 * size[0] ? "end" : "middle";
      const style = `font: ${weight} ${13 * pixel}px sans-serif; text-anchor: ${anchor}; stroke-width: ${4 * pixel}px`;
      shape("text", { x, y: y + (y < 30 * pixel ? 20 : -10) * pixel, style }, text);
    };
    // Strongest first, and none on top of another.
    const labelled = [unit];
    const clash = (a, b) => Math.abs(a[0] - b[0]) < 60 * pixel && Math.abs(a[1] - b[1]) < 14 * pixel;
    for (const each of neighbours) {
      if (labelled.length > MOST_LABELS || labelled.some((other) => clash(places[each], places[other]))) continue;
      labelled.push(each);
      label(each, names[each], 400);
    }
    label(unit, `${names[unit]} · ${edges.length} edge${edges.length === 1 ? "" : "s"}`, 700);
  }

  function unitAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const distances = places.map((place) => Math.hypot(place[0] - x, place[1] - y));
    const least = Math.min(...distances);
    return least < REACH ? distances.indexOf(least) : null;
  }

  svg.onpointermove = (event) => highlight(unitAt(event) ?? kept);
  svg.onpointerleave = () => highlight(kept);
  svg.onclick = (event) => {
    kept = unitAt(event) === kept ? null : unitAt(event);
    highlight(kept);
    tables["edge-table"]?.find(kept === null ? "" : `"${names[kept]}"`);
  };
}
