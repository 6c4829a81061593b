// The tree, one row to a node, with an achieve node's latest calls and remaining plan under it.

const KIND_SIGNS = {
  sequence: "→", fallback: "?", priority: "!", parallel: "⇉", decorator: "◇", achieve: "◎", skill: "■", check: "○",
};
const OUTCOME_SIGNS = { running: "▸", succeeded: "✓", failed: "✗", refused: "✗", halted: "–" };
const MOST_CALLS = 8;
const MOST_PLANNED = 6;

function treeRow(className, depth, sign, label) {
  const row = element("div", `row ${className}`, element("span", "sign", sign), element("span", "label", label));
  row.style.setProperty("--depth", depth);
  row.title = legible(label);
  return row;
}

function pressable(row, action) {
  row.tabIndex = 0;
  row.onclick = action;
  row.onkeydown = (event) => event.key === "Enter" && event.target === row && action();
}

function reasonButton(reason, action) {
  const button = element("button", "reason", reason || "failed");
  button.onclick = (event) => {
    event.stopPropagation();
    action();
  };
  return button;
}

class TreeView {
  items = [];
  onNode = () => {};

  constructor(history, inspector) {
    Object.assign(this, { history, inspector });
    for (const node of history.nodes.values()) this.addItem(node);
  }

  addItem(node) {
    const row = withStatus(treeRow("node", node.depth, KIND_SIGNS[node.kind] ?? "•", node.name));
    const item = { node, row, chosen: node.kind === "achieve" ? element("div", "chosen") : null };
    row.dataset.id = node.id;
    pressable(row, () => {
      if (item.failure) this.inspector.showFailure(item.failure);
      else this.inspector.showNode(node);
      this.onNode(node.id);
    });
    byId("tree").append(row, item.chosen ?? "");
    this.items.push(item);
  }

  show(frame) {
    for (const item of this.items) {
      this.showStatus(item, frame);
      if (item.chosen) this.showChosen(item, frame);
    }
    this.reveal(this.history.latestNode.at(frame), this.history.latestCall.at(frame));
  }

  showStatus(item, frame) {
    const status = item.node.status.at(frame);
    const failure = status === "failed" ? item.node.failure.at(frame) : undefined;
    if (status !== item.status) withStatus(item.row, status);
    if (failure !== item.failure) {
      item.row.querySelector(".reason")?.remove();
      if (failure) item.row.append(reasonButton(failure.reason, () => this.inspector.showFailure(failure)));
    }
    item.status = status;
    item.failure = failure;
  }

  showChosen(item, frame) {
    const { calls, depth } = item.node;
    const count = calls.count(frame);
    const latest = calls.values[count - 1];
    const version = latest && `${count} ${outcomeAt(latest, frame)} ${item.status}`;
    if (version === item.version) return;
    item.version = version;
    const earlier = Math.max(0, count - MOST_CALLS);
    const plan = latest && item.status === "running" ? latest.plan : [];
    const rest = (number, word) => (number > 0 ? [treeRow("planned", depth + 1, "⋮", `${number} ${word}`)] : []);
    item.chosen.replaceChildren(
      ...rest(earlier, "earlier"),
      ...calls.values.slice(earlier, count).map((call) => this.callRow(call, depth + 1, frame)),
      ...plan.slice(0, MOST_PLANNED).map((step) => treeRow("planned", depth + 1, "·", step)),
      ...rest(plan.length - MOST_PLANNED, "more"),
    );
  }

  callRow(call, depth, frame) {
    const outcome = outcomeAt(call, frame);
    const row = withStatus(treeRow("call", depth, OUTCOME_SIGNS[outcome], callText(call)), outcome);
    const inspect = () => this.inspector.showCall(call);
    pressable(row, inspect);
    if (isSetback(outcome)) row.append(reasonButton(call.reason, inspect));
    return row;
  }

  /** Scroll to where the action is when it moves on, and otherwise leave the scrolling to the reader. */
  reveal(node, call) {
    if (node === this.revealed?.node && call === this.revealed?.call) return;
    this.revealed = { node, call };
    const item = this.items.find((each) => each.node === node);
    if (!item) return;
    const row = item.chosen?.querySelector('[data-status="running"]') ?? item.row;
    const [inner, outer] = [row, byId("tree")].map((each) => each.getBoundingClientRect());
    const [above, below] = [inner.top - outer.top, inner.bottom - outer.bottom];
    byId("tree").scrollTop += Math.min(above, Math.max(0, below + 2 * inner.height));
  }

  markBreakpoints(breakpoints, pausedAt) {
    for (const { node, row } of this.items) {
      row.classList.toggle("breakpoint", breakpoints.has(node.id));
      row.classList.toggle("held", node.id === pausedAt);
    }
  }
}
