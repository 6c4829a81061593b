// The journal, indexed so that the state at any frame is a binary search away.

/** How many of the sorted `numbers` are at most `limit`. */
function countUpTo(numbers, limit) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A value that changes at some frames. */
class Track {
  frames = [];
  values = [];

  set(frame, value) {
    this.frames.push(frame);
    this.values.push(value);
  }

  count(frame) {
    return countUpTo(this.frames, frame);
  }

  at(frame) {
    return this.values[this.count(frame) - 1];
  }

  get last() {
    return this.values.at(-1);
  }
}

function trackOf(tracks, name) {
  if (!tracks.has(name)) tracks.set(name, new Track());
  return tracks.get(name);
}

function extendPath(path, frame, [x, y]) {
  if (!path.last || Math.hypot(x - path.last[0], y - path.last[1]) > 0.03) path.set(frame, [x, y]);
}

const isSetback = (outcome) => outcome === "failed" || outcome === "refused";

/** Frame 0 is the start, before anything in the journal. */
class RunHistory {
  times = [0];
  events = [0];
  nodes = new Map();
  statusCount = 0;
  calls = new Map();
  failures = [];
  facts = new Map();
  figures = new Map();
  belief = { pose: new Track(), scan: new Track(), map: new Track() };
  truePath = new Track();
  estimatedPath = new Track();
  latestCall = new Track();
  latestNode = new Track();
  factsChanged = new Track();
  state = new Track();

  constructor(header) {
    this.header = header;
    this.plant(header.tree, 0);
    for (const fact of header.facts) trackOf(this.facts, fact).set(0, { holds: true });
    this.state.set(0, { status: "running" });
  }

  get lastFrame() {
    return this.times.length - 1;
  }

  get duration() {
    return this.times.at(-1);
  }

  frameAt(time) {
    return countUpTo(this.times, time) - 1;
  }

  plant(described, depth) {
    const node = { ...described, depth, status: new Track(), failure: new Track(), calls: new Track() };
    this.nodes.set(node.id, node);
    node.children = described.children.map((child) => this.plant(child, depth + 1));
    return node;
  }

  add(entry) {
    const time = Math.max(entry.t, this.duration);
    const frame = this.times.push(time) - 1;
    for (const [id, status] of entry.nodes ?? []) this.addStatus(frame, this.nodes.get(id), status);
    for (const failure of entry.failures ?? []) this.addFailure({ ...failure, frame, time });
    for (const call of entry.calls ?? []) this.addCall(frame, call);
    this.addFacts(frame, time, entry.true ?? [], entry.false ?? []);
    this.addValues(frame, time, entry.values ?? {}, entry.orders ?? []);
    this.addPoses(frame, entry.figures ?? {}, entry.belief ?? {});
    if (entry.state || entry.result) this.state.set(frame, entry.result ?? { status: entry.state });
    if (["nodes", "failures", "calls", "result"].some((key) => key in entry)) this.events.push(frame);
  }

  addStatus(frame, node, status) {
    if (!node) return;
    if (status === "running" && !node.children.length) this.latestNode.set(frame, node);
    if (node.status.last !== "running") this.clearBelow(frame, node, node.order);
    node.status.set(frame, status);
    node.order = this.statusCount++;
  }

  /** Children are told of before their parent, so only those older than its last ending belong to its last run. */
  clearBelow(frame, node, ending) {
    for (const child of node.children.filter((each) => each.status.last && each.order < ending)) {
      child.status.set(frame, null);
      this.clearBelow(frame, child, ending);
    }
  }

  addFailure(failure) {
    this.failures.push(failure);
    this.nodes.get(failure.node)?.failure.set(failure.frame, failure);
  }

  addCall(frame, told) {
    const node = this.nodes.get(told.node);
    if (!this.calls.has(told.n)) {
      const call = { startFrame: frame, endFrame: Infinity, plan: node?.calls.last?.plan.slice(1) ?? [] };
      this.calls.set(told.n, call);
      this.latestCall.set(frame, call);
      node?.calls.set(frame, call);
    }
    const ended = told.outcome !== "running";
    Object.assign(this.calls.get(told.n), told, ended ? { endFrame: frame } : {});
    // A leaf's own status comes a frame after its call's.
    if (ended && node?.kind === "skill" && node.status.last === "running") {
      this.addStatus(frame, node, isSetback(told.outcome) ? "failed" : told.outcome);
    }
  }

  addFacts(frame, time, gained, lost) {
    for (const fact of gained) trackOf(this.facts, fact).set(frame, { holds: true, time });
    for (const fact of lost) trackOf(this.facts, fact).set(frame, { holds: false, time });
    if (gained.length || lost.length) this.factsChanged.set(frame, time);
  }

  /** Quantities and open orders are shown among the facts, with a text that changes. */
  addValues(frame, time, values, orders) {
    const show = (name, holds, text) => {
      trackOf(this.facts, name).set(frame, { holds, time, text: `${name}${text}` });
      this.factsChanged.set(frame, time);
    };
    for (const [name, value] of Object.entries(values)) show(name, value !== null, ` == ${+value?.toPrecision(6)}`);
    for (const { id, goal, outcome, late } of orders) {
      show(`order ${id}`, outcome === "open", `, ${goal}: ${outcome}${late ? ", late" : ""}`);
    }
  }

  addPoses(frame, figures, { pose, scan, map }) {
    for (const [name, shape] of Object.entries(figures)) trackOf(this.figures, name).set(frame, shape);
    if (figures.robot) extendPath(this.truePath, frame, figures.robot);
    if (pose) {
      this.belief.pose.set(frame, pose);
      extendPath(this.estimatedPath, frame, pose);
    }
    if (scan && this.belief.pose.last) this.belief.scan.set(frame, { ...scan, pose: this.belief.pose.last });
    if (map) this.belief.map.set(frame, map);
  }
}

const outcomeAt = (call, frame) => (frame < call.endFrame ? "running" : call.outcome);
