// The panels of text: the heading, the selector's reason, the facts, and the details of what was clicked.

const RECENT_SECONDS = 2;

function showHeading({ mission, goal, selector, backend, seed, scene_seconds }) {
  document.title = legible(`${mission} · errandry`);
  setText(byId("mission"), mission);
  const scene = scene_seconds && `shown every ${scene_seconds} s`;
  const parts = Object.entries({ goal, selector, backend, seed, scene }).filter(([, value]) => value != null);
  setText(byId("about"), parts.map((part) => part.join(": ")).join("\u2003·\u2003"));
}

function showState({ status, reason }) {
  const text = reason ? `${status}: ${reason}` : status;
  setText(withStatus(byId("state"), status), text);
  byId("state").title = legible(text);
}

const heading = (text, status) => withStatus(element("h3", "", text), status);
const paragraphs = (className, text) => (text ? [element("p", className, text)] : []);

/** A line of a mission file, if there is one, with its neighbours. */
function excerpt(sources, { file, line }) {
  if (!file || !line) return [];
  const first = Math.max(1, line - 1);
  const rows = (sources[file]?.split(/\r?\n/) ?? []).slice(first - 1, line + 1).map((text, offset) => {
    const number = first + offset;
    return element("div", number === line ? "marked" : "", element("span", "note", number), element("span", "", text));
  });
  return [element("div", "source", element("div", "place", `${file.split(/[\\/]/).pop()}:${line}`), ...rows)];
}

class ChoiceView {
  constructor(history) {
    this.history = history;
  }

  show(frame) {
    const call = this.history.latestCall.at(frame);
    const outcome = call ? outcomeAt(call, frame) : "none";
    if (call === this.call && outcome === this.outcome) return;
    Object.assign(this, { call, outcome });
    if (!call) return byId("choice").replaceChildren(...paragraphs("note", "No skill has started."));
    byId("choice").replaceChildren(
      heading(callText(call), outcome),
      ...paragraphs("", call.why || "the tree calls it"),
      ...excerpt(this.history.header.sources, call),
    );
  }
}

/** The facts that hold. Those of the latest change, and of just before it, come first and are highlighted. */
class FactsView {
  chips = new Map();

  constructor(history) {
    this.history = history;
  }

  show(frame) {
    const { facts, factsChanged } = this.history;
    const version = factsChanged.count(frame);
    if (version === this.version) return;
    this.version = version;
    const since = factsChanged.at(frame) - RECENT_SECONDS;
    for (const [fact, track] of facts) {
      if (!this.chips.has(fact)) this.chips.set(fact, byId("facts").appendChild(element("span", "", fact)));
      if (track.at(frame)?.text) setText(this.chips.get(fact), track.at(frame).text);
      const className = `fact ${this.standing(track.at(frame) ?? {}, since)}`;
      if (this.chips.get(fact).className !== className) this.chips.get(fact).className = className;
    }
  }

  standing({ holds, time }, since) {
    if (time >= since) return holds ? "gained" : "lost";
    if (!holds) return "absent";
    return time === undefined ? "initial" : "";
  }
}

class Inspector {
  constructor(history) {
    this.history = history;
    byId("close").onclick = () => (byId("inspector").hidden = true);
  }

  showNode(node) {
    this.open(node, heading(node.name), ...paragraphs("note", node.kind), ...paragraphs("", node.detail));
  }

  showFailure(failure) {
    const node = this.history.nodes.get(failure.node);
    this.open(
      failure.line ? failure : (node ?? {}),
      heading(node?.name ?? "mission", "failed"),
      ...paragraphs("note", `failed at ${seconds(failure.time)}`),
      ...paragraphs("condition", failure.reason),
      ...paragraphs("note", node?.detail),
    );
  }

  showCall(call) {
    const until = call.outcome === "running" ? "" : ` to ${seconds(call.end)}`;
    this.open(
      call.line ? call : (this.history.nodes.get(call.node) ?? {}),
      heading(callText(call), call.outcome),
      ...paragraphs("note", `${call.outcome}, from ${seconds(call.start)}${until}`),
      ...paragraphs(isSetback(call.outcome) ? "condition" : "", call.reason),
      ...paragraphs("note", call.why),
    );
  }

  open(place, ...parts) {
    byId("details").replaceChildren(...parts, ...excerpt(this.history.header.sources, place));
    byId("inspector").hidden = false;
  }
}
