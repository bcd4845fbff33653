"""Video, through PyAV.

A `Demuxer` gives packets, `decode_all` turns them into numbered pictures, and a `Converter` makes those
upright images. For seeking, a `FrameIndex` knows each frame's packet, and a `FrameCache` keeps nearby frames.
"""
