// Every ordered pair as a cell on one canvas, which stays quick at 500 systems.

const HEADER = 42;
const SMALLEST_CELL = 9;
const LARGEST_CELL = 64;
const ROOMY_CELL = 40;
const ROOMY_ROW = 26;
const WIDEST_NAME = 340;
const LINE_HEIGHT = 14;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

class HeatMap extends HTMLElement {
  connectedCallback() {
    Object.assign(this, JSON.parse(this.dataset.axes));
    this.cells = atob(this.dataset.cells);
    [this.canvas, this.cursor] = this.children;
    this.canvas.onpointermove = (event) => this.select(this.cellAt(event));
    this.canvas.onclick = (event) => this.select(this.cellAt(event)) && this.open();
    this.canvas.onkeydown = (event) => this.press(event);
    this.canvas.onpointerleave = this.canvas.onblur = (event) => {
      if (event.pointerType !== "touch") tip.hidden = this.cursor.hidden = true;
    };
    // Drawing measures the page, so it waits until the other parts are swapped in too.
    queueMicrotask(() => this.draw());
  }

  /** The position of the budget at which a pair settles. */
  code(row, column) {
    return row === column ? -1 : this.cells.charCodeAt(row * this.names.length + column);
  }

  draw() {
    const pen = this.canvas.getContext("2d");
    const style = getComputedStyle(this.canvas);
    const font = `${style.fontSize} ${style.fontFamily}`;
    pen.font = font;
    this.layOut(pen);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font, textBaseline: "middle", textAlign: "center" });
    if (this.wide < SMALLEST_CELL) this.drawPixels(pen);
    else this.drawCells(pen);
    this.drawLabels(pen, style.color, style.borderTopColor);
    this.selected = null;
    this.cursor.hidden = true;
  }

  /** Share the width between names and cells, and size the canvas, which also resets its pen. */
  layOut(pen) {
    const ranks = byId("heat-window")?.value.split(",").map(Number) ?? [1, this.names.length];
    [this.first, this.end] = [ranks[0] - 1, ranks[1]];
    const count = this.end - this.first;
    this.room = this.clientWidth;
    const widths = this.names
      .slice(this.first, this.end)
      .map((name) => pen.measureText(name).width);
    this.indent = pen.measureText(`${this.end}`).width + 8;
    const spare = Math.max(0.36 * this.room, this.room - count * ROOMY_CELL);
    // With no room for either every row or much of a name, ranks alone leave more for the cells.
    this.hasNames = spare > 160 || count * LINE_HEIGHT < this.room;
    const wanted = this.hasNames ? Math.min(Math.max(...widths, 70) + 12, WIDEST_NAME) : 4;
    this.left = Math.ceil(Math.min(wanted + this.indent, spare));
    this.wide = Math.min((this.room - this.left) / count, LARGEST_CELL);
    this.tall = Math.min(this.wide, Math.max(ROOMY_ROW, (8 * ROOMY_ROW) / count));
    const [width, height] = [this.left + count * this.wide, HEADER + count * this.tall + 4];
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
  }

  /** The left and top of a cell, on whole device pixels so that no seams show. */
  corner(row, column) {
    const spot = [
      this.left + (column - this.first) * this.wide,
      HEADER + (row - this.first) * this.tall,
    ];
    return spot.map((at) => Math.round(at * devicePixelRatio) / devicePixelRatio);
  }

  /** For each code, the colours of its swatch in the legend. */
  colours() {
    const swatches = [...this.parentNode.querySelectorAll(".shades span")].map((swatch) => {
      const { backgroundColor, color } = getComputedStyle(swatch);
      return { fill: backgroundColor, ink: color };
    });
    return this.shades.map((shade) => swatches[shade]).filter(Boolean);
  }

  drawCells(pen) {
    const [colours, texts] = [this.colours(), [...this.budgets, "–", "n/a"]];
    for (let row = this.first; row < this.end; row++) {
      for (let column = this.first; column < this.end; column++) {
        const code = this.code(row, column);
        if (code < 0) continue;
        const [x, y] = this.corner(row, column);
        const [right, bottom] = this.corner(row + 1, column + 1);
        pen.fillStyle = colours[code].fill;
        pen.fillRect(x, y, right - x - 1, bottom - y - 1);
        if (this.wide < 24) continue;
        pen.fillStyle = colours[code].ink;
        pen.fillText(texts[code], (x + right) / 2, (y + bottom) / 2, this.wide - 4);
      }
    }
  }

  /** Small cells are many, so each is a pixel of one image, which is then stretched. */
  drawPixels(pen) {
    const { first, end } = this;
    const count = end - first;
    const rgba = this.colours().flatMap(({ fill }) => [...fill.match(/\d+/g), 255]);
    const palette = new Uint32Array(Uint8Array.from(rgba).buffer);
    const image = new ImageData(count, count);
    const pixels = new Uint32Array(image.data.buffer);
    for (let row = first, i = 0; row < end; row++) {
      for (let column = first; column < end; column++, i++) {
        if (row !== column) pixels[i] = palette[this.code(row, column)];
      }
    }
    const small = new OffscreenCanvas(count, count);
    small.getContext("2d").putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(small, this.left, HEADER, count * this.wide, count * this.tall);
  }

  drawLabels(pen, ink, soft) {
    const every = (cells) => [1, 2, 5, 10, 20, 50].find((k) => k >= cells) ?? 100;
    const [rows, columns] = [every((LINE_HEIGHT - 2) / this.tall), every(this.indent / this.wide)];
    for (let i = this.first; i < this.end; i++) {
      const [x, y] = this.corner(i + 0.5, i + 0.5);
      Object.assign(pen, { fillStyle: soft, textAlign: "center" });
      const fits = x + this.indent / 2 - 4 <= this.room;
      if ((i - this.first) % columns === 0 && fits) pen.fillText(i + 1, x, HEADER - 10);
      if ((i - this.first) % rows) continue;
      if (rows > 1) pen.fillRect(this.left - 5, y - 0.5, 4, 1);
      pen.textAlign = "right";
      pen.fillText(i + 1, this.indent - 8, y);
      Object.assign(pen, { fillStyle: ink, textAlign: "left" });
      if (!this.hasNames) continue;
      const most = Math.max(1, Math.floor(this.tall / (LINE_HEIGHT + 3)));
      wrap(pen, this.names[i], this.left - this.indent - 10, most).forEach(
        (line, k, { length }) => {
          pen.fillText(line, this.indent, y + (k - (length - 1) / 2) * LINE_HEIGHT);
        },
      );
    }
    Object.assign(pen, { fillStyle: soft, textAlign: "left" });
    pen.fillText("Tested ↓", 0, 8);
    pen.fillText("Baseline, by rank →", Math.max(this.left, 70), 8);
  }

  cellAt({ offsetX, offsetY }) {
    const cell = [(offsetY - HEADER) / this.tall, (offsetX - this.left) / this.wide].map(
      (at) => Math.floor(at) + this.first,
    );
    return cell.every((i) => i >= this.first && i < this.end) ? cell : null;
  }

  /** Mark a cell and say what it holds. True if it is a pair with a detail to open. */
  select(cell) {
    this.selected = cell;
    tip.hidden = this.cursor.hidden = !cell;
    if (!cell) return false;
    const [x, y] = this.corner(...cell);
    const [left, top, width, height] = [x, y, this.wide, this.tall].map((length) => `${length}px`);
    Object.assign(this.cursor.style, { left, top, width, height });
    const [tested, baseline] = cell.map((i) => `${i + 1}. ${this.names[i]} (${this.scores[i]})`);
    const code = this.code(...cell);
    const { right, bottom } = this.cursor.getBoundingClientRect();
    const text = code < 0 ? tested : `${this.readings[code]}\n${tested}\nagainst ${baseline}`;
    showTip(text, right - 8, bottom - 10, this);
    return code >= 0 && code <= this.budgets.length;
  }

  press(event) {
    const move = MOVES[event.key];
    if (event.key === "Enter" && this.select(this.selected)) this.open();
    else if (move) {
      const stride = event.shiftKey ? 10 : 1;
      const step = (i, axis) =>
        Math.min(Math.max(i + stride * move[axis], this.first), this.end - 1);
      this.select(this.selected?.map(step) ?? [this.first, this.first + 1]);
      this.cursor.scrollIntoView({ block: "nearest" });
      this.select(this.selected);
    } else return;
    event.preventDefault();
  }

  open() {
    if (!this.dataset.href) return;
    const url = new URL(this.dataset.href, location);
    url.searchParams.set("tested", this.names[this.selected[0]]);
    url.searchParams.set("baseline", this.names[this.selected[1]]);
    this.dispatchEvent(new CustomEvent("open-pair", { bubbles: true, detail: url }));
  }
}

/** A name on up to `most` lines, broken between its words. */
function wrap(pen, name, width, most) {
  const lines = [""];
  for (const word of name.split(/(?<=[ _/-])/)) {
    const isFull = lines.at(-1) && pen.measureText(lines.at(-1) + word.trim()).width > width;
    if (isFull && lines.length < most) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines.map((line) => shorten(pen, line.trim(), width));
}

/** Cut the middle out of a name, since names in one table tend to differ at both ends. */
function shorten(pen, name, width) {
  const letters = [...name];
  let text = name;
  for (
    let half = Math.min(letters.length >> 1, 40);
    half && pen.measureText(text).width > width;
    half--
  ) {
    text = `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
  }
  return text;
}

customElements.define("heat-map", HeatMap);
const redraw = () => document.querySelector("heat-map")?.draw();
on("change", "#heat-window", redraw);
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
