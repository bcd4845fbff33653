"""The states of playback, and the snapshots that the window reads."""

from hypothesis import given
from hypothesis import strategies as st

from corrfd.analysis.plan import Plan
from corrfd.errors import SourceError
from corrfd.settings import Settings
from corrfd_app.playback.channel import PlayerChannel
from corrfd_app.playback.status import PlaybackIntent, PlaybackState, PlayerStatus, Seek


def channel_in(state):
    return PlayerChannel(PlayerStatus(state, PlaybackIntent(Plan())), lambda: None)


EVENTS = {
    "play": lambda channel: channel.play(),
    "pause": lambda channel: channel.pause(seek=Seek(3)),
    "open": lambda channel: channel.opened(object(), PlaybackState.LIVE),
    "disconnect": lambda channel: channel.disconnected(SourceError("gone")),
    "close": lambda channel: channel.close(),
}


@given(st.sampled_from(PlaybackState), st.lists(st.sampled_from(sorted(EVENTS))))
def test_no_event_revives_a_source_or_changes_an_old_snapshot(state, events):
    channel = channel_in(state)
    for event in events:
        old = channel.status
        fields = dict(vars(old))
        EVENTS[event](channel)
        assert vars(old) == fields
        assert channel.status.state.needs_reopening >= old.state.needs_reopening
        assert channel.status.state.finished >= old.state.finished
    assert len(channel.take_errors()) <= 1


def test_a_source_that_ends_because_it_was_closed_is_no_error():
    channel = channel_in(PlaybackState.LIVE)
    channel.close()
    channel.disconnected(SourceError("gone"))
    assert (channel.status.state, channel.take_errors()) == (PlaybackState.CLOSED, [])


def test_only_new_orders_end_a_wait():
    channel = channel_in(PlaybackState.PAUSED)
    seen = channel.status
    channel.pause()
    channel.publish(answered_seek=Seek(1))
    assert not channel.wait(seen, 0)
    channel.play()
    assert channel.wait(seen, 0)


def test_the_player_never_overwrites_a_newer_plan():
    channel, newer = channel_in(PlaybackState.LIVE), Plan(Settings(threshold=0.9))
    channel.request(plan=newer)
    channel.correct_plan(Plan(), Plan(Settings(min_face=99)))
    assert channel.status.intent.plan == newer
