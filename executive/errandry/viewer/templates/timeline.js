// The timeline: a lane of bars for each skill, and a lane of failures. Moving in time moves only the veil.

const MOST_LANES = 12;

class TimelineView {
  lanes = new Map();
  unfinished = new Map();
  callsDrawn = 0;
  failuresDrawn = 0;
  span = 0;

  constructor(history, player, inspector) {
    Object.assign(this, { history, player, inspector });
    this.failureLane = this.addLane("failures");
    const seek = (event) => {
      const { left, width } = byId("lanes").getBoundingClientRect();
      player.goToTime(((event.clientX - left) / width) * this.span);
    };
    byId("lanes").onclick = (event) => event.target.matches("button") || seek(event);
    onDrag(byId("lanes"), seek);
    byId("scrubber").oninput = (event) => player.goToTime(event.target.valueAsNumber);
  }

  addLane(name) {
    byId("names").append(element("div", "", name));
    return byId("lanes").appendChild(element("div", "lane"));
  }

  laneOf(skill) {
    if (!this.lanes.has(skill) && this.lanes.size < MOST_LANES) this.lanes.set(skill, this.addLane(skill));
    return this.lanes.get(skill) ?? (this.sharedLane ??= this.addLane("other skills"));
  }

  /** Take in new frames. While more may come, the axis grows in leaps, so that the bars seldom move. */
  grow(complete) {
    const { duration, latestCall, failures } = this.history;
    if (complete) this.setSpan(duration || 1);
    else if (duration >= this.span) this.setSpan(Math.max(10, duration * 1.5));
    for (const call of latestCall.values.slice(this.callsDrawn)) this.addBar(call);
    for (const failure of failures.slice(this.failuresDrawn)) {
      this.addMark(failure.time, failure.reason, () => this.visitFailure(failure));
    }
    [this.callsDrawn, this.failuresDrawn] = [latestCall.values.length, failures.length];
    for (const [call, bar] of this.unfinished) this.updateBar(call, bar);
  }

  setSpan(span) {
    this.span = byId("scrubber").max = span;
    byId("chart").style.setProperty("--span", span);
    const step = roundNumber(span / 12);
    const ticks = Array.from({ length: Math.ceil(span / step - 0.3) }, (_, count) => +(count * step).toPrecision(6));
    byId("axis").replaceChildren(...ticks.map((time) => this.placed(element("span", "", `${time} s`), time)));
  }

  placed(target, time) {
    target.style.setProperty("--start", time);
    return target;
  }

  addBar(call) {
    const bar = this.laneOf(call.skill).appendChild(this.placed(element("button", "bar"), call.start));
    bar.tabIndex = -1;
    bar.onclick = () => this.visitCall(call);
    this.unfinished.set(call, bar);
  }

  updateBar(call, bar) {
    const running = call.outcome === "running";
    withStatus(bar, call.outcome).style.setProperty("--end", running ? this.history.duration : call.end);
    bar.title = legible(`${callText(call)}: ${call.reason || call.outcome}`);
    if (!running) this.unfinished.delete(call);
    // A leaf fails with its call, and is marked for that. An achieve node chooses again.
    if (isSetback(call.outcome) && this.history.nodes.get(call.node)?.kind === "achieve") {
      this.addMark(call.end, bar.title, bar.onclick);
    }
  }

  addMark(time, title, onclick) {
    const mark = withStatus(this.placed(element("button", "mark"), time), "failed");
    this.failureLane.append(Object.assign(mark, { title: legible(title), onclick }));
  }

  visitCall(call) {
    this.player.goToFrame(isSetback(call.outcome) ? call.endFrame : call.startFrame);
    this.inspector.showCall(call);
  }

  visitFailure(failure) {
    this.player.goToFrame(failure.frame);
    this.inspector.showFailure(failure);
  }

  show(time) {
    byId("scrubber").value = time;
    byId("future").style.transform = `translateX(${(100 * time) / this.span}%)`;
    setText(byId("clock"), `${time.toFixed(1)} / ${seconds(this.history.duration)}`);
  }
}
