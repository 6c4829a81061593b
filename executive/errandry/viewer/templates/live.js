// Following a run on the server that gave out the page, and controlling it.

const CONTROL_STATES = {
  pause: ["running"], resume: ["paused"], step: ["running", "paused"], stop: ["running", "paused"],
};

class LiveLink {
  token = new URLSearchParams(location.search).get("token");
  reader = Math.random().toString(36).slice(2);
  received = 0;
  breakpoints = new Set();

  constructor() {
    for (const control of Object.keys(CONTROL_STATES)) {
      byId(control).onclick = () => {
        this.viewer?.player.follow();
        this.ask("POST", control);
      };
    }
    this.showControls(true);
  }

  /** Gives the reply's text, or null if the server has gone. */
  async ask(method, route, query = {}) {
    try {
      const reply = await fetch(`/${route}?${new URLSearchParams({ ...query, token: this.token })}`, { method });
      return reply.ok ? await reply.text() : null;
    } catch {
      return null;
    }
  }

  /** The server paces this loop, since browsers slow the timers of a hidden tab. */
  async follow() {
    while (!this.over) {
      const reply = await this.ask("GET", "journal", { reader: this.reader, since: this.received });
      this.take(reply ? JSON.parse(reply) : { entries: [], run: { state: "disconnected", over: true } });
    }
    this.showControls(false);
  }

  take({ entries, run }) {
    this.received += entries.length;
    this.over = run.over;
    this.breakpoints = new Set(run.breakpoints);
    for (const [control, states] of Object.entries(CONTROL_STATES)) byId(control).disabled = !states.includes(run.state);
    if (!this.viewer && entries.length) this.start(entries.shift());
    if (!this.viewer) return showState({ status: run.state });
    this.viewer.liveState = run.over && run.state !== "disconnected" ? null : { status: run.state };
    this.viewer.tree.markBreakpoints(this.breakpoints, run.pausedAt);
    this.viewer.add(entries, run.over);
  }

  start(header) {
    this.viewer = new Viewer(header);
    this.viewer.player.follow();
    this.viewer.tree.onNode = (node) => {
      if (!this.over) this.ask("POST", this.breakpoints.has(node) ? "unbreak" : "break", { node });
    };
  }

  showControls(shown) {
    for (const id of ["controls", "hint", "follow"]) byId(id).hidden = !shown;
  }
}
