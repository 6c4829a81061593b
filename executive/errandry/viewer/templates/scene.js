// The scene from above. Drawing is in metres, with y up; the robot's beliefs are drawn in the frame it started in.

const LAYER_COLOURS = { map: "#3b82c4", lidar: "#e5484d", "true path": "#15935a", "estimated path": "#7c3aed" };
const MAP_TINTS = new Uint32Array(Uint8Array.of(23, 78, 140, 255, 0, 0, 0, 0, 59, 130, 196, 34).buffer);
const SCENE_MARGIN = 22;

/** Decode a map, and give its occupied, unknown and free cells each their tint. */
async function tintedMap(png) {
  const bytes = Uint8Array.from(atob(png), (each) => each.charCodeAt(0));
  const grey = await createImageBitmap(new Blob([bytes], { type: "image/png" }));
  const pen = new OffscreenCanvas(grey.width, grey.height).getContext("2d", { willReadFrequently: true });
  pen.drawImage(grey, 0, 0);
  const image = pen.getImageData(0, 0, grey.width, grey.height);
  const cells = new Uint32Array(image.data.buffer);
  for (let at = 0; at < cells.length; at++) cells[at] = MAP_TINTS[(image.data[4 * at] + 64) >> 7];
  pen.putImageData(image, 0, 0);
  return pen.canvas;
}

class SceneView {
  canvas = byId("scene");
  pen = this.canvas.getContext("2d");
  bounds = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  measured = new Map();
  switches = new Map();
  camera = { zoom: 1, x: 0, y: 0 };
  size = { width: 0, height: 0 };

  constructor(history, redraw) {
    Object.assign(this, { history, redraw });
    for (const shape of history.header.scenery ?? []) this.include(shape);
    for (const [name, colour] of Object.entries(LAYER_COLOURS)) this.addSwitch(name, colour);
    new ResizeObserver(([{ contentRect }]) => this.resize(contentRect)).observe(this.canvas);
    this.canvas.addEventListener("wheel", (event) => this.zoom(event), { passive: false });
    this.canvas.ondblclick = () => this.look(1, 0, 0);
    onDrag(this.canvas, ({ movementX, movementY }) => {
      this.look(this.camera.zoom, this.camera.x + movementX, this.camera.y + movementY);
    });
  }

  addSwitch(name, colour) {
    const box = Object.assign(element("input", ""), { type: "checkbox", checked: true, onchange: this.redraw });
    box.style.accentColor = colour;
    byId("layers").append(element("label", "", box, name));
    this.switches.set(name, box);
  }

  resize(size) {
    this.size = size;
    this.canvas.width = size.width * devicePixelRatio;
    this.canvas.height = size.height * devicePixelRatio;
    this.show(this.frame);
  }

  look(zoom, x, y) {
    this.camera = { zoom, x, y };
    this.redraw();
  }

  zoom(event) {
    event.preventDefault();
    const zoom = clamp(this.camera.zoom * Math.exp(-event.deltaY / 500), 0.5, 40);
    const about = (pointer, shift) => pointer + ((shift - pointer) * zoom) / this.camera.zoom;
    const [x, y] = [event.offsetX - this.size.width / 2, event.offsetY - this.size.height / 2];
    this.look(zoom, about(x, this.camera.x), about(y, this.camera.y));
  }

  include([x, y, yaw, length, width]) {
    const [cos, sin] = [Math.abs(Math.cos(yaw)), Math.abs(Math.sin(yaw))];
    const [across, up] = [(length * cos + width * sin) / 2, (length * sin + width * cos) / 2];
    const { left, right, bottom, top } = this.bounds;
    this.bounds = {
      left: Math.min(left, x - across),
      right: Math.max(right, x + across),
      bottom: Math.min(bottom, y - up),
      top: Math.max(top, y + up),
    };
  }

  /** Take in new frames: widen the view to hold every figure, and offer the layers that have something to show. */
  grow() {
    const { figures, belief, truePath, estimatedPath } = this.history;
    for (const track of figures.values()) {
      for (const shape of track.values.slice(this.measured.get(track))) if (shape) this.include(shape);
      this.measured.set(track, track.values.length);
    }
    const tracks = { map: belief.map, lidar: belief.scan, "true path": truePath, "estimated path": estimatedPath };
    for (const [name, box] of this.switches) box.parentElement.hidden = !tracks[name].last;
    byId("stage").hidden = this.bounds.left === Infinity;
  }

  show(frame) {
    this.frame = frame;
    if (this.size.height <= 2 * SCENE_MARGIN) return;
    const { header, belief, figures, truePath, estimatedPath } = this.history;
    const present = [...figures].map(([name, track]) => [name, track.at(frame)]).filter(([, shape]) => shape);
    this.aim();
    for (const shape of header.scenery ?? []) this.drawShape(shape);
    this.drawLayer("map", header.origin, () => this.drawMap(belief.map.at(frame)));
    this.drawLayer("lidar", header.origin, () => this.drawScan(belief.scan.at(frame)));
    this.drawLayer("true path", null, () => this.drawPath(truePath, frame, 3, []));
    this.drawLayer("estimated path", header.origin, () => this.drawPath(estimatedPath, frame, 1.6, [5, 4]));
    for (const [name, shape] of present) this.drawFigure(name, shape);
    this.drawLayer("estimated path", header.origin, () => this.drawEstimate(belief.pose.at(frame)));
    this.annotate(present);
  }

  aim() {
    const { pen, camera, size: { width, height }, bounds: { left, right, bottom, top } } = this;
    const fit = (pixels, metres) => (pixels - 2 * SCENE_MARGIN) / Math.max(metres, 0.5);
    this.scale = camera.zoom * Math.min(fit(width, right - left), fit(height, top - bottom));
    this.pixel = 1 / this.scale;
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(width / 2 + camera.x, height / 2 + camera.y);
    pen.scale(this.scale, -this.scale);
    pen.translate(-(left + right) / 2, -(bottom + top) / 2);
    pen.lineJoin = "round";
  }

  within([x, y, yaw], draw) {
    this.pen.save();
    this.pen.translate(x, y);
    this.pen.rotate(yaw);
    draw();
    this.pen.restore();
  }

  drawLayer(name, origin, draw) {
    this.pen.fillStyle = this.pen.strokeStyle = LAYER_COLOURS[name];
    if (this.switches.get(name).checked) this.within(origin ?? [0, 0, 0], draw);
  }

  stroke(pixels, colour = this.pen.strokeStyle) {
    this.pen.lineWidth = pixels * this.pixel;
    this.pen.strokeStyle = colour;
    this.pen.stroke();
  }

  /** Fill a shape, at least `least` pixels long, and leave its outline as the current path. */
  drawShape(shape, least = 0) {
    const { pen } = this;
    const [, , , length, width, colour, round] = shape;
    const growth = Math.max(1, (least * this.pixel) / Math.max(length, width));
    const [along, across] = [length * growth, width * growth];
    this.within(shape, () => {
      pen.beginPath();
      if (round) pen.ellipse(0, 0, along / 2, across / 2, 0, 0, 2 * Math.PI);
      else pen.rect(-along / 2, -across / 2, along, across);
      pen.fillStyle = colour;
      pen.fill();
    });
  }

  drawFigure(name, shape) {
    this.drawShape(shape, 8);
    this.stroke(1, "#1b2434");
    if (name !== "robot") return;
    const reach = Math.min(shape[3], shape[4]) * 0.3;
    this.within(shape, () => {
      this.trace([[-reach / 3, reach], [reach, 0], [-reach / 3, -reach]]);
      this.stroke(2, "#fff");
    });
  }

  trace(points) {
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
  }

  drawPath(path, frame, pixels, dashes) {
    this.trace(path.values.slice(0, path.count(frame)));
    this.pen.setLineDash(dashes.map((each) => each * this.pixel));
    this.stroke(pixels);
  }

  drawEstimate(pose) {
    if (!pose) return;
    this.pen.beginPath();
    this.pen.arc(pose[0], pose[1], 2.5 * this.pixel, 0, 2 * Math.PI);
    this.pen.fill();
  }

  drawScan(scan) {
    if (!scan) return;
    const { pen, pixel } = this;
    const ranges = scan.ranges.map((range) => Math.min(range ?? scan.reach, scan.reach));
    const ends = ranges.map((range, beam) => {
      const angle = scan.first + beam * scan.step;
      return [(range / 100) * Math.cos(angle), (range / 100) * Math.sin(angle)];
    });
    this.within(scan.pose, () => {
      for (const [x, y] of ends.filter((_, beam) => ranges[beam] < scan.reach)) {
        pen.fillRect(x - 1.3 * pixel, y - 1.3 * pixel, 2.6 * pixel, 2.6 * pixel);
      }
      this.trace([[0, 0], ...ends]);
      pen.globalAlpha = 0.09;
      pen.fill();
    });
  }

  /** Maps are decoded one at a time, off the frame; the one before stands in until then. */
  drawMap(map) {
    if (!map) return;
    if (map !== this.decoded?.map && !this.decoding) this.decode(map);
    if (!this.decoded?.image) return;
    const { image, map: { x, y, cell } } = this.decoded;
    this.pen.transform(cell, 0, 0, -cell, x, y + image.height * cell);
    this.pen.drawImage(image, 0, 0);
  }

  async decode(map) {
    this.decoding = true;
    this.decoded = { map, image: await tintedMap(map.png).catch(() => null) };
    this.decoding = false;
    this.redraw();
  }

  /** Draw, in pixels, the scale and the names of the figures that have room for one. */
  annotate(figures) {
    const { pen } = this;
    const toCanvas = pen.getTransform();
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(pen, { font: "600 11px sans-serif", fillStyle: "#1b2434", strokeStyle: "#fff", lineWidth: 3 });
    const metres = roundNumber(40 * this.pixel);
    pen.fillRect(12, this.size.height - 10, metres * this.scale, 2);
    this.write(`${metres} m`, 17 + metres * this.scale, this.size.height - 5);
    pen.textAlign = "center";
    const taken = [];
    for (const [name, [x, y, , length, width]] of figures) {
      const centre = toCanvas.transformPoint({ x, y });
      const above = Math.max(4, (Math.min(length, width) * this.scale) / 2) + 6;
      const spot = { x: centre.x / devicePixelRatio, y: centre.y / devicePixelRatio - above };
      spot.half = pen.measureText(name).width / 2 + 2;
      const overlaps = (each) => Math.abs(each.x - spot.x) < each.half + spot.half && Math.abs(each.y - spot.y) < 13;
      if (taken.some(overlaps)) continue;
      taken.push(spot);
      this.write(legible(name), spot.x, spot.y);
    }
  }

  write(text, x, y) {
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }
}
