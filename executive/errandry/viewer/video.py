"""Filming a run."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import imageio_ffmpeg
from PIL import Image, ImageDraw, ImageFont, ImageOps

from errandry.errors import InputError, Where
from errandry.reading.files import check_replaceable, drafting
from errandry.runtime.execution import Execution

_PALETTE = "split[a][b];[a]palettegen=max_colors=64[p];[b][p]paletteuse=dither=none:diff_mode=rectangle"
_FORMATS = {
    # suffix: width, height, frames a second, encoder options
    ".mp4": (960, 540, 25, ["-pix_fmt", "yuv420p"]),
    ".gif": (480, 270, 10, ["-vf", _PALETTE]),
}


class _Camera:
    """An `on_tick` listener that sends raw frames, captioned with the clock and the running skills."""

    def __init__(self, send: Callable[[bytes], None], width: int, height: int, interval: float) -> None:
        self.send = send
        self.size = width, height
        self.interval = interval
        self.frames = 0
        self.font = ImageFont.load_default(height // 18)

    def __call__(self, execution: Execution) -> None:
        context = execution.context
        if context.time < self.frames * self.interval:
            return
        image = Image.fromarray(context.backend.picture(*self.size))
        if context.backend.robot and (sketch := context.backend.robot.sketch()):
            sketch = ImageOps.contain(sketch, (self.size[0] * 2 // 5, self.size[1] // 2), Image.Resampling.LANCZOS)
            image.paste(sketch, (self.size[0] - sketch.width, self.size[1] - sketch.height))
        caption = f"{context.time:4.1f} s   " + ", ".join(str(call.step) for call in context.running)
        margin = self.size[1] // 30
        ImageDraw.Draw(image).text((margin, margin), caption, "white", self.font, stroke_width=2, stroke_fill="#223")
        while context.time >= self.frames * self.interval:
            self.send(image.tobytes())
            self.frames += 1


def _is_film(path: Path) -> bool:
    """Tell whether a file is a video with the size and frame rate of ours."""
    width, height, rate, _ = _FORMATS[path.suffix.lower()]
    try:
        with closing(imageio_ffmpeg.read_frames(path.resolve())) as frames:
            found = next(frames)
    except OSError:
        return False
    return (found["size"], found["fps"]) == ((width, height), rate)


def _encoder_failed(path: Path, cause: str) -> InputError:
    return InputError(f"cannot write it: the encoder stopped: {cause}", Where(str(path)))


@contextmanager
def filming(execution: Execution, path: Path, speed: float = 1.0) -> Iterator[None]:
    """Film what the execution does inside the block, to an .mp4 or .gif file that plays at `speed` times real time."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"a video's name must end in {' or '.join(_FORMATS)}", Where(str(path)))
    width, height, rate, options = _FORMATS[path.suffix.lower()]
    check_replaceable(path, _is_film, "a film of a run")
    with drafting(path) as draft:
        source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", str(rate), "-i", "-"]
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-v", "error", *source, *options, str(draft.resolve())]
        # In its own session the encoder outlives Ctrl-C, and finishes the file.
        encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)

        def send(frame: bytes) -> None:
            assert encoder.stdin is not None
            try:
                encoder.stdin.write(frame)
            except BrokenPipeError:
                raise _encoder_failed(path, "is the disk full?") from None

        execution.on_tick.append(_Camera(send, width, height, speed / rate))
        try:
            with suppress(KeyboardInterrupt):
                yield
        finally:
            complaint = encoder.communicate()[1].decode(errors="replace")
        if encoder.returncode:
            raise _encoder_failed(path, complaint.rpartition(": ")[2].strip() or f"status {encoder.returncode}")
    if execution.state == "stopped" and execution.stop_reason == "interrupted":
        raise KeyboardInterrupt
