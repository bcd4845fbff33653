"""The body of a player's thread, which opens one source and plays it until its channel is closed."""

from collections.abc import Callable

from corrfd.analysis.analysis import Analysis
from corrfd.errors import SourceError
from corrfd.mending.saved import SavedAnalysis
from corrfd.sources import SeekableSource, Source
from corrfd_app.playback.channel import PlayerChannel
from corrfd_app.playback.live import LivePlayback
from corrfd_app.playback.seekable import SeekablePlayback
from corrfd_app.playback.status import PlaybackState


def run_player(
    channel: PlayerChannel, opener: Callable[[], Source], saved: SavedAnalysis | None, warm_up: Callable
) -> None:
    """Open a source by calling `opener`, and play it. Any error goes to the channel.

    `saved` is an earlier analysis of the source. `warm_up` is called before the first frame, so that the
    interface thread does not have to load or compile what it needs to paint one.
    """
    try:
        with opener() as source:
            playback, state = _playback_for(channel, source, saved)
            channel.opened(source, state)
            warm_up()
            playback.run()
    except Exception as error:
        channel.failed(error)


def _playback_for(
    channel: PlayerChannel, source: Source, saved: SavedAnalysis | None
) -> tuple[SeekablePlayback | LivePlayback, PlaybackState]:
    """The kind of playback that suits a source, and the state in which it starts."""
    if isinstance(source, SeekableSource):
        analysis = Analysis(source, channel.status.intent.plan, saved.log if saved else None)
        analysis.complete = saved is not None and saved.complete
        if saved:
            return SeekablePlayback(channel, analysis, saved.position, is_saved=True), PlaybackState.PAUSED
        return SeekablePlayback(channel, analysis, 0), PlaybackState.PLAYING
    if saved:
        raise SourceError(f"{source.name} is live, so it is not the video that was analysed")
    return LivePlayback(channel, source), PlaybackState.LIVE
