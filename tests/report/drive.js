// Uses the report as a reader would, and leaves what it saw in the page.
addEventListener("load", () => {
  const table = document.getElementById("edge-table");
  const rows = (root = table) => [...root.querySelectorAll("tbody tr")].map((row) => [...row.cells].map((cell) => cell.textContent));
  const click = (text) => [...table.querySelectorAll("button")].find((button) => button.textContent === text).click();
  const type = (text) => {
    table.querySelector("input").value = text;
    table.querySelector("input").dispatchEvent(new Event("input"));
  };
  const seen = { opening: rows(), count: table.querySelector("output").value };
  click("Next");
  seen.next = rows();
  click("Refitted J");
  seen.ascending = rows();
  click("Refitted J");
  seen.descending = rows();
  type("ZELLE-Ä");
  seen.searched = rows();
  type("no such unit");
  seen.nothing = table.querySelector("output").value;

  const image = document.querySelector("#figure-network img");
  const svg = document.querySelector(".explorer");
  const { size, places } = JSON.parse(document.getElementById("overlay").textContent);
  const box = image.getBoundingClientRect();
  const [x, y] = places[0].map((value) => value / size[0]);
  svg.dispatchEvent(new PointerEvent("click", { clientX: box.left + x * box.width, clientY: box.top + y * box.width }));
  seen.clicked = rows();
  seen.highlighted = svg.querySelectorAll("path").length;
  const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
  canvas.drawImage(image, 0, 0);
  seen.underPointer = [...canvas.getImageData(x * image.naturalWidth, y * image.naturalWidth, 1, 1).data];

  seen.excluded = rows(document.getElementById("excluded-table"));
  seen.images = [...document.images].map((each) => each.naturalWidth);
  seen.injected = document.querySelectorAll("s, u, i, [onerror]").length;
  seen.overflow = document.documentElement.scrollWidth - innerWidth;
  seen.contents = [...document.querySelectorAll("nav a")].map((link) => link.textContent);
  seen.title = document.title;
  seen.errors = errors;
  document.body.textContent = `SEEN${encodeURIComponent(JSON.stringify(seen))}SEEN`;
});
