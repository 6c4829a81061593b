// Where in the run the page is, and the buttons and keys that move it.

class Player {
  frame = 0;
  time = 0;
  playing = false;
  following = false;
  draw = () => {};

  constructor(history) {
    this.history = history;
    byId("play").onclick = () => this.toggle();
    byId("back").onclick = () => this.step(-1);
    byId("forward").onclick = () => this.step(1);
    byId("follow").onclick = () => this.follow();
    addEventListener("keydown", (event) => this.press(event));
  }

  press(event) {
    const { key, target, shiftKey, ctrlKey, metaKey, altKey } = event;
    const move = (direction) => (shiftKey ? this.goToTime(this.time + 5 * direction) : this.step(direction));
    const action = {
      " ": () => this.toggle(),
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      Home: () => this.goToFrame(0),
      End: () => this.follow(),
      "-": () => this.changeSpeed(-1),
      "+": () => this.changeSpeed(1),
      Escape: () => byId("close").click(),
    }[key];
    const native = key === " " && target.matches("select, #controls button, [type=checkbox]");
    if (!action || native || ctrlKey || metaKey || altKey) return;
    event.preventDefault();
    action();
  }

  changeSpeed(direction) {
    const menu = byId("speed");
    menu.selectedIndex = clamp(menu.selectedIndex + direction, 0, menu.length - 1);
  }

  goToFrame(frame, time = this.history.times[frame]) {
    Object.assign(this, { frame, time, following: false });
    this.redraw();
  }

  goToTime(wanted) {
    const time = clamp(wanted, 0, this.history.duration);
    this.goToFrame(this.history.frameAt(time), time);
  }

  /** Go to the newest frame, and stay with it as more come. */
  follow() {
    this.goToFrame(this.history.lastFrame);
    Object.assign(this, { playing: false, following: true });
  }

  /** Go to the next or previous frame at which a node or a skill started or ended. */
  step(direction) {
    const { events, lastFrame } = this.history;
    const next = events[countUpTo(events, this.frame)] ?? lastFrame;
    const previous = events[countUpTo(events, this.frame - 1) - 1] ?? 0;
    this.playing = false;
    this.goToFrame(direction > 0 ? next : previous);
  }

  toggle() {
    this.playing = !this.playing;
    this.playedAt = performance.now();
    if (this.playing && this.frame === this.history.lastFrame) this.goToFrame(0);
    this.redraw();
  }

  redraw() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      if (this.playing) this.advance();
      setText(byId("play"), this.playing ? "Pause" : "Play");
      byId("follow").disabled = this.following;
      this.draw();
    });
  }

  advance() {
    const now = performance.now();
    this.goToTime(this.time + (Math.min(now - this.playedAt, 250) / 1000) * byId("speed").value);
    this.playedAt = now;
    if (this.frame === this.history.lastFrame) this.follow();
  }
}
