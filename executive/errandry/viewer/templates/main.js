// Joining the views to one history and one player.

class Viewer {
  liveState = null;

  constructor(header) {
    const history = (this.history = new RunHistory(header));
    const inspector = new Inspector(history);
    this.player = new Player(history);
    this.tree = new TreeView(history, inspector);
    this.scene = new SceneView(history, () => this.player.redraw());
    this.timeline = new TimelineView(history, this.player, inspector);
    this.views = [this.scene, new ChoiceView(history), new FactsView(history), this.tree];
    this.player.draw = () => this.draw();
    showHeading(header);
  }

  add(frames, complete) {
    for (const frame of frames) this.history.add(frame);
    this.scene.grow();
    this.timeline.grow(complete);
    if (this.player.following) this.player.follow();
    this.player.redraw();
  }

  draw() {
    const { frame, time } = this.player;
    showState(this.liveState ?? this.history.state.at(frame));
    this.timeline.show(time);
    for (const view of this.views) view.show(frame);
  }
}

function replay([header, ...frames]) {
  const viewer = new Viewer(header);
  viewer.add(frames, true);
  viewer.player.goToTime(0);
}

const journal = JSON.parse(byId("journal").textContent);
if (journal) replay(journal);
else new LiveLink().follow();
